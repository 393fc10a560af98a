// Asks a real API server about many rules at once.
import { type ControlPlane, CRDS } from '../../../scripts/control-plane.js';
import type { Schema } from '../../../src/engine/schema/index.js';

export interface Cause {
  field: string;
  message: string;
}

let serial = 0;

export function crdWith(spec: Schema) {
  const plural = `probe${serial++}s`;
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec } } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.cel.example.com` },
    spec: {
      group: 'cel.example.com',
      scope: 'Cluster',
      names: { plural, kind: `P${plural.slice(1, -1)}` },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  };
}

export async function dryRun(plane: ControlPlane, path: string, object: unknown): Promise<Cause[]> {
  const { ok, body, text } = await plane.api('POST', `${path}?dryRun=All`, object);
  const causes = (body as { details?: { causes?: Cause[] } }).details?.causes;
  if (!ok && !causes) throw new Error(text);
  return causes ?? [];
}

/** Installs a CRD, and returns a function that tries a `spec` on it. */
export async function install(plane: ControlPlane, schema: Schema): Promise<(spec: unknown) => Promise<Cause[]>> {
  const crd = crdWith(schema);
  const path = await plane.installCrd(crd);
  return (spec) =>
    dryRun(plane, path, { apiVersion: 'cel.example.com/v1', kind: crd.spec.names.kind, metadata: { name: 'a' }, spec });
}

/** For each rule, why the server refuses it in a CRD. */
export async function refusals(
  plane: ControlPlane,
  schema: Schema,
  rules: string[],
  wrap = (inner: Schema) => inner,
): Promise<(string | undefined)[]> {
  const validations = rules.map((rule) => ({ rule, message: 'm' }));
  const causes = await dryRun(plane, CRDS, crdWith(wrap({ ...schema, 'x-kubernetes-validations': validations })));
  const own = causes.filter(({ message }) => !message.includes('contributed to'));
  return rules.map((_, index) =>
    own
      .find(({ field }) => field.endsWith(`validations[${index}].rule`))
      ?.message.replace(/^Invalid value: .*?OptionalOldSelf.*?\}: /s, ''),
  );
}

/** What becomes of each rule on the server, in the form that `outcomeOf` gives. */
export async function outcomes(plane: ControlPlane, schema: Schema, data: unknown, rules: string[]) {
  const refused = await refusals(plane, schema, rules);
  const validations = rules.flatMap((rule, index) => (refused[index] ? [] : [{ rule, message: `#${index}#` }]));
  const causes = await (await install(plane, { ...schema, 'x-kubernetes-validations': validations }))(data);
  return rules.map((_, index) => {
    if (refused[index])
      return { outcome: 'compile-error', message: refused[index].replace(/selfType\d+/g, 'selfType') };
    const said = causes
      .find(({ message }) => message.endsWith(`#${index}#`))
      ?.message.replace('Invalid value: "object": ', '');
    if (said === undefined || said === `#${index}#`) return { outcome: String(said === undefined) };
    return { outcome: 'runtime-error', message: said.replace(/ (evaluating|for) rule: #\d+#$/, '') };
  });
}
