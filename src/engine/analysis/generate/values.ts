// Whole values for a schema: as small as it allows, unless hints ask for more.

import {
  cached,
  canonicalJson,
  cloneJson,
  EACH,
  isObject,
  type JsonObject,
  memberOf,
  setOwn,
} from '../../../model/index.js';
import { isOpen, memberSchema, type Schema, TEXT } from '../../schema/index.js';
import { alternativesOf } from './constraints.js';
import type { FieldHint, Literals } from './hints.js';
import { Random } from './random.js';
import { NO_LITERALS, ScalarGenerator } from './scalars.js';

/** Longer lists and maps take too long to judge to be worth a try. */
export const MOST_ITEMS = 5000;

const ANYTHING: Schema = {};

const NO_HINTS: readonly FieldHint[] = [];
const hintsByKey = new WeakMap<readonly FieldHint[], Map<string | number, readonly FieldHint[]>>();
const literalsByHints = new WeakMap<readonly FieldHint[], Literals>();

/** The hints that are about one member of a value, with paths that start from that member. */
export function hintsBelow(hints: readonly FieldHint[], key: string | number): readonly FieldHint[] {
  if (hints.length === 0) return NO_HINTS;
  const known = cached(hintsByKey, hints, () => new Map());
  return cached(known, key, () =>
    hints
      .filter(({ path: [first] }) => first === key || first === EACH || (typeof first === 'number' && key === EACH))
      .map(({ path, constants, patterns }) => ({ path: path.slice(1), constants, patterns })),
  );
}

export function literalsHere(hints: readonly FieldHint[]): Literals {
  return cached(literalsByHints, hints, () => {
    const here = hints.filter(({ path }) => path.length === 0);
    const [constants, patterns] = [here.flatMap((hint) => hint.constants), here.flatMap((hint) => hint.patterns)];
    return constants.length + patterns.length > 0 ? { constants, patterns } : NO_LITERALS;
  });
}

/** Constants compared with a list or a map, as in `'a' in self`, are tried as its members. */
function memberHints(hints: readonly FieldHint[]): FieldHint[] {
  const { constants, patterns } = literalsHere(hints);
  return [...hintsBelow(hints, EACH), { path: [], constants, patterns }];
}

export class ValueGenerator {
  readonly scalars: ScalarGenerator;

  constructor(private readonly random = new Random(1)) {
    this.scalars = new ScalarGenerator(random);
  }

  /** Each optional field that `hints` name is there or not by chance. */
  make(given: Schema, hints: readonly FieldHint[] = NO_HINTS): unknown {
    if (given.type !== 'object' && given.type !== 'array')
      return this.scalars.make(given, { literals: literalsHere(hints) });
    const schema = this.random.pick(alternativesOf(given)) ?? given;
    if (schema.enum?.length) return cloneJson(this.random.pick(schema.enum));
    const value = schema.type === 'array' ? [] : this.record(schema, hints);
    const least = Number((schema.type === 'array' ? schema.minItems : schema.minProperties) ?? 0);
    const wanted = hints.some(({ path }) => path[0] === EACH) ? this.random.below(3) : 0;
    this.grow(value, schema, Math.max(least, wanted), hints);
    return value;
  }

  private record(schema: Schema, hints: readonly FieldHint[]): JsonObject {
    const value: JsonObject = schema['x-kubernetes-embedded-resource']
      ? { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'example' } }
      : {};
    const hinted = new Set(hints.map(({ path }) => path[0]));
    const optional = Object.keys(schema.properties ?? {}).filter((name) => hinted.has(name) && this.random.chance(0.6));
    for (const name of [...(schema.required ?? []), ...optional]) {
      if (!Object.hasOwn(value, name))
        setOwn(value, name, this.make(memberSchema(schema, name), hintsBelow(hints, name)));
    }
    return value;
  }

  /** Adds members until there are `size`, or as many as the schema allows. */
  grow(value: JsonObject | unknown[], schema: Schema, size: number, hints: readonly FieldHint[]): void {
    const most = Number((Array.isArray(value) ? schema.maxItems : schema.maxProperties) ?? MOST_ITEMS);
    const wanted = Math.min(size, most, MOST_ITEMS);
    if (Array.isArray(value)) this.growList(value, schema, wanted, memberHints(hints));
    else this.growRecord(value, schema, wanted, hints);
  }

  private growRecord(value: JsonObject, schema: Schema, size: number, hints: readonly FieldHint[]): void {
    const taken = new Set(Object.keys(value));
    const absent = Object.keys(schema.properties ?? {}).filter((name) => !taken.has(name));
    const literals = size > 4 ? NO_LITERALS : literalsHere(memberHints(hints));
    for (let lacking = size - taken.size; lacking > 0 && (isOpen(schema) || absent.length > 0); lacking--) {
      const [name] = absent.splice(this.random.below(absent.length), 1);
      const key = name ?? String(this.scalars.make(TEXT, { literals, taken }));
      taken.add(key);
      setOwn(value, key, this.make(memberSchema(schema, key), hintsBelow(hints, key)));
    }
  }

  private growList(list: unknown[], schema: Schema, size: number, hints: readonly FieldHint[]): void {
    const items = schema.items ?? ANYTHING;
    const keys = schema['x-kubernetes-list-map-keys'] ?? [];
    const isSet = schema['x-kubernetes-list-type'] === 'set';
    const many = size - list.length > 2;
    const scalar = items.type !== 'object' && items.type !== 'array';
    // Rules often ask that items differ, so in a long list they are made to differ wherever they can.
    const distinct = many ? this.random.chance(0.7) : false;
    const model = many && this.random.chance(0.7) ? list[0] : undefined;
    const columns = new Map<string | undefined, Set<unknown>>();
    const unlike = (name: string | undefined, of: Schema, literals: Literals): unknown => {
      const taken =
        columns.get(name) ?? new Set(list.map((item) => (name === undefined ? item : memberOf(item, name))));
      const value = this.scalars.make(of, { literals: many ? NO_LITERALS : literals, taken });
      columns.set(name, taken.add(value));
      return value;
    };
    const identity = (item: unknown): string => canonicalJson(isSet ? item : keys.map((key) => memberOf(item, key)));
    const seen = new Set(list.map(identity));
    for (let tries = 2 * (size - list.length) + 4; list.length < size && tries > 0; tries--) {
      let item: unknown;
      if (scalar && (isSet || distinct)) item = unlike(undefined, items, literalsHere(hints));
      else item = model === undefined ? this.make(items, many ? [] : hints) : cloneJson(model);
      if (isObject(item)) {
        const free = distinct || isSet ? Object.keys(item).filter((name) => isFreeScalar(items, name)) : [];
        for (const name of new Set([...keys, ...free])) {
          setOwn(item, name, unlike(name, memberSchema(items, name), literalsHere(hintsBelow(hints, name))));
        }
      }
      if ((isSet || keys.length > 0) && seen.has(identity(item))) continue;
      seen.add(identity(item));
      list.push(item);
    }
  }
}

function isFreeScalar(parent: Schema, name: string): boolean {
  const schema = memberSchema(parent, name);
  return (schema.type === 'string' || schema.type === 'integer') && !schema.enum && schema.format !== 'date-time';
}
