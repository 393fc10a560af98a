import { COST_EXCEEDED, effort } from '../values/effort.js';
import { Abort, Failure, type Result } from '../values/model.js';
import { Meter, type Run } from './frame.js';

/** Steps of uncharged work that each unit of the cost limit allows. */
const STEPS_PER_COST = 20;
const TOO_LARGE = new Failure('operation cancelled: a value is too deeply nested or too large');
const NO_LOCALS: Result[] = [];

/** Wraps a planned expression with its limits. */
export function runner<S>(root: Run, slots: number): (scope: S, meter?: Meter) => Result {
  return (scope, meter = new Meter()) => {
    // A lazy variable runs one program inside another, and its steps count against both.
    const outer = effort.left;
    const allowed = Math.min(outer, meter.limit * STEPS_PER_COST);
    effort.left = allowed;
    try {
      const result = root({ scope, meter, locals: slots === 0 ? NO_LOCALS : new Array(slots) });
      return meter.cost > meter.limit ? COST_EXCEEDED : result;
    } catch (error) {
      if (error instanceof RangeError) return TOO_LARGE;
      if (!(error instanceof Abort)) throw error;
      if (error.failure === COST_EXCEEDED) meter.cost = Math.max(meter.cost, meter.limit + 1);
      return error.failure;
    } finally {
      effort.left = outer === Number.POSITIVE_INFINITY ? outer : outer - (allowed - effort.left);
    }
  };
}
