// What every kind of rule shows of its results.
import { Failure, isLargerThan, type Result, toPlain, trimSpace } from '../cel/index.js';

/** The API server's limit for the result of a messageExpression, in bytes. */
const LONGEST_MESSAGE = 5120;
/** Variables can share parts, so a value that was cheap to compute may be vast when written out. */
const MAX_SHOWN_SIZE = 100_000;

/** An error can quote a value, as in `no such key: VALUE`. */
export const SECRET_ERROR: Failure = new Failure('an error (not shown, as it may quote a Secret)');

/** The result of a messageExpression, unless the server would fall back on the rule's `message`. */
export function usableMessage(result: Result | undefined): string | undefined {
  const text = typeof result === 'string' ? trimSpace(result) : '';
  return text !== '' && !text.includes('\n') && Buffer.byteLength(text) <= LONGEST_MESSAGE ? text : undefined;
}

export function shownValue(variable: Result): unknown {
  return isLargerThan(variable, MAX_SHOWN_SIZE) ? '(too large to show)' : toPlain(variable);
}
