// Runs each policy that matches a request, once for each binding and param, as the admission plugin does.
import type { KubeObject } from '../../../model/index.js';
import type { VapSet } from '../compile/set.js';
import type { StatedCluster, Vap, VapBinding, VapDecision, VapEvaluation, VapRequest, VapVerdict } from '../types.js';
import { type MatchResult, matchRequest } from './match.js';
import { paramsFor } from './params.js';
import { runVap } from './validate.js';

/** No policy sees admission policies themselves, or the reviews that are never stored. */
const EXEMPT =
  /^(?:admissionregistration\.k8s\.io\/\w+AdmissionPolicy(?:Binding)?|auth(?:entic|oriz)ation\.k8s\.io\/\w+Review)$/;

class Dispatch {
  readonly verdict: VapVerdict = {
    failures: [],
    matched: [],
    unjudged: [],
    ignored: [],
    skipped: [],
    paramsNotFound: [],
    auditAnnotations: new Map(),
  };

  constructor(
    private readonly request: VapRequest,
    private readonly cluster: StatedCluster,
    private readonly observe: ((evaluation: VapEvaluation) => void) | undefined,
  ) {}

  policy(vap: Vap, bindings: readonly VapBinding[]): void {
    const { request, cluster, verdict } = this;
    const { group, kind } = request.kind;
    const match = EXEMPT.test(`${group}/${kind}`)
      ? { miss: `the server shows no ${kind} to admission policies` }
      : matchRequest(vap.match, request, cluster.objects);
    const misses = 'miss' in match ? [match.miss] : bindings.map((binding) => this.binding(vap, binding, match));
    if (misses.includes(undefined)) return;
    const why = misses.join('; ') || 'it has no binding';
    verdict.skipped.push(`${vap.name} ${verdict.matched.includes(vap.name) ? 'is skipped' : 'does not apply'}: ${why}`);
  }

  /** Says why no validation ran, if none did. */
  private binding(vap: Vap, binding: VapBinding, ofPolicy: Exclude<MatchResult, { miss: string }>): string | undefined {
    const { request, cluster, verdict } = this;
    const match = matchRequest(binding.match, request, cluster.objects);
    if ('miss' in match) return `for the binding ${binding.name}, ${match.miss}`;
    if (verdict.matched.at(-1) !== vap.name) verdict.matched.push(vap.name);
    if ('needs' in ofPolicy) return this.unjudged(vap, binding, ofPolicy.needs);
    if ('needs' in match) return this.unjudged(vap, binding, match.needs);

    const found = paramsFor(vap, binding, request.namespace, cluster);
    if (typeof found === 'string') {
      const message = `failed to configure binding: ${found}`;
      return this.record(vap, binding, { rule: 'paramRef', message, errored: true, alwaysDenies: true });
    }
    if (found.length === 0) {
      verdict.paramsNotFound.push(binding.name);
      return `the binding ${binding.name} finds no params, and allows that`;
    }
    const { version } = ofPolicy;
    const convert = (side: KubeObject | null): KubeObject | null | undefined =>
      side && version !== request.kind.version ? request.kind.convert(side, version) : side;
    const [object, oldObject] = [convert(request.object), convert(request.oldObject)];
    if (object === undefined || oldObject === undefined)
      return this.unjudged(vap, binding, `the object in version ${version}, to which only a cluster can convert it`);

    const runs = found.map((params) =>
      runVap({ vap, request, cluster, version, object, oldObject, params }, this.observe),
    );
    for (const { decisions, needs, annotations = [] } of runs) {
      for (const decision of decisions) this.record(vap, binding, decision);
      if (needs) this.unjudged(vap, binding, needs);
      for (const [key, value] of annotations) {
        const name = `${vap.name}/${key}`;
        verdict.auditAnnotations.set(name, (verdict.auditAnnotations.get(name) ?? new Set<string>()).add(value));
      }
    }
    const unmet = runs.map(({ skippedBy }) => skippedBy);
    return unmet.includes(undefined) ? undefined : `its match condition ${unmet[0]} is false`;
  }

  private record(vap: Vap, binding: VapBinding, decision: VapDecision): undefined {
    const { alwaysDenies, reason = 'Invalid', values = () => ({}), ...stated } = decision;
    const actions = alwaysDenies ? (['Deny'] as const) : binding.actions;
    // Missing params pass through the failurePolicy, but to deny then is the binding's choice and no error.
    const errored = stated.errored && stated.rule !== 'paramRef';
    if (stated.errored && !vap.failsClosed)
      this.verdict.ignored.push(`${vap.name} ignores an error: ${stated.message}`);
    else this.verdict.failures.push({ ...stated, vap, binding, actions, reason, errored, values });
  }

  private unjudged(vap: Vap, { actions }: VapBinding, needs: string): undefined {
    this.verdict.unjudged.push({
      message: `${vap.name} is not judged: it needs ${needs}`,
      mayDeny: actions.includes('Deny'),
    });
  }
}

export function reviewVaps(
  { policies, bindings }: VapSet,
  request: VapRequest,
  cluster: StatedCluster,
  observe?: (evaluation: VapEvaluation) => void,
): VapVerdict {
  const dispatch = new Dispatch(request, cluster, observe);
  for (const vap of policies)
    dispatch.policy(
      vap,
      bindings.filter(({ policyName }) => policyName === vap.name),
    );
  return dispatch.verdict;
}
