// Which list, map or string makes an expression expensive, and what bound would make it fit.

import { fieldsRead, withValueAt } from '../../../engine/analysis/index.js';
import { estimateCost } from '../../../engine/cel/index.js';
import type { AnalyzedRule, CostedExpression } from '../../../engine/crd/index.js';
import {
  asResource,
  LONGEST_NAME,
  maxCardinality,
  memberSchema,
  type Schema,
  SchemaNode,
  schemaType,
} from '../../../engine/schema/index.js';
import { EACH, type KeyPath, listed, pathText } from '../../../model/index.js';
import type { Report } from '../check.js';
import { nodeAt } from '../compat/members.js';
import { grouped, named } from '../wording.js';

type Keyword = 'maxItems' | 'maxProperties' | 'maxLength';

/** A value whose size the estimate may depend on. */
interface Size {
  /** From the root of the schema. */
  path: KeyPath;
  keyword: Keyword;
  declared: number | undefined;
}

type Bounds = ReadonlyMap<Size, number>;

export const BOUND_EXPENSIVE_RULES = 'bound what the most expensive rules read; --cost lists every rule';

const NOUNS: Record<Keyword, string> = { maxItems: 'list', maxProperties: 'map', maxLength: 'string' };
const LARGEST_TRIED = 2 ** 31;
/** When several bounds are needed, strings get the first of these that leaves the lists some room. */
const STRING_LENGTHS = [256, 64, 16];
const MOST_OFFERED = 3;
/** Above this, the largest bound that fits says nothing about the data, and a round one is offered. */
const LARGEST_OFFERED = 10_000;
const ROUND_BOUND = 1000;

function keywordOf(schema: Schema): Keyword | undefined {
  if (schema.type === 'array') return 'maxItems';
  if (schema.type === 'object') return schema.additionalProperties ? 'maxProperties' : undefined;
  const sized = !['date', 'date-time', 'duration'].includes(schema.format ?? '') && !schema.enum?.length;
  return (schema.type === 'string' && sized) || schema['x-kubernetes-int-or-string'] ? 'maxLength' : undefined;
}

/** The largest `n` from 1 to `most` that fits, or 0. */
function largest(most: number, fits: (n: number) => boolean): number {
  let [low, high] = [0, most];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (fits(middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}

class Estimate {
  /** The lists and maps that the rule's node is inside, which multiply its cost. */
  private readonly outer: Size[] = [];
  /** As the server sees it. */
  private readonly schema: Schema;
  private readonly inner = new Map<string, Size>();

  constructor(
    private readonly rule: AnalyzedRule,
    private readonly expression: CostedExpression,
  ) {
    const own = rule.keyPath;
    this.schema = rule.resourceRoot ? asResource(rule.schema) : rule.schema;
    for (const [index, { kind, parent }] of rule.steps.entries()) {
      // The server charges a messageExpression only once.
      if (kind !== 'property' && expression === rule) this.outer.push(sizeAt(own.slice(0, index), parent) as Size);
    }
    for (const { path: read } of fieldsRead(expression.program.source)) {
      let [path, schema] = [own, this.schema];
      for (const step of [...read, EACH, EACH]) {
        const size = sizeAt(path, schema);
        if (size) this.inner.set(pathText(path), size);
        const isMember = size !== undefined && size.keyword !== 'maxLength';
        [path, schema] = [[...path, isMember ? EACH : step], memberSchema(schema, step)];
      }
    }
  }

  get sizes(): Size[] {
    return [...this.outer, ...this.inner.values()];
  }

  cost(bounds: Bounds): bigint {
    const { rule, expression, outer } = this;
    let { schema } = this;
    for (const [size, bound] of bounds) {
      const node = !outer.includes(size) && nodeAt(SchemaNode.of(this.schema), size.path.slice(rule.steps.length));
      if (node) schema = withValueAt(schema, [...node.keys, size.keyword], bound);
    }
    const type = schemaType(schema, rule.resourceRoot);
    if (type === undefined) return expression.cost;
    const counts = outer.map((size) => bounds.get(size) ?? size.declared);
    const times = counts.includes(undefined)
      ? BigInt(maxCardinality(type.minSerializedSize))
      : counts.reduce<bigint>((product, count) => product * BigInt(Math.max(count ?? 0, 0)), 1n);
    return estimateCost(expression.program, type) * times;
  }
}

function sizeAt(path: KeyPath, schema: Schema): Size | undefined {
  const keyword = keywordOf(schema);
  return keyword && { path, keyword, declared: schema[keyword] === undefined ? undefined : Number(schema[keyword]) };
}

function all(sizes: readonly Size[], bound: (size: Size) => number): Map<Size, number> {
  return new Map(sizes.map((size) => [size, bound(size)]));
}

function setting(size: Size, bound: number): string {
  return `\`${size.keyword}: ${bound}\` on ${named(size.path)}`;
}

function together(sizes: readonly Size[], fits: (bounds: Bounds) => boolean): string | undefined {
  const mixed = new Set(sizes.map(({ keyword }) => keyword === 'maxLength')).size > 1;
  for (const length of [...(mixed ? STRING_LENGTHS : []), undefined]) {
    const bounds = (n: number): Bounds =>
      all(sizes, ({ keyword, declared = Infinity }) => Math.min(declared, (keyword === 'maxLength' && length) || n));
    const most = largest(LARGEST_TRIED, (n) => fits(bounds(n)));
    const count = most > LARGEST_OFFERED ? ROUND_BOUND : most;
    if (count < (length === undefined ? 1 : 8)) continue;
    const changed = [...bounds(count)].filter(([size, bound]) => bound !== size.declared);
    return `set ${listed(changed.map(([size, bound]) => setting(size, bound)))}, which fit together`;
  }
  return undefined;
}

/** How to bring a rule, or its messageExpression, down to `limit`. Undefined if no bound in the schema would. */
export function blameCost(
  rule: AnalyzedRule,
  expression: CostedExpression,
  limit: bigint,
): (Pick<Report, 'notes' | 'help'> & { lacksBound: boolean }) | undefined {
  const estimate = new Estimate(rule, expression);
  const fits = (bounds: Bounds): boolean => estimate.cost(bounds) <= limit;
  if (!fits(all(estimate.sizes, () => 1))) return undefined;
  const modest = all(estimate.sizes, () => 1000);
  const reference = estimate.cost(modest);
  const relevant = estimate.sizes.filter((size) => estimate.cost(new Map(modest).set(size, 1)) !== reference);
  const unbounded = relevant.filter(({ declared }) => declared === undefined);
  const isName = ({ path }: Size): boolean => rule.resourceRoot && path[rule.steps.length] === 'metadata';
  const ignored = unbounded.filter((size) => isName(size) && asResource(rule.schema) !== rule.schema);
  const notes = unbounded.map((size) =>
    ignored.includes(size)
      ? `${named(size.path)} is costed as unbounded: a maxLength on it counts only if the schema declares apiVersion, kind, metadata.name and metadata.generateName as strings`
      : `the ${NOUNS[size.keyword]} ${named(size.path)} has no ${size.keyword}`,
  );
  if (expression === rule && rule.cardinality > 1n) {
    notes.push(`one run costs ${grouped(rule.cost)}, and one object can need ${grouped(rule.cardinality)} runs`);
  }
  const alone = (sizes: readonly Size[]): string[] =>
    sizes.flatMap((size) => {
      const bound = largest(size.declared ?? LARGEST_TRIED, (n) => fits(new Map([[size, n]])));
      if (bound === 0) return [];
      const declare = ignored.includes(size) ? 'declare those four, and ' : '';
      if (isName(size) && bound >= LONGEST_NAME) return `${declare}set ${setting(size, LONGEST_NAME)}`;
      if (bound <= LARGEST_OFFERED || size.declared !== undefined)
        return `${declare}set ${setting(size, bound)}, the largest that fits`;
      return `set ${setting(size, ROUND_BOUND)}, or what real objects need: far more than that still fits`;
    });
  let help = alone(unbounded).slice(0, MOST_OFFERED);
  const joint = unbounded.length > 1 ? together(unbounded, fits) : undefined;
  if (joint) help.push(joint);
  if (help.length === 0) help = alone(relevant).slice(0, MOST_OFFERED);
  if (help.length === 0) help = [together(relevant, fits) ?? 'simplify the expression'];
  return {
    notes,
    help: help.map((text, index) => (index > 0 ? `or ${text}` : text)),
    lacksBound: unbounded.length > 0,
  };
}

export function chargeOf(rule: AnalyzedRule): bigint {
  return rule.totalCost + (rule.messageExpression?.cost ?? 0n);
}

export function totalOf(rules: readonly AnalyzedRule[]): bigint {
  return rules.reduce((sum, rule) => sum + chargeOf(rule), 0n);
}
