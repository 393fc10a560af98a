// Mutation-based search for data that has no schema, starting from examples.
import { cached, cloneJson, isObject, type JsonObject } from '../../../model/index.js';
import { type Guide, type Hints, hintsFrom } from './hints.js';
import { inferSchema } from './infer.js';
import { Mutator } from './mutate.js';
import { Random } from './random.js';
import { shrink } from './shrink.js';
import { placesOf, weightOf } from './tree.js';

export interface ExampleSearch<T extends object> {
  /** JSON records such as `{object, oldObject, context}`. The guides' paths start at one of their members. */
  examples: readonly T[];
  guides: readonly Guide[];
  /** Candidates may lack any field below a member, or hold a value of another type. */
  found(candidate: T): boolean;
  /** About how many small candidates to try before giving up. */
  effort?: number;
}

const EFFORT = 4000;
const POOL_SIZE = 30;
const OBJECT_KEYS = ['object', 'oldObject'];

/** The old and the new object have one shape, so what is known of either serves both. */
function withObservedValues(hints: Hints, examples: readonly object[]): Hints {
  const fields = hints.fields
    .filter(({ path }) => path.length > 1)
    .map((field) => {
      const [side = '', ...rest] = field.path;
      const sides = OBJECT_KEYS.includes(String(side)) ? OBJECT_KEYS : [side];
      const seen = examples.flatMap((example) =>
        sides.flatMap((one) => placesOf(example, [one, ...rest]).map(({ value }) => value)),
      );
      const scalars = new Set(seen.filter((value) => typeof value !== 'object'));
      return { ...field, constants: [...field.constants, ...[...scalars].slice(0, 4)] };
    });
  return { ...hints, fields };
}

/** A small variation of an example for which `found` is true, or undefined if a bounded search meets none. */
export function searchExamples<T extends object>(options: ExampleSearch<T>): T | undefined {
  const { examples, guides, found } = options;
  const given = examples.find(found);
  if (given) return shrink(given, found);
  const random = new Random(1);
  const hints = withObservedValues(hintsFrom(guides), examples);
  const swapped = (examples as JsonObject[]).map(({ object, oldObject }) => ({ object: oldObject, oldObject: object }));
  const mutator = new Mutator(inferSchema([...examples, ...swapped], hints.fields), random);
  const bySides = new Map<string, Hints>();
  const vary = (candidate: JsonObject, sides: string[]): void => {
    const within = cached(bySides, sides.join(), () => ({
      ...hints,
      fields: hints.fields.filter(({ path }) => sides.includes(String(path[0]))),
    }));
    if (within.fields.length > 0) mutator.mutate(candidate, within, true);
  };
  const pool: T[] = [];
  for (let effort = options.effort ?? EFFORT; effort > 0 && examples.length > 0; ) {
    const candidate = cloneJson((random.chance(0.5) && random.pick(pool)) || random.pick(examples)) as T & JsonObject;
    // A create stays a create, and no member appears that the example lacks.
    const present = Object.keys(candidate).filter((side) => typeof candidate[side] === 'object' && candidate[side]);
    vary(candidate, present);
    if (isObject(candidate.oldObject) && random.chance(0.3)) {
      Object.assign(candidate, { oldObject: cloneJson(candidate.object) });
      vary(candidate, [random.chance(0.5) ? 'object' : 'oldObject']);
    }
    if (found(candidate)) return shrink<T>(candidate, found);
    effort -= Math.max(1, weightOf(candidate));
    pool[Math.min(pool.length, random.below(POOL_SIZE))] = candidate;
  }
  return undefined;
}
