// The two kinds of path: a KeyPath leads to one place in a value, and a PathPattern to many.

/** Keys and indexes. Where a path is about a schema, `EACH` stands for any item of a list or value of a map. */
export type KeyPath = readonly (string | number)[];
export const EACH = '*';

/** Such as `spec.ports[0].name` or `spec.ports[*].name`. In a path into a `value`, `*` is a key like any other. */
export function pathText(path: KeyPath, into: 'schema' | 'value' = 'schema'): string {
  const each = into === 'schema' && EACH;
  return path
    .map((key, index) => (typeof key === 'number' || key === each ? `[${key}]` : index > 0 ? `.${key}` : key))
    .join('');
}

/** A key that pairs list items. An optional one is compared only when both items have it. */
export interface ListKey {
  name: string;
  optional: boolean;
}

/** `offset` is where the step is written. */
export type PathStep =
  | { kind: 'field'; name: string; offset: number }
  | { kind: 'keyed'; keys: ListKey[]; offset: number }
  | { kind: 'each'; offset: number };

export type PathPattern = readonly PathStep[];

export interface PathMistake {
  message: string;
  offset: number;
}

const NAME = /[^\s.[\],?*='"]+/.source;
const STEP = new RegExp(`(\\.?)(${NAME})|\\[(?:'([^']*)'|"([^"]*)"|([^\\]]*))\\]`, 'y');
const KEY = new RegExp(`^(${NAME})(\\??)$`);

/** Reads `a.b[k1,k2?].c[*]['d.e']`. A leading dot is allowed, and the empty path is the root. */
export function parsePath(text: string): PathStep[] | PathMistake {
  const steps: PathStep[] = [];
  const path = text.trimEnd();
  for (let offset = 0; offset < path.length; offset = STEP.lastIndex) {
    STEP.lastIndex = offset;
    const [found, dot, plain, single, double, inside] = STEP.exec(path) ?? [];
    if (found === undefined || (dot === '' && offset > 0)) return { message: unexpected(path, offset), offset };
    const name = plain ?? single ?? double;
    const step: PathStep | string =
      name === undefined ? listStep(inside ?? '', offset) : { kind: 'field', name, offset };
    if (typeof step === 'string') return { message: step, offset };
    if (step.kind === 'keyed' && offset === 0) return { message: 'a path starts with a field name', offset };
    steps.push(step);
  }
  return steps;
}

function unexpected(text: string, offset: number): string {
  if (text[offset] === '[') return 'the "[" is never closed';
  if (text[offset] === '.') return 'a field name must follow the dot';
  return `unexpected "${text[offset]}": a path is dotted fields, with [key], [*] or ['odd.name']`;
}

function listStep(inside: string, offset: number): PathStep | string {
  if (inside.trim() === '*') return { kind: 'each', offset };
  if (/^\s*-?\d+\s*$|=/.test(inside)) {
    return 'a path cannot pick one item: use [key] or [*], and choose among the items with `when`';
  }
  const keys: ListKey[] = [];
  for (const part of inside.split(',')) {
    const [, name, mark] = KEY.exec(part.trim()) ?? [];
    if (name === undefined) return 'brackets hold the names of key fields, as in [name,uid?], or *';
    if (keys.some((key) => key.name === name)) return `the key "${name}" is given twice`;
    keys.push({ name, optional: mark === '?' });
  }
  return { kind: 'keyed', keys, offset };
}

/** Reads a path that has only fields, as a trigger or a `fieldPath` does. */
export function parseFields(text: string): string[] | PathMistake {
  const steps = parsePath(text);
  if (!Array.isArray(steps)) return steps;
  const list = steps.find((step) => step.kind !== 'field');
  if (list) return { message: 'only field names can stand here, not [key] or [*]', offset: list.offset };
  return steps.flatMap((step) => (step.kind === 'field' ? [step.name] : []));
}

export function appendField(path: string, name: string): string {
  if (/[.[\]]/.test(name)) return `${path}[${name}]`;
  return path === '' ? name : `${path}.${name}`;
}
