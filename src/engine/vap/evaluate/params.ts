import { apiVersionOf, type KubeObject, stringAt } from '../../../model/index.js';
import type { StatedCluster, Vap, VapBinding } from '../types.js';
import { namespaceOf } from './objects.js';

/** The params that a policy is run with, once for each; or the server's error. Null is a run with no param. */
export function paramsFor(
  { paramKind }: Vap,
  { paramRef }: VapBinding,
  requestNamespace: string,
  { objects, isNamespaced, read }: StatedCluster,
): (KubeObject | null)[] | string {
  if (!paramKind || !paramRef) return [null];
  const { name, selector, parameterNotFoundAction } = paramRef;
  const namespaced =
    isNamespaced(paramKind) ??
    (Boolean(paramRef.namespace) || objects.list(paramKind).some((one) => stringAt(one, 'metadata', 'namespace')));
  const namespace = namespaced ? paramRef.namespace || requestNamespace : undefined;
  if (namespace === '') return 'cannot use namespaced paramRef in policy binding that matches cluster-scoped resources';
  if (!namespaced && paramRef.namespace)
    return 'paramRef.namespace must not be provided for a cluster-scoped `paramKind`';
  const found = name
    ? [objects.get(paramKind, name, namespace) ?? []].flat()
    : objects.list(paramKind).filter((one) => (!namespaced || namespaceOf(one) === namespace) && selector.matches(one));
  if (found.length === 0 && parameterNotFoundAction === 'Deny')
    return 'no params found for policy binding with `Deny` parameterNotFoundAction';
  return found.map((param) => {
    const stored = read(param);
    const metadata = { ...(stored.metadata as KubeObject), ...(namespace && { namespace }) };
    return { ...stored, apiVersion: apiVersionOf(paramKind), metadata };
  });
}
