import type { KubeObject } from '../../model/index.js';
import type { CompiledPolicy, Context, ExemptionUse, JudgeOptions, Violation, Write } from '../policy/index.js';

/**
 * A time for which one `overTime` rule has failed on one item. For `atMost`, it is the window of failing writes. Exactly
 * one of `violation` and `exemption` is set, from the last evaluation that failed.
 */
export interface FailureInterval<Source = unknown> {
  policy: string;
  rule: string;
  field: string;
  /** Only its type, namespace, name and uid. */
  object: KubeObject;
  /** Milliseconds since the epoch. */
  since: number;
  /** It spans a gap in the history, in which the rule may have held. */
  afterGap?: true;
  /** What the caller gave with the state that began it; for `atMost`, with the last failing write. */
  source?: Source;
  violation?: Violation;
  exemption?: ExemptionUse;
}

/** An interval that has come due: a violation, unless an exemption lifts it. */
export interface TimedViolation<Source = unknown> extends FailureInterval<Source> {
  at: number;
}

export interface EventDetails<Source> {
  source?: Source;
  /** What `atMost` rules read as `request`. With it, an ADDED event is a create. */
  write?: Pick<Write, 'userInfo' | 'subresource'>;
  /** Whether a policy takes this event, where one change comes in several versions. */
  isFor?(policy: CompiledPolicy): boolean;
}

export interface TrackerOptions<Source> extends Pick<JudgeOptions, 'observe' | 'explain'> {
  /** Read at each evaluation. Tell the tracker of a change with `contextChanged`. */
  context?: Context;
  /** What `save` gave. Each interval waits until its object is observed again. */
  resume?: readonly SavedInterval[];
  /** An interval that came due as a violation is over. `due` is the very value that was returned then. */
  onEnd?(due: TimedViolation<Source>, at: number): void;
  /** Whether the rule was broken depends on when late events really happened, so it has no verdict. */
  onDoubt?(interval: FailureInterval<Source>): void;
}

/** What the tracker remembers of one rule on one item. It is plain JSON. */
export interface IntervalState {
  /** When the rule became false, or `when` true. */
  since: number;
  /** If the event that began it came late, the earliest that it can have begun. `since` is then the latest. */
  notBefore?: number;
  /** The values of the item's optional keys, with null for an absent one. When one changes, the item is another. */
  keys: readonly unknown[];
  /** How many gaps the tracker had seen at `since`, or -1 after a gap in this object alone. */
  gaps: number;
  violation?: Violation | undefined;
  exemption?: ExemptionUse | undefined;
  /** What it has been reported as, and when. */
  reported?: { as: 'violation' | 'exemption'; at: number } | undefined;
  /** For `eventually`: the rule has been true. */
  satisfied?: boolean;
  /** For `atMost`: the last failing writes, the oldest first, each with the count of gaps before it. */
  failures?: { at: number; gaps: number; notBefore?: number }[];
}

export interface SavedInterval extends IntervalState {
  policy: string;
  rule: string;
  kind: 'within' | 'atMost' | 'eventually';
  object: KubeObject;
  /** Names the item among the object's. */
  item: string;
}
