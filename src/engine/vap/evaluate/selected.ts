// What a search for writes asks of the evaluator: one policy's decisions, with no binding, params or cluster.
import { type KubeObject, parseSelector, type Selector, stringAt } from '../../../model/index.js';
import type { ResourceModel } from '../../schema/index.js';
import type { StatedCluster, Vap, VapDecision, VapRequest } from '../types.js';
import { matchRequest } from './match.js';
import { nameOf, ObjectStore } from './objects.js';
import { runVap } from './validate.js';

/** The policy's selectors are taken to match. A write that its resource rules leave out has no decisions. */
export function runSelected(
  vap: Vap,
  { group, version, kind, plural, namespaced }: ResourceModel,
  write: { object: KubeObject | null; oldObject?: KubeObject; subresource?: string },
): VapDecision[] {
  const { object, oldObject = null, subresource = '' } = write;
  const named = object ?? oldObject ?? {};
  const request: VapRequest = {
    kind: { group, version, kind, plural, namespaced, versions: [version], convert: () => undefined },
    subresource,
    object,
    oldObject,
    name: nameOf(named),
    namespace: stringAt(named, 'metadata', 'namespace') ?? '',
    userInfo: { username: 'someone', groups: ['system:authenticated'] },
    dryRun: false,
  };
  const objects = new ObjectStore();
  const all = parseSelector({}) as Selector;
  if (!('version' in matchRequest({ ...vap.match, objectSelector: all, namespaceSelector: all }, request, objects)))
    return [];
  const cluster: StatedCluster = { objects, isNamespaced: () => undefined, read: (one) => one, authorizer: 'deny' };
  return runVap({ vap, request, cluster, version, object, oldObject, params: null }).decisions;
}
