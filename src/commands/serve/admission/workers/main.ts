// What a worker thread runs.
import { createContext, Script } from 'node:vm';
import { parentPort } from 'node:worker_threads';
import {
  type Attempt,
  type Context,
  type ContextObjects,
  type ContextSelector,
  compilePolicies,
  loadRe2,
  type PolicySet,
  resetAfterTermination,
} from '../../../../engine/policy/index.js';
import type { GroupVersionKind, KubeObject } from '../../../../model/index.js';
import { withDefinitionReview } from '../../controllers/policies/admission.js';
import type { SchemasOf } from '../../controllers/policies/files-review.js';
import { type Answer, answerReview } from '../answer.js';
import { kindWritten } from '../envelope.js';
import { HttpError } from '../http-error.js';
import { cpuTime, type FromWorker, type Job, monotonicNow, type ToWorker } from './messages.js';

/** Kept back for the rules that come after one that is stopped. */
const RESERVE_MS = 100;
/** What each attempt after the first gets. */
const RETRY_MS = 25;

const CALL = new Script('work()');
const sandbox = createContext({});

/** V8 stops the work wherever it is, even inside a regular expression, and the thread lives on. */
function runFor(milliseconds: number, work: () => void): boolean {
  if (milliseconds < 1) return false;
  sandbox.work = work;
  try {
    CALL.runInContext(sandbox, { timeout: Math.floor(milliseconds) });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    resetAfterTermination();
    return false;
  } finally {
    sandbox.work = undefined;
  }
}

/** The slice starts with the first attempt, which is after the body is parsed. */
function attemptsFor(due: number, slice: number): Attempt {
  let endsAt: number | undefined;
  return (work) => {
    const now = monotonicNow();
    endsAt ??= Math.min(due, now + slice + RESERVE_MS);
    const left = endsAt - now;
    return runFor(Math.max(left - RESERVE_MS, Math.min(left, RETRY_MS)), work);
  };
}

/**
 * V8 stops work by the clock. In a process that is short of CPU, a turn can end before the rules have had their slice.
 * That does not show them to be slow, so they get a longer turn here, which is cheaper than starting another worker.
 */
function takeTurn(text: string, policies: PolicySet, context: Context, { due, slice, gaps }: Job): Answer {
  const before = cpuTime();
  for (let turn = slice; ; turn *= 4) {
    const answer = answerReview(text, policies, context, attemptsFor(due, turn), gaps);
    if (!answer.unfinished || cpuTime() - before >= slice || monotonicNow() + turn + RESERVE_MS >= due) return answer;
  }
}

/** It is replaced for each job, whereas a set of policies serves many. */
let schemasOf: SchemasOf;

function runJob(job: Job, policies: PolicySet, known: Map<string, ContextObjects>): FromWorker {
  let missing: string | undefined;
  let named: GroupVersionKind[] | undefined;
  schemasOf = (kinds) => {
    named = kinds;
    return job.schemas;
  };
  const context = ({ key }: ContextSelector): ContextObjects => {
    if (known.has(key)) return known.get(key);
    missing = key;
    throw new Error('the context has not been sent');
  };
  const { body } = job;
  const text = typeof body === 'string' ? body : Buffer.from(body.buffer, body.byteOffset, body.length).toString();
  try {
    const kind = job.kind ? undefined : kindWritten(text);
    if (kind) return { type: 'kind', kind };
    const answer = takeTurn(text, policies, context, job);
    if (missing !== undefined) return { type: 'needs', key: missing };
    return named && !job.schemas ? { type: 'schemas', kinds: named } : { type: 'answer', answer };
  } catch (error) {
    if (!(error instanceof HttpError)) throw error;
    return { type: 'refusal', cause: error.cause, message: error.message };
  }
}

export function serveMainThread(): void {
  // A module that was stopped while it loaded would stay half loaded.
  loadRe2();
  const known = new Map<string, ContextObjects>();
  const sets = new Map<string, PolicySet>();
  let arrived: KubeObject[] = [];
  parentPort?.on('message', (message: ToWorker) => {
    if (message.type === 'policies') {
      const { documents, settings, store } = message.inputs;
      const policies = compilePolicies(documents, settings);
      const schemas: SchemasOf = (kinds) => schemasOf(kinds);
      sets.set(message.set, store ? withDefinitionReview(policies, () => store, schemas) : policies);
      parentPort?.postMessage({ type: 'ready' } satisfies FromWorker);
    } else if (message.type === 'forget') {
      for (const set of message.sets) sets.delete(set);
      for (const key of message.contextKeys) known.delete(key);
    } else if (message.type === 'objects') {
      arrived.push(...message.objects);
    } else if (message.type === 'context') {
      const { key, places } = message;
      const last = known.get(key) ?? [];
      let next = 0;
      const objectAt = (place: number): KubeObject => (place < 0 ? arrived[next++] : last[place]) as KubeObject;
      known.set(key, Array.isArray(places) ? Object.freeze(places.map(objectAt)) : places);
      arrived = [];
    } else {
      parentPort?.postMessage(runJob(message.job, sets.get(message.set) as PolicySet, known));
    }
  });
}
