// What OpenAPI's value keywords accept. For one value the write path answers. For all values at once, the comparison of
// two schemas and the prover both read the limits that are worked out here.
import { canonicalJson, type KubeVersion, profileOf, sameJson } from '../../model/index.js';
import { stringFormat } from '../cel/index.js';
import { checkSchema, fitsFormat, INT_OR_STRING, numericFormatOf, wholeBound } from '../crd/index.js';
import { type Schema, SchemaNode } from '../schema/index.js';

/** etcd's default `--max-request-bytes`, so it stores no larger object. */
export const MOST_BYTES = 1.5 * 1024 * 1024;

export function meetsKeywords(value: unknown, schema: Schema, kubeVersion?: KubeVersion): boolean {
  return checkSchema(value, SchemaNode.of(schema), '', { profile: profileOf(kubeVersion) }).length === 0;
}

export type BoundSide = 'minimum' | 'maximum';

export const EXCLUSIVE = { minimum: 'exclusiveMinimum', maximum: 'exclusiveMaximum' } as const;

/** The last integer that a bound lets through. The server cuts the bound to an integer before it compares. */
export function integerLimit(schema: Schema, side: BoundSide): bigint | undefined {
  const bound = schema[side];
  if (bound === undefined) return undefined;
  const inward = side === 'minimum' ? 1n : -1n;
  return BigInt(wholeBound(bound)) + (schema[EXCLUSIVE[side]] ? inward : 0n);
}

/** Since Kubernetes 1.36, a bound that does not fit the type of `typed` makes the server refuse every number. */
export function isUsableBound(bound: number | undefined, typed: Schema, kubeVersion: KubeVersion | undefined): boolean {
  return bound === undefined || !profileOf(kubeVersion).numericFormats || fitsFormat(bound, typed);
}

/** The factor of `multipleOf`, where the server divides exactly. It rounds with fractions, and cuts a factor of 0.5 to 0. */
export function exactFactor({ multipleOf }: Schema, typed: Schema): number | undefined {
  const isExact = takesOnlyIntegers(typed) && Number.isSafeInteger(multipleOf) && Number(multipleOf) > 0;
  return isExact ? multipleOf : undefined;
}

/** Whether the server tests strings against this format. */
export function testsStrings(format: string | undefined): boolean {
  return format !== undefined && stringFormat(format) !== undefined;
}

function takesOnlyIntegers(schema: Schema): boolean {
  return schema.type === 'integer' || schema['x-kubernetes-int-or-string'] === true;
}

/** Every value that a schema could accept, if they can be listed. An enum of numbers also takes those that convert to one. */
export function listedValues({ type, nullable, enum: choices }: Schema): unknown[] | undefined {
  if (type === 'boolean') return choices ?? (nullable ? [true, false, null] : [true, false]);
  return type === 'string' ? choices?.filter((choice) => choice !== null) : undefined;
}

export function branchesOf({ allOf = [], anyOf = [], oneOf = [], not }: Schema): Schema[] {
  return [...allOf, ...anyOf, ...oneOf, ...(not ? [not] : [])];
}

type Comparison = (base: Schema, next: Schema, kubeVersion: KubeVersion | undefined) => boolean;

function bound(side: BoundSide): Comparison {
  return (base, next, kubeVersion) => {
    const [before, after, flag] = [base[side], next[side], EXCLUSIVE[side]];
    if (after === undefined) return true;
    if (before === undefined || !isUsableBound(after, next, kubeVersion)) return false;
    const reaches = <T extends number | bigint>(a: T, b: T): boolean => (side === 'minimum' ? a <= b : a >= b);
    if (!reaches(integerLimit(next, side) ?? 0n, integerLimit(base, side) ?? 0n)) return false;
    return takesOnlyIntegers(base) || (after === before ? !next[flag] || !!base[flag] : reaches(after, before));
  };
}

function least(keyword: 'minLength' | 'minItems' | 'minProperties'): Comparison {
  return (base, next) => (next[keyword] ?? 0) <= (base[keyword] ?? 0);
}

function most(keyword: 'maxLength' | 'maxItems' | 'maxProperties'): Comparison {
  return (base, next) => (next[keyword] ?? Infinity) >= (base[keyword] ?? Infinity);
}

function includesAll(list: readonly unknown[] = [], members: readonly unknown[] = []): boolean {
  const known = new Set(list.map(canonicalJson));
  return members.every((member) => known.has(canonicalJson(member)));
}

/** A structural schema may spell out int-or-string in two ways, which refuse nothing. */
function spellsType(schema: Schema, branches: unknown): boolean {
  return schema['x-kubernetes-int-or-string'] === true && sameJson(branches, INT_OR_STRING);
}

const PLAINLY_LOOSER = {
  minLength: least('minLength'),
  maxLength: most('maxLength'),
  minItems: least('minItems'),
  maxItems: most('maxItems'),
  minProperties: least('minProperties'),
  maxProperties: most('maxProperties'),
  minimum: bound('minimum'),
  exclusiveMinimum: bound('minimum'),
  maximum: bound('maximum'),
  exclusiveMaximum: bound('maximum'),
  multipleOf: (base, next, kubeVersion) =>
    next.multipleOf === undefined ||
    (Number(exactFactor(base, base)) % Number(exactFactor(next, next)) === 0 &&
      isUsableBound(next.multipleOf, next, kubeVersion)),
  pattern: (_, next) => next.pattern === undefined,
  format: (base, next, kubeVersion) => {
    // Under a format that it tests, the server lets a list pass for a string, so taking one away can refuse more.
    if (testsStrings(base.format) || (testsStrings(next.format) && next.format !== 'password')) return false;
    return !profileOf(kubeVersion).numericFormats || !['int32', 'float'].includes(numericFormatOf(next) ?? '');
  },
  enum: (base, next) => next.enum === undefined || (base.enum !== undefined && includesAll(next.enum, base.enum)),
  required: (base, next) => includesAll(base.required, next.required),
  allOf: (base, next) =>
    includesAll(
      base.allOf,
      next.allOf?.filter(({ anyOf, ...rest }) => !(spellsType(next, anyOf) && sameJson(rest, {}))),
    ),
  anyOf: (base, next) =>
    !next.anyOf || spellsType(next, next.anyOf) || (base.anyOf !== undefined && includesAll(next.anyOf, base.anyOf)),
  oneOf: (_, next) => next.oneOf === undefined,
  not: (_, next) => next.not === undefined,
} satisfies Partial<Record<keyof Schema, Comparison>>;

export type ValueKeyword = keyof typeof PLAINLY_LOOSER;

export function isValueKeyword(keyword: string): keyword is ValueKeyword {
  return Object.hasOwn(PLAINLY_LOOSER, keyword);
}

/** One keyword of a schema, with whatever else decides what it means. */
export function keywordAlone(schema: Schema, keyword: ValueKeyword): Schema {
  const side = (['minimum', 'maximum'] as const).find((one) => keyword === one || keyword === EXCLUSIVE[one]);
  return side ? { [side]: schema[side], [EXCLUSIVE[side]]: schema[EXCLUSIVE[side]] } : { [keyword]: schema[keyword] };
}

/** Whether a keyword of `next` takes every value that `base` does, as far as can be seen with no solver. Both have one type. */
export function acceptsNoLess(keyword: ValueKeyword, base: Schema, next: Schema, kubeVersion?: KubeVersion): boolean {
  if (PLAINLY_LOOSER[keyword](base, next, kubeVersion)) return true;
  const alone = keywordAlone(next, keyword);
  // A pattern may mean something else to the server than to the write path, which the prover allows for.
  if (JSON.stringify(alone).includes('"pattern"')) return false;
  return listedValues(base)?.every((value) => meetsKeywords(value, alone, kubeVersion)) ?? false;
}
