import { ONLY_GATES } from '../../engine/admission/index.js';
import type { AuditedResource, Fate, Observation, ReplayResult } from '../../engine/history/index.js';
import {
  History,
  HistoryVaps,
  missingContext,
  OverTime,
  type ReplayListeners,
  Tally,
} from '../../engine/history/index.js';
import { type ContextSelector, describeContext, type PolicySet } from '../../engine/policy/index.js';
import { ContextStore } from '../../engine/store/index.js';
import type { VapSet } from '../../engine/vap/index.js';
import { cached, formatTime, type KubeObject, kindOf, type Outcome } from '../../model/index.js';
import { type DamagedInput, isPipe } from '../files/index.js';
import { type AuditOptions, AuditReader, lastEventIn, withoutUpdateBody } from './audit.js';
import { auditEventsIn } from './cloud.js';
import { type OrderLimits, StoredOrder } from './order.js';
import { RecordedKinds } from './recorded-kinds.js';
import { readRecords, type StreamRecord } from './records.js';
import { WatchReader } from './watch.js';

export interface ReplayOptions extends ReplayListeners, Pick<AuditOptions, 'refused'> {
  /** Context objects that hold until the input shows their own history. Even with none, it says what there is. */
  context?: readonly KubeObject[] | undefined;
  /** When the history ends, in milliseconds since the epoch. The default is the input's last event. */
  until?: number | undefined;
  /** Bytes read, as the files store them. */
  onBytes?(count: number): void;
  limits?: OrderLimits;
  /** A wildcard stands only for the kinds that a recording has, as it does in learning, which gives no verdict on others. */
  takesFewerKinds?: boolean;
  /** Its objects change as the input shows them changing. */
  vaps?: VapSet;
  /** From `readBaseline`. It takes the place of the baseline in a recording. */
  baseline?: ReadonlySet<string> | undefined;
}

/** What is followed of one API server. */
interface ServerHistory {
  context: ContextStore;
  overTime: OverTime;
  history: History;
}

function wantedBy({ policies }: PolicySet): AuditedResource[] {
  return policies.flatMap(({ matches, context }) => [
    ...matches,
    ...Object.values(context).map(({ apiVersion, kind, resource }) => ({ ...kindOf({ apiVersion, kind }), resource })),
  ]);
}

/** Judges one history: that in some files, or one that is pushed as it happens. */
export class Replay {
  private readonly tally: Tally;
  private readonly audit: AuditReader;
  /** By their numbers in a recording of `--envtest`. Any other input is of one server, which is 0. */
  private readonly servers = new Map<number, ServerHistory>();
  private readonly vaps: HistoryVaps | undefined;
  private readonly pushed: WatchReader;
  private readonly recordedKinds = new RecordedKinds();
  private readonly until: number;
  private readonly vapResources: AuditedResource[];

  constructor(
    private readonly set: PolicySet,
    private readonly options: ReplayOptions = {},
  ) {
    const { policies } = set;
    if (policies.length === 0 && !options.vaps?.policies.length) throw new Error(ONLY_GATES);
    this.until = options.until ?? Infinity;
    this.tally = new Tally(set, options, options.baseline);
    const vaps = options.vaps?.policies.length ? new HistoryVaps(options.vaps, this.tally) : undefined;
    this.vapResources = vaps?.resources ?? [];
    this.audit = new AuditReader([...wantedBy(set), ...this.vapResources, ...(vaps?.objects.resources ?? [])], {
      refused: options.refused,
      until: this.until,
    });
    this.vaps = vaps;
    this.server(0);
    this.pushed = new WatchReader(this.tally, this.recordedKinds);
  }

  /** How many violations have been found so far. */
  get violations(): number {
    return this.tally.violations;
  }

  /** How many `overTime` rules are failing, but are not due yet. */
  get pending(): number {
    return [...this.servers.values()].reduce((sum, { overTime }) => sum + overTime.pending().length, 0);
  }

  /** Takes the next line of a recording, and judges it at once. */
  push(record: StreamRecord): void {
    for (const observation of this.observationsIn(record, this.pushed)) this.advance(observation);
  }

  /** When an `overTime` rule next needs the clock to be moved. */
  nextDeadline(server = 0): number | undefined {
    return this.servers.get(server)?.overTime.tracker.nextDeadline();
  }

  /** Reads the files to their ends, and judges what they hold in the order in which it was stored. */
  async read(files: readonly string[]): Promise<void> {
    const { tally, audit, options } = this;
    const onDamage = ({ message }: DamagedInput): void => tally.markIncomplete(message);
    const order = new StoredOrder(options.limits);
    let isLive: boolean | undefined = files.length > 1 ? false : undefined;
    try {
      for (const file of files) {
        const watch = new WatchReader(tally, this.recordedKinds);
        const reading = {
          skip: audit.skip,
          abridge: withoutUpdateBody,
          lastStart: lastEventIn,
          onBytes: options.onBytes,
          onDamage,
        };
        for await (const record of readRecords(file, reading)) {
          for (const observation of this.observationsIn(record, watch)) {
            // A watch that comes through a pipe may never end. A recording is judged as it was when it was made.
            isLive ??= observation.source === 'recording' || (observation.source === 'watch' && isPipe(file));
            if (isLive) this.advance(observation);
            else order.add(observation);
          }
        }
        watch.end();
      }
      for (const observation of order.drain()) this.advance(audit.withKind(observation));
    } finally {
      order.close();
    }
  }

  /** Ends the history. Throws NothingJudged if there was nothing to judge or to list. */
  finish(): Outcome<ReplayResult> {
    const { set, tally, audit, options } = this;
    const ended = Array.from(this.servers, ([number, { history, overTime }]) => {
      // Time passes for an envtest server only while it runs.
      const end = number > 0 ? history.clock : (options.until ?? Math.max(history.clock, audit.end));
      history.startTime(history.clock);
      overTime.finish(end);
      return { overTime, end };
    });
    const pending = ended.flatMap(({ overTime }) => overTime.pending());
    const end = Math.max(0, ...ended.map(({ overTime, end }) => (overTime.since === undefined ? 0 : end)));
    const refused =
      options.refused && [...audit.refused.values()].sort((a, b) => Date.parse(a.time) - Date.parse(b.time));
    if (refused && audit.events === 0)
      throw new Error('only an audit log shows refused writes, and the input has none');

    // Writes that all went past the matched subresource suggest a log that leaves it out.
    const isFollowed = ({ overTime, end }: (typeof ended)[number]): boolean =>
      overTime.since !== undefined &&
      ((end > overTime.since && tally.unguarded === 0) || set.policies.every(({ rules }) => rules.length === 0));
    const hasJudgedTime = ended.some((one) => isFollowed(one) && one.overTime.untimed.size === 0);
    const whyEmpty =
      tally.counts.judged === 0 &&
      !hasJudgedTime &&
      `nothing to ${tally.isRecording ? 'judge' : 'replay'}: ${tally.whyNothingJudged(set, audit, this.vapResources)}`;
    const hasFindings = refused || tally.gaps.length > 0 || tally.violations > 0;
    if (whyEmpty && hasFindings && tally.violations === 0) tally.markIncomplete(whyEmpty, 0);
    for (const server of this.servers.values()) this.reportMissingInputs(server);
    for (const [route, place] of audit.subresources) this.vaps?.noteSubresource(route, place);
    // A watch that waited for a kind in vain has said so itself, and with the cause.
    if (!whyEmpty && audit.events === 0 && tally.counts.incomplete === 0)
      for (const cause of this.recordedKinds.missing(set.policies, this.options.takesFewerKinds))
        tally.markIncomplete(cause);
    const until = end > 0 ? { until: formatTime(end) } : {};
    const result = { ...tally.finish(), ...tally.lag.result(), pending, ...until, ...(refused && { refused }) };
    // The time that `overTime` rules covered is one item, and so is each interval that is still open.
    tally.found(Number(hasJudgedTime) + pending.length + audit.skipped);
    tally.judged(Number(hasJudgedTime));
    tally.outOfScope('pending', pending.length);
    tally.outOfScope('another-kind', audit.skipped);
    tally.violations += refused?.length ?? 0;
    if (whyEmpty && !hasFindings) throw tally.closeEmpty(result, whyEmpty);
    return tally.close(result);
  }

  private server(number: number): ServerHistory {
    const { set, tally } = this;
    return cached(this.servers, number, () => {
      const selectors = set.policies.flatMap((policy) => Object.values(policy.context));
      const context = new ContextStore(selectors, this.options.context ?? []);
      const overTime = new OverTime(set.policies, context, tally);
      return { context, overTime, history: new History(set, context, overTime, tally, this.vaps) };
    });
  }

  private advance(observation: Observation): void {
    this.server(observation.server ?? 0).history.advance(observation);
  }

  /** Each event is counted as found here. Until `History` or its reader says what became of it, it is incomplete. */
  private observationsIn(record: StreamRecord, watch: WatchReader): Observation[] {
    return this.readingsOf(record, watch).flatMap((reading) => {
      if (Array.isArray(reading)) {
        this.tally.found(Math.max(1, reading.length));
        for (const observation of reading) this.recordedKinds.note(observation, watch.inRecording);
        return reading;
      }
      this.tally.found();
      this.tally.account(reading);
      return [];
    });
  }

  private readingsOf(record: StreamRecord, watch: WatchReader): (Observation[] | Fate)[] {
    let events: KubeObject[] | undefined;
    try {
      events = auditEventsIn(record.value);
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      return [{ unjudged: `${record.file}:${record.line}: an entry is cut short or damaged: ${error.message}` }];
    }
    const readings =
      events?.map((event) => this.audit.read(event, record)) ??
      watch.read(record).map((one) => (one.millis > this.until ? 'left-out-by-user' : [one]));
    return readings.length > 0 ? readings : ['another-kind'];
  }

  private reportMissingInputs({ context, overTime }: ServerHistory): void {
    const { tally } = this;
    for (const selector of context.missed.values()) {
      const cause = context.unserved.has(selector.key)
        ? `is not served in ${selector.apiVersion}`
        : 'the input had not shown; give it with --context';
      tally.warn(`rules ran without the context ${describeContext(selector)}, which ${cause}`);
    }
    const isUnshown = (selector: ContextSelector): boolean =>
      context.missed.has(selector.key) && !context.knows(selector) && !context.unserved.has(selector.key);
    // A policy may allow for some absent context, but with none at all its rules had nothing to go on.
    for (const policy of this.options.context ? [] : this.set.policies) {
      if (!Object.values(policy.context).every(isUnshown)) continue;
      tally.unjudgedRules.noteReaders(
        [...policy.rules, ...policy.overTime],
        missingContext(policy, () => true),
      );
    }
    for (const { policy, id } of overTime.untimed)
      if (!tally.unjudgedRules.found.has(`${policy}/${id}`))
        tally.warn(
          `${policy}/${id} ran on a clock that was guessed from the objects; add --show-managed-fields to the watch`,
        );
  }
}
