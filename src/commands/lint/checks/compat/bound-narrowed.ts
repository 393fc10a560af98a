import { fitsBounds } from '../../../../engine/analysis/index.js';
import { codePointLength, stringFormat } from '../../../../engine/cel/index.js';
import { INT_OR_STRING } from '../../../../engine/crd/index.js';
import { propertySchema, type Schema } from '../../../../engine/schema/index.js';
import { canonicalJson, isObject, sameJson } from '../../../../model/index.js';
import type { LintCheck } from '../../check.js';

/** A keyword that allows less than it did. */
interface Narrowing {
  keyword: keyof Schema;
  /** Follows the field's name. */
  what: string;
  expressions: string[];
  breaks(value: unknown): boolean;
  /** What to prove, where that is more than `keyword`. */
  keywords?: Schema;
  shownBy?: 'combination';
}

const SIZES = [
  ['minLength', 'maxLength'],
  ['minItems', 'maxItems'],
  ['minProperties', 'maxProperties'],
] as const;

function sizeOf(value: unknown): number {
  if (typeof value === 'string') return codePointLength(value);
  return Array.isArray(value) || isObject(value) ? Object.keys(value).length : Number.NaN;
}

function moved(keyword: string, from: unknown, to: unknown): string {
  const now = canonicalJson(to);
  return from === undefined
    ? `has a new ${keyword}, ${now}`
    : `changed its ${keyword} from ${canonicalJson(from)} to ${now}`;
}

function sizes(base: Schema, next: Schema): Narrowing[] {
  // An enum's own values may all be within a new limit.
  const matters = ({ breaks }: Narrowing): boolean => !base.enum?.length || base.enum.some(breaks);
  const found: Narrowing[] = [];
  for (const [least, most] of SIZES) {
    const add = (keyword: typeof least | typeof most, breaks: (value: unknown) => boolean): void => {
      const what = moved(keyword, base[keyword], next[keyword]);
      found.push({ keyword, what, expressions: [`size(self) == ${next[keyword]}`], breaks });
    };
    const [low, high] = [next[least] ?? 0, next[most] ?? Infinity];
    if (low > (base[least] ?? 0)) add(least, (value) => sizeOf(value) < low);
    if (high < (base[most] ?? Infinity)) add(most, (value) => sizeOf(value) > high);
  }
  return found.filter(matters);
}

/** The furthest that a number may go on one side, with a little taken off if that value itself is excluded. */
function reach(schema: Schema, keyword: 'minimum' | 'maximum'): [number | bigint, number] {
  const limit = schema[keyword] ?? undefined;
  if (limit === undefined) return [Infinity, 0];
  const exclusive = schema[keyword === 'minimum' ? 'exclusiveMinimum' : 'exclusiveMaximum'] === true;
  const outward = keyword === 'minimum' ? -limit : limit;
  if (schema.type !== 'integer' || typeof outward === 'bigint') return [outward, exclusive ? -1 : 0];
  return [exclusive ? Math.ceil(outward) - 1 : Math.floor(outward), 0];
}

function ranges(base: Schema, next: Schema): Narrowing[] {
  return (['minimum', 'maximum'] as const).flatMap((keyword) => {
    const [[before, wasOpen], [after, isOpen]] = [reach(base, keyword), reach(next, keyword)];
    if (after > before || (after === before && isOpen >= wasOpen)) return [];
    const flag = keyword === 'minimum' ? 'exclusiveMinimum' : 'exclusiveMaximum';
    const only: Schema = { [keyword]: next[keyword], [flag]: next[flag] };
    const same = base[keyword] === next[keyword];
    const what = same ? `now excludes its ${keyword}, ${next[keyword]}` : moved(keyword, base[keyword], next[keyword]);
    const expressions = [`self == ${next[keyword]}`];
    return {
      keyword: same ? flag : keyword,
      what,
      expressions,
      keywords: only,
      breaks: (value) => !fitsBounds(value, only),
    };
  });
}

function forms(base: Schema, next: Schema): Narrowing[] {
  const changed = {
    pattern: next.pattern && next.pattern !== base.pattern,
    format: next.format && next.format !== base.format && next.format !== 'password' && stringFormat(next.format),
    multipleOf: next.multipleOf && Number(base.multipleOf) % Number(next.multipleOf) !== 0,
  };
  const patterns = [base.pattern, next.pattern].flatMap((one) => (one ? `self.matches(${JSON.stringify(one)})` : []));
  return (['pattern', 'format', 'multipleOf'] as const)
    .filter((keyword) => changed[keyword])
    .map((keyword) => ({
      keyword,
      what: moved(keyword, base[keyword], next[keyword]),
      // A pattern often limits a length.
      expressions: [
        ...patterns,
        ...Array.from(next.pattern?.matchAll(/(\d+)\}/g) ?? [], ([, n]) => `size(self) == ${n}`),
      ],
      breaks: (value) => !fitsBounds(value, { [keyword]: next[keyword] }),
    }));
}

function namedInBranches(schema: Schema): string[] {
  return [schema.allOf, schema.anyOf, schema.oneOf, schema.not]
    .flat()
    .flatMap((one) =>
      one ? [...(one.required ?? []), ...Object.keys(one.properties ?? {}), ...namedInBranches(one)] : [],
    );
}

/** The two ways in which a structural schema may spell out int-or-string, which refuse nothing. */
function onlySpellsType(schema: Schema, keyword: keyof Schema): boolean {
  return (
    schema['x-kubernetes-int-or-string'] === true &&
    sameJson(schema[keyword], keyword === 'allOf' ? [{ anyOf: INT_OR_STRING }] : INT_OR_STRING)
  );
}

function combinations(base: Schema, next: Schema): Narrowing[] {
  const names = namedInBranches(next);
  const filled = newlyDefaulted(base, next).find((name) => names.includes(name));
  return (['allOf', 'anyOf', 'oneOf', 'not'] as const).flatMap((keyword) => {
    const isSame = sameJson(base[keyword], next[keyword]);
    if (!next[keyword] || (isSame && filled === undefined) || onlySpellsType(next, keyword)) return [];
    const expressions = names.map((name) => `self[${JSON.stringify(name)}]`);
    const what = isSame
      ? `has a new default for \`${filled}\`, which its ${keyword} sees`
      : `has a ${base[keyword] ? 'changed' : 'new'} ${keyword}`;
    return { keyword, what, expressions, breaks: () => true, shownBy: 'combination' };
  });
}

/** The new fields that the server adds to every object before it validates it. */
function newlyDefaulted(base: Schema, next: Schema): string[] {
  return Object.entries(next.properties ?? {}).flatMap(([name, one]) =>
    one.default !== undefined && !propertySchema(base, name) ? name : [],
  );
}

function crowded(base: Schema, next: Schema): Narrowing[] {
  const [filled, most] = [newlyDefaulted(base, next), next.maxProperties];
  if (filled.length === 0 || most === undefined) return [];
  const what = `has a new default for \`${filled[0]}\`, which counts toward its maxProperties`;
  const breaks = (value: unknown): boolean => sizeOf(value) + filled.length > most;
  const expressions = Object.keys(base.properties ?? {}).map((name) => `self[${JSON.stringify(name)}]`);
  return [{ keyword: 'maxProperties', what, expressions, breaks }];
}

export const boundNarrowed: LintCheck = {
  code: 'compat/bound-narrowed',
  severity: 'error',
  summary: 'A limit, a pattern, a format or a combination of schemas allows less',
  base: '{type: integer, maximum: 10}',
  bad: '{type: integer, maximum: 5}',
  good: '{type: integer, maximum: 20}',
  schemaChanged: (pair) =>
    [sizes, ranges, forms, combinations, crowded]
      .flatMap((find) => find(pair.base, pair.next))
      .map(({ keyword, what, expressions, ...test }) =>
        pair.report([keyword], what, {
          probe: { ...pair.target(expressions, true), keywords: { [keyword]: pair.next[keyword] }, ...test },
        }),
      ),
};
