// Turns a cluster's watches into one stream of timed lines, which is what `watch` judges and what `--record` keeps.
import type { CompiledPolicy } from '../../engine/policy/index.js';
import { distinctBy, kindOf, type ObjectScope, qualifiedKind, uncoveredKinds } from '../../model/index.js';
import { type Cluster, isWildcard, steadyNow } from '../../sources/cluster/index.js';
import { BriefCrds } from './brief-crds.js';
import { whyGapMayHide } from './short-lived.js';
import { isServed, planWatches, type WatchPlan } from './targets.js';
import { TimedLines } from './timed-lines.js';
import type { HistorySink, HistorySource } from './types.js';
import { WatchedKind, type WatchedKindListeners } from './watched-kind.js';

/** How often a wildcard looks for new kinds. */
const DISCOVERY_MS = 1000;

export class LiveHistory implements HistorySource {
  /** The server is one of several, so a matched kind that it never serves is for the caller to report. */
  mayLackKinds = false;
  private kinds: WatchedKind[] = [];
  private readonly lines: TimedLines;
  private readonly crds: BriefCrds;
  private readonly wildcards: CompiledPolicy['matches'];
  private readonly stopping = new AbortController();
  private started = false;
  /** How many calls of `catchUp` are under way. */
  private confirming = 0;
  /** The searches of gaps, one after another. */
  private searching: Promise<void> = Promise.resolve();
  private discovering: Promise<void> | undefined;
  private discoveredAt = 0;
  /** Why the latest search for new kinds failed. */
  private discoveryError: Error | undefined;
  private readonly listeners: WatchedKindListeners = {
    onLine: (line, origin) => {
      this.confirmIfDue();
      this.lines.add(line, origin);
    },
    onWarning: (warning) => this.lines.remark({ warning }),
    onQuietGap: ({ name, plan }, gap, isStranger) => {
      this.searching = this.searching.then(async () => {
        const cause = await whyGapMayHide(this.cluster, plan.target, gap, isStranger, this.stopping.signal);
        const when = gap.from === undefined ? ' before its first list' : '';
        if (cause) this.lines.remark({ incomplete: `the watch of ${name} has a gap${when}, and ${cause}` });
      });
    },
    onBehind: (since) => {
      if (!this.started) return;
      if (since === undefined) this.releaseIfCurrent();
      else this.lines.hold(since);
    },
  };

  constructor(
    private readonly cluster: Cluster,
    private readonly policies: readonly CompiledPolicy[],
    private readonly scope: ObjectScope,
    private readonly sink: HistorySink,
  ) {
    this.lines = new TimedLines(sink);
    this.crds = new BriefCrds(cluster, policies);
    this.wildcards = policies.flatMap(({ matches }) => matches.filter(isWildcard));
  }

  get current(): boolean {
    return this.kinds.every(({ watch }) => watch.behindSince === undefined);
  }

  /** Waits for the first lists. A kind that is not served is watched for, but without `mayInstall` one must be. */
  async open(mayInstall: boolean): Promise<void> {
    // Every write to one of several servers goes through a proxy, and waits there until its kind is listed.
    await Promise.all([this.addKinds(), this.mayLackKinds || this.crds.open()]);
    const judged = this.kinds.filter(({ plan }) => plan.judged);
    if (judged.length === 0 && !mayInstall) throw new Error('the server has no kind that the policies match');
    const failed = judged.find(({ watch, isUnserved }) => watch.error && !isUnserved);
    const unread = failed ?? (mayInstall || judged.some(({ everListed }) => everListed) ? undefined : judged[0]);
    if (unread) throw new Error(`cannot watch ${unread.name}: ${unread.watch.error?.message}`);
  }

  start(): void {
    for (const kind of this.kinds) kind.start();
    for (const { name, watch, plan } of this.kinds.filter(({ everListed }) => !everListed && !this.mayLackKinds))
      this.listeners.onWarning(
        plan.judged
          ? `the server does not serve ${name}; it is watched as soon as it does`
          : `cannot watch the context ${name}: ${watch.error?.message}`,
      );
    for (const read of [true, false]) for (const kind of this.kinds) kind.emitObjects(read);
    this.started = true;
    for (const { watch } of this.kinds) if (watch.behindSince !== undefined) this.lines.hold(watch.behindSince);
  }

  advance(): void {
    this.confirmIfDue();
    if (steadyNow() - this.discoveredAt >= DISCOVERY_MS) void this.discover();
  }

  /** Resolves once each matched kind of a group that the server has now is listed, so that a write to it is seen. */
  async follows(group: string): Promise<void> {
    await this.discovering;
    await this.discover();
    const unlisted = this.kinds.filter(({ plan, watch }) => !watch.objects && kindOf(plan.target).group === group);
    await Promise.all(unlisted.filter(({ plan }) => plan.judged).map(({ watch }) => watch.catchUp()));
  }

  async catchUp(): Promise<void> {
    this.confirming++;
    this.lines.hold();
    // Context that was never listed is absent, and has no changes to wait for.
    do await Promise.all(this.kinds.map(({ watch, plan }) => (watch.objects || plan.judged) && watch.catchUp()));
    while (!this.stopping.signal.aborted && !this.current);
    this.confirming--;
    this.releaseIfCurrent();
  }

  async finish(signal: AbortSignal): Promise<boolean> {
    const askedAt = steadyNow();
    signal.addEventListener('abort', () => this.stop());
    await this.discovering;
    await this.discover();
    await Promise.all([this.catchUp(), this.crds.catchUp(), this.confirmUnserved()]);
    for (let searched: unknown; searched !== this.searching; await searched) searched = this.searching;
    const now = steadyNow();
    const isSeen = !this.stopping.signal.aborted;
    this.stop();
    // After a pause at this very moment, nothing that came late has been read.
    if (isSeen) this.lines.release(this.current ? now : askedAt);
    else {
      const late =
        this.kinds.find(({ watch }) => watch.objects && watch.error) ?? this.kinds.find(({ watch }) => watch.error);
      const cause = late?.watch.error?.message ?? 'the watches had not caught up';
      this.lines.hold(askedAt);
      this.lines.add({
        type: 'BOOKMARK',
        incomplete: `the last changes${late ? ` to ${late.name}` : ''} were not seen: ${cause}`,
      });
      this.lines.flush();
    }
    for (const incomplete of this.mayLackKinds ? [] : this.unserved()) this.lines.remark({ incomplete });
    for (const { name, from, to } of this.crds.lifetimes)
      if (!this.kinds.some((kind) => kind.name === name && kind.plan.judged && kind.lookedBetween(from, to)))
        this.lines.remark({ incomplete: `the CRD of ${name} was installed and deleted before it could be watched` });
    if (this.discoveryError && this.wildcards.length > 0)
      this.lines.remark({ incomplete: `kinds that a wildcard matches may be missing: ${this.discoveryError.message}` });
    return isSeen;
  }

  stop(): void {
    this.stopping.abort();
    this.crds.stop();
    for (const { watch } of this.kinds) watch.stop();
  }

  /** What the policies match, but was not watched at any time in the run. */
  unserved(): string[] {
    const judged = this.kinds.filter(({ plan }) => plan.judged);
    const unmatched = uncoveredKinds(
      this.wildcards,
      judged.map(({ plan }) => kindOf(plan.target)),
    );
    return [
      ...judged
        .filter(({ everListed }) => !everListed)
        .map(({ name, watch }) => `a policy matches ${name}, which was never served: ${watch.error?.message}`),
      ...unmatched.map((name) => `a policy matches ${name}, and the server never served such a kind`),
    ];
  }

  /** Context that was taken as absent must have stayed so. */
  private async confirmUnserved(): Promise<void> {
    for (const { name, plan } of distinctBy(this.kinds, ({ name }) => name))
      for (const version of plan.unserved ?? [])
        if (await isServed(this.cluster, { ...kindOf(plan.target), version }, { signal: this.stopping.signal }))
          this.lines.remark({ incomplete: `the context ${name} came to be served in ${version}, and was not watched` });
  }

  /** A connection can die in silence, so a deadline passes only once the server has confirmed every watch. */
  private confirmIfDue(): void {
    const isIdle = this.started && this.confirming === 0 && !this.stopping.signal.aborted;
    if (isIdle && (this.sink.nextDeadline() ?? Infinity) <= steadyNow()) void this.catchUp();
  }

  private releaseIfCurrent(): void {
    // Reading the clock comes first, since that is what notices a pause.
    const now = steadyNow();
    if (this.confirming === 0 && this.current && !this.stopping.signal.aborted) this.lines.release(now);
  }

  private async discover(): Promise<void> {
    // Once a kind is served, it may turn out to lack the version that its context named.
    const mayChange = this.kinds.some(({ plan, everListed }) => !everListed && plan.selectors.length > 0);
    if ((this.wildcards.length === 0 && !mayChange) || this.stopping.signal.aborted) return;
    const done = (error?: Error): void => {
      [this.discovering, this.discoveredAt, this.discoveryError] = [undefined, steadyNow(), error];
    };
    this.discovering ??= this.addKinds().then(() => done(), done);
    await this.discovering;
  }

  /** Starts a watch of each kind that has none yet, and waits for their first lists. */
  private async addKinds(): Promise<void> {
    const { signal } = this.stopping;
    const plans = await planWatches(this.cluster, this.policies, this.scope, { signal });
    signal.throwIfAborted();
    const nameOf = ({ target }: WatchPlan): string => qualifiedKind(kindOf(target));
    // A kind that was only context is planned afresh once it is served and a wildcard matches it.
    const judged = new Set(this.kinds.flatMap(({ name, plan }) => (plan.judged ? name : [])));
    const fresh = new Set(plans.filter((plan) => plan.judged || this.kinds.length === 0).map(nameOf));
    const awaited = (name: string): boolean =>
      this.kinds.every((kind) => kind.name !== name || (!kind.everListed && !kind.plan.unserved));
    const corrected = new Set(plans.flatMap((plan) => (plan.unserved ? nameOf(plan) : [])).filter(awaited));
    const isNew = (name: string): boolean => corrected.has(name) || (fresh.has(name) && !judged.has(name));
    for (const { name, watch } of this.kinds) if (isNew(name)) watch.stop();
    this.kinds = this.kinds.filter(({ name }) => !isNew(name));
    const added = plans
      .filter((plan) => isNew(nameOf(plan)))
      .map((plan) => new WatchedKind(this.cluster, plan, this.scope, this.listeners));
    this.kinds.push(...added);
    if (this.started) for (const kind of added) kind.start();
    await Promise.all(added.map(({ watch }) => watch.tried));
  }
}
