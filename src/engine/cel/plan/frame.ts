// What a running expression carries with it.
import type { Type } from '../types.js';
import { COST_EXCEEDED } from '../values/effort.js';
import { chargeWork } from '../values/inline-budget.js';
import { Abort, type Result, type Value } from '../values/model.js';

/** The most that the server lets one evaluation cost. */
export const PER_CALL_LIMIT = 1_000_000;

/** Twenty for each unit of cost, where the server charges one unit for ten flat comparisons. */
const STEP_LIMIT = 20 * PER_CALL_LIMIT;

/** Work is charged after each stretch of this much cost, at about this many steps for a unit. */
const STRETCH = 64;
const STEPS_PER_UNIT = 3;

export class Meter {
  // Assigned, not declared as class fields: one is made for each evaluation, and fields are slow to define.
  declare cost: number;
  declare limit: number;
  /** The cost at which `charge` next has more to do than to add. */
  declare checkAt: number;
  /** The steps of uncharged work that are left, or -1 once they have run out. */
  declare steps: number;

  constructor(limit: number = PER_CALL_LIMIT, steps: number = STEP_LIMIT) {
    this.steps = steps;
    this.cost = 0;
    this.limit = limit;
    this.checkAt = Math.min(limit, STRETCH);
  }
}

export interface Variable<S> {
  readonly type: Type;
  /** Called each time the expression uses the variable, so it can be lazy. */
  read(scope: S): Result;
}

export interface Frame {
  readonly scope: unknown;
  readonly meter: Meter;
  /** Loop variables, by slot. */
  readonly locals: Result[];
}

export type Run = (frame: Frame) => Result;

export interface Plan {
  readonly run: Run;
  /** Set if the value is known at compile time. The server charges nothing for a constant. */
  readonly constant?: Value;
}

export function constant(value: Value): Plan {
  return { run: () => value, constant: value };
}

/** Adds to the cost, and stops at the limit. Only loops and expensive calls need to: all else is checked at the end. */
export function charge(meter: Meter, cost: number): void {
  meter.cost += cost;
  if (meter.cost > meter.checkAt) check(meter);
}

function check(meter: Meter): void {
  chargeWork(STRETCH * STEPS_PER_UNIT);
  if (meter.cost > meter.limit) throw new Abort(COST_EXCEEDED);
  meter.checkAt = Math.min(meter.limit, meter.cost + STRETCH);
}
