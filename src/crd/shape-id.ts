// Numbers schemas so that two get the same number only if every rule has the same type and cost on both.
import { itemsOf, type Props, valuesOf } from './definition.js';
import { stringifyJson } from './json.js';

const MOST_SHAPES = 50_000;
const idsByText = new Map<string, number>();
const idsBySchema = new WeakMap<Props, number>();
let lastId = 0;

/** All that `schemaType` reads. */
function describe(schema: Props): string {
  const { type, format, maxLength, maxItems, maxProperties, properties } = schema;
  let text = `${type} ${format} ${maxLength} ${maxItems} ${maxProperties} ${schema.default !== undefined}`;
  if (schema['x-kubernetes-int-or-string']) text += ' either';
  if (schema['x-kubernetes-embedded-resource']) text += ' resource';
  if (schema.enum) text += ` enum${stringifyJson(schema.enum)}`;
  if (schema.required) text += ` required${JSON.stringify(schema.required)}`;
  const [items, values] = [itemsOf(schema), valuesOf(schema)];
  if (items) text += ` items${shapeId(items)}`;
  if (values) text += ` values${shapeId(values)}`;
  for (const name in properties) text += ` ${name.length}:${name}=${shapeId(properties[name] ?? {})}`;
  return text;
}

export function shapeId(schema: Props): number {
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
