import { forgetRegexes } from '../go/regex.js';
import { COST_EXCEEDED, effort } from '../values/effort.js';
import { chargeWork } from '../values/inline-budget.js';
import { Abort, Failure, type Result } from '../values/model.js';
import { Meter, type Run } from './frame.js';

const TOO_LARGE = new Failure('operation cancelled: a value is too deeply nested or too large');
/** Not a literal: V8 shares an array of literals, and copies it slowly at the first write. */
const UNSET = new Failure('a loop variable was read before it was set');
const NO_LOCALS: Result[] = [];
const STEPS_PER_RUN = 16;

/** Call it after V8 has terminated an evaluation. That runs no `finally`, and may leave a matcher half updated. */
export function resetAfterTermination(): void {
  effort.running = false;
  forgetRegexes();
}

/** Wraps a planned expression with its limits. */
export function runner<S>(root: Run, loops: boolean): (scope: S, meter?: Meter) => Result {
  return (scope, meter = new Meter()) => {
    chargeWork(STEPS_PER_RUN);
    // A lazy variable runs one program inside another, and then takes its steps from the outer one's meter.
    const nested = effort.running;
    if (!nested) {
      effort.running = true;
      effort.left = meter.steps;
    }
    try {
      const result = root({ scope, meter, locals: loops ? [UNSET, UNSET] : NO_LOCALS });
      return meter.cost > meter.limit ? COST_EXCEEDED : result;
    } catch (error) {
      if (error instanceof RangeError) {
        // A thread that only tries the work leaves it to one with a deeper stack, so that both give one result.
        chargeWork(Number.POSITIVE_INFINITY);
        return TOO_LARGE;
      }
      if (!(error instanceof Abort)) throw error;
      if (error.failure === COST_EXCEEDED) meter.cost = Math.max(meter.cost, meter.limit + 1);
      return error.failure;
    } finally {
      effort.running = nested;
      meter.steps = effort.left;
    }
  };
}
