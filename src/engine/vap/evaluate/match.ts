// Whether a policy's `matchConstraints` or a binding's `matchResources` take in a request.
import type { KubeObject } from '../../../model/index.js';
import type { VapResourceRule } from '../format/schema.js';
import type { MatchResources, ServedKind, VapRequest } from '../types.js';
import { isNamespace, type ObjectStore, withNamespaceDefaults } from './objects.js';

/** The version that the policy sees the request in; or why it does not see it; or what is needed in order to tell. */
export type MatchResult = { version: string } | { miss: string } | { needs: string };

function has(values: readonly string[], value: string): boolean {
  return values.includes(value) || values.includes('*');
}

export function operationOf({ object, oldObject }: VapRequest): 'CREATE' | 'UPDATE' | 'DELETE' {
  return object ? (oldObject ? 'UPDATE' : 'CREATE') : 'DELETE';
}

/** `*` is every resource but no subresource, and `pods/*` takes in pods themselves. With no `subresource`, any will do. */
export function coversResource(rule: VapResourceRule, group: string, plural: string, subresource?: string): boolean {
  const covers = (entry: string): boolean => {
    const [resource = '', sub = ''] = entry.split(/\/(.*)/s);
    return has([resource], plural) && has([sub], subresource ?? sub);
  };
  return has(rule.apiGroups, group) && rule.resources.some(covers);
}

/** A custom resource with no CRD and no namespace may be cluster-scoped, or bound for the default namespace. */
function isScopeUnknown({ versions, namespaced }: ServedKind): boolean {
  return !versions && !namespaced;
}

function coversAllButVersion(rule: VapResourceRule, request: VapRequest): boolean {
  const { operations, resourceNames = [], scope = '*' } = rule;
  const { kind, name, subresource } = request;
  return (
    has(operations, operationOf(request)) &&
    coversResource(rule, kind.group, kind.plural, subresource) &&
    (isScopeUnknown(kind) || has([scope], kind.namespaced ? 'Namespaced' : 'Cluster')) &&
    (resourceNames.length === 0 || resourceNames.includes(name))
  );
}

/** The version in which some rule covers the request. Null if only the kind's CRD can tell. */
function coveredVersion(
  all: readonly VapResourceRule[],
  equivalent: boolean,
  request: VapRequest,
): string | null | undefined {
  const { version, versions } = request.kind;
  const rules = all.filter((rule) => coversAllButVersion(rule, request));
  const sure = rules.filter(({ scope = '*' }) => scope === '*' || !isScopeUnknown(request.kind));
  if (sure.some(({ apiVersions }) => has(apiVersions, version))) return version;
  if (rules.some(({ apiVersions }) => has(apiVersions, version))) return null;
  if (!equivalent || rules.length === 0) return undefined;
  return versions ? rules.flatMap(({ apiVersions }) => versions.filter((one) => apiVersions.includes(one)))[0] : null;
}

/** The Namespace whose labels count. Every one has a label with its name, which is all that most selectors read. */
function labelledNamespace(match: MatchResources, request: VapRequest, objects: ObjectStore): KubeObject | undefined {
  const { kind, namespace: name, subresource, object, oldObject } = request;
  if (isNamespace(kind)) return (subresource === '' && object) || (oldObject as KubeObject);
  return (
    objects.namespace(name) ??
    (match.namespaceSelector.readsLabels ? undefined : withNamespaceDefaults({ metadata: { name } }))
  );
}

export function matchRequest(match: MatchResources, request: VapRequest, objects: ObjectStore): MatchResult {
  const { kind, namespace, subresource, object, oldObject } = request;
  const { rules, excluded, equivalent, objectSelector, namespaceSelector } = match;
  const version = rules.length === 0 ? kind.version : coveredVersion(rules, equivalent, request);
  if (version === undefined) {
    const resource = `${kind.plural}${subresource && `/${subresource}`}`;
    return {
      miss: `no resource rule covers ${operationOf(request)} of ${resource} in ${kind.group || 'core'}/${kind.version}`,
    };
  }
  const excludedIn = coveredVersion(excluded, equivalent, request);
  if (excludedIn) return { miss: 'an excludeResourceRules entry covers the request' };
  if (![object, oldObject].some((side) => side && objectSelector.matches(side)))
    return { miss: `the object's labels do not match ${objectSelector.text}` };
  if (namespace !== '' && namespaceSelector.text !== '') {
    const labelled = labelledNamespace(match, request, objects);
    if (!labelled) return { needs: `the Namespace "${namespace}"` };
    if (!namespaceSelector.matches(labelled))
      return { miss: `the labels of the namespace ${namespace} do not match ${namespaceSelector.text}` };
  }
  return version === null || excludedIn === null
    ? { needs: `the CRD of ${kind.kind}, for its scope and versions` }
    : { version };
}
