// Shows one write of a history to the policies and the ValidatingAdmissionPolicies.
import { sameJson } from '../../../model/index.js';
import { admit } from '../../admission/index.js';
import type { PolicySet } from '../../policy/index.js';
import type { ContextStore } from '../../store/index.js';
import { changedFields } from './changes.js';
import { OldFreeRules } from './first-writes.js';
import type { MainWrites } from './main-writes.js';
import type { Fate, Tally } from './tally.js';
import type { Observation, ReplayStep, WriteInfo } from './types.js';
import type { HistoryVaps } from './vaps.js';
import { takesAnotherCopy } from './versions.js';

export class WriteJudge {
  private readonly atFirstWrite: OldFreeRules;
  /** A bad value that was there before a gap has been reported already. */
  private readonly afterGap: OldFreeRules;

  constructor(
    private readonly set: PolicySet,
    private readonly context: ContextStore,
    private readonly mainWrites: MainWrites,
    private readonly tally: Tally,
    private readonly vaps?: HistoryVaps,
  ) {
    this.atFirstWrite = new OldFreeRules(set, { withRatcheted: true });
    this.afterGap = new OldFreeRules(set, { withRatcheted: false });
  }

  /** Undefined if no rule is about this deletion. */
  deletion(next: Observation, write: WriteInfo, last: Observation | undefined): Fate | undefined {
    const verdict = this.vaps?.judgeWrite(next, { operation: 'DELETE', object: (last ?? next).object });
    if (!verdict) return undefined;
    const { tally } = this;
    tally.writes++;
    if (!last) return 'no-old-object';
    const violations = verdict.violations.map((violation) => ({ ...violation, ...write, changes: [] }));
    tally.noteObject(write.object, verdict.matched);
    tally.add({ type: 'state', write, millis: next.millis, state: last.object, violations, exemptions: [] });
    return 'judged';
  }

  /** Judges the state that lost writes have left, with the rules that need no old object. */
  afterUnseenWrites(step: ReplayStep, next: Observation, before: Observation | undefined, guarded: Set<string>): Fate {
    const { tally } = this;
    const { writes } = tally;
    // A status that is as it was has been judged before.
    const targets = new Set(subresourcesOf(next, before).filter((subresource) => guarded.has(subresource)));
    const withVerdict = (into: ReplayStep, state: Observation): ReplayStep => {
      if (targets.size > 0) this.write(into, { ...state, type: 'updated' }, undefined, targets);
      return into;
    };
    // A ratcheted rule passes a bad value that was there already.
    const known = before ? withVerdict({ ...step }, before).violations : [];
    step.violations = withVerdict(step, next).violations.filter(
      (one) =>
        !this.atFirstWrite.isRatcheted(one) ||
        !known.some(({ policy, rule, field }) => policy === one.policy && rule === one.rule && field === one.field),
    );
    tally.writes = writes;
    return tally.noteUnseen(step.write, before ? 'changed' : 'appeared');
  }

  /**
   * Fills in the step's findings, if `next` is a write. `before` is the state that the input shows before it. With a
   * `discontinuity` the write replaced some other state, so only the rules that need no old object can judge it.
   */
  write(
    step: ReplayStep,
    next: Observation,
    before: Observation | undefined,
    guarded: Set<string>,
    discontinuity?: string,
  ): Fate {
    const { type, object, source, userInfo } = next;
    const { tally, context, vaps } = this;
    // Without --output-watch-events, what a watch starts from looks like an update.
    if (type !== 'created' && (type !== 'updated' || (source === 'watch' && !before))) return tally.noteState();
    const possible = subresourcesOf(next, before);
    const viaMain =
      guarded.has('status') && this.mainWrites.mayWriteStatus(next) && !sameJson(object.status, before?.object.status);
    const targets = possible.map(judgedAs).filter((subresource) => viaMain || guarded.has(subresource));
    if (targets.length === 0) return tally.noteUnguarded();

    const showsThisWrite = before?.type === 'read' && before.version === next.version;
    const old = showsThisWrite || discontinuity ? undefined : before;
    const lacksOld = type !== 'created' && !old;
    const oldObject = lacksOld ? object : old?.object;
    const write = { object, oldObject, hasStatus: !viaMain, userInfo, context: context.lookup, now: next.millis };
    const oldFree = before && !showsThisWrite ? this.afterGap : this.atFirstWrite;
    const policies = lacksOld ? oldFree.set : this.set;
    const verdicts = targets.map(
      (subresource) => admit({ policies }, { ...write, subresource }, { routeCreates: true }).result,
    );
    const findings = verdicts.map((verdict) =>
      tally.unjudgedRules.sift(verdict, next, (selector) => !context.knows(selector)),
    );
    const ofVaps = vaps?.judgeWrite(next, { subresource: possible.at(-1) ?? '', oldObject });
    if (ofVaps) {
      verdicts.push(ofVaps);
      const violations = ofVaps.violations.filter(({ policy, rule }) => !lacksOld || vaps?.isOldFree(policy, rule));
      findings.push({ ...ofVaps, violations });
    } else if (this.set.policies.length === 0 && !lacksOld) return tally.noteUnguarded();

    const elsewhere = this.set.policies.filter((policy) => takesAnotherCopy(policy, next));
    const isOwn = ({ policy }: { policy: string }): boolean => !elsewhere.some(({ name }) => name === policy);
    const violations = findings.flatMap((found) => found.violations.filter(isOwn));
    const changes = old && violations.length > 0 ? changedFields(old.object, object, this.set.policies) : [];
    step.violations = violations.map((violation) => {
      const mayBeEarlier = lacksOld ? oldFree.isRatcheted(violation) : step.gap;
      return { ...violation, ...step.write, ...(mayBeEarlier && { afterGap: true as const }), changes };
    });
    step.exemptions = findings.flatMap(({ exemptions }) =>
      exemptions.filter(isOwn).map((use) => ({ ...use, ...step.write })),
    );
    tally.writes++;
    const matched = verdicts.flatMap((verdict) => verdict.matched);
    const isWhole =
      !lacksOld || (matched.length > 0 && matched.every((name) => oldFree.hasAllOf(name) || vaps?.isOldFree(name)));
    if (isWhole || violations.length > 0) tally.noteObject(step.write.object, matched);
    if (discontinuity) return tally.noteGap({ ...step.write, reason: discontinuity });
    return isWhole ? 'judged' : 'no-old-object';
  }
}

/** `/scale` changes the main resource, and `/approval` the status. */
export function judgedAs(subresource: string): string {
  return subresource === 'scale' ? '' : subresource === 'approval' ? 'status' : subresource;
}

/** The subresources that a write may have gone to. A watch event names none, so that is told by what changed. */
function subresourcesOf({ subresource, object }: Observation, old: Observation | undefined): string[] {
  if (subresource !== undefined) return [subresource];
  return sameJson(object.status, old?.object.status) ? [''] : ['', 'status'];
}
