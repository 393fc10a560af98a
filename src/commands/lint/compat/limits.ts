// The report for a value keyword that may refuse more than it did.
import {
  EXCLUSIVE,
  keywordAlone,
  meetsKeywords,
  testsStrings,
  type ValueKeyword,
} from '../../../engine/analysis/index.js';
import { mapValueSchema, type Schema } from '../../../engine/schema/index.js';
import { canonicalJson, EACH, type KeyPath } from '../../../model/index.js';
import type { Report } from '../check.js';
import { named } from '../wording.js';
import type { SchemaPair } from './pair.js';
import { branchesOf, type Shift } from './shifts.js';

const COMBINATIONS: readonly string[] = ['allOf', 'anyOf', 'oneOf', 'not'];

export function selecting(path: KeyPath): string {
  return `self${path.map((step) => `[${step === EACH ? 0 : JSON.stringify(step)}]`).join('')}`;
}

/** Expressions that name the fields and the constants in some keywords, for the search to try. */
function hintsIn(schema: Schema, path: KeyPath = []): string[] {
  const self = selecting(path);
  const { minLength, maxLength, minItems, maxItems, minProperties, maxProperties, pattern } = schema;
  // A pattern often limits a length.
  const repeats = Array.from(pattern?.matchAll(/(\d+)\}/g) ?? [], ([, count]) => count);
  const sizes = [minLength, maxLength, minItems, maxItems, minProperties, maxProperties, ...repeats];
  const values = [schema.minimum, schema.maximum, ...(schema.enum ?? []).filter((one) => typeof one !== 'object')];
  return [
    ...sizes.flatMap((size) => (size === undefined ? [] : `size(${self}) == ${size}`)),
    ...values.flatMap((value) => (value === undefined ? [] : `${self} == ${canonicalJson(value)}`)),
    ...(pattern ? [`${self}.matches(${JSON.stringify(pattern)})`] : []),
    ...(schema.required ?? []).map((name) => selecting([...path, name])),
    ...Object.entries(schema.properties ?? {}).flatMap(([name, one]) => [
      selecting([...path, name]),
      ...hintsIn(one, [...path, name]),
    ]),
    ...(schema.items ? hintsIn(schema.items, [...path, EACH]) : []),
    ...branchesOf(schema).flatMap((branch) => hintsIn(branch, path)),
  ];
}

function describe({ base, next }: SchemaPair, keyword: ValueKeyword): { at: string; what: string } {
  const [before, after] = [base[keyword], next[keyword]];
  if (COMBINATIONS.includes(keyword)) return { at: keyword, what: `has a ${before ? 'changed' : 'new'} ${keyword}` };
  const isBound = keyword === 'minimum' || keyword === 'maximum';
  if (isBound && before === after) return { at: EXCLUSIVE[keyword], what: `now excludes its ${keyword}, ${after}` };
  const [was, is] = [base, next].map(
    (one) => `${canonicalJson(one[keyword])}${isBound && one[EXCLUSIVE[keyword]] ? ' (exclusive)' : ''}`,
  );
  if (after === undefined) return { at: keyword, what: `lost its ${keyword}, ${was}` };
  return {
    at: keyword,
    what: before === undefined ? `has a new ${keyword}, ${is}` : `changed its ${keyword} from ${was} to ${is}`,
  };
}

/** With a `shift`, the keyword is no stricter, but the value that it is held to is another. */
export function reportLimit(pair: SchemaPair, keyword: ValueKeyword, shift?: Shift): Report {
  const { base, next, kubeVersion } = pair;
  const keywords = keywordAlone(next, keyword);
  const { at, what } = shift
    ? { at: keyword, what: `has a ${keyword} that sees ${named(shift.path)}, which ${shift.what}` }
    : describe(pair, keyword);
  const countsFields = keyword === 'maxProperties' || shift !== undefined;
  const expressions = [
    ...hintsIn(keywords),
    ...(['pattern', 'format', 'multipleOf'].includes(keyword)
      ? hintsIn({ pattern: base.pattern ?? next.pattern })
      : []),
    ...(countsFields ? Object.keys(base.properties ?? {}).map((name) => selecting([name])) : []),
  ];
  const isCapped = keyword === 'maxItems' || (keyword === 'maxProperties' && mapValueSchema(base) !== undefined);
  // From Kubernetes 1.36 the type and the format of a number bear on its bounds.
  const isNumber = next.type === 'integer' || next.type === 'number';
  const refusesLists =
    keyword === 'format' && next.type === 'string' && testsStrings(base.format) && !testsStrings(next.format);
  const typed = { ...keywords, ...((isNumber || refusesLists) && { type: next.type, format: next.format }) };
  const isNumericFormat = keyword === 'format' && !testsStrings(base.format) && !testsStrings(next.format);
  return pair.report([at], what, {
    judges: keyword,
    ...(refusesLists && {
      notes: ['under that format the server let a list pass for a string, and now it refuses one'],
    }),
    change: [keywordAlone(base, keyword), keywords],
    probe: {
      ...pair.target(expressions, true),
      // A list that is too long is best made of copies of one valid item.
      ...(isCapped && { reach: [...pair.path, EACH] }),
      breaks: (value) => !meetsKeywords(value, typed, kubeVersion),
      needsDefaults: COMBINATIONS.includes(keyword) || countsFields,
      // The prover knows nothing of the sizes of numbers.
      ...(shift?.kind !== 'stored' && !isNumericFormat && { keywords }),
    },
  });
}
