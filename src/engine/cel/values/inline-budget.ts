// Lets a thread that must stay responsive try an evaluation, and give it up if it is not quick. Work is charged
// before it is done, in steps of about 20 ns. Unlike the cost limit, this decides where a rule runs, not its result.

/** The most that one call may charge, since nothing can stop it once it has begun. */
const LONGEST_CALL = 100_000;
/** An ordinary review takes fewer steps than this, and so never reads the clock. */
const STEPS_BETWEEN_CHECKS = 4_096;
const NOT_QUICK = new Error('the work is past its budget');

let current: InlineBudget | undefined;
let untilCheck = 0;

/** A few milliseconds, shared by all the work that is tried with it. */
export class InlineBudget {
  private endsAt: number | undefined = undefined;
  private spent = false;
  private carried = STEPS_BETWEEN_CHECKS;

  constructor(
    private readonly milliseconds: number,
    private readonly clock: () => number = () => performance.now(),
  ) {}

  /** Tells whether the work ran to its end. */
  attempt(work: () => void): boolean {
    if (this.spent) return false;
    current = this;
    untilCheck = this.carried;
    try {
      work();
      return true;
    } catch (error) {
      // The thread that takes the work over has a deeper stack.
      if (error !== NOT_QUICK && !(error instanceof RangeError)) throw error;
      return false;
    } finally {
      this.carried = untilCheck;
      current = undefined;
    }
  }

  check(steps: number): void {
    const now = this.clock();
    this.endsAt ??= now + this.milliseconds;
    this.spent = now > this.endsAt;
    if (this.spent || steps > LONGEST_CALL) throw NOT_QUICK;
  }
}

/** Call it before work whose time depends on the input. Infinity stands for work that has no known bound. */
export function chargeWork(steps: number): void {
  if (current !== undefined) count(steps, current);
}

function count(steps: number, budget: InlineBudget): void {
  if (steps < untilCheck) {
    untilCheck -= steps | 0;
    return;
  }
  untilCheck = STEPS_BETWEEN_CHECKS;
  budget.check(steps);
}
