// The server's cost model charges 1 for some work that grows with its input: a deep comparison, or any
// operator on a `dyn` value, which is what a policy sees. The server has a request deadline behind that.
// We count the steps instead, so that such a rule ends, and ends the same way on every machine.
import { chargeWork } from './inline-budget.js';
import { Abort, Failure } from './model.js';

export const COST_EXCEEDED: Failure = new Failure('operation cancelled: actual cost limit exceeded');

/** The steps left to the evaluation that is running. It is kept a small integer, which V8 does not box. */
export const effort = { running: false, left: 0 };

export function spend(steps: number): void {
  if (!effort.running) return;
  chargeWork(steps);
  effort.left = steps > effort.left ? -1 : effort.left - (steps | 0);
  if (effort.left < 0) throw new Abort(COST_EXCEEDED);
}
