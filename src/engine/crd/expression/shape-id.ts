// Numbers schemas so that two get the same number only if every rule has the same type and cost on both.
import { cached, memoized } from '../../../model/index.js';
import { itemSchema, mapValueSchema, type Schema } from '../../schema/index.js';

const idsBySchema = new WeakMap<Schema, number>();
let lastId = 0;
/** No number is ever reused, so forgetting a text costs only a second compilation. */
const idOf = memoized(() => ++lastId);

/** All that `schemaType` reads. */
function describe(schema: Schema): string {
  const { type, format, maxLength, maxItems, maxProperties, properties } = schema;
  let text = type ?? '';
  if (format !== undefined) text += ` format${format.length}:${format}`;
  if (maxLength !== undefined) text += ` length${maxLength}`;
  if (maxItems !== undefined) text += ` count${maxItems}`;
  if (maxProperties !== undefined) text += ` keys${maxProperties}`;
  if (schema.default !== undefined) text += ' default';
  if (schema['x-kubernetes-int-or-string']) text += ' either';
  if (schema['x-kubernetes-embedded-resource']) text += ' resource';
  if (schema.enum) text += ` enum${JSON.stringify(schema.enum.filter((value) => typeof value === 'string'))}`;
  if (schema.required) text += ` required${JSON.stringify(schema.required)}`;
  const [items, values] = [itemSchema(schema), mapValueSchema(schema)];
  if (items) text += ` items${inner(items)}`;
  if (values) text += ` values${inner(values)}`;
  for (const name in properties) text += ` ${name.length}:${name}=${inner(properties[name] ?? {})}`;
  return text;
}

/** A node with rules needs a number anyway, and using it saves describing that node again for each rule above it. */
function inner(schema: Schema): string {
  return `(${schema['x-kubernetes-validations'] ? shapeId(schema) : describe(schema)})`;
}

export function shapeId(schema: Schema): number {
  return cached(idsBySchema, schema, () => idOf(describe(schema)));
}
