import {
  coversKind,
  InputError,
  type KubeObject,
  kindOf,
  listAt,
  objectName,
  sameJson,
  valueAt,
} from '../../../model/index.js';
import { admit } from '../../admission/index.js';
import { describeNearMiss, type PolicySet } from '../../policy/index.js';
import type { ContextStore } from '../../store/index.js';
import { changedFields } from './changes.js';
import { appliedAfter, followsMissingWrite, whyNotSuccessor } from './gaps.js';
import { MainWrites } from './main-writes.js';
import { isTruncationOf, managerOf, precedes, RESTORE_SILENCE_MS, sameUid, textAt } from './observation.js';
import type { OverTime } from './over-time.js';
import { afterScaling } from './scale.js';
import { LatestStates } from './states.js';
import type { Tally } from './tally.js';
import type { Observation, ReplayStep, WriteInfo } from './types.js';
import type { HistoryVaps } from './vaps.js';

/** Follows each object from state to state. The policies judge each write, and their `overTime` rules each state. */
export class History {
  /** The latest time that the input has shown. */
  clock = 0;
  private readonly latest = new LatestStates();
  private readonly mainWrites = new MainWrites();
  /** The objects that kubectl's watch starts from may be years old, so time runs only from its first write. */
  private timeRuns = false;

  constructor(
    private readonly set: PolicySet,
    private readonly context: ContextStore,
    private readonly overTime: OverTime,
    private readonly tally: Tally,
    private readonly vaps?: HistoryVaps,
  ) {}

  advance(observed: Observation): void {
    const next = observed.type === 'scaled' ? this.scale(observed) : observed;
    if (!next) return;
    const { type, key, object, millis } = next;
    const known = this.latest.get(key);
    this.tally.scaledUnseen.delete(key);
    if (next.source !== 'watch' || (known && type !== 'listed')) this.startTime(millis);
    this.clock = Math.max(this.clock, millis);
    const guarded = next.contextOnly ? new Set<string>() : this.guardedSubresources(next);
    if (guarded.has('status')) this.mainWrites.observe(next);
    const isContext = this.context.wants(object);
    const previous = known && sameUid(known, next) ? known : undefined;
    // In an audit log, `listed` is a delete that a finalizer holds up.
    if (guarded.size > 0 && (type === 'deleted' || (type === 'listed' && next.source === 'audit')))
      this.judgeDeletion(next, previous);
    if (type === 'bookmark') {
      this.tally.isRecording ||= next.source === 'recording';
      if (next.gap) this.overTime.markGap();
      this.overTime.advanceTo(millis);
      this.context.markListed(object);
    } else if (guarded.size === 0 && !isContext) this.passOver(next);
    else if (type === 'hidden') this.hide(next, known, guarded);
    else if (type === 'deleted') {
      if (!known || previous) this.remove(next, guarded.size > 0 ? known : undefined);
    } else if (!previous || this.isNewState(next, previous, guarded.size > 0)) this.store(next, previous, guarded);
    if (isContext) this.overTime.contextChanged(millis, object);
    this.vaps?.objects.observe(next);
  }

  /** Shows the states that are known so far to the `overTime` rules. */
  startTime(at: number): void {
    if (this.timeRuns) return;
    this.timeRuns = true;
    for (const state of this.latest.values()) this.follow(state, writeInfoOf(state), { at });
  }

  private follow(...[next, write, details]: Parameters<OverTime['observe']>): void {
    if (!this.timeRuns || next.contextOnly) return;
    const policies = this.overTime.following(next.object);
    if (policies.length === 0) return;
    this.tally.noteObject(
      write.object,
      policies.map(({ name }) => name),
    );
    this.overTime.observe(next, write, details);
  }

  /** Moves the clock. A deadline that falls in a gap after `last` must know of the gap first. */
  private advanceTo(time: number, last: Observation | undefined, gap: boolean | undefined): void {
    if (last && gap) this.follow({ ...last, type: 'listed' }, writeInfoOf(last), { gap });
    this.overTime.advanceTo(time);
  }

  private scale(next: Observation): Observation | undefined {
    const known = this.latest.get(next.key);
    if (known && sameUid(known, next)) return afterScaling(next, known);
    if (this.overTime.readsSpec(next.object)) this.tally.scaledUnseen.set(next.key, writeInfoOf(next));
    return undefined;
  }

  private passOver({ type, object, file, line }: Observation): void {
    // An event with no body may name only its resource.
    const misspelt = type !== 'hidden' && type !== 'deleted' && describeNearMiss(this.set.policies, object);
    if (misspelt) throw new InputError(misspelt, file, { line, column: 1 });
    this.tally.noteOther(object);
  }

  private hide(next: Observation, known: Observation | undefined, guarded: Set<string>): void {
    const viaMain = guarded.has('status') && known?.object.status && this.mainWrites.mayWriteStatus(next, known);
    if (!viaMain && !guarded.has(next.subresource ?? '') && !this.overTime.readsSpec(next.object)) return;
    this.tally.hidden++;
    this.advanceTo(next.millis, known, true);
    // What follows would be blamed for this write's changes too.
    this.latest.delete(next.key);
  }

  private remove(next: Observation, shown: Observation | undefined): void {
    this.advanceTo(next.millis, shown, next.gap);
    const write = writeInfoOf(next);
    this.latest.delete(next.key);
    this.context.delete(next.object);
    if (shown) this.tally.add({ type: 'state', write, millis: next.millis, violations: [], exemptions: [] });
    if (this.timeRuns) this.overTime.observe({ ...next, type: 'deleted' }, write, {});
  }

  private store(next: Observation, previous: Observation | undefined, guarded: Set<string>): void {
    const old = next.type === 'created' ? undefined : previous;
    const write = writeInfoOf(next, old);
    const discontinuity = old && guarded.size > 0 ? whyNotSuccessor(next, old) : undefined;
    const isRelisted = next.type === 'listed' && next.source !== 'audit';
    const gap = next.gap || (old && (discontinuity !== undefined || isRelisted || followsMissingWrite(next, old)));
    // Only a restore takes versions back, and it does so to every object.
    if (old && precedes(next, old)) this.overTime.markGap();
    this.advanceTo(next.millis, old, gap);
    const step: ReplayStep = {
      type: 'state',
      write,
      millis: next.millis,
      state: next.object,
      gap,
      violations: [],
      exemptions: [],
    };
    if (guarded.size > 0) {
      this.judgeWrite(step, next, old, guarded, discontinuity);
      this.tally.add(step);
    }
    this.context.set(next.object);
    this.follow(next, write, { old: next.type === 'updated' && !discontinuity ? old : undefined });
    if (isFinalized(next.object)) this.remove(next, guarded.size > 0 ? next : undefined);
    else if (guarded.size > 0 || this.context.holds(next.object))
      this.latest.set(Object.assign(next, { applied: appliedAfter(next, old) }));
  }

  private guardedSubresources(next: Observation): Set<string> {
    const kind = kindOf(next.object);
    const guarded = new Set(this.vaps?.subresourcesFor(next));
    for (const { matches } of this.set.policies)
      for (const match of matches) if (coversKind(match, kind)) guarded.add(match.subresource);
    return guarded;
  }

  private isNewState(next: Observation, previous: Observation, guarded: boolean): boolean {
    // A read can overtake the event of the write that it shows, which would then go unjudged.
    if (next.type === 'read') return !guarded && !precedes(next, previous);
    if (next.type === 'created' && next.uid === undefined) return true;
    if (next.mayBeCut && isTruncationOf(next.object, previous.object)) {
      this.tally.warn(`${next.file}:${next.line}: the last document looks torn, and was skipped`);
      return false;
    }
    if (precedes(next, previous)) {
      const followsSilence = next.source === previous.source && next.millis - previous.millis >= RESTORE_SILENCE_MS;
      if (next.gap || followsSilence) return true;
      if (guarded && next.type !== 'listed' && previous.type !== 'read') this.tally.late++;
      return false;
    }
    if (next.version !== previous.version || previous.type === 'read') return true;
    // A request that changes nothing keeps the version, and still goes through admission.
    const isAnotherRequest =
      next.source === 'audit' && previous.source === 'audit' && next.auditId !== previous.auditId;
    return isAnotherRequest || changedFields(previous.object, next.object).length > 0;
  }

  private judgeDeletion(next: Observation, last: Observation | undefined): void {
    const verdict = this.vaps?.judgeWrite(next, { operation: 'DELETE', object: (last ?? next).object });
    if (!verdict) return;
    const { tally } = this;
    tally.found();
    tally.writes++;
    if (!last) return void tally.outOfScope('no-old-object');
    const write = writeInfoOf(next);
    const violations = verdict.violations.map((violation) => ({ ...violation, ...write, changes: [] }));
    tally.judged();
    tally.noteObject(write.object, verdict.matched);
    tally.add({ type: 'state', write, millis: next.millis, state: last.object, violations, exemptions: [] });
  }

  /** Fills in the step's findings, if `next` is a write that can be judged. */
  private judgeWrite(
    step: ReplayStep,
    next: Observation,
    old: Observation | undefined,
    guarded: Set<string>,
    discontinuity?: string,
  ): void {
    const { type, object, source, userInfo } = next;
    const { tally, context } = this;
    tally.found();
    // Without --output-watch-events, what a watch starts from looks like an update.
    if (type !== 'created' && (type !== 'updated' || (source === 'watch' && !old))) return void tally.noteState();
    const possible = subresourcesOf(next, old);
    const viaMain =
      guarded.has('status') && this.mainWrites.mayWriteStatus(next) && !sameJson(object.status, old?.object.status);
    const targets = possible.filter((subresource) => viaMain || guarded.has(subresource));
    if (targets.length === 0) return void tally.noteUnguarded();
    tally.writes++;
    const showsThisWrite = old?.type === 'read' && old.version === next.version;
    if (type !== 'created' && (!old || showsThisWrite)) return void tally.outOfScope('no-old-object');

    const write = {
      object,
      oldObject: old?.object,
      hasStatus: !viaMain,
      userInfo,
      context: context.lookup,
      now: next.millis,
    };
    const verdicts = targets.map(
      (subresource) => admit({ policies: this.set }, { ...write, subresource }, { routeCreates: true }).result,
    );
    const findings = verdicts.map((verdict) =>
      tally.unjudgedRules.sift(verdict, next, (selector) => !context.knows(selector)),
    );
    const ofVaps = this.vaps?.judgeWrite(next, { subresource: possible.at(-1) ?? '', oldObject: old?.object });
    if (ofVaps) {
      verdicts.push(ofVaps);
      findings.push(ofVaps);
    } else if (this.set.policies.length === 0) {
      tally.writes--;
      return void tally.noteUnguarded();
    }
    const violations = findings.flatMap((found) => found.violations);
    // The writer replaced some other state, so these violations are not its own.
    if (discontinuity && violations.length > 0) {
      tally.noteGap({ ...step.write, reason: discontinuity });
      return;
    }

    const changes = old && violations.length > 0 ? changedFields(old.object, object, this.set.policies) : [];
    const facts = { ...step.write, ...(step.gap && { afterGap: true as const }) };
    step.violations = violations.map((violation) => ({ ...violation, ...facts, changes }));
    step.exemptions = findings.flatMap(({ exemptions }) => exemptions.map((use) => ({ ...use, ...step.write })));
    tally.judged();
    tally.noteObject(
      step.write.object,
      verdicts.flatMap(({ matched }) => matched),
    );
  }
}

function writeInfoOf(next: Observation, old?: Observation): WriteInfo {
  const { object, time, file, line } = next;
  return {
    object: objectName(object),
    time,
    user: textAt(next.userInfo, 'username'),
    manager: next.manager ?? (old ? managerOf(old.object, object) : ''),
    resourceVersion: String(valueAt(object, ['metadata', 'resourceVersion']) ?? ''),
    file,
    line,
  };
}

/** The subresources that a write may have gone to. A watch event names none, so that is told by what changed. */
function subresourcesOf({ subresource, object }: Observation, old: Observation | undefined): string[] {
  if (subresource !== undefined) return [subresource];
  return sameJson(object.status, old?.object.status) ? [''] : ['', 'status'];
}

/** An update that takes the last finalizer from a deleted object removes the object. */
function isFinalized(object: KubeObject): boolean {
  const grace = valueAt(object, ['metadata', 'deletionGracePeriodSeconds']);
  return grace === 0 && listAt(object, 'metadata', 'finalizers').length === 0;
}
