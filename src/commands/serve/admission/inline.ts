// How much of the main thread reviews get.
import { type Attempt, InlineBudget } from '../../../engine/policy/index.js';
import { MIB } from './receive.js';
import { cpuTime } from './workers/messages.js';

/** How long the rules that deny may keep the main thread for one review. */
const DENYING_MS = 5;
const PERIOD_MS = 100;
/** The rules that only warn or audit share this much in each period, however many reviews there are. */
const ADVISORY_MS = 5;
/** Reviews that are not small share this much in each period. */
const LARGER_MS = 20;
/** The most bytes that the main thread parses. */
export const LARGEST_INLINE = MIB;
/** Parsing takes time by the value more than by the byte. A small review can hold this many too. */
const MOST_VALUES = 40_000;

/**
 * Returns a clock that stands still while the process is kept off the CPU, since a pause does not show that work is
 * slow. CPU time alone would not do, because it counts the other threads too.
 */
function runningClock(): () => number {
  let [running, lastWall, lastCpu] = [0, performance.now(), cpuTime()];
  return () => {
    const [wall, cpu] = [performance.now(), cpuTime()];
    running += Math.min(wall - lastWall, cpu - lastCpu);
    [lastWall, lastCpu] = [wall, cpu];
    return running;
  };
}

/** It counts commas and opening brackets, even those in strings. */
function hasFewValues(text: string): boolean {
  let count = 0;
  for (const mark of ',{[') {
    for (let at = text.indexOf(mark); at >= 0; at = text.indexOf(mark, at + 1)) if (++count > MOST_VALUES) return false;
  }
  return true;
}

/** Milliseconds that are given anew in each period. */
class Ration {
  private periodEnd = 0;
  private spent = 0;

  constructor(private readonly milliseconds: number) {}

  leftAt(now: number): number {
    if (now >= this.periodEnd) [this.periodEnd, this.spent] = [now + PERIOD_MS, 0];
    return this.milliseconds - this.spent;
  }

  spend(milliseconds: number): void {
    this.spent += milliseconds;
  }
}

/** Small reviews and quick rules always run. Other work is rationed, so that it delays them little. */
export class InlineTime {
  private readonly clock = runningClock();
  private readonly advisory = new Ration(ADVISORY_MS);
  private readonly larger = new Ration(LARGER_MS);

  /** For one review. */
  attempts(): Attempt {
    const denying = new InlineBudget(DENYING_MS, this.clock);
    let advisory: InlineBudget | undefined;
    return (work, denies) => {
      if (denies) return denying.attempt(work);
      const startedAt = performance.now();
      const left = this.advisory.leftAt(startedAt);
      advisory ??= new InlineBudget(left, this.clock);
      const ended = advisory.attempt(work);
      this.advisory.spend(performance.now() - startedAt);
      return ended;
    };
  }

  /**
   * Runs `answer` on a body that is not small, if it is quick to parse and the ration allows. That takes a few
   * milliseconds, and starting a worker takes hundreds.
   */
  withText<T>(body: Uint8Array, answer: (text: string) => T): T | undefined {
    if (body.length > LARGEST_INLINE || this.larger.leftAt(performance.now()) <= 0) return undefined;
    const startedAt = this.clock();
    try {
      const text = Buffer.from(body.buffer, body.byteOffset, body.length).toString();
      return hasFewValues(text) ? answer(text) : undefined;
    } finally {
      this.larger.spend(this.clock() - startedAt);
    }
  }
}
