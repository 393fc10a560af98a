// A pass is earned. Whatever a command finds ends as judged, out of scope or incomplete, and the counts add up.

/** The only reasons to leave something unjudged and still pass. Add one only if a user would agree that it is no gap. */
export type OutOfScopeReason =
  /** No rule is about this kind of object, subresource or document. */
  | 'another-kind'
  /** A write that was refused, or a dry run. */
  | 'not-stored'
  /** It shows again what another record has shown, or is an older copy of an object. */
  | 'repeated'
  /** The user's own flag, setting or mark leaves it out. */
  | 'left-out-by-user'
  /** The rules need an old object, and this is the first state that is known. */
  | 'no-old-object'
  /** An `overTime` rule is failing when the history ends, but is not due yet. */
  | 'pending'
  /** Context is absent, and the rule allows for that. */
  | 'optional-context';

/** How a command ended. `Ledger.close` makes it. */
export interface Outcome<Result extends object = object> {
  /** `found` is the sum of the other three, unless `incomplete` says that it is not. */
  counts: { found: number; judged: number; outOfScope: Partial<Record<OutOfScopeReason, number>>; incomplete: number };
  /** How many verdicts went against the input. */
  violations: number;
  /** What `--format json` prints. `incomplete` has the place and cause of all that was not read or not judged. */
  result: Result & { incomplete: string[] };
  /** The exit status of a program that the command ran, as `watch` does. */
  commandStatus?: number;
}

export const NO_VERDICT = 2;

/** 1 for a verdict against the input; else 2 if anything is incomplete; else 0. A program that failed comes first. */
export function exitStatus({ commandStatus, violations, result }: Outcome): number {
  if (commandStatus) return commandStatus;
  if (violations > 0) return 1;
  return result.incomplete.length > 0 ? NO_VERDICT : 0;
}

/** The outcome of a command that judges nothing, and throws unless all of its work is done. */
export function completed(commandStatus = 0): Outcome {
  return { ...new Ledger({ allowEmpty: true }).close({}), commandStatus };
}

/** Ends a run that had nothing to judge. The message says why, and so does `incomplete` in the outcome. */
export class NothingJudged extends Error {
  constructor(
    message: string,
    readonly outcome: Outcome,
  ) {
    super(message);
  }
}

export interface LedgerOptions {
  /** Whether a run that judged nothing may pass. */
  allowEmpty?: boolean | undefined;
  /** Called once with each warning, as it arises. */
  onWarning?: ((message: string) => void) | undefined;
  /** Called once with each cause of an incomplete run. The default is `onWarning`. */
  onIncomplete?: ((message: string) => void) | undefined;
}

/** A message may name an object, so there could be as many messages as objects. */
const MOST_MESSAGES = 100;
const MORE_WARNINGS = 'there are more warnings than these';
const MORE_CAUSES = 'more of the input than this was not judged';

/**
 * The accounts of one run. Call `found` where something is read, and one of `judged`, `outOfScope` and `unjudged` where
 * its fate is decided. If a path through the code calls none of the three, the run is incomplete.
 */
export class Ledger {
  readonly counts: Outcome['counts'] = { found: 0, judged: 0, outOfScope: {}, incomplete: 0 };
  /** All that the reader of the verdict should know, the causes of an incomplete run included. */
  readonly warnings: string[] = [];
  violations = 0;
  private readonly causes: string[] = [];

  constructor(private readonly options: LedgerOptions = {}) {}

  found(count = 1): void {
    this.counts.found += count;
  }

  /** Every rule that applies gave a result. */
  judged(count = 1): void {
    this.counts.judged += count;
  }

  outOfScope(reason: OutOfScopeReason, count = 1): void {
    this.counts.outOfScope[reason] = (this.counts.outOfScope[reason] ?? 0) + count;
  }

  /** Something that was counted as found got no verdict. `message` starts with the place, and gives the cause. */
  unjudged(message: string, count = 1): void {
    this.counts.incomplete += count;
    const cause = this.causes.length < MOST_MESSAGES || this.causes.includes(message) ? message : MORE_CAUSES;
    if (this.causes.includes(cause)) return;
    this.causes.push(cause);
    this.say(cause, this.options.onIncomplete ?? this.options.onWarning);
  }

  /** Counts something as found and as unjudged at once, such as a damaged file, a gap or a kind that is not served. */
  markIncomplete(message: string, count = 1): void {
    this.found(count);
    this.unjudged(message, count);
  }

  warn(message: string): void {
    if (this.warnings.includes(message)) return;
    this.say(this.warnings.length < MOST_MESSAGES ? message : MORE_WARNINGS, this.options.onWarning);
  }

  /** Ends the run. It is incomplete if the counts do not add up, or, with `whyEmpty` as the cause, if nothing was judged. */
  close<Result extends object>(
    result: Result,
    whyEmpty = 'nothing was judged',
  ): Outcome<Result & { incomplete: string[] }> {
    const { counts, violations, causes } = this;
    const ended = Object.values(counts.outOfScope).reduce(
      (sum, count) => sum + count,
      counts.judged + counts.incomplete,
    );
    if (ended !== counts.found) {
      const message = `statusgate found ${counts.found} items but accounted for ${ended}; please report this as a bug`;
      this.unjudged(message, Math.max(0, counts.found - ended));
    }
    if (counts.judged + violations + causes.length === 0 && !this.options.allowEmpty) this.unjudged(whyEmpty, 0);
    return { counts, violations, result: { ...result, incomplete: causes } };
  }

  /** Ends a run that had nothing to judge. The caller throws what this returns. */
  closeEmpty(result: object, cause: string): NothingJudged {
    this.causes.push(cause);
    return new NothingJudged(cause, this.close(result));
  }

  private say(message: string, listener: LedgerOptions['onWarning']): void {
    if (this.warnings.includes(message)) return;
    this.warnings.push(message);
    listener?.(message);
  }
}
