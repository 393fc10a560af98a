import type { FieldChange, KubeObject } from '../../../model/index.js';
import type { ExemptionUse, SkippedRule, Violation } from '../../policy/index.js';
import type { KindPart } from '../../store/index.js';
import type { BlindRequest, StaleOverwrite } from '../lag/types.js';

/** A resource whose events matter. Each part may be `*`. */
export interface AuditedResource {
  group: string;
  resource: string;
  kind: string;
}

/** The fields of `status` that a patch names. */
export interface PatchScope {
  fields: string[];
  /** Whether it may be a server-side apply. */
  applies: boolean;
}

/** What one record of a log or stream tells of one object. */
export interface Observation {
  /**
   * `listed` is a state that a watch starts from, and `read` one that a get or a list returned. `hidden` is a stored
   * write that was logged without its object, and `scaled` a write to `/scale`, with only its replicas. A `bookmark`
   * moves the clock, and says that its kind has been listed. `kind-deleted` is the deletion of a CRD.
   */
  type: 'created' | 'updated' | 'deleted' | 'listed' | 'read' | 'hidden' | 'scaled' | 'bookmark' | 'kind-deleted';
  /** A `recording` is a watch with true times, as `statusgate watch` makes it. */
  source: 'audit' | 'watch' | 'recording';
  /** The same for every API version, and for an object and its recreation. */
  key: string;
  /** For `hidden`, and often for `deleted`, it holds only the type and the name. */
  object: KubeObject;
  uid?: string;
  /** The resourceVersion, if it is a number. */
  version?: number | bigint;
  /** The resourceVersion that the request said it replaces. */
  basedOn?: number | bigint;
  patch?: PatchScope;
  /** By manager, the fields of `status` in its last apply. */
  applied?: Record<string, string[]>;
  /** A later write, which no rule is about, was logged without its object. */
  overwritten?: boolean;
  /** Writes before it may have been missed. */
  gap?: boolean;
  /** In a recording: it came late, and happened at some time between this and `millis`. */
  notBefore?: number;
  /** In a recording: the time that `--settle` allows is up. */
  settled?: boolean;
  /** In a recording: every version in which the same changes come, if there are several. */
  versions?: string[];
  /** In a recording: the parts of a listed kind that it holds, if not all of it. */
  only?: KindPart[];
  /** In a recording: the versions in which a listed kind is not served, so that context in them is absent. */
  unserved?: string[];
  /** It is of a matched kind, but outside the scope of the watch, and was recorded only as context. */
  contextOnly?: boolean;
  /** Milliseconds since the epoch, or 0 if the input has no time. */
  millis: number;
  time: string;
  /** The object does not show when it was written, so `millis` may be far too early. */
  untimed?: boolean;
  /** Absent for a watch event, which does not name it. */
  subresource?: string;
  resource?: string;
  userInfo?: Record<string, unknown>;
  manager?: string;
  auditId?: string;
  /** With `--lag`: the request, if it was made while behind and had no precondition. */
  request?: BlindRequest;
  /** With `--envtest`: which of the command's API servers, counted from 1. */
  server?: number;
  /** It ends a YAML stream that has no final line break. */
  mayBeCut?: boolean;
  file: string;
  line: number;
}

/** Identifies a write. A field that the input lacks is `''`. */
export interface WriteInfo {
  /** `Kind/namespace/name` or `Kind/name`. */
  object: string;
  time: string;
  user: string;
  /** The field manager, which tells apart the controllers that share one user. */
  manager: string;
  resourceVersion: string;
  file: string;
  line: number;
  /** With `--envtest`: which of the command's API servers. Each has its own history. */
  server?: number;
}

/** For an `overTime` rule, `time` is when it came due, and the writer is that of the state that began the interval. */
interface Occurrence extends WriteInfo {
  /** When the interval began. */
  since?: string;
  /** The input lacks a write before this one, or within the interval. */
  afterGap?: true;
}

export type ReplayExemption = ExemptionUse & Occurrence;

export interface ReplayViolation extends Violation, Occurrence {
  changes: FieldChange[];
  /** When the interval ended, if it did. */
  endedAt?: string;
  stale?: StaleOverwrite;
}

/** An `overTime` rule that is failing when the history ends, but is not due yet. */
export interface PendingInterval {
  policy: string;
  rule: string;
  field: string;
  object: string;
  since: string;
  afterGap?: true;
}

/** A write that cannot have replaced the state that the input shows before it. */
export interface HistoryGap extends WriteInfo {
  reason: string;
}

export interface RefusedWrite extends WriteInfo {
  verb: string;
  subresource: string;
  code: number;
  /** The name of a webhook or of a ValidatingAdmissionPolicy, `authorization`, or `the API server`. */
  refusedBy: string;
  /** If that was statusgate, each as `POLICY/RULE`. */
  rules: string[];
  message: string;
}

/** One moment in the history of an object that a policy matches: a new state, or an `overTime` rule that came due. */
export interface ReplayStep {
  type: 'state' | 'due';
  write: WriteInfo;
  millis: number;
  /** The new state. Absent once the object is deleted. */
  state?: KubeObject;
  /** Writes before it may have been missed. */
  gap?: boolean;
  violations: ReplayViolation[];
  exemptions: ReplayExemption[];
  notes?: ReplayViolation[];
}

export interface SummaryRow {
  policy: string;
  rule: string;
  user: string;
  manager: string;
  violations: number;
  exempted: number;
}

export interface ReplayResult {
  /** The stored writes that a policy matches. */
  writes: number;
  /** Those of them on which every rule gave a result. */
  judged: number;
  violations: ReplayViolation[];
  exemptions: ReplayExemption[];
  summary: SummaryRow[];
  /** The objects with a judged write, and the policies that matched each. */
  objects: { object: string; policies: string[] }[];
  pending: PendingInterval[];
  gaps: HistoryGap[];
  /** The rules that need what the input lacks. */
  unjudged: SkippedRule[];
  /** When the history ends, if a rule needed to know. */
  until?: string;
  /** With the option `refused`. */
  refused?: RefusedWrite[];
  /** With `--lag`: the watch events that were delayed, and the writes made while behind with no precondition. */
  lag?: { delayed: number; blindWrites: number };
  /** With `--lag`: the stale overwrites that are not violations, as the baseline has their shape or there is none. */
  notes?: ReplayViolation[];
  /** What the reader of the verdict should know, `incomplete` included. */
  warnings: string[];
  /** What was not read or not judged. With any, finding no violation is no pass. */
  incomplete: string[];
}

/** The steps of one object that changed a lane or broke a rule. */
export interface Timeline {
  object: string;
  steps: Omit<ReplayStep, 'state'>[];
  /** The time of the last step of any object. */
  end: number;
  lanes: TimelineLane[];
}

export interface TimelineLane {
  /** A `view` shows what the writer of a stale overwrite had seen of the lane above it. */
  group: 'field' | 'condition' | 'view';
  name: string;
  /** What it shows, as a violation's `field` would start. */
  field: string;
  spans: LaneSpan[];
}

/** A value that holds from step `from` until before step `to`. */
export interface LaneSpan {
  from: number;
  to: number;
  label: string;
  detail: string;
  tone: 'plain' | 'zero' | 'moving' | 'bad';
}
