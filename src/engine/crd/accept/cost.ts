// The limits on estimated cost, for one expression and for a whole schema.
import { formatFixed, saturate } from '../../cel/index.js';
import type { SchemaNode } from '../../schema/index.js';
import { type Fault, forbidden } from '../faults.js';
import type { CrdCause } from '../types.js';
import type { CrdPlace } from './place.js';

export const RULE_COST_LIMIT = 10_000_000n;
export const SCHEMA_COST_LIMIT = 100_000_000n;
const MOST_BLAMED = 4;

/** How many values can stand at a node. Undefined if any list or map above it has no bound. */
export function boundedCardinality({ parent }: SchemaNode): bigint | undefined {
  if (parent === undefined) return 1n;
  const { type, maxItems, maxProperties } = parent.schema;
  const size = type === 'array' ? maxItems : type === 'object' && parent.isMap ? maxProperties : 1;
  const above = boundedCardinality(parent);
  return size === undefined || above === undefined ? undefined : saturate(above * BigInt(Math.max(size, 0)));
}

export function overBudget(what: string, cost: bigint, limit: bigint): Fault {
  const factor = Number(cost) / Number(limit);
  const times = factor > 100 ? 'more than 100' : formatFixed(factor, factor < 1.5 ? 6 : 1);
  const advice =
    'try simplifying the rule, or adding maxItems, maxProperties, and maxLength where arrays, maps, and strings are declared';
  const summary = `${what} exceeds budget by factor of ${times}x`;
  return { ...forbidden(`${summary} (${advice})`), summary };
}

export class CostTotal {
  private total = 0n;
  private readonly expensive: { place: CrdPlace; cost: bigint }[] = [];

  add(place: CrdPlace, cost: bigint): void {
    this.total = saturate(this.total + cost);
    if (cost >= SCHEMA_COST_LIMIT / 100n) this.expensive.push({ place, cost });
  }

  causes(schema: CrdPlace): CrdCause[] {
    if (this.total <= SCHEMA_COST_LIMIT) return [];
    const blame = forbidden(
      'contributed to estimated rule cost total exceeding cost limit for entire OpenAPIv3 schema',
    );
    const blamed = this.expensive.sort((a, b) => Number(b.cost - a.cost)).slice(0, MOST_BLAMED);
    const what = 'x-kubernetes-validations estimated rule cost total for entire OpenAPIv3 schema';
    return [
      ...blamed.map(({ place }) => place.cause('total-cost', blame)),
      schema.cause('total-cost', overBudget(what, this.total, SCHEMA_COST_LIMIT)),
    ];
  }
}
