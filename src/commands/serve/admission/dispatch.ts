// Decides where a review is judged, so that it is answered in time and holds up no other.

import { isOwnKind } from '../../../engine/policy/index.js';
import { parseDuration } from '../../../model/index.js';
import { type Answer, answerReview, answerUnread } from './answer.js';
import { envelopeOf, kindWritten } from './envelope.js';
import { HttpError } from './http-error.js';
import { InlineTime } from './inline.js';
import { parseBody } from './parse.js';
import type { Body } from './receive.js';
import { type Recorders, record } from './record.js';
import { readRequest } from './request.js';
import { respondBehind, reviewText } from './response.js';
import { cpuTime, type Job, monotonicNow } from './workers/messages.js';
import type { WorkerPool } from './workers/pool.js';
import type { Served } from './workers/thread.js';

/** Whoever waits for an answer. */
export interface Caller {
  /** When the request's headers arrived, by `performance.now()`. */
  arrivedAt: number;
  /** The request's `timeout` parameter. */
  timeout: unknown;
  isGone(): boolean;
  onGone(listener: () => void): void;
}

const DEFAULT_TIMEOUT_MS = 3_000;
/** The longest that an API server waits for a webhook. */
const LONGEST_TIMEOUT_MS = 30_000;
/** Between a worker's time being up and the main thread answering without it. */
const HANDBACK_MS = 100;
/** A process that gets less of a core than this, while a worker has work, is short of CPU. */
const STARVED_SHARE = 0.2;

const inlineTime = new InlineTime();

/**
 * How long to work on a review. The caller's clock started before ours, and the answer has to travel. Both take much
 * longer in a process that is short of CPU, where a TLS handshake alone can take a second.
 */
export function timeBudgetFor(timeout: unknown, starved = false): number {
  const given = Math.min(parseDuration(String(timeout)) || DEFAULT_TIMEOUT_MS, LONGEST_TIMEOUT_MS);
  return given - Math.min(given / 2, starved ? 2000 : Math.min(250 + given / 10, 1000));
}

/** What a review's envelope tells of it. If that cannot be read, it is for a worker to say what the body holds. */
async function preview(body: Body, { policies, context, gaps }: Served): Promise<Pick<Job, 'kind' | 'canDeny'>> {
  try {
    const envelope = await envelopeOf(typeof body === 'string' ? Buffer.from(body) : body);
    const kind = kindWritten(envelope);
    return { kind, canDeny: !kind || isOwnKind(kind) || !answerUnread(envelope, policies, context, gaps).allowed };
  } catch (error) {
    if (!(error instanceof HttpError)) throw error;
    return { kind: undefined, canDeny: true };
  }
}

/** Such a review compiles the policy, and no budget can stop that. */
function writesPolicy(text: string): boolean {
  const kind = kindWritten(text);
  return kind !== undefined && isOwnKind(kind);
}

async function answerInWorker(
  body: Body,
  begun: Answer | undefined,
  caller: Caller,
  served: Served,
  pool: WorkerPool,
): Promise<Answer | undefined> {
  const left = (starved: boolean): number =>
    Math.max(caller.arrivedAt + timeBudgetFor(caller.timeout, starved) - performance.now(), 0);
  const [startedAt, cpuBefore] = [monotonicNow(), cpuTime()];
  const due = startedAt + left(false) - HANDBACK_MS;
  const over = new AbortController();
  // A late answer leaves the write to the failurePolicy, whereas an early one only has the client try again.
  let timer = setTimeout(() => {
    if (cpuTime() - cpuBefore < STARVED_SHARE * (monotonicNow() - startedAt)) over.abort();
    else timer = setTimeout(() => over.abort(), left(false));
  }, left(true));
  caller.onGone(() => over.abort());
  try {
    return await pool.answer({ body, due, gaps: served.gaps, ...(await preview(body, served)) }, begun, over.signal);
  } finally {
    clearTimeout(timer);
  }
}

/**
 * The JSON of the answer to a request body, or nothing if the caller has gone. It is a promise only if the review is
 * not quick. Throws an HttpError if there is no review to answer.
 */
export function dispatch(
  body: Body,
  caller: Caller,
  state: Recorders & Served,
  pool: WorkerPool,
): string | undefined | Promise<string | undefined> {
  const { metrics } = state;
  const startedAt = performance.now();
  const deliver = (answer: Answer | undefined): string | undefined => {
    if (!answer || caller.isGone()) return void metrics.abandoned.inc();
    record(answer, state);
    metrics.duration.observe((performance.now() - startedAt) / 1000);
    return answer.text;
  };
  if (caller.isGone()) return deliver(undefined);

  const answerInline = (text: string): Answer =>
    answerReview(text, state.policies, state.context, inlineTime.attempts(), state.gaps);
  const improve = (begun: Answer): ReturnType<typeof dispatch> =>
    begun.unfinished ? answerInWorker(body, begun, caller, state, pool).then(deliver) : deliver(begun);
  if (typeof body === 'string') return improve(answerInline(body));
  const begun = inlineTime.withText(body, (text) => (writesPolicy(text) ? undefined : answerInline(text)));
  if (begun) return improve(begun);
  return answerInWorker(body, undefined, caller, state, pool).then(async (answer) =>
    deliver(
      answer || caller.isGone()
        ? answer
        : answerUnread(await envelopeOf(body), state.policies, state.context, state.gaps),
    ),
  );
}

export async function answerBehind(body: Body): Promise<string> {
  const { uid } = readRequest(parseBody(typeof body === 'string' ? body : await envelopeOf(body)));
  return reviewText(respondBehind(uid));
}
