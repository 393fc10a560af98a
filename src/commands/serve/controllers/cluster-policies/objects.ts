// The StatusPolicy and StatusPolicyOverride objects of a cluster, each with its last good version.
import type { Logger } from 'pino';
import { API_VERSION, type ClusterObject, type PolicyDocument } from '../../../../engine/policy/index.js';
import { parseJson, sameJson, stringAt } from '../../../../model/index.js';
import { type ApiObject, type Cluster, hasStatus, Watch } from '../../../../sources/cluster/index.js';
import { documentOf, specOf } from './document.js';

export interface PolicyObject extends ClusterObject {
  /** As the watch last gave it. */
  stored: ApiObject;
}

const KINDS = ['StatusPolicy', 'StatusPolicyOverride'];
/** An API server that is starting answers 404 for a moment. */
const NO_CRD_AFTER_MS = 5_000;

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

export class PolicyObjects {
  readonly tried: Promise<unknown>;
  private readonly byKey = new Map<string, PolicyObject>();
  private readonly watches: Watch[];
  private readonly listed = new Set<Watch>();
  private readonly startedAt = Date.now();

  /** `onChange` is not called for a change of status alone. While the objects cannot be read, the last known stand. */
  constructor(cluster: Cluster, log: Logger, onChange: () => void) {
    this.watches = KINDS.map((kind) => {
      const watch: Watch = new Watch(
        cluster,
        { apiVersion: API_VERSION, kind },
        {
          transform: slim,
          onEvent: ({ type, object }) => {
            const key = `${kind}/${stringAt(object, 'metadata', 'name')}`;
            const before = this.byKey.get(key);
            const next = type === 'DELETED' ? undefined : nextState(object as ApiObject, before);
            const changed = next?.current !== before?.current || next?.lastGood !== before?.lastGood;
            if (next) this.byKey.set(key, Object.assign(before ?? next, next));
            else this.byKey.delete(key);
            if (changed) onChange();
          },
          onList: () => {
            this.listed.add(watch);
            onChange();
          },
          onTrouble: (error) => error && log.warn({ kind, cause: error.message }, 'cannot watch cluster policies'),
        },
        // A copy that was dropped would miss the deletions that the next list shows.
        { refusalMs: Number.POSITIVE_INFINITY, retryMs: 1000 },
      );
      return watch;
    });
    this.tried = Promise.all(this.watches.map(({ tried }) => tried));
  }

  /** Whether it is known which objects there are. With no CRD, there are none. */
  get known(): boolean {
    const waited = Date.now() - this.startedAt > NO_CRD_AFTER_MS;
    for (const watch of this.watches) if (waited && hasStatus(watch.error, 404)) this.listed.add(watch);
    return this.listed.size === this.watches.length;
  }

  /** By kind and name. */
  all(): PolicyObject[] {
    return [...this.byKey.keys()].sort().map((key) => this.byKey.get(key) as PolicyObject);
  }

  stop(): void {
    for (const watch of this.watches) watch.stop();
  }
}
