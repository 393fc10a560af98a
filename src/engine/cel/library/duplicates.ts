// A function that no API server has. With the server's own, finding duplicates costs the square of a list's length.
import { listOf, STRING } from '../types.js';
import { itemsOf } from '../values/collections.js';
import { type List, NO_SUCH_OVERLOAD, type Result } from '../values/model.js';
import { LINEAR_SEARCH } from './lists.js';
import { method, type Overload } from './overload.js';

function duplicates(list: List): Result {
  const items = itemsOf(list);
  if (!items.every((item) => typeof item === 'string')) return NO_SUCH_OVERLOAD;
  const repeats = new Map<string, boolean>();
  for (const item of items) repeats.set(item, repeats.has(item));
  return items.filter((item) => repeats.get(item));
}

/** `list.duplicates()` keeps each string that occurs more than once: `['a', 'b', 'a']` gives `['a', 'a']`. */
export const DUPLICATES: Overload = method('duplicates', [listOf(STRING)], listOf(STRING), duplicates, LINEAR_SEARCH);
