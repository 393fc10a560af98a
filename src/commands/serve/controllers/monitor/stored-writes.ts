// Judges the writes that a watch shows, to find those that were stored although a rule denies them.

import {
  type CompiledPolicy,
  type CompiledRule,
  type Context,
  type ContextSelector,
  contextSelectorsOf,
  denyingRules,
  type PolicySet,
  readsOf,
  setOf,
  type Violation,
} from '../../../../engine/policy/index.js';
import { clausesOf } from '../../../../engine/rule/index.js';
import { fieldOf, type KubeObject, sameJson, stringifyJson } from '../../../../model/index.js';
import { ruleOf } from '../../admission/response.js';
import { findingsOn, type MonitorFinding } from './finding.js';

/** A finding that stands only if this context has not changed between `from` and `until`. */
export interface Suspect {
  finding: MonitorFinding;
  context: readonly ContextSelector[];
  from: number;
  until: number;
}

/** How far the time and the context that the webhook saw may be from those at the arrival of the write's event. */
const MARGIN_MS = 3000;

/** A watch names no user, so a rule is left out if it or one of its exemptions reads one. */
export function withoutUserRules(policy: CompiledPolicy): CompiledPolicy {
  const isKept = (rule: CompiledRule): boolean => !readsOf(rule, clausesOf(rule))('request.userInfo');
  return { ...policy, rules: policy.rules.filter(isKept), overTime: policy.overTime.filter(isKept) };
}

export function watchableRules(policy: CompiledPolicy): readonly CompiledRule[] {
  return denyingRules(withoutUserRules(policy));
}

/** Equal for two versions of a policy that deny the same writes. */
export function fingerprintOf({ matches, triggers, params, expressions, exemptions, rules }: CompiledPolicy): string {
  const actions = rules.map(({ id, path, action, namespaceActions }) => [id, path, action, namespaceActions]);
  const lifted = exemptions.map(({ rules, expires }) => [rules, expires]);
  return stringifyJson([matches, triggers, params, expressions.map(({ text }) => text), actions, lifted]);
}

/** An event names no subresource. A write to the main resource that changes the status raises the generation too. */
function subresourceOf(object: KubeObject, old: KubeObject | undefined): string {
  const sameGeneration = fieldOf(object.metadata, 'generation') === fieldOf(old?.metadata, 'generation');
  return old && sameGeneration && !sameJson(object.status, old.status) ? 'status' : '';
}

export class StoredWriteJudge {
  private readonly set: PolicySet;
  /** What each rule reads, by `POLICY/RULE`. */
  private readonly contextOf = new Map<string, ContextSelector[]>();

  constructor(
    all: readonly CompiledPolicy[],
    private readonly context: Context,
  ) {
    const policies = all.map((policy) => ({ ...policy, rules: watchableRules(policy) }));
    this.set = setOf(policies.filter(({ rules }) => rules.length > 0));
    for (const policy of policies)
      for (const rule of policy.rules)
        this.contextOf.set(`${policy.name}/${rule.id}`, contextSelectorsOf({ ...policy, rules: [rule] }));
  }

  get isIdle(): boolean {
    return this.contextOf.size === 0;
  }

  has(violation: Violation): boolean {
    return this.contextOf.has(ruleOf(violation));
  }

  /** The write was made between `earliest` and `at`. With no `oldObject`, it is a create. */
  suspectsIn(stored: KubeObject, oldObject: KubeObject | undefined, earliest: number, at: number): Suspect[] {
    const isDeleted = (one: KubeObject): boolean => fieldOf(one.metadata, 'deletionTimestamp') !== undefined;
    // A delete that waits for finalizers changes the object, but is no update.
    if (oldObject && isDeleted(stored) && !isDeleted(oldObject)) return [];
    // Admission comes before the write gets its resourceVersion.
    const resourceVersion = fieldOf(oldObject?.metadata, 'resourceVersion');
    const object = oldObject ? { ...stored, metadata: { ...(stored.metadata as object), resourceVersion } } : stored;
    const write = { object, oldObject, subresource: subresourceOf(object, oldObject), context: this.context };
    // An error may come from the version that is watched, which need not be the one that was judged.
    const deniedAt = (now: number): Violation[] =>
      this.set
        .review({ now, ...write }, { routeCreates: true })
        .violations.filter(({ action, error }) => action === 'deny' && error === undefined);
    const denied = deniedAt(at);
    if (denied.length === 0) return [];
    const from = earliest - MARGIN_MS;
    const deniedBefore = new Set(deniedAt(from).map(ruleOf));
    return findingsOn(object, denied)
      .filter(({ violation }) => deniedBefore.has(ruleOf(violation)))
      .map((finding) => ({
        finding: { ...finding, at, write: true },
        context: this.contextOf.get(ruleOf(finding.violation)) ?? [],
        from,
        until: at + MARGIN_MS,
      }));
  }
}
