// Numbers schemas so that two get the same number only if every rule has the same type and cost on both.
import { itemSchema, mapValueSchema, type Schema } from '../../schema/index.js';

const MOST_SHAPES = 5000;
const idsByText = new Map<string, number>();
const idsBySchema = new WeakMap<Schema, number>();
let lastId = 0;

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
  let id = idsBySchema.get(schema);
  if (id !== undefined) return id;
  const text = describe(schema);
  id = idsByText.get(text);
  if (id === undefined) {
    // No number is ever reused, so forgetting costs only a second compilation.
    if (idsByText.size >= MOST_SHAPES) idsByText.clear();
    id = ++lastId;
    idsByText.set(text, id);
  }
  idsBySchema.set(schema, id);
  return id;
}
