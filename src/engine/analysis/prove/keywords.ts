// OpenAPI's value keywords as terms. The limits of numbers come from ../keywords.ts.

import { canonicalJson, isInteger } from '../../../model/index.js';
import { BOOL } from '../../cel/index.js';
import type { Schema } from '../../schema/index.js';
import { exactFactor, integerLimit, isUsableBound, testsStrings } from '../keywords.js';
import type { Input } from './input.js';
import { matches } from './regex.js';
import {
  and,
  apply,
  atMost,
  eq,
  exactlyOr,
  FALSE,
  implies,
  intTerm,
  ite,
  less,
  not,
  or,
  realTerm,
  type SmtTerm,
  stringTerm,
  sum,
  TRUE,
  Unsupported,
} from './terms.js';
import { unknownCall } from './unknown.js';
import { is } from './values.js';

function within(size: SmtTerm, least: number | undefined, most: number | undefined): SmtTerm {
  return and(
    least === undefined ? TRUE : atMost(intTerm(least), size),
    most === undefined ? TRUE : atMost(size, intTerm(most)),
  );
}

function isString({ schema, isInt }: Input): SmtTerm {
  return schema['x-kubernetes-int-or-string'] ? not(isInt) : String(schema.type === 'string');
}

function ofString(input: Input, { minLength, maxLength, pattern, format }: Schema): SmtTerm {
  const { query } = input;
  if (isString(input) === FALSE) return TRUE;
  const text = input.term('string', 'String');
  return implies(
    isString(input),
    and(
      within(apply('str.len', text), minLength, maxLength),
      pattern === undefined ? TRUE : matches(query, text, pattern),
      testsStrings(format) ? query.unknown(`has format ${format}`, 'Bool', [{ term: text, sort: 'String' }]) : TRUE,
    ),
  );
}

function range(input: Input, schema: Schema): SmtTerm {
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum } = schema;
  const kubeVersion = input.place.node?.origin.kubeVersion;
  if (![minimum, maximum].every((bound) => isUsableBound(bound, input.schema, kubeVersion))) throw new Unsupported();
  const [least, most] = [integerLimit(schema, 'minimum'), integerLimit(schema, 'maximum')];
  const asInteger = (term: SmtTerm, limit: (value: bigint) => SmtTerm): SmtTerm =>
    and(least === undefined ? TRUE : atMost(limit(least), term), most === undefined ? TRUE : atMost(term, limit(most)));
  if (input.schema.type !== 'number') return implies(input.isInt, asInteger(input.term('int', 'Int'), intTerm));
  if ([minimum, maximum].some((bound = 0) => Math.abs(bound) > Number.MAX_SAFE_INTEGER)) throw new Unsupported();
  const term = input.term('real', 'Real');
  const asFraction = and(
    minimum === undefined ? TRUE : (exclusiveMinimum ? less : atMost)(realTerm(minimum), term),
    maximum === undefined ? TRUE : (exclusiveMaximum ? less : atMost)(term, realTerm(maximum)),
  );
  return ite(
    input.isInt,
    asInteger(term, (limit) => realTerm(Number(limit))),
    asFraction,
  );
}

function multiple(input: Input, schema: Schema): SmtTerm {
  const factor = exactFactor(schema, input.schema);
  if (factor === undefined || !isUsableBound(factor, input.schema, input.place.node?.origin.kubeVersion))
    throw new Unsupported();
  return implies(input.isInt, eq(apply('mod', input.term('int', 'Int'), intTerm(factor)), '0'));
}

function choice(input: Input, { enum: choices }: Schema): SmtTerm {
  if (choices === undefined) return TRUE;
  if (input.schema.type === 'boolean')
    return or(
      ...choices
        .filter((one) => typeof one === 'boolean')
        .map((one) => ite(input.term('bool', 'Bool'), String(one), String(!one))),
    );
  const [strings, integers] = [choices.filter((one) => typeof one === 'string'), choices.filter(isInteger)];
  // The server also takes 65 for "A", and 1.5 for 1.
  const converts =
    input.isInt !== FALSE &&
    (strings.some((one) => [...one].length === 1) || strings.length + integers.length < choices.length);
  if (converts || input.schema.type === 'number' || or(isString(input), input.isInt) === FALSE) throw new Unsupported();
  return ite(
    isString(input),
    or(...strings.map((one) => eq(input.term('string', 'String'), stringTerm(one)))),
    or(...integers.map((one) => eq(input.term('int', 'Int'), intTerm(one)))),
  );
}

function size(input: Input, { minItems, maxItems, minProperties, maxProperties }: Schema): SmtTerm {
  const { schema, place } = input;
  if (schema.type === 'array') return within(input.range.length, minItems, maxItems);
  if (schema.type !== 'object' || (minProperties ?? maxProperties) === undefined) return TRUE;
  if (input.isMap) return within(input.range.length, minProperties, maxProperties);
  if (place.isOpen || place.isResource) throw new Unsupported();
  const counts = Object.keys(schema.properties ?? {}).map((name) => ite(input.field(name).present, '1', '0'));
  return within(sum(...counts), minProperties, maxProperties);
}

function members(input: Input, { required = [], properties = {}, items }: Schema): SmtTerm {
  const { schema, query } = input;
  if (schema.type === 'array')
    return items ? query.every(input.range, (index) => satisfies(input.member(index), items)) : TRUE;
  if (schema.type !== 'object') return TRUE;
  const fields = Object.entries(properties).map(([name, below]) => {
    const field = input.field(name);
    if (field.fallback) throw new Unsupported();
    return field.input ? implies(field.present, satisfies(field.input, below)) : TRUE;
  });
  return and(...required.map((name) => input.field(name).present), ...fields);
}

/** In a structural schema, a branch has a type only to spell out int-or-string. */
function branches(input: Input, { allOf = [], anyOf, oneOf, not: excluded }: Schema): SmtTerm {
  const holds = (branch: Schema): SmtTerm => {
    if (branch.format !== undefined && isString(input) !== TRUE) throw new Unsupported();
    if (branch.type === undefined) return satisfies(input, branch);
    if (!input.schema['x-kubernetes-int-or-string']) throw new Unsupported();
    return and(branch.type === 'string' ? isString(input) : input.isInt, satisfies(input, branch));
  };
  return and(
    ...allOf.map(holds),
    anyOf ? or(...anyOf.map(holds)) : TRUE,
    oneOf ? eq(sum(...oneOf.map((branch) => ite(holds(branch), '1', '0'))), '1') : TRUE,
    excluded ? not(holds(excluded)) : TRUE,
  );
}

const GROUPS: [encode: (input: Input, schema: Schema) => SmtTerm, keywords: (keyof Schema)[]][] = [
  [ofString, ['minLength', 'maxLength', 'pattern', 'format']],
  [range, ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum']],
  [multiple, ['multipleOf']],
  [choice, ['enum']],
  [size, ['minItems', 'maxItems', 'minProperties', 'maxProperties']],
  [members, ['required', 'properties', 'items']],
  [branches, ['allOf', 'anyOf', 'oneOf', 'not']],
];

const SEE_LISTS = ['enum', 'minItems', 'maxItems', 'items', 'allOf', 'anyOf', 'oneOf', 'not'] as const;

function unknownKeywords(input: Input, key: string): SmtTerm {
  const named = (): SmtTerm => is(unknownCall(input.query, key, [{ kind: 'object', input }], BOOL, true), true);
  return exactlyOr(named, () => input.query.arbitrary('Bool'));
}

/** Where a list that was sent for a string meets the keywords. The type is tested along with the format. */
function ofList(input: Input, schema: Schema): SmtTerm {
  if ('format' in schema && !testsStrings(input.schema.format)) return FALSE;
  const limits = SEE_LISTS.map((keyword) => schema[keyword]);
  return limits.every((limit) => limit === undefined) ? TRUE : unknownKeywords(input, `list ${canonicalJson(limits)}`);
}

/** Where the value meets the keywords of `schema`, and its members those below. The value's type is not tested. */
export function satisfies(input: Input, schema: Schema): SmtTerm {
  input.read().query.step();
  const isTyped = input.schema.type !== undefined || input.schema['x-kubernetes-int-or-string'];
  const terms = GROUPS.filter(([, keywords]) => keywords.some((keyword) => schema[keyword] !== undefined)).map(
    ([encode, keywords]) => {
      const unknown = (): SmtTerm => unknownKeywords(input, canonicalJson(keywords.map((keyword) => schema[keyword])));
      return isTyped ? exactlyOr(() => encode(input, schema), unknown) : unknown();
    },
  );
  const met = input.isList === FALSE ? and(...terms) : ite(input.isList, ofList(input, schema), and(...terms));
  // Null meets every keyword but an enum, even one that lists it.
  return input.query.share(ite(input.isNull, String(schema.enum === undefined), met), 'Bool');
}
