import {
  coversKind,
  InputError,
  type KubeObject,
  kindOf,
  listAt,
  objectName,
  qualifiedKind,
  sameJson,
  valueAt,
} from '../../../model/index.js';
import { describeNearMiss, type PolicySet, REPLICAS, rulesReading } from '../../policy/index.js';
import type { ContextStore } from '../../store/index.js';
import { inOtherVersions } from '../objects.js';
import { changedFields } from './changes.js';
import { appliedAfter, followsMissingWrite, wasOnlyMarkedDeleted, whyNotSuccessor } from './gaps.js';
import { MainWrites } from './main-writes.js';
import { isTruncationOf, managerOf, precedes, RESTORE_SILENCE_MS, sameUid, textAt } from './observation.js';
import type { OverTime } from './over-time.js';
import { afterScaling } from './scale.js';
import { LatestStates } from './states.js';
import type { Fate, Tally } from './tally.js';
import type { Observation, ReplayStep, WriteInfo } from './types.js';
import type { HistoryVaps } from './vaps.js';
import { isSecondCopy, keepsFields, relabelled, takesAnotherCopy } from './versions.js';
import { judgedAs, WriteJudge } from './writes.js';

/** Follows each object from state to state. The policies judge each write, and their `overTime` rules each state. */
export class History {
  /** The latest time that the input has shown. */
  clock = 0;
  private readonly latest = new LatestStates();
  private readonly mainWrites = new MainWrites();
  private readonly judge: WriteJudge;
  /** The objects that kubectl's watch starts from may be years old, so time runs only from its first write. */
  private timeRuns = false;

  constructor(
    private readonly set: PolicySet,
    private readonly context: ContextStore,
    private readonly overTime: OverTime,
    private readonly tally: Tally,
    private readonly vaps?: HistoryVaps,
  ) {
    this.judge = new WriteJudge(set, context, this.mainWrites, tally, vaps);
  }

  /** Takes the next observation, and tells the ledger what became of it. */
  advance(observed: Observation): void {
    if (observed.type === 'kind-deleted') {
      this.deleteKind(observed);
      this.tally.account('another-kind');
      return;
    }
    if (observed.source === 'recording') this.overTime.tracker.setBehind(observed.notBefore);
    const own = isSecondCopy(observed)
      ? { ...observed, key: `${observed.key}/${observed.object.apiVersion}` }
      : observed;
    const converted = own.type === 'bookmark' ? own : this.inMatchedVersion(own);
    const next = converted.type === 'scaled' ? this.scale(converted) : converted;
    this.tally.account(next ? this.take(next) : 'another-kind');
  }

  private take(next: Observation): Fate {
    const { type, key, object, millis } = next;
    const known = this.latest.get(key);
    this.tally.scaledUnseen.delete(key);
    if (next.source !== 'watch' || (known && type !== 'listed')) this.startTime(millis);
    this.clock = Math.max(this.clock, millis);
    const guarded = next.contextOnly ? new Set<string>() : this.guardedSubresources(next);
    if (guarded.has('status')) this.mainWrites.observe(next);
    const isContext = this.context.wants(object) && !isSecondCopy(next);
    const previous = known && sameUid(known, next) ? known : undefined;
    // In an audit log, `listed` is a delete that a finalizer holds up.
    const isDeletion = guarded.size > 0 && (type === 'deleted' || (type === 'listed' && next.source === 'audit'));
    const ofDeletion = isDeletion ? this.judge.deletion(next, writeInfoOf(next), previous) : undefined;
    let fate: Fate = 'another-kind';
    if (type === 'bookmark') {
      this.tally.isRecording ||= next.source === 'recording';
      if (next.gap) this.overTime.tracker.markGap();
      this.overTime.settled ||= next.settled === true;
      this.overTime.advanceTo(millis);
      this.context.markListed(object, next.only, next.unserved);
    } else if (guarded.size === 0 && !isContext) this.passOver(next);
    else if (type === 'hidden') fate = this.hide(next, known, guarded);
    else if (type === 'deleted') {
      if (!known || previous) this.remove(next, guarded.size > 0 ? known : undefined);
      if (guarded.size > 0 && changedUnseen(next)) fate = this.tally.noteUnseen(writeInfoOf(next), 'was deleted');
    } else fate = (previous && this.whyNotNew(next, previous, guarded.size > 0)) ?? this.store(next, previous, guarded);
    if (isContext) this.overTime.contextChanged(millis, object, changedUnseen(next));
    if (isContext && guarded.size === 0 && changedUnseen(next))
      this.tally.markOnce(
        `${next.file}:${next.line}`,
        `rules read ${qualifiedKind(kindOf(object))} as context, and it changed while the watch was down`,
      );
    this.vaps?.objects.observe(next);
    return ofDeletion ?? fate;
  }

  /**
   * Only a cluster can convert a write to the version that a policy names, so such a write earns no pass. If it has the
   * fields of the state before it, it is judged as that version all the same, so that its writer gets the blame.
   */
  private inMatchedVersion(next: Observation): Observation {
    const { type, object, subresource, file, line } = next;
    const unmatched = next.contextOnly ? [] : inOtherVersions(this.set.policies, object);
    const others = unmatched.filter(({ policy }) => !takesAnotherCopy(policy, next));
    if (!others[0]) return next;
    const known = this.latest.get(next.key);
    const hasBody = type !== 'hidden' && type !== 'deleted' && type !== 'scaled';
    const changesStatus = hasBody && !sameJson(object.status, known?.object.status);
    const missed = (['created', 'updated', 'hidden'].includes(type) ? others : []).filter(
      ({ policy, matches }) =>
        changesStatus || policy.overTime.length > 0 || matches.some((one) => one.subresource === (subresource ?? '')),
    );
    const kind = kindOf(object);
    for (const { policy, matches } of missed)
      this.tally.markOnce(
        `${file}:${line}`,
        `${policy.name} matches ${qualifiedKind(kind)} in ${matches[0].version}, and only a cluster can convert the writes in ${kind.version}; if the versions have the same fields, leave the version out of the match`,
      );
    if (this.guardedSubresources(next).size > 0) return next;
    if (!hasBody || (known && keepsFields(known.object, object)))
      return { ...next, object: relabelled(object, others[0].matches[0]) };
    if (missed.length > 0) this.forget(next, known);
    else if (known && type === 'updated') this.latest.set({ ...known, overwritten: true });
    return next;
  }

  /** Shows the states that are known so far to the `overTime` rules. */
  startTime(at: number): void {
    if (this.timeRuns) return;
    this.timeRuns = true;
    for (const state of this.latest.values()) this.follow(state, writeInfoOf(state), { at });
  }

  private follow(...[next, write, details]: Parameters<OverTime['observe']>): void {
    if (!this.timeRuns || next.contextOnly) return;
    const policies = this.overTime.following(next.object).filter((policy) => !takesAnotherCopy(policy, next));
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

  /** An object that a finalizer holds gets a version that no event shows. Any other is gone. */
  private deleteKind(next: Observation): void {
    this.startTime(next.millis);
    const { group } = kindOf(next.object);
    const isOfKind = ({ object, resource }: Observation): boolean =>
      kindOf(object).group === group && (resource === next.resource || object.kind === next.object.kind);
    for (const state of this.latest.values()) {
      if (!isOfKind(state)) continue;
      const { key, object, uid } = state;
      const isHeld = listAt(object, 'metadata', 'finalizers').length > 0;
      if (!isHeld)
        this.remove({ ...next, key, object, uid }, this.guardedSubresources(state).size > 0 ? state : undefined);
      if (!isHeld && this.context.wants(object)) this.overTime.contextChanged(next.millis, object, false);
      // The state is kept, since a write may still come before the server gets to the object.
      this.latest.set({ ...state, overwritten: state.overwritten || !textAt(object, 'metadata', 'deletionTimestamp') });
    }
  }

  private scale(next: Observation): Observation | undefined {
    const known = this.latest.get(next.key);
    if (known && sameUid(known, next)) return afterScaling(next, known);
    const kind = kindOf(next.object);
    if (this.set.policies.some((policy) => rulesReading(policy, kind, REPLICAS).length > 0))
      return { ...next, type: 'hidden', subresource: '' };
    if (this.overTime.readsSpec(next.object)) this.tally.scaledUnseen.set(next.key, writeInfoOf(next));
    return undefined;
  }

  private passOver({ type, object, file, line }: Observation): void {
    // An event with no body may name only its resource.
    const misspelt = type !== 'hidden' && type !== 'deleted' && describeNearMiss(this.set.policies, object);
    if (misspelt) throw new InputError(misspelt, file, { line, column: 1 });
    this.tally.noteOther(object);
  }

  private hide(next: Observation, known: Observation | undefined, guarded: Set<string>): Fate {
    const viaMain = guarded.has('status') && known?.object.status && this.mainWrites.mayWriteStatus(next, known);
    if (viaMain || guarded.has(judgedAs(next.subresource ?? '')) || this.overTime.readsSpec(next.object)) {
      this.forget(next, known);
      return 'hidden';
    }
    if (known) this.latest.set({ ...known, overwritten: true });
    return 'another-kind';
  }

  /** After a write whose result is not known, what follows would be blamed for that write's changes too. */
  private forget(next: Observation, known: Observation | undefined): void {
    this.advanceTo(next.millis, known, true);
    this.latest.delete(next.key);
  }

  private remove(next: Observation, shown: Observation | undefined): void {
    this.advanceTo(next.millis, shown, next.gap);
    const write = writeInfoOf(next);
    this.latest.delete(next.key);
    if (!isSecondCopy(next)) this.context.delete(next.object);
    if (shown) this.tally.add({ type: 'state', write, millis: next.millis, violations: [], exemptions: [] });
    if (this.timeRuns) this.overTime.observe({ ...next, type: 'deleted' }, write, {});
  }

  private store(next: Observation, previous: Observation | undefined, guarded: Set<string>): Fate {
    const old = next.type === 'created' ? undefined : previous;
    const write = writeInfoOf(next, old);
    const discontinuity = old && guarded.size > 0 ? whyNotSuccessor(next, old) : undefined;
    const isRelisted = next.type === 'listed' && next.source !== 'audit';
    const gap = next.gap || (old && (discontinuity !== undefined || isRelisted || followsMissingWrite(next, old)));
    // Only a restore takes versions back, and it does so to every object.
    if (old && precedes(next, old)) this.overTime.tracker.markGap();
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
    const unseen = changedUnseen(next);
    let fate: Fate = 'another-kind';
    if (guarded.size > 0 && unseen) fate = this.judge.afterUnseenWrites(step, next, old, guarded);
    else if (guarded.size > 0) fate = this.judge.write(step, next, old, guarded, discontinuity);
    if (next.request && old && guarded.size > 0)
      this.tally.lag.addOverwrites(step, old.object, next.object, next.request);
    if (guarded.size > 0) this.tally.add(step);
    // `noteGap` has told of a discontinuity before a write that a policy matches.
    if (old && guarded.size > 0 && next.source === 'audit' && typeof fate === 'string') {
      const lacks = followsMissingWrite(next, old) && !old.overwritten && !wasOnlyMarkedDeleted(next, old);
      const reason = discontinuity ?? (lacks && `it lacks resourceVersion ${next.basedOn}, which this write replaced`);
      if (reason)
        this.tally.markIncomplete(`${next.file}:${next.line}: a gap in the history of ${write.object}: ${reason}`);
    }
    if (!isSecondCopy(next)) this.context.set(next.object);
    this.follow(next, write, { old: next.type === 'updated' && !discontinuity ? old : undefined, gap: unseen });
    if (isFinalized(next.object)) this.remove(next, guarded.size > 0 ? next : undefined);
    else if (guarded.size > 0 || this.context.holds(next.object))
      this.latest.set(Object.assign(next, { applied: appliedAfter(next, old) }));
    return fate;
  }

  private guardedSubresources(next: Observation): Set<string> {
    const kind = kindOf(next.object);
    const guarded = new Set(this.vaps?.subresourcesFor(next));
    for (const { matches } of this.set.policies)
      for (const match of matches) if (coversKind(match, kind)) guarded.add(match.subresource);
    return guarded;
  }

  /** Undefined if `next` is a state that follows `previous`. */
  private whyNotNew(next: Observation, previous: Observation, guarded: boolean): Fate | undefined {
    // A read can overtake the event of the write that it shows, which would then go unjudged.
    if (next.type === 'read') return guarded || precedes(next, previous) ? 'repeated' : undefined;
    if (next.type === 'created' && next.uid === undefined) return undefined;
    if (next.mayBeCut && isTruncationOf(next.object, previous.object))
      return { unjudged: `${next.file}:${next.line}: the last document looks torn, and was skipped` };
    if (precedes(next, previous)) {
      const followsSilence = next.source === previous.source && next.millis - previous.millis >= RESTORE_SILENCE_MS;
      if (next.gap || followsSilence) return undefined;
      return guarded && next.type !== 'listed' && previous.type !== 'read' ? 'late' : 'repeated';
    }
    if (next.version !== previous.version || previous.type === 'read') return undefined;
    // A request that changes nothing keeps the version, and still goes through admission.
    const isAnotherRequest =
      next.source === 'audit' && previous.source === 'audit' && next.auditId !== previous.auditId;
    return isAnotherRequest || changedFields(previous.object, next.object).length > 0 ? undefined : 'repeated';
  }
}

/** Whether a watch found this by listing again, so that the writes which led to it are lost. */
function changedUnseen({ source, type, gap }: Observation): boolean {
  return source === 'recording' && type !== 'bookmark' && gap === true;
}

function writeInfoOf(next: Observation, old?: Observation): WriteInfo {
  const { object, time, file, line, request } = next;
  const named = next.manager ?? request?.fieldManager;
  return {
    object: objectName(object),
    time,
    user: textAt(next.userInfo, 'username'),
    // The server too names a manager after the start of its User-Agent.
    manager: named ?? ((old && managerOf(old.object, object)) || (request?.client.split('/')[0] ?? '')),
    resourceVersion: String(valueAt(object, ['metadata', 'resourceVersion']) ?? ''),
    file,
    line,
    ...(next.server && { server: next.server }),
  };
}

/** An update that takes the last finalizer from a deleted object removes the object. */
function isFinalized(object: KubeObject): boolean {
  const grace = valueAt(object, ['metadata', 'deletionGracePeriodSeconds']);
  return grace === 0 && listAt(object, 'metadata', 'finalizers').length === 0;
}
