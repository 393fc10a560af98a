// The server's cost model charges 1 for some work that grows with its input: a deep comparison, or any
// operator on a `dyn` value, which is what a policy sees. The server has a request deadline behind that.
// We count the steps instead, so that no rule can stall the webhook and a verdict never depends on a clock.
import { Abort, Failure } from './model.js';

export const COST_EXCEEDED: Failure = new Failure('operation cancelled: actual cost limit exceeded');

/** Steps left to the evaluation that is running. Outside of one there is no limit. */
export const effort = { left: Number.POSITIVE_INFINITY };

export function spend(steps: number): void {
  effort.left -= steps;
  if (effort.left < 0) throw new Abort(COST_EXCEEDED);
}
