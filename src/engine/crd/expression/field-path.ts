// The small path language of a rule's `fieldPath` and a selectable field's `jsonPath`.

import { mapValueSchema, propertySchema, type Schema } from '../../schema/index.js';
import { childPath } from '../faults.js';

export type FieldPath =
  | {
      ok: true;
      names: string[];
      /** As the server prints it in a cause: `a.b[key]`. */
      text: string;
      /** At the end of the path. */
      schema: Schema;
    }
  | { ok: false; message: string };

const TOKEN = /'(?:.*?[^\\])??'|'.*|[.[\]]|[^.[\]]+/gs;
const ESCAPES = new Map(Object.entries({ a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' }))
  .set("'", "'")
  .set('\\', '\\');
const CUT_SHORT = 'unexpected end of JSON path';

function failed(message: string): FieldPath {
  return { ok: false, message };
}

/** Reads `.a['b.c']`. Each name must be a property or a map key in the schema. */
export function parseFieldPath(source: string, schema: Schema, allowBrackets = true): FieldPath {
  const tokens = [...(source.match(TOKEN) ?? [])].reverse();
  const names: string[] = [];
  let text = '';
  let node = schema;
  for (let opener = tokens.pop(); opener !== undefined; opener = tokens.pop()) {
    if (opener !== '.' && opener !== '[') return failed(`expected [ or . but got: ${opener}`);
    if (opener === '[' && !allowBrackets) return failed('array notation is not allowed');
    let name = tokens.pop();
    if (name === undefined) return failed(CUT_SHORT);
    if (opener === '[') {
      if (!/^'.*'$/s.test(name)) return failed(`expected single quoted string but got ${name}`);
      const unknown = name
        .slice(1, -1)
        .match(/\\./g)
        ?.find((pair) => !ESCAPES.has(pair.slice(1)));
      if (unknown) return failed(`invalid string literal: invalid escape char ${unknown}`);
      name = name.slice(1, -1).replace(/\\(.)/g, (_, letter: string) => ESCAPES.get(letter) ?? letter);
      const closer = tokens.pop();
      if (closer !== ']') return failed(closer === undefined ? CUT_SHORT : `expected ] but got ${closer}`);
    }
    names.push(name);
    const isKey = node.properties === undefined && node.additionalProperties !== undefined;
    const next = isKey ? (mapValueSchema(node) ?? {}) : propertySchema(node, name);
    if (next === undefined) return failed('does not refer to a valid field');
    text = isKey ? `${text}[${name}]` : childPath(text, name);
    node = next;
  }
  return { ok: true, names, text, schema: node };
}
