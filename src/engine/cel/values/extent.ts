import { findIn, itemsOf, keysOf } from './collections.js';
import { Bytes, isList, isMap, type Result } from './model.js';
import { Optional } from './optional.js';

const CHARACTERS_PER_UNIT = 32;

/** Whether a value holds more than this many values at any depth, with a long text counted as several. Stops there. */
export function isLargerThan(value: Result, limit: number): boolean {
  let left = limit;
  const overflows = (part: Result | undefined): boolean => {
    const length = typeof part === 'string' ? part.length : part instanceof Bytes ? part.size : 0;
    left -= 1 + length / CHARACTERS_PER_UNIT;
    if (left < 0) return true;
    if (part === undefined) return false;
    if (part instanceof Optional) return overflows(part.value);
    if (isList(part)) return itemsOf(part).some(overflows);
    return isMap(part) && keysOf(part).some((key) => overflows(key) || overflows(findIn(part, key)));
  };
  return overflows(value);
}
