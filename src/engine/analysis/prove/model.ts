// Reads an object out of the solver's model. What the query did not reach is taken from an example, or generated.
import { cloneJson, isObject, memberOf, setOwn } from '../../../model/index.js';
import { memberSchema, type Schema } from '../../schema/index.js';
import { fitsBounds } from '../generate/constraints.js';
import { MOST_ITEMS, ValueGenerator } from '../generate/values.js';
import type { Input } from './input.js';
import type { Solver } from './solver.js';
import { FALSE, TRUE } from './terms.js';

/** Each call starts from one seed, so that an old and a new object agree wherever the model is silent. */
function filler(schema: Schema, example: unknown): unknown {
  return example === undefined ? new ValueGenerator().make(schema) : cloneJson(example);
}

function readCollection(solver: Solver, input: Input, schema: Schema, example: unknown): unknown {
  const { place, isMap } = input;
  const size = Math.max(0, Math.min(Number(solver.value(input.range.length)), MOST_ITEMS));
  const indexes = Array.from({ length: size }, (_, index) => String(index));
  const [first] = typeof example === 'object' && example ? Object.values(example) : [];
  if (!(isMap ? place.areKeysRead : place.readMembers)) {
    const value = isMap ? {} : [];
    new ValueGenerator().grow(value, schema, size, []);
    return value;
  }
  const member = (key: string): unknown => readValue(solver, input.member(key), memberSchema(schema, ''), first);
  if (!isMap) return indexes.map(member);
  return Object.fromEntries(indexes.map((index) => [solver.value(input.keyAt(index)), member(input.keyAt(index))]));
}

/** `schema` is what to generate from. It may ask more than the input's own, as for a resource's name. */
export function readValue(solver: Solver, input: Input, schema: Schema, example?: unknown): unknown {
  const holds = (term: string): boolean => term === TRUE || (term !== FALSE && solver.value(term) === true);
  const { type } = input.schema;
  if (!input.place.isRead) return filler(schema, example);
  if (holds(input.isNull)) return null;
  if (holds(input.isList)) return [];
  if (type === 'array' || input.isMap) return readCollection(solver, input, schema, example);
  if (type === 'boolean') return holds(input.term('bool', 'Bool'));
  if (type === 'number') return solver.value(input.term('real', 'Real'));
  if (holds(input.isInt)) return solver.value(input.term('int', 'Int'));
  if (type === 'string' || input.schema['x-kubernetes-int-or-string']) {
    // The solver knows no formats.
    const text = solver.value(input.term('string', 'String'));
    return fitsBounds(text, schema) && (schema.enum?.includes(text) ?? true) ? text : filler(schema, example);
  }
  const value = filler(schema, isObject(example) ? example : undefined);
  if (!isObject(value)) return value;
  for (const name of input.place.fields.keys()) {
    const field = input.as('policy').field(name);
    const below = schema.properties?.[name] ?? field.input?.schema ?? {};
    if (field.input && holds(field.present))
      setOwn(value, name, readValue(solver, field.input, below, memberOf(value, name)));
    else if (!schema.required?.includes(name)) delete value[name];
  }
  return value;
}
