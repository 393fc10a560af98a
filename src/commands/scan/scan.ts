// Which stored objects break a rule now, and which would a CRD refuse?

import { type Crd, oldSelfOffset } from '../../engine/crd/index.js';
import {
  type CompiledPolicy,
  contextSelectorsOf,
  describeContext,
  needsContext,
  type SkippedRule,
  storedJudge,
} from '../../engine/policy/index.js';
import { ContextStore } from '../../engine/store/index.js';
import {
  distinctBy,
  type KubeObject,
  Ledger,
  type LedgerOptions,
  listed,
  type ObjectScope,
  type Outcome,
  qualifiedKind,
} from '../../model/index.js';
import type { Cluster } from '../../sources/cluster/index.js';
import { ClusterSource } from './cluster.js';
import { FileSource } from './files.js';
import { crdJudges, policyJudge } from './judges.js';
import type { JudgedObject, ObjectJudge, ObjectSource, ScanRow, ScanSummary, ScanViolation } from './types.js';

export interface ScanOptions extends LedgerOptions {
  policies: readonly CompiledPolicy[];
  crds: readonly Crd[];
  /** A cluster, or files and folders. */
  from: Cluster | readonly string[];
  scope: ObjectScope;
  /** Objects that rules read, over those of `from`. Even with none, it says what there is. */
  context?: readonly KubeObject[] | undefined;
  /** Milliseconds since the epoch. */
  now: number;
  /** Gets the violations as soon as they are certain, and how many objects have been judged so far. */
  onViolations(violations: ScanViolation[], objects: number): Promise<void>;
}

function transitionRules(crd: Crd): SkippedRule[] {
  const names = crd
    .rules()
    .filter(({ entry }) => !entry.optionalOldSelf && oldSelfOffset(entry.rule) !== undefined)
    .map(({ field, entry }) => `${field || '<root>'}: ${entry.rule.trim().replace(/\s+/g, ' ')}`);
  return [...new Set(names)].map((rule) => ({ policy: crd.model.name, rule, reason: 'needs the old object' }));
}

class Scan {
  private readonly ledger: Ledger;
  /** How many objects have been judged, with the copies of one object counted once. */
  private objects = 0;
  private exempted = 0;
  private readonly rows = new Map<string, ScanRow>();
  private readonly skipped: SkippedRule[] = [];

  constructor(private readonly options: ScanOptions) {
    this.ledger = new Ledger(options);
  }

  async run(): Promise<Outcome<ScanSummary>> {
    const { ledger, rows, skipped } = this;
    const { from, scope, policies, allowEmpty, onViolations } = this.options;
    const source =
      'server' in from
        ? new ClusterSource(from, scope, this.ledger, allowEmpty)
        : new FileSource(from, scope, policies, this.ledger);
    const judges = await this.judgesFor(source);
    try {
      if (judges.length === 0) ledger.markIncomplete('no rule can be judged on a stored object', 0);
      else
        for await (const some of source.judgeAll(judges))
          await onViolations(
            some.flatMap((judged) => this.count(judged)),
            this.objects,
          );
    } catch (error) {
      if (this.objects === 0) throw error;
      ledger.markIncomplete(`the scan stopped early: ${(error as Error).message}`);
    }
    const summary = [...rows.keys()].sort().map((key) => rows.get(key) as ScanRow);
    const kinds = new Set(judges.flatMap((judge) => judge.kinds.map(qualifiedKind)));
    return ledger.close(
      { objects: this.objects, exempted: this.exempted, summary, skipped, warnings: ledger.warnings },
      `nothing to scan: found no ${listed([...kinds], 'or')} to judge; --allow-empty makes that a pass`,
    );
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
    const selectors = distinctBy(stored.policies.flatMap(contextSelectorsOf), ({ key }) => key);
    const context = new ContextStore(selectors);
    await source.readContext(context, given);
    if (given) context.give(given);
    for (const selector of selectors)
      if (!context.knows(selector) && !context.unserved.has(selector.key))
        this.ledger.warn(`the context ${describeContext(selector)} is not known; give it with --context`);
    return [
      ...stored.policies
        .map((policy) => this.withKnownContext(policy, context))
        .flatMap((policy) => (policy.rules.length > 0 ? policyJudge(policy, context, now, this.ledger) : [])),
      ...crds.flatMap((crd) => crdJudges(crd, this.ledger)),
    ];
  }

  /** The policy without the rules whose verdict needs context that is not known. */
  private withKnownContext(policy: CompiledPolicy, context: ContextStore): CompiledPolicy {
    const rules = policy.rules.filter((rule) => {
      // Context that is not served is absent, as in the webhook, and a rule may allow for that.
      const [, selector] = context.unknownTo(policy, rule).find(([, { key }]) => !context.unserved.has(key)) ?? [];
      if (!selector) return true;
      const reason = `needs the context ${describeContext(selector)}`;
      this.skipped.push({ policy: policy.name, rule: rule.id, reason });
      this.ledger.markIncomplete(`${policy.name}/${rule.id} was not judged: it ${needsContext(selector)}`);
      return false;
    });
    return { ...policy, rules };
  }

  private count({ object, violations, exempted, again }: JudgedObject): ScanViolation[] {
    if (!again) this.objects++;
    this.ledger.violations += violations.length;
    this.exempted += exempted;
    if (violations.length === 0) return [];
    for (const [key, { policy, rule }] of new Map(violations.map((one) => [`${one.policy}/${one.rule}`, one])))
      this.rows.set(key, { policy, rule, objects: (this.rows.get(key)?.objects ?? 0) + 1 });
    return violations.map((violation) => ({ ...violation, object }));
  }
}

/** Judges each stored object in scope. Throws only if no object has been judged. */
export function runScan(options: ScanOptions): Promise<Outcome<ScanSummary>> {
  return new Scan(options).run();
}
