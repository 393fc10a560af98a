// A minimal CRD and its objects, for tests that care only about the schema.

export function widgetCrd(properties, { root = {}, version = {}, group = 'example.com' } = {}) {
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `widgets.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { plural: 'widgets', kind: 'Widget' },
      versions: [
        {
          name: 'v1',
          served: true,
          storage: true,
          schema: { openAPIV3Schema: { type: 'object', properties, ...root } },
          ...version,
        },
      ],
    },
  };
}

export function widget(fields = {}, group = 'example.com') {
  return { apiVersion: `${group}/v1`, kind: 'Widget', metadata: { name: 'w' }, ...fields };
}

export const object = (properties, more = {}) => ({ type: 'object', properties, ...more });
export const array = (items, more = {}) => ({ type: 'array', items, ...more });

export const rules = (...entries) => ({
  'x-kubernetes-validations': entries.map((entry) => (typeof entry === 'string' ? { rule: entry } : entry)),
});

export const keyedBy = (...keys) => ({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': keys });

/** Causes as sorted lines, without the digits that the server makes up for type names. */
export function causeLines(causes = []) {
  return causes
    .map(({ reason, field, message }) => `${reason} ${field}: ${message}`.replace(/selfType\d+/g, 'selfType'))
    .sort();
}

/** Lines for a refused CRD, without what docs/differences.md says may differ. */
export function crdCauseLines(causes) {
  return causeLines(causes)
    .map((line) =>
      line
        .replace(/(Syntax error):.*/s, '$1')
        .replace(
          /Invalid value: .*: (must have exactly one version|must contain unique|only \[Desc|must only have a single)/s,
          '$1',
        )
        .replace(/\S+ (Forbidden: contributed to)/, '$1'),
    )
    .sort();
}
