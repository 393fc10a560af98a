// z3, in a thread of its own. Its own limits do not stop every query, and ending the thread does. The calling thread
// sleeps while it works, so lint stays synchronous.
import { createRequire } from 'node:module';
import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from 'node:worker_threads';
import { readLiteral, type SmtTerm } from './terms.js';

export type SolverAnswer = 'sat' | 'unsat' | 'unknown';

export interface SolverOptions {
  /** The module to load. */
  module?: string;
  /** The processor time that one query may take, in milliseconds. */
  timeLimit?: number;
}

/** It is source text so that it needs no file of its own beside a bundle. An answer of null is a failure. */
const THREAD = `
const { port, signal, path } = require('node:worker_threads').workerData;
const answer = (text) => {
  port.postMessage(text);
  Atomics.store(signal, 0, 1);
  Atomics.notify(signal, 0);
};
process.on('uncaughtException', () => answer(null));
require(path).init({ printErr() {} }).then(({ Z3, em }) => {
  const context = Z3.mk_context(Z3.mk_config());
  port.on('message', (script) => answer(em.ccall('Z3_eval_smtlib2_string', 'string', ['number', 'string'], [context, script])));
  answer('');
});
`;

const START_LIMIT = 60_000;
const TIME_LIMIT = 10_000;
/** In z3's own steps, which unlike time are the same on every machine. About two seconds. */
const RESOURCE_LIMIT = 3_000_000;
const BRIEF_LIMIT = RESOURCE_LIMIT / 30;

/** A thread that gets less than this share of a core has died. */
const LEAST_SHARE = 0.005;

/** Whether the signal comes within so much processor time, so that a busy machine proves what an idle one does. */
function waitFor(signal: Int32Array, limit: number): boolean {
  for (let left = limit; left > 0; ) {
    const before = process.cpuUsage();
    const span = Math.max(left, 1000);
    if (Atomics.wait(signal, 0, 0, span) !== 'timed-out') return true;
    const { user, system } = process.cpuUsage(before);
    const used = (user + system) / 1000;
    if (used < span * LEAST_SHARE) break;
    left -= used;
  }
  return false;
}

export class Solver {
  /** Set once a query was asked and z3 could not be loaded. */
  isMissing = false;
  private thread: { worker: Worker; port: MessagePort; signal: Int32Array } | undefined;
  private readonly answers = new Map<string, SolverAnswer>();

  /** Loads nothing until the first query. */
  constructor(private readonly options: SolverOptions = {}) {}

  /** After `sat`, `value` reads the model. A `brief` check gives up sooner. */
  check(script: string, { needsModel = false, brief = false } = {}): SolverAnswer {
    const known = this.answers.get(script);
    if (known && !(known === 'sat' && needsModel)) return known;
    const output = this.run(
      `(reset)\n(set-option :rlimit ${brief ? BRIEF_LIMIT : RESOURCE_LIMIT})\n${script}\n(check-sat)`,
    )?.trim();
    // z3 skips a command that it cannot read, so an answer that comes after an error is worth nothing.
    const answer = output === 'sat' || output === 'unsat' ? output : 'unknown';
    if (!brief || answer !== 'unknown') this.answers.set(script, answer);
    return answer;
  }

  value(term: SmtTerm): ReturnType<typeof readLiteral> {
    return readLiteral(this.run(`(eval ${term} :completion true)`)?.trim() ?? '');
  }

  close(): void {
    void this.thread?.worker.terminate();
    this.thread?.port.close();
    this.thread = undefined;
  }

  private run(script: string): string | undefined {
    if (!this.thread && !this.isMissing) this.isMissing = !this.start();
    this.thread?.port.postMessage(script);
    return this.receive(this.options.timeLimit ?? TIME_LIMIT);
  }

  private start(): boolean {
    let path: string;
    try {
      path = createRequire(import.meta.url).resolve(this.options.module ?? 'z3-solver');
    } catch {
      return false;
    }
    const { port1, port2 } = new MessageChannel();
    const signal = new Int32Array(new SharedArrayBuffer(4));
    const worker = new Worker(THREAD, {
      eval: true,
      execArgv: [],
      workerData: { port: port2, signal, path },
      transferList: [port2],
    });
    worker.on('error', () => {}).unref();
    this.thread = { worker, port: port1, signal };
    return this.receive(START_LIMIT) !== undefined;
  }

  private receive(limit: number): string | undefined {
    if (!this.thread) return undefined;
    const { port, signal } = this.thread;
    const inTime = waitFor(signal, limit);
    Atomics.store(signal, 0, 0);
    const text: unknown = inTime && receiveMessageOnPort(port)?.message;
    if (typeof text === 'string') return text;
    this.close();
    return undefined;
  }
}
