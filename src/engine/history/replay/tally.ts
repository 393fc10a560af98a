import {
  cached,
  counted,
  type KubeObject,
  kindOf,
  Ledger,
  type OutOfScopeReason,
  qualifiedKind,
  sameJson,
  withoutSecretValues,
} from '../../../model/index.js';
import type { PolicySet } from '../../policy/index.js';
import { LagFindings } from '../lag/findings.js';
import { UnjudgedRules } from './lacking.js';
import type {
  HistoryGap,
  ReplayExemption,
  ReplayResult,
  ReplayStep,
  ReplayViolation,
  SummaryRow,
  WriteInfo,
} from './types.js';

export interface ReplayListeners {
  onStep?(step: ReplayStep): void;
  onWarning?(message: string): void;
}

/** What became of one record. Writes that are `hidden` or `late` are incomplete, and are reported by their number. */
export type Fate = 'judged' | OutOfScopeReason | 'hidden' | 'late' | { unjudged: string };

const NAMED_KINDS = 5;

/** The ledger of a replay, with the findings for its result and the facts that explain an empty one. */
export class Tally extends Ledger {
  /** Stored writes that a policy matches. */
  writes = 0;
  /** Stored writes that a policy would match, logged with no object. */
  hidden = 0;
  /** Writes that came after a later version of their object. */
  late = 0;
  /** Writes to a matched kind, but to a subresource that no policy matches. */
  unguarded = 0;
  /** Whether the history is that of `statusgate watch`. */
  isRecording = false;
  /** States of matched objects that are not writes. */
  states = 0;
  readonly unjudgedRules: UnjudgedRules;
  readonly lag: LagFindings;
  /** The policies that judged each object. */
  readonly objects: Map<string, string[]> = new Map();
  readonly gaps: HistoryGap[] = [];
  /** By key, the objects that rules over time would follow, but that the input shows only being scaled. */
  readonly scaledUnseen: Map<string, WriteInfo> = new Map();
  /** Most objects are judged by the same policies, so they share one list. */
  private lastPolicies: string[] = [];
  private readonly marked = new Set<string>();
  private readonly otherKinds = new Set<string>();
  private readonly findings: ReplayViolation[] = [];
  private readonly exemptions: ReplayExemption[] = [];

  constructor(
    { policies }: PolicySet,
    private readonly listeners: ReplayListeners,
    baseline?: ReadonlySet<string>,
  ) {
    super(listeners);
    this.unjudgedRules = new UnjudgedRules(policies);
    this.lag = new LagFindings(policies, baseline);
  }

  /** Ends the account of something that was counted as found. */
  account(fate: Fate): void {
    if (typeof fate !== 'string') this.unjudged(fate.unjudged);
    else if (fate === 'judged') this.judged();
    else if (fate === 'hidden' || fate === 'late') this[fate]++;
    else this.outOfScope(fate);
  }

  /** For a cause that many records share. It is reported at the first of them. */
  markOnce(place: string, cause: string): void {
    if (!this.marked.has(cause)) this.markIncomplete(`${place}: ${cause}`);
    this.marked.add(cause);
  }

  noteState(): Fate {
    this.states++;
    return 'no-old-object';
  }

  noteUnguarded(): Fate {
    this.unguarded++;
    return 'another-kind';
  }

  noteOther(object: KubeObject): void {
    if (this.otherKinds.size < NAMED_KINDS) this.otherKinds.add(qualifiedKind(kindOf(object)));
  }

  noteObject(object: string, policies: readonly string[]): void {
    const known = this.objects.get(object) ?? [];
    if (known.length > 0 && policies.every((policy) => known.includes(policy))) return;
    const all = [...new Set([...known, ...policies])];
    if (!sameJson(all, this.lastPolicies)) this.lastPolicies = all;
    this.objects.set(object, this.lastPolicies);
  }

  noteGap(gap: HistoryGap): Fate {
    const { file, line, object, resourceVersion, reason } = gap;
    this.gaps.push(gap);
    return {
      unjudged: `${file}:${line}: a gap in the history of ${object} before resourceVersion ${resourceVersion}, as after an etcd restore or without the log of one API server: ${reason}; the rules that need the old object did not judge that write`,
    };
  }

  /** An object that a watch found changed when it listed again. That counts as one write, though it may be many. */
  noteUnseen(write: WriteInfo, what: string): Fate {
    const reason = `it ${what} while the watch was down`;
    this.writes++;
    this.gaps.push({ ...write, reason });
    return {
      unjudged: `${write.file}:${write.line}: a gap in the history of ${write.object}: ${reason}, and the server no longer had the writes`,
    };
  }

  readonly add = (step: ReplayStep): void => {
    for (const violation of step.violations) this.findings.push(violation);
    this.violations += step.violations.length;
    for (const use of step.exemptions) this.exemptions.push(use);
    this.listeners.onStep?.(step.state ? { ...step, state: withoutSecretValues(step.state) } : step);
  };

  whyNothingJudged(
    { policies }: PolicySet,
    audit: { events: number; unstored: number },
    ofVaps: readonly { group: string; resource: string }[],
  ): string {
    if (this.gaps.length > 0) return 'the only writes with an earlier state follow a gap in the history';
    if (this.hidden > 0) {
      return `the log has no object bodies for ${counted(this.hidden, 'matching write')}: record those resources at the audit level RequestResponse (on OpenShift, the profile WriteRequestBodies), or use statusgate watch --record`;
    }
    if (this.writes + this.states > 0 && this.unguarded === 0) {
      return 'the input shows only one state of each object that a policy matches, so there is no write to judge';
    }
    const targets = [
      ...policies.flatMap(({ matches }) => matches),
      ...ofVaps.map((one) => ({ ...one, subresource: '' })),
    ].map(
      ({ group, resource, subresource }) =>
        qualifiedKind({ group, kind: resource }) + (subresource && `/${subresource}`),
    );
    const found = [
      audit.events > 0 && counted(audit.events, 'audit event'),
      audit.unstored > 0 && counted(audit.unstored, 'refused or dry-run write'),
      this.unguarded > 0 &&
        `${counted(this.unguarded, 'write')} to a matched kind, but not to the matched subresource${ofVaps.length > 0 ? ' or binding' : ''}`,
      this.otherKinds.size > 0 && `objects of kind ${[...this.otherKinds].join(', ')}`,
    ].filter(Boolean);
    if (found.length === 0 && this.isRecording)
      return 'the watch saw no object that a policy matches; check its cluster, namespace and selector';
    if (found.length === 0) return 'the input holds no audit event, watch event or object that a policy matches';
    return `no policy matches any stored write in the input\n  the policies match: ${[...new Set(targets)].join(', ')}\n  the input has: ${found.join('; ')}`;
  }

  /** Accounts for the writes that could not be judged, and gives the result so far. */
  finish(): Omit<ReplayResult, 'pending' | 'incomplete'> {
    const { writes, findings: violations, exemptions, gaps, warnings, hidden, late } = this;
    if (hidden > 0)
      this.unjudged(
        `no object body for ${counted(hidden, 'matching write')}; each is unjudged, as is the next write to its object`,
        hidden,
      );
    if (late > 0)
      this.unjudged(
        `skipped ${counted(late, 'write')} that came after a later version of the object; give the input as a file, which is sorted, and from one cluster`,
        late,
      );
    const [scaled] = this.scaledUnseen.values();
    if (scaled)
      this.markIncomplete(
        `${scaled.file}:${scaled.line}: the input shows no state of ${scaled.object} after it was scaled (${counted(this.scaledUnseen.size, 'object')} in all)`,
      );
    const unjudged = [...this.unjudgedRules.found.values()];
    for (const { policy, rule, reason } of unjudged)
      this.markIncomplete(`${policy}/${rule} was not judged: it ${reason}`);
    const objects = Array.from(this.objects, ([object, policies]) => ({ object, policies }));
    const { judged } = this.counts;
    return { writes, judged, violations, exemptions, summary: this.summary(), objects, gaps, unjudged, warnings };
  }

  private summary(): SummaryRow[] {
    const rows = new Map<string, SummaryRow>();
    const rowOf = ({ policy, rule, user, manager }: ReplayViolation | ReplayExemption): SummaryRow => {
      const key = [policy, rule, user, manager].join('\0');
      return cached(rows, key, () => ({ policy, rule, user, manager, violations: 0, exempted: 0 }));
    };
    for (const violation of this.findings) rowOf(violation).violations++;
    for (const use of this.exemptions) rowOf(use).exempted++;
    return [...rows.keys()].sort().map((key) => rows.get(key) as SummaryRow);
  }
}
