import { COST_EXCEEDED, effort } from '../values/effort.js';
import { Abort, Failure, type Result } from '../values/model.js';
import { Meter, PER_CALL_LIMIT, type Run } from './frame.js';

/** Twenty for each unit of the cost limit, where the server charges a unit for ten flat comparisons. */
const MAX_STEPS = 20 * PER_CALL_LIMIT;
const TOO_LARGE = new Failure('operation cancelled: a value is too deeply nested or too large');
const NO_LOCALS: Result[] = [];

/** Wraps a planned expression with its limits. */
export function runner<S>(root: Run, loops: boolean): (scope: S, meter?: Meter) => Result {
  return (scope, meter = new Meter()) => {
    // A lazy variable runs one program inside another, and its steps count against both.
    const nested = effort.running;
    if (!nested) {
      effort.running = true;
      effort.left = MAX_STEPS;
    }
    try {
      const result = root({ scope, meter, locals: loops ? [null, null] : NO_LOCALS });
      return meter.cost > meter.limit ? COST_EXCEEDED : result;
    } catch (error) {
      if (error instanceof RangeError) return TOO_LARGE;
      if (!(error instanceof Abort)) throw error;
      if (error.failure === COST_EXCEEDED) meter.cost = Math.max(meter.cost, meter.limit + 1);
      return error.failure;
    } finally {
      effort.running = nested;
    }
  };
}
