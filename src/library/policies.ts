import { admit, type CheckResult } from '../engine/admission/index.js';
import type { PolicySet, Settings } from '../engine/policy/index.js';
import { isObject, type KubeObject, type Problem, problemOf } from '../model/index.js';
import { loadPolicySet, type PolicySource } from '../sources/load/index.js';

export interface ReviewRequest {
  object: KubeObject;
  /** Absent or null for a create. */
  oldObject?: KubeObject | null;
  /** `''` is the main resource. If absent, an update goes to `status` where a policy matches that. */
  subresource?: string;
  userInfo?: { username?: string; uid?: string; groups?: string[]; extra?: Record<string, string[]> };
  /** The objects that rules read as `context`. */
  context?: readonly KubeObject[];
  /** The default is the present. */
  now?: Date;
  /** Adds `saw` to each violation: the values that the rule read. */
  explain?: boolean;
}

export interface Policies {
  readonly warnings: readonly Problem[];
  /** A write that no policy matches is allowed, with an empty `matched` and the reasons in `skipped`. */
  review(request: ReviewRequest): CheckResult;
}

/** What each result of `loadPolicies` was compiled to. */
export const compiledSets: WeakMap<Policies, PolicySet> = new WeakMap();

/** With no sources, loads the default policy. */
export async function loadPolicies(
  sources: PolicySource | readonly PolicySource[] = [],
  settings?: Settings,
): Promise<Policies> {
  const set = loadPolicySet([sources].flat(), settings);
  const policies: Policies = {
    warnings: set.warnings.map(problemOf),
    review({ object, oldObject, subresource, userInfo, context, now = Date.now(), explain }) {
      if (!isObject(object)) throw new TypeError('review() needs one object in `object`');
      if (Array.isArray(oldObject)) throw new TypeError('review() needs one object in `oldObject`, not an array');
      if (context && !Array.isArray(context)) throw new TypeError('review() needs an array of objects in `context`');
      const write = { object, oldObject, subresource, userInfo, context: context ?? [], now: Number(now) };
      if (Number.isNaN(write.now)) throw new TypeError('review() needs a valid Date in `now`');
      return admit({ policies: set }, write, { explain }).result;
    },
  };
  compiledSets.set(policies, set);
  return policies;
}
