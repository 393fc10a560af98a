// The fix for each mistake that the server refuses, other than cost.

import { fieldsRead } from '../../../engine/analysis/index.js';
import {
  children,
  type Expr,
  escapeName,
  type Issue,
  parse,
  type Type,
  tokenEnd,
  typeName,
} from '../../../engine/cel/index.js';
import type { CrdCause } from '../../../engine/crd/index.js';
import { memberSchema, type Schema } from '../../../engine/schema/index.js';
import { suggest } from '../../../model/index.js';

function undeclaredHelp(name: string): string | undefined {
  if (name === 'now') return 'a CRD rule has no clock; a StatusPolicy rule can read `now`';
  return ['object', 'oldObject', 'request'].includes(name) ? 'a CRD rule sees only `self` and `oldSelf`' : undefined;
}

function overloadHelp(types: readonly Type[]): string | undefined {
  const names = types.map(typeName);
  if (names.toSorted().join() === 'double,int') return 'convert one side with int() or double()';
  if (names.length === 2 && names[1] === 'null') return 'test for an absent or null field with has()';
  return types.some(({ name }) => name === 'optional_type')
    ? 'take the value out of the optional with orValue(…), or with value() after hasValue()'
    : undefined;
}

function undefinedFieldHelp(name: string, source: string, schema: Schema): string | undefined {
  const read = fieldsRead(source).find(({ path }) => path.at(-1) === name)?.path;
  if (read?.at(-2) === 'metadata') return 'a rule sees only `name` and `generateName` of metadata';
  const holder = read?.slice(0, -1).reduce(memberSchema, schema);
  if (holder === undefined) return undefined;
  const names = Object.keys(holder.properties ?? {});
  if (names.includes(name)) return `give \`${name}\` a type: rules cannot see a field without one`;
  const spelt = names.flatMap((one) => escapeName(one) ?? []);
  const dashed = names.find((one) => one.startsWith(`${name}-`));
  const meant = dashed ? ` (write "${escapeName(dashed)}" for "${dashed}")` : suggest(name, spelt);
  return `declare \`${name}\` in the schema, or name a field that it has${meant}`;
}

function issueHelp({ code, args }: Issue, source: string, schema: Schema): string | undefined {
  if (code === 'undefined-field') return undefinedFieldHelp(args.name, source, schema);
  if (code === 'undeclared') return undeclaredHelp(args.name);
  if (code === 'has-argument') return "has() takes a field, as in has(self.a); for a key of a map, write 'k' in self";
  return code === 'no-overload' ? overloadHelp(args.types) : undefined;
}

/** `source` and `schema` are the expression at fault and its node, if the cause is about one. */
export function adviceFor({ code, keys, issues = [] }: CrdCause, source: string, schema: Schema): string | undefined {
  if (code === 'not-a-string') return "make it a string, as in '%d'.format([n])";
  if (code === 'untyped') return 'add `type`, or `x-kubernetes-preserve-unknown-fields: true`';
  if (keys.at(-1) === 'uniqueItems') return 'use `x-kubernetes-list-type: set`, or `map` with keys';
  return issues.map((issue) => issueHelp(issue, source, schema)).find(Boolean);
}

/** From where the server points to the end of what it points at. */
export function spanAt(source: string, offset: number): { start: number; end: number } {
  const parsed = parse(source);
  const find = (node: Expr): Expr | undefined => (node.at === offset ? node : children(node).map(find).find(Boolean));
  const node = parsed.ok ? find(parsed.ast) : undefined;
  // The server points at the dot of a selection.
  const end = tokenEnd(source, source[offset] === '.' ? offset + 1 : offset);
  return {
    start: offset,
    end: node && node.kind !== 'binary' ? node.end : Math.max(offset + 1, Math.min(end, source.length)),
  };
}
