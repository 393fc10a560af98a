// How much of the main thread the rules of small reviews get.
import { type Attempt, InlineBudget } from '../../../engine/policy/index.js';

/** How long the rules that deny may keep the main thread for one review. */
const DENYING_MS = 5;
/** The rules that only warn or audit share this much in each period, however many reviews there are. */
const ADVISORY = { ms: 5, periodMs: 100 };

/** Rules that are ordinarily quick always run. Longer work that cannot deny is rationed, so it delays none that can. */
export class InlineTime {
  private periodEnd = 0;
  private advisoryLeft = 0;

  /** For one review. */
  attempts(): Attempt {
    const denying = new InlineBudget(DENYING_MS);
    let advisory: InlineBudget | undefined;
    return (work, denies) => {
      if (denies) return denying.attempt(work);
      const startedAt = performance.now();
      if (startedAt >= this.periodEnd) {
        this.periodEnd = startedAt + ADVISORY.periodMs;
        this.advisoryLeft = ADVISORY.ms;
      }
      advisory ??= new InlineBudget(this.advisoryLeft);
      const ended = advisory.attempt(work);
      this.advisoryLeft -= performance.now() - startedAt;
      return ended;
    };
  }
}
