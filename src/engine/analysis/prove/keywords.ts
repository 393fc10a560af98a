// OpenAPI's value keywords as terms, after src/engine/crd/write/openapi.ts.

import { canonicalJson, isInteger } from '../../../model/index.js';
import { stringFormat } from '../../cel/index.js';
import { wholeBound } from '../../crd/index.js';
import type { Schema } from '../../schema/index.js';
import type { Input } from './input.js';
import { matches } from './regex.js';
import {
  and,
  apply,
  atMost,
  eq,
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
  const checked = format !== undefined && stringFormat(format) !== undefined;
  return implies(
    isString(input),
    and(
      within(apply('str.len', text), minLength, maxLength),
      pattern === undefined ? TRUE : matches(query, text, pattern),
      checked ? query.unknown(`has format ${format}`, 'Bool', [{ term: text, sort: 'String' }]) : TRUE,
    ),
  );
}

function bounds(term: SmtTerm, schema: Schema, limit: (value: number) => SmtTerm): SmtTerm {
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum } = schema;
  return and(
    minimum === undefined ? TRUE : (exclusiveMinimum ? less : atMost)(limit(minimum), term),
    maximum === undefined ? TRUE : (exclusiveMaximum ? less : atMost)(term, limit(maximum)),
  );
}

/** The server holds an integer against bounds that it has cut to integers. */
function range(input: Input, schema: Schema): SmtTerm {
  if (input.schema.type !== 'number')
    return implies(
      input.isInt,
      bounds(input.term('int', 'Int'), schema, (limit) => intTerm(wholeBound(limit))),
    );
  const term = input.term('real', 'Real');
  const cut = (limit: number): SmtTerm => {
    if (Math.abs(limit) > Number.MAX_SAFE_INTEGER) throw new Unsupported();
    return realTerm(Math.trunc(limit));
  };
  return ite(input.isInt, bounds(term, schema, cut), bounds(term, schema, realTerm));
}

function multiple(input: Input, { multipleOf }: Schema): SmtTerm {
  if (multipleOf === undefined) return TRUE;
  if (input.schema.type === 'number' || !Number.isSafeInteger(multipleOf) || multipleOf <= 0) throw new Unsupported();
  return implies(input.isInt, eq(apply('mod', input.term('int', 'Int'), intTerm(multipleOf)), '0'));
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

function unknownKeywords(input: Input, key: string): SmtTerm {
  try {
    return is(unknownCall(input.query, key, [{ kind: 'object', input }], 'bool', true), true);
  } catch (error) {
    if (!(error instanceof Unsupported)) throw error;
    return input.query.arbitrary('Bool');
  }
}

/** Where the value meets the keywords of `schema`, and its members those below. The value's type is not tested. */
export function satisfies(input: Input, schema: Schema): SmtTerm {
  input.read().query.step();
  const isTyped = input.schema.type !== undefined || input.schema['x-kubernetes-int-or-string'];
  const terms = GROUPS.filter(([, keywords]) => keywords.some((keyword) => schema[keyword] !== undefined)).map(
    ([encode, keywords]) => {
      try {
        if (!isTyped) throw new Unsupported();
        return encode(input, schema);
      } catch (error) {
        if (!(error instanceof Unsupported)) throw error;
        return unknownKeywords(input, canonicalJson(keywords.map((keyword) => schema[keyword])));
      }
    },
  );
  // Null meets every keyword but an enum, even one that lists it.
  return input.query.share(ite(input.isNull, String(schema.enum === undefined), and(...terms)), 'Bool');
}
