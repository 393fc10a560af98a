// Which stored objects break a rule now, and which would a CRD refuse?

import { type Crd, oldSelfOffset } from '../../engine/crd/index.js';
import {
  type CompiledPolicy,
  type ContextSelector,
  contextSelectorsOf,
  describeContext,
  type SkippedRule,
  storedJudge,
  verdictReads,
} from '../../engine/policy/index.js';
import { ContextStore } from '../../engine/store/index.js';
import { type KubeObject, listed, type ObjectScope, qualifiedKind } from '../../model/index.js';
import type { Cluster } from '../../sources/cluster/index.js';
import { ClusterSource } from './cluster.js';
import { FileSource } from './files.js';
import { crdJudge, policyJudge } from './judges.js';
import type {
  JudgedObject,
  ObjectJudge,
  ObjectSource,
  ScanNotes,
  ScanRow,
  ScanSummary,
  ScanViolation,
} from './types.js';

export interface ScanOptions {
  policies: readonly CompiledPolicy[];
  crds: readonly Crd[];
  /** A cluster, or files and folders. */
  from: Cluster | readonly string[];
  scope: ObjectScope;
  /** Objects that rules read, over those of `from`. Even with none, it says what there is. */
  context?: readonly KubeObject[] | undefined;
  /** Milliseconds since the epoch. */
  now: number;
  /** Whether finding no object is a pass. */
  allowEmpty?: boolean | undefined;
  onWarning?(message: string): void;
}

/** A warning may name a field of an object, so there can be as many as there are objects. */
const MOST_WARNINGS = 100;
const MORE_WARNINGS = 'there are more warnings than these';

function transitionRules(crd: Crd): SkippedRule[] {
  const names = crd
    .rules()
    .filter(({ entry }) => !entry.optionalOldSelf && oldSelfOffset(entry.rule) !== undefined)
    .map(({ field, entry }) => `${field || '<root>'}: ${entry.rule.trim().replace(/\s+/g, ' ')}`);
  return [...new Set(names)].map((rule) => ({ policy: crd.model.name, rule, reason: 'needs the old object' }));
}

export class Scan implements ScanNotes {
  /** How many objects have been judged so far. */
  objects = 0;
  private exempted = 0;
  private readonly rows = new Map<string, ScanRow>();
  private readonly skipped: SkippedRule[] = [];
  private readonly warnings = new Set<string>();
  private readonly incomplete = new Set<string>();

  constructor(private readonly options: ScanOptions) {}

  warn(message: string): void {
    if (!this.warnings.has(message)) this.say(this.warnings.size < MOST_WARNINGS ? message : MORE_WARNINGS);
  }

  markIncomplete(message: string): void {
    if (this.incomplete.size < MOST_WARNINGS) this.incomplete.add(message);
    this.say(this.incomplete.has(message) ? message : MORE_WARNINGS);
  }

  private say(message: string): void {
    if (!this.warnings.has(message)) this.options.onWarning?.(message);
    this.warnings.add(message);
  }

  /** The violations as they are found, with none held. Throws only if no object has been judged. */
  async *violations(): AsyncGenerator<ScanViolation[]> {
    const { from, scope, policies, allowEmpty } = this.options;
    const source =
      'server' in from ? new ClusterSource(from, scope, this) : new FileSource(from, scope, policies, this);
    const judges = await this.judgesFor(source);
    if (judges.length === 0) return this.markIncomplete('no rule can be judged on a stored object');
    try {
      for await (const some of source.judgeAll(judges)) yield some.flatMap((judged) => this.count(judged));
    } catch (error) {
      if (this.objects === 0) throw error;
      this.markIncomplete(`the scan stopped early: ${(error as Error).message}`);
    }
    if (this.objects > 0 || this.incomplete.size > 0 || allowEmpty) return;
    const kinds = new Set(judges.flatMap((judge) => judge.kinds.map(qualifiedKind)));
    this.markIncomplete(
      `nothing to scan: found no ${listed([...kinds], 'or')} to judge; --allow-empty makes that a pass`,
    );
  }

  summary(): ScanSummary {
    const { objects, exempted, skipped, rows } = this;
    const summary = [...rows.keys()].sort().map((key) => rows.get(key) as ScanRow);
    return { objects, exempted, summary, skipped, warnings: [...this.warnings], incomplete: [...this.incomplete] };
  }

  private async judgesFor(source: ObjectSource): Promise<ObjectJudge[]> {
    const { policies, crds, context: given, now } = this.options;
    const stored = storedJudge(policies);
    const overTime = policies.flatMap((policy) => policy.overTime);
    this.skipped.push(
      ...stored.skipped,
      ...overTime.map(({ policy, id }) => ({ policy, rule: id, reason: 'needs a history' })),
      ...crds.flatMap(transitionRules),
    );
    const needs = [...new Map(stored.policies.flatMap(contextSelectorsOf).map((need) => [need.key, need])).values()];
    const context = new ContextStore(needs);
    await source.readContext(context);
    for (const need of given ? needs : []) context.markListed({ ...need });
    for (const object of given ?? []) context.set(object);
    // Context that is not served is absent, as in the webhook, and a rule may allow for that.
    const isSettled = (need: ContextSelector): boolean => context.knows(need) || context.unserved.has(need.key);
    for (const need of needs)
      if (!isSettled(need)) this.warn(`the context ${describeContext(need)} is not known; give it with --context`);
    return [
      ...stored.policies
        .map((policy) => this.withKnownContext(policy, isSettled))
        .flatMap((policy) => (policy.rules.length > 0 ? policyJudge(policy, context, now, this) : [])),
      ...crds.map((crd) => crdJudge(crd, this)),
    ];
  }

  /** The policy without the rules whose verdict needs context that is not known. */
  private withKnownContext(policy: CompiledPolicy, isKnown: (need: ContextSelector) => boolean): CompiledPolicy {
    const rules = policy.rules.filter((rule) => {
      const reads = verdictReads(policy, rule);
      const [, need] =
        Object.entries(policy.context).find(([name, one]) => !isKnown(one) && reads(`context.${name}`)) ?? [];
      if (!need) return true;
      const reason = `needs the context ${describeContext(need)}`;
      this.skipped.push({ policy: policy.name, rule: rule.id, reason });
      this.markIncomplete(`${policy.name}/${rule.id} was not judged: it ${reason}`);
      return false;
    });
    return { ...policy, rules };
  }

  private count({ object, violations, exempted, again }: JudgedObject): ScanViolation[] {
    if (!again) this.objects++;
    this.exempted += exempted;
    if (violations.length === 0) return [];
    for (const [key, { policy, rule }] of new Map(violations.map((one) => [`${one.policy}/${one.rule}`, one])))
      this.rows.set(key, { policy, rule, objects: (this.rows.get(key)?.objects ?? 0) + 1 });
    return violations.map((violation) => ({ ...violation, object }));
  }
}
