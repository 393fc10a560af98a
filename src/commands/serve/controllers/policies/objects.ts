// The StatusPolicy and StatusPolicyOverride objects of a cluster, each with its last good version.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { API_VERSION, type PolicyDocument, type PolicyEntry } from '../../../../engine/policy/index.js';
import { parseJson, sameJson, stringAt } from '../../../../model/index.js';
import { type ApiObject, type Cluster, hasStatus, Watch } from '../../../../sources/cluster/index.js';
import type { Runnable } from '../manager.js';
import { WorkLoop } from '../work-loop.js';
import { documentOf, specOf } from './document.js';

export interface PolicyObject extends PolicyEntry {
  /** As the watch last gave it. */
  stored: ApiObject;
}

const KINDS = ['StatusPolicy', 'StatusPolicyOverride'];
/** An API server that is starting answers 404 for a moment. */
const NO_CRD_AFTER_MS = 5_000;
/** Any caller can ask for a list, by naming a revision that does not exist. */
const BETWEEN_LISTS_MS = 100;
const DAY_MS = 86_400_000;

/** Without managedFields and kubectl's copy of the object, which are most of it. */
function slim({ kind, metadata: { name, uid, generation, resourceVersion }, spec, status }: ApiObject): ApiObject {
  return { kind, metadata: { name, uid, generation, resourceVersion }, spec, status };
}

function readSpec(json: string): unknown {
  try {
    return parseJson(json);
  } catch {
    return undefined;
  }
}

/** A document stays the same object while its spec does not change, which is what saves compiling it again. */
function nextState(stored: ApiObject, before: PolicyObject | undefined): PolicyObject {
  const known = [before?.current, before?.lastGood];
  const version = (spec: unknown): PolicyDocument =>
    known.find((one) => one && sameJson(specOf(one), spec)) ?? documentOf(stored, spec);
  const current = version(stored.spec);
  known.push(current);
  // The status tells a replica that has just started, or that missed an edit, what the others have in force.
  const recorded = stringAt(stored, 'status', 'lastGoodSpec');
  const spec =
    recorded === undefined || recorded === stringAt(before?.stored, 'status', 'lastGoodSpec')
      ? undefined
      : readSpec(recorded);
  return { stored, current, lastGood: spec === undefined ? before?.lastGood : version(spec) };
}

export class PolicyObjects implements Runnable {
  private readonly byKey = new Map<string, PolicyObject>();
  private watches: Watch[] = [];
  private readonly listed = new Set<string>();
  private readonly startedAt = Date.now();
  private listedAt = -Infinity;
  private lastListWorked = false;
  private readonly loop = new WorkLoop((signal) => this.watchAnew(signal));

  /** `onChange` is not called for a change of status alone. While the objects cannot be read, the last known stand. */
  constructor(
    private readonly cluster: Cluster,
    private readonly log: Logger,
    private readonly onChange: () => void,
  ) {}

  /** Whether it is known which objects there are. With no CRD, there are none. */
  get known(): boolean {
    const waited = Date.now() - this.startedAt > NO_CRD_AFTER_MS;
    for (const { error, target } of this.watches) if (waited && hasStatus(error, 404)) this.listed.add(target.kind);
    return this.listed.size === KINDS.length;
  }

  /** By kind and name. */
  all(): PolicyObject[] {
    return [...this.byKey.keys()].sort().map((key) => this.byKey.get(key) as PolicyObject);
  }

  start(signal: AbortSignal): Promise<void> {
    signal.addEventListener('abort', () => this.stopWatches());
    return this.loop.start(signal);
  }

  /** Tells whether it has every change that was made before the call. It lists, since a watch may have gone silent. */
  async resync(): Promise<boolean> {
    await this.loop.runAgain();
    return this.lastListWorked;
  }

  private stopWatches(): void {
    for (const watch of this.watches) watch.stop();
  }

  private async watchAnew(signal: AbortSignal): Promise<number> {
    await sleep(Math.max(this.listedAt + BETWEEN_LISTS_MS - performance.now(), 0));
    if (signal.aborted) return DAY_MS;
    this.listedAt = performance.now();
    this.stopWatches();
    this.watches = KINDS.map((kind) => this.watch(kind));
    await Promise.all(this.watches.map(({ tried }) => tried));
    const hasNone = (kind: string): boolean => this.all().every(({ stored }) => stored.kind !== kind);
    this.lastListWorked = this.watches.every(
      ({ objects, error, target }) => objects !== undefined || (hasStatus(error, 404) && hasNone(target.kind)),
    );
    return DAY_MS;
  }

  private watch(kind: string): Watch {
    const { byKey, onChange } = this;
    const watch: Watch = new Watch(
      this.cluster,
      { apiVersion: API_VERSION, kind },
      {
        transform: slim,
        onEvent: ({ type, object }) => {
          const key = `${kind}/${stringAt(object, 'metadata', 'name')}`;
          const before = byKey.get(key);
          const next = type === 'DELETED' ? undefined : nextState(object as ApiObject, before);
          const changed = next?.current !== before?.current || next?.lastGood !== before?.lastGood;
          if (next) byKey.set(key, Object.assign(before ?? next, next));
          else byKey.delete(key);
          if (changed) onChange();
        },
        onList: () => {
          const uids = new Set(watch.objects?.map(({ metadata }) => metadata.uid));
          for (const [key, { stored }] of byKey)
            if (stored.kind === kind && !uids.has(stored.metadata.uid)) byKey.delete(key);
          this.listed.add(kind);
          onChange();
        },
        onTrouble: (error) => error && this.log.warn({ kind, cause: error.message }, 'cannot watch cluster policies'),
      },
      // A copy that was dropped would miss the deletions that the next list shows.
      { refusalMs: Number.POSITIVE_INFINITY, retryMs: 1000 },
    );
    return watch;
  }
}
