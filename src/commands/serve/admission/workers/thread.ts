import { realpathSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { getHeapStatistics } from 'node:v8';
import { Worker } from 'node:worker_threads';
import type {
  Context,
  ContextObjects,
  ContextSelector,
  ServedPolicies,
  VersionGap,
} from '../../../../engine/policy/index.js';
import type { KubeObject } from '../../../../model/index.js';
import type { SchemaChecker } from '../../controllers/schemas/checker.js';
import type { FromWorker, Job, JobResult, ToWorker } from './messages.js';
import { type Share, shareFor } from './share.js';

/** Each is replaced whole on a reload, so one review sees one version of each. */
export interface Served {
  policies: ServedPolicies;
  context: Context;
  gaps?: readonly VersionGap[];
  schemas?: Pick<SchemaChecker, 'read'> | undefined;
}

/** The command's own bundle, which runs `serveMainThread` when it finds itself in a worker. */
export const BUNDLE: string = realpathSync(process.argv[1] as string);
/** The main thread copies only this many context objects before it lets other work run. */
const OBJECTS_PER_TURN = 50;
const YOUNG_HEAP_MIB = 12;
/** Enough to compare objects that are nested as deeply as a body may be. */
const STACK_MIB = 16;
/** Past this many compiled policies, a worker forgets those of the kinds that it has not met for longest. */
const KEPT_POLICIES = 32;
/** A copy of more objects than this goes on only while memory lasts. */
const FEW_OBJECTS = 1000;

/** Node gives its heap half of a container's limit. The rest must hold a relist of what is being copied. */
function isShortOfMemory(): boolean {
  return process.memoryUsage.rss() > getHeapStatistics().heap_size_limit * 1.1;
}

interface SharedContext {
  /** As the context gave them, to tell whether they have changed. */
  given: ContextObjects;
  sent: readonly KubeObject[];
}

/** Policies that the worker has compiled. */
interface HeldSet extends Share {
  /** The context selectors that the worker has asked for, by key. */
  wanted: Map<string, ContextSelector>;
}

/** One worker thread, as the main thread sees it. It takes one job at a time. */
export class ReviewThread {
  usable = true;
  /** False while it starts, compiles or takes context, which is work that later jobs gain from. */
  judging = false;
  private readonly worker: Worker;
  private policies: ServedPolicies | undefined;
  /** By key, the least recently used first. */
  private readonly sets = new Map<string, HeldSet>();
  private readonly shared = new Map<string, SharedContext>();
  private settle: ((reply: FromWorker | undefined) => void) | undefined;

  constructor(
    private readonly served: Served,
    heapMiB: number,
    onError: (error: Error) => void,
  ) {
    const resourceLimits = {
      maxOldGenerationSizeMb: heapMiB,
      maxYoungGenerationSizeMb: YOUNG_HEAP_MIB,
      stackSizeMb: STACK_MIB,
    };
    // Its output is not passed on, since each line of the log is JSON.
    this.worker = new Worker(BUNDLE, { resourceLimits, stdout: true, stderr: true })
      .on('message', (reply: FromWorker) => this.settle?.(reply))
      .on('error', onError)
      .on('exit', () => {
        this.usable = false;
        this.settle?.(undefined);
      });
  }

  /** Gives nothing if the thread ends first, or if the signal has aborted by the time that the worker is ready. */
  async runJob(job: Job, signal: AbortSignal): Promise<JobResult | undefined> {
    const { policies, context } = this.served;
    const set = await this.compile(policies, shareFor(policies, job.kind));
    for (;;) {
      for (const selector of set.wanted.values()) await this.share(selector, context);
      if (signal.aborted) return undefined;
      this.judging = true;
      const reply = await this.ask({ type: 'job', job, set: set.key });
      this.judging = false;
      if (reply?.type === 'kind') return this.runJob({ ...job, kind: reply.kind }, signal);
      if (reply?.type !== 'needs') return reply as JobResult | undefined;
      // A policy reads all of its context at once.
      for (const selectors of set.policies.map((policy) => Object.values(policy.context))) {
        if (selectors.some(({ key }) => key === reply.key))
          for (const selector of selectors) set.wanted.set(selector.key, selector);
      }
    }
  }

  stop(): void {
    this.usable = false;
    void this.worker.terminate();
  }

  private send(message: ToWorker): void {
    this.worker.postMessage(message);
  }

  /** Gives nothing if the thread ends first. */
  private ask(message: ToWorker): Promise<FromWorker | undefined> {
    return new Promise((resolve) => {
      if (!this.usable) return resolve(undefined);
      this.settle = resolve;
      this.send(message);
    });
  }

  /** Has the worker compile a share of the policies, unless it holds them already. */
  private async compile(policies: ServedPolicies, share: Share): Promise<HeldSet> {
    if (policies !== this.policies) this.keepAtMost(0);
    this.policies = policies;
    const held = this.sets.get(share.key);
    if (!held) {
      this.keepAtMost(KEPT_POLICIES - share.policies.length);
      await this.ask({ type: 'policies', set: share.key, inputs: share.inputs() });
    }
    const set = held ?? { ...share, wanted: new Map() };
    this.sets.delete(set.key);
    this.sets.set(set.key, set);
    return set;
  }

  /** Has the worker forget all but this many policies, and the context that only the others read. */
  private keepAtMost(count: number): void {
    let room = count;
    const sets: string[] = [];
    const wanted = new Set<string>();
    for (const set of [...this.sets.values()].reverse()) {
      room -= Math.max(set.policies.length, 1);
      if (room < 0) sets.push(set.key);
      else for (const key of set.wanted.keys()) wanted.add(key);
    }
    const contextKeys = [...this.shared.keys()].filter((key) => !wanted.has(key));
    for (const key of sets) this.sets.delete(key);
    for (const key of contextKeys) this.shared.delete(key);
    if (sets.length > 0) this.send({ type: 'forget', sets, contextKeys });
  }

  /** Copies the objects that the worker does not have yet. */
  private async share(selector: ContextSelector, context: Context): Promise<void> {
    const given = typeof context === 'function' ? context(selector) : context;
    const last = this.shared.get(selector.key);
    if (last && last.given === given) return;
    const placeOf = new Map(last?.sent.map((object, place) => [object, place]));
    const sent = typeof given === 'object' ? given.filter(selector.selects) : [];
    const fresh = sent.filter((object) => !placeOf.has(object));
    for (let at = 0; at < fresh.length && this.usable; at += OBJECTS_PER_TURN) {
      this.send({ type: 'objects', objects: fresh.slice(at, at + OBJECTS_PER_TURN) });
      await nextTurn();
      if (at > FEW_OBJECTS && isShortOfMemory()) this.stop();
    }
    const places = typeof given === 'object' ? sent.map((object) => placeOf.get(object) ?? -1) : given;
    this.send({ type: 'context', key: selector.key, places });
    this.shared.set(selector.key, { given, sent });
  }
}
