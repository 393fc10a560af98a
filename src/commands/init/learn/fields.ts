// The fields that rules may be learned about, and how they are written in CEL, in ids and in tests.
import { RESERVED_WORDS } from '../../../engine/cel/index.js';
import { cached, isObject, type JsonObject, type KubeObject, setOwn } from '../../../model/index.js';

/** Values by dotted field, such as `status.phase`. */
export type Leaves = ReadonlyMap<string, unknown>;

/** Of `status.a.b`. What lies deeper is mostly a copy of another object, such as a pod template. */
const DEEPEST = 3;
/** An object with more keys than this is a map of data, and its keys are no fields. */
const MOST_FIELDS = 64;
const FIELD_NAME = /^[a-z][A-Za-z0-9]*$/;

const isFieldName = (name: string): boolean => FIELD_NAME.test(name) && !RESERVED_WORDS.has(name);

/** The fields of an object that CEL can name as they are. A null is absent, as it is to a rule. */
export function fieldsOf(value: unknown): [string, unknown][] {
  const entries = isObject(value) ? Object.entries(value) : [];
  return entries.length > MOST_FIELDS ? [] : entries.filter(([name, field]) => field !== null && isFieldName(name));
}

export function leavesOf({ spec, status }: KubeObject): Leaves {
  const leaves = new Map<string, unknown>();
  const visit = (field: string, value: unknown, depth: number): void => {
    if (!isObject(value) || depth === DEEPEST) leaves.set(field, value);
    else for (const [name, inner] of fieldsOf(value)) visit(`${field}.${name}`, inner, depth + 1);
  };
  for (const [name, value] of fieldsOf({ spec, status })) if (value !== undefined) visit(name, value, 1);
  return leaves;
}

export const inStatus = (field: string): boolean => field.startsWith('status.');
export const nameOf = (field: string): string => field.slice(field.lastIndexOf('.') + 1);

/** `readyReplicas` is `ready` and `replicas`; `podIP` is `pod` and `ip`. */
export function wordsOf(name: string): string[] {
  return (name.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+/g) ?? []).map((word) => word.toLowerCase());
}

/** A rule's id, from fields and words. */
export function idOf(...parts: string[]): string {
  return parts.flatMap((part) => wordsOf(part.replace(/^status\./, ''))).join('-');
}

/** Such as `self.?status.?phase`. */
export const optional = (root: string, field: string): string => `${root}.?${field.replaceAll('.', '.?')}`;

/** An object that has only these dotted fields. */
export function objectOf(values: Iterable<readonly [string, unknown]>): JsonObject {
  const root: JsonObject = { status: {} };
  for (const [field, value] of values) {
    if (value === undefined) continue;
    let parent = root;
    for (const name of field.split('.').slice(0, -1)) {
      if (!Object.hasOwn(parent, name)) setOwn(parent, name, {});
      parent = parent[name] as JsonObject;
    }
    setOwn(parent, nameOf(field), value);
  }
  return root;
}

/** A status may quote a credential, so a test gets a stand-in for each string. Equal strings get the same one. */
export function standIns(): (value: unknown) => unknown {
  const known = new Map<unknown, string>();
  return (value) => {
    if (typeof value !== 'string' || value === '') return value;
    return cached(known, value, () => `value-${known.size + 1}`);
  };
}
