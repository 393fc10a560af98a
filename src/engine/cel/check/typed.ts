// The checked tree, which the planner and the cost estimator read. Names are resolved, operators are calls,
// and macros are loops.
import type { Overload } from '../library/overload.js';
import type { Type } from '../types.js';
import type { Result, Value } from '../values/model.js';

/** What a loop makes of its body's results. `bind` and `flatBind` are `optMap` and `optFlatMap`. For `sortBy` they are the keys. */
export type LoopForm = 'all' | 'exists' | 'existsOne' | 'list' | 'map' | 'entries' | 'bind' | 'flatBind' | 'sortBy';

export type Typed = { type: Type; at: number } & (
  | { kind: 'literal'; value: Value }
  | { kind: 'typeName'; name: string; value: Value }
  | { kind: 'variable'; name: string }
  | { kind: 'local'; slot: number }
  | { kind: 'select'; operand: Typed; field: string; optional: boolean; testOnly: boolean }
  | {
      kind: 'call';
      name: string;
      /** A method's target comes first. */
      args: Typed[];
      member: boolean;
      /** The overloads that fit the static types: more than one when some are `dyn`. */
      overloads: readonly Overload[];
    }
  | { kind: 'list'; items: { value: Typed; optional: boolean }[] }
  | { kind: 'map'; entries: { key: Typed; value: Typed; optional: boolean }[] }
  | { kind: 'struct'; fields: { name: string; value: Typed; optional: boolean }[]; build: MessageBuilder }
  | {
      kind: 'loop';
      form: LoopForm;
      range: Typed;
      /** The first variable's slot. A second variable takes the next one. */
      slot: number;
      twoVariables: boolean;
      filter: Typed | undefined;
      body: Typed;
      /** For `sortBy`: the overloads that fit the keys. */
      sorts?: readonly Overload[];
    }
);

export type TypedOf<K extends Typed['kind']> = Extract<Typed, { kind: K }>;

export type MessageBuilder = (fields: ReadonlyMap<string, Value>) => Result;

/** Whether a loop gives items of its range as they are, as `filter` and `sortBy` do. */
export function keepsItems({ form, slot, twoVariables, filter, body }: TypedOf<'loop'>): boolean {
  const isFilter = form === 'list' && !twoVariables && filter && body.kind === 'local' && body.slot === slot;
  return isFilter || form === 'sortBy';
}

export function operandsOf(node: Typed): Typed[] {
  switch (node.kind) {
    case 'select':
      return [node.operand];
    case 'call':
      return node.args;
    case 'list':
      return node.items.map(({ value }) => value);
    case 'map':
      return node.entries.flatMap(({ key, value }) => [key, value]);
    case 'struct':
      return node.fields.map(({ value }) => value);
    case 'loop':
      return node.filter ? [node.range, node.filter, node.body] : [node.range, node.body];
    default:
      return [];
  }
}

/** Every node of a tree, each before its operands. */
export function nodesOf(node: Typed, found: Typed[] = []): Typed[] {
  found.push(node);
  for (const operand of operandsOf(node)) nodesOf(operand, found);
  return found;
}
