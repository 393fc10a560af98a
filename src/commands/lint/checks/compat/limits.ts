// Changes to value keywords, which may refuse more than they did.
import {
  EXCLUSIVE,
  isValueKeyword,
  keywordAlone,
  keywordsAsCel,
  listedValues,
  meetsKeywords,
  selecting,
  testsStrings,
  type ValueKeyword,
} from '../../../../engine/analysis/index.js';
import { fitsFormat, numericFormatOf } from '../../../../engine/crd/index.js';
import { mapValueSchema, type Schema } from '../../../../engine/schema/index.js';
import { canonicalJson, EACH, isObject } from '../../../../model/index.js';
import type { LintCheck, Report } from '../../check.js';
import { newlyRequired } from '../../compat/harmless.js';
import type { SchemaPair } from '../../compat/pair.js';
import type { Shift } from '../../compat/shifts.js';
import { named } from '../../wording.js';

const COMBINATIONS: readonly string[] = ['allOf', 'anyOf', 'oneOf', 'not'];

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
function reportLimit(pair: SchemaPair, keyword: ValueKeyword, shift?: Shift): Report {
  const { base, next, kubeVersion } = pair;
  const keywords = keywordAlone(next, keyword);
  const { at, what } = shift
    ? { at: keyword, what: `has a ${keyword} that sees ${named(shift.path)}, which ${shift.what}` }
    : describe(pair, keyword);
  const countsFields = keyword === 'maxProperties' || shift !== undefined;
  const expressions = [
    ...keywordsAsCel(keywords),
    ...(['pattern', 'format', 'multipleOf'].includes(keyword)
      ? keywordsAsCel({ pattern: base.pattern ?? next.pattern })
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

/** These have checks of their own. */
const OTHERS = ['enum', 'required'];

function staysWithin({ minimum = -Infinity, maximum = Infinity, enum: values }: Schema, next: Schema): boolean {
  return (values ?? [minimum, maximum]).every((value) => fitsFormat(Number(value), next));
}

export const limitChanges: LintCheck[] = [
  {
    code: 'compat/required-added',
    severity: 'error',
    summary: 'A field is newly required',
    details: 'A field with a default, or inside a new optional object, is not reported.',
    base: '{type: object, properties: {size: {type: integer}}}',
    bad: '{type: object, required: [count], properties: {size: {type: integer}, count: {type: integer}}}',
    good: '{type: object, required: [count], properties: {size: {type: integer}, count: {type: integer, default: 1}}}',
    schemaChanged: (pair) =>
      newlyRequired(pair).map((name) => {
        const index = pair.next.required?.indexOf(name) ?? 0;
        const breaks = (value: unknown): boolean => isObject(value) && !Object.hasOwn(value, name);
        const probe = {
          ...pair.target([selecting([name])], false),
          breaks,
          keywords: { required: [name] },
        };
        const more = { probe, span: undefined, help: ['leave it optional, or give it a default'] };
        return pair.report(['required', index], 'is now required', more, [...pair.path, name]);
      }),
  },
  {
    code: 'compat/enum-narrowed',
    severity: 'error',
    summary: 'An enum is new or has lost a value',
    base: '{type: string, enum: [Gold, Tin]}',
    bad: '{type: string, enum: [Gold]}',
    good: '{type: string, enum: [Gold, Tin, Lead]}',
    schemaChanged(pair) {
      const [base, allowed] = [pair.base, pair.next.enum];
      if (!allowed || !pair.doubts.includes('enum')) return false;
      const keywords = { enum: allowed };
      const breaks = (value: unknown): boolean => !meetsKeywords(value, keywords);
      const before = listedValues(base) ?? base.enum?.filter((value) => value !== null);
      const lost = before?.filter(breaks).map(canonicalJson);
      const what = lost?.length
        ? `no longer allows ${lost.join(', ')}`
        : `now allows only ${allowed.map(canonicalJson).join(', ')}`;
      const target = pair.target(lost ? [`self in [${lost}]`] : [], lost?.length === 0);
      return pair.report(['enum'], what, { probe: { ...target, breaks, keywords } });
    },
  },
  {
    code: 'compat/bound-narrowed',
    severity: 'error',
    summary: 'A limit, a pattern, a format or a combination of schemas allows less',
    details: 'One that has not changed counts too, if it now sees a new default or a null.',
    base: '{type: integer, maximum: 10}',
    bad: '{type: integer, maximum: 5}',
    good: '{type: integer, maximum: 20}',
    schemaChanged: (pair) =>
      pair.doubts
        .filter(isValueKeyword)
        .filter((keyword) => !OTHERS.includes(keyword))
        .map((keyword) => reportLimit(pair, keyword)),
    valueShifted: ({ pair, keywords }) => keywords.map(({ keyword, shift }) => reportLimit(pair, keyword, shift)),
  },
  {
    code: 'compat/format-narrowed',
    severity: 'warning',
    summary: 'A number became `int32` or `float`, which Kubernetes 1.36 enforces',
    base: '{type: integer, format: int64}',
    bad: '{type: integer, format: int32}',
    good: '{type: integer}',
    schemaChanged(pair) {
      const { base, next } = pair;
      // Where the server enforces the format, it is a limit like any other.
      if (pair.doubts.includes('format')) return false;
      const format = numericFormatOf(next);
      if ((format !== 'int32' && format !== 'float') || format === base.format || staysWithin(base, next)) return false;
      return pair.report(['format'], `now has the format ${format}`, {
        notes: [`from Kubernetes 1.36 a value outside ${format} is refused, unless it is stored and left unchanged`],
      });
    },
  },
];
