// Runs ValidatingAdmissionPolicies on an object that is known only in part. Each gives the server's verdict, or none.
import type { KubeObject } from '../../../model/index.js';
import {
  reviewVaps,
  type StatedCluster,
  type Vap,
  type VapRequest,
  type VapSet,
  type VapVerdict,
} from '../../vap/index.js';
import { watched } from './unknown.js';

/** A policy has a verdict if it reads nothing unknown, and says the same of every form. */
export function reviewForms(vaps: VapSet, forms: readonly VapRequest[], cluster: StatedCluster): VapVerdict {
  const read: string[] = [];
  const requests = forms.map((request) => ({
    ...request,
    object: watched(request.object, (field) => read.push(field)) as KubeObject,
  }));
  const needsOf = (vap: Vap): string | undefined => {
    read.length = 0;
    const said = requests.map((request) => {
      const { failures, unjudged } = reviewVaps(vaps.with([vap]), request, cluster);
      return JSON.stringify([failures.map(({ binding, rule }) => [binding.name, rule]), unjudged]);
    });
    if (read.length > 0) return `${read[0]}, which the cluster may set`;
    return new Set(said).size > 1
      ? 'spec.automountServiceAccountToken, which the Pod leaves to its ServiceAccount'
      : undefined;
  };
  const unsure = new Map(vaps.policies.map((vap) => [vap, needsOf(vap)]));
  const sure = vaps.policies.filter((vap) => !unsure.get(vap));
  const verdict = reviewVaps(vaps.with(sure), requests[0] as VapRequest, cluster);
  for (const [{ name }, needs] of unsure) {
    if (!needs) continue;
    const mayDeny = vaps.bindings.some(({ policyName, actions }) => policyName === name && actions.includes('Deny'));
    verdict.matched.push(name);
    verdict.unjudged.push({ message: `${name} is not judged: it needs ${needs}`, mayDeny });
  }
  return verdict;
}
