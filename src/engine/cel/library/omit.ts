// A function that no API server has. CEL cannot recurse, so it cannot itself compare a spec with a copy that has been
// through Go's `omitempty`.
import { setOwn } from '../../../model/index.js';
import { DYN, listOf } from '../types.js';
import { listContains } from '../values/compare.js';
import { spend } from '../values/effort.js';
import { Abort, Boxed, Failure, isArray, isJsonMap, isList, isMap, type List, type Value } from '../values/model.js';
import { fn, type Overload } from './overload.js';

const MAX_DEPTH = 100;

function omit(given: Value, unwanted: List, depth: number): Value {
  spend(1);
  if (depth > MAX_DEPTH) throw new Abort(new Failure(`omit: the value is nested more than ${MAX_DEPTH} deep`));
  const value = given instanceof Boxed && (isList(given) || isMap(given)) ? (given.toPlain() as Value) : given;
  if (isArray(value)) return value.map((item) => omit(item, unwanted, depth + 1));
  if (!isJsonMap(value)) return value;
  const kept: Record<string, Value> = {};
  for (const [key, field] of Object.entries(value)) {
    const rest = omit(field ?? null, unwanted, depth + 1);
    if (listContains(unwanted, rest) !== true) setOwn(kept, key, rest);
  }
  return kept;
}

/** `omit(value, list)` drops, from the innermost outwards, each field whose value is in the list. */
export const OMIT: Overload = fn('omit', [DYN, listOf(DYN)], DYN, (value, unwanted) => omit(value, unwanted, 0));
