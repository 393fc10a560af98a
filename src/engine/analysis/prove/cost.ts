// A rule that is true still refuses a write if it costs too much to run. The server's own estimate cannot rule that out:
// it takes a map's keys to be empty, and lets a whole schema cost ten times the budget for one object.

import { cached, EACH, stringifyJson } from '../../../model/index.js';
import { estimateCost, PER_CALL_LIMIT, type SizeBounds, STRING, unescapeName } from '../../cel/index.js';
import { type CrdVersion, OBJECT_COST_BUDGET, type RunnableRule, rulesRunAt } from '../../crd/index.js';
import {
  ANY_JSON,
  convertedType,
  isResourceField,
  LONGEST_NAME,
  type Schema,
  type SchemaNode,
  type SchemaType,
  schemaType,
} from '../../schema/index.js';
import { MOST_BYTES } from '../keywords.js';
import { kept } from './stored.js';

const NAME: Schema = { type: 'string', maxLength: LONGEST_NAME };
const METADATA: Schema = { type: 'object', properties: { name: NAME, generateName: NAME } };

/** The schema that allows this value and none larger. */
function sizedLike(value: unknown): Schema {
  const size = stringifyJson(value).length;
  const schema: Schema = { maxLength: size, maxItems: size, maxProperties: size };
  return Object.assign(schema, { items: schema, additionalProperties: schema });
}

/** What limits a member of a value that `limits` allows. Undefined if the base lets no write have it, and `next` adds none. */
function memberLimits(limits: Schema | undefined, step: string, next: Schema | undefined): Schema | undefined {
  if (!limits) return undefined;
  if (limits['x-kubernetes-embedded-resource'] && isResourceField(step)) return ANY_JSON;
  return kept(limits, step) ?? (next?.default === undefined ? undefined : sizedLike(next.default));
}

/** `free` bytes go to each string and list that has no limit, and to the keys of each map: to all of them, or to one. */
function sizesOf(typed: SchemaType, limits: Schema | undefined, free: number, keys: 'all' | 'one'): SizeBounds {
  const { type, element, field, schema } = typed;
  const member = (of: SchemaType | undefined, step: string): SizeBounds | undefined =>
    of && sizesOf(of, memberLimits(limits, step, of.schema), free, keys);
  let size = typed.maxElements;
  if (!limits) size = 0;
  else if (element) {
    const most = type.kind === 'list' ? limits.maxItems : limits.maxProperties;
    size = most ?? Math.floor(free / (element.minSerializedSize + (type.kind === 'list' ? 1 : 5)));
  } else if (type === STRING || schema['x-kubernetes-int-or-string'] || convertedType(schema)?.name === 'bytes')
    size = limits.maxLength ?? (limits.enum ? stringifyJson(limits.enum).length : free);
  const maxElements = Math.max(type.kind === 'map' && keys === 'one' ? Math.min(size, 1) : size, 0);
  return {
    type,
    maxElements,
    longestKey: Math.ceil(free / Math.max(maxElements, 1)),
    get element() {
      return member(element, EACH);
    },
    field: (name) => member(field?.(name), unescapeName(name) ?? name),
  };
}

/** A value of `bytes` bytes costs at most `fixed + perByte * bytes`. */
interface CostBound {
  fixed: number;
  perByte: number;
}

const FREE: CostBound = { fixed: 0, perByte: 0 };
const atLargest = ({ fixed, perByte }: CostBound): number => fixed + perByte * MOST_BYTES;

function ruleBound({ program, schema, resourceRoot }: RunnableRule, limits: Schema): CostBound {
  const typed = schemaType(schema, resourceRoot);
  if (!typed) return { fixed: Infinity, perByte: 0 };
  const cost = (free: number, keys: 'all' | 'one'): number =>
    Number(estimateCost(program, sizesOf(typed, limits, free, keys)));
  const fixed = cost(0, 'all');
  return { fixed, perByte: (Math.max(cost(MOST_BYTES, 'all'), cost(MOST_BYTES, 'one')) - fixed) / MOST_BYTES };
}

/** For all the rules at and below a node, on the objects that the base accepts. */
function treeBound(node: SchemaNode, limits: Schema | undefined): CostBound {
  if (!limits || !node.leadsToRules) return FREE;
  const fields = Object.entries(node.schema.properties ?? {}).map(([name, schema]) =>
    treeBound(node.property(name) as SchemaNode, memberLimits(limits, name, schema)),
  );
  const members = node.items ?? node.values;
  if (members) {
    const each = treeBound(members, memberLimits(limits, EACH, members.schema));
    const count = (node.items ? limits.maxItems : limits.maxProperties) ?? Infinity;
    const leastBytes =
      (schemaType(memberLimits(limits, EACH, undefined) ?? ANY_JSON, false)?.minSerializedSize ?? 1) + 1;
    const isCounted = count * leastBytes < MOST_BYTES;
    fields.push(
      isCounted
        ? { fixed: count * each.fixed, perByte: each.perByte }
        : { fixed: 0, perByte: each.perByte + each.fixed / leastBytes },
    );
  }
  const own = rulesRunAt(node).map((rule) => ruleBound(rule, limits));
  const total = (bounds: CostBound[], key: keyof CostBound): number => bounds.reduce((sum, one) => sum + one[key], 0);
  // A byte is in only one of the members, but each rule here may read it.
  const below = Math.max(0, ...fields.map(({ perByte }) => perByte));
  return { fixed: total([...own, ...fields], 'fixed'), perByte: total(own, 'perByte') + below };
}

function rootLimits({ root: { schema } }: CrdVersion): Schema {
  return { ...schema, properties: { ...schema.properties, apiVersion: NAME, kind: NAME, metadata: METADATA } };
}

const totals = new WeakMap<CrdVersion, WeakMap<CrdVersion, number>>();

/** Why the rules of `next` together might cost too much on an object that `base` accepts. Undefined if they cannot. */
export function budgetDoubt(base: CrdVersion, next: CrdVersion): string | undefined {
  const known = cached(totals, base, () => new WeakMap());
  const total = cached(known, next, () => atLargest(treeBound(next.root, rootLimits(base))));
  return total > OBJECT_COST_BUDGET
    ? 'on a large object, all the rules together might run out of the cost budget; bound the lists, maps and strings that have rules'
    : undefined;
}

/** The same for one rule of `next`, by itself and with the others. */
export function costDoubt(
  base: CrdVersion,
  next: CrdVersion,
  node: SchemaNode,
  rule: RunnableRule,
): string | undefined {
  const limitsAt = ({ parent, path, schema }: SchemaNode): Schema | undefined =>
    parent ? memberLimits(limitsAt(parent), String(path.at(-1)), schema) : rootLimits(base);
  const limits = limitsAt(node);
  return limits && atLargest(ruleBound(rule, limits)) > PER_CALL_LIMIT
    ? 'it accepts all that the base does, unless a large value or key takes it past the run-time cost limit; bound what it reads'
    : budgetDoubt(base, next);
}
