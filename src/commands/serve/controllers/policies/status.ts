// Reads and writes the status of policy objects. Only the leader writes it.
import type { Logger } from 'pino';
import { API_VERSION, OWN_KINDS } from '../../../../engine/policy/index.js';
import { formatTime, type JsonObject, sameJson, stringifyJson, truncate, valueAt } from '../../../../model/index.js';
import { type ApiObject, type Cluster, hasStatus } from '../../../../sources/cluster/index.js';
import { WorkLoop } from '../work-loop.js';
import { specOf } from './document.js';
import type { PolicyObject } from './objects.js';
import type { Readiness } from './readiness.js';

/** Permissions and the registration change with no event of ours. */
const RECHECK_MS = 2_000;
const LONGEST_MESSAGE = 4096;

export function conditionsOf(stored: ApiObject): JsonObject[] {
  return (valueAt(stored, ['status', 'conditions']) ?? []) as JsonObject[];
}

/** Whether the status says so of the spec as it is now. */
export function isReady(stored: ApiObject): boolean {
  const ready = conditionsOf(stored).find(({ type }) => type === 'Ready');
  return ready?.status === 'True' && ready.observedGeneration === stored.metadata.generation;
}

/** The object's conditions, with this as Ready. */
export function conditionsWith(stored: ApiObject, readiness: Readiness): JsonObject[] {
  const conditions = conditionsOf(stored);
  const before = conditions.find(({ type }) => type === 'Ready');
  const now = formatTime(Math.floor(Date.now() / 1000) * 1000);
  const ready = {
    type: 'Ready',
    ...readiness,
    message: truncate(readiness.message, LONGEST_MESSAGE),
    observedGeneration: stored.metadata.generation,
    lastTransitionTime: before?.status === readiness.status ? before.lastTransitionTime : now,
  };
  return [ready, ...conditions.filter((other) => other !== before)];
}

/** Undefined if the object's status is this already. */
function statusPatch({ stored, lastGood }: PolicyObject, readiness: Readiness): JsonObject | undefined {
  const status = {
    observedGeneration: stored.metadata.generation,
    conditions: conditionsWith(stored, readiness),
    ...(lastGood && { lastGoodSpec: stringifyJson(specOf(lastGood)) }),
  };
  return sameJson(stored.status, { ...(stored.status as JsonObject), ...status }) ? undefined : status;
}

/** `readinessOf` gives undefined while it is too early to say. */
export function statusWriter(
  cluster: Cluster,
  log: Logger,
  objects: () => readonly PolicyObject[],
  readinessOf: (object: PolicyObject, signal: AbortSignal) => Promise<Readiness | undefined>,
): WorkLoop {
  let lastError = '';
  /** What was last found to need no write, since most objects are the same at each look. */
  const settled = new WeakMap<object, Readiness>();
  return new WorkLoop(async (signal) => {
    let failure: Error | undefined;
    for (const object of objects()) {
      const { stored } = object;
      const readiness = await readinessOf(object, signal);
      if (!readiness || object.stored !== stored || signal.aborted || sameJson(settled.get(stored), readiness))
        continue;
      const status = statusPatch(object, readiness);
      if (!status) {
        settled.set(stored, readiness);
        continue;
      }
      const { name, resourceVersion } = stored.metadata;
      const resource = OWN_KINDS.find(({ kind }) => kind === stored.kind)?.resource;
      const body = { metadata: { resourceVersion }, status };
      try {
        await cluster.merge(`/apis/${API_VERSION}/${resource}/${name}/status`, body, { signal });
      } catch (error) {
        // It was edited or deleted.
        if (hasStatus(error, 404, 409)) continue;
        failure = error as Error;
        if (hasStatus(error, 0, 401, 403, 429)) break;
      }
    }
    if (failure && failure.message !== lastError && !signal.aborted)
      log.error({ cause: failure.message }, 'cannot write the status of a cluster policy');
    lastError = failure?.message ?? '';
    return RECHECK_MS;
  });
}
