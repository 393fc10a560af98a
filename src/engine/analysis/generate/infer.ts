// A schema for data that has none, from examples of it and from what expressions expect to find there.

import { EACH, isObject, memberOf } from '../../../model/index.js';
import { stringFormat } from '../../cel/index.js';
import type { Schema } from '../../schema/index.js';
import type { FieldHint } from './hints.js';
import { hintsBelow, literalsHere } from './values.js';

function scalarSchema(examples: readonly unknown[]): Schema {
  const [first] = examples;
  if (typeof first === 'string') {
    return stringFormat('date-time')?.(first) ? { type: 'string', format: 'date-time' } : { type: 'string' };
  }
  if (typeof first === 'boolean') return { type: 'boolean' };
  if (typeof first !== 'number' && typeof first !== 'bigint') return {};
  return {
    type: examples.some((value) => typeof value === 'number' && !Number.isInteger(value)) ? 'number' : 'integer',
  };
}

export function inferSchema(examples: readonly unknown[], hints: readonly FieldHint[]): Schema {
  const values = examples.filter((value) => value !== undefined && value !== null);
  const steps = new Set(hints.flatMap(({ path }) => path.slice(0, 1)));
  const iterated = steps.delete(EACH);
  if (values.some(Array.isArray) || (values.length === 0 && iterated && steps.size === 0)) {
    return { type: 'array', items: inferSchema(values.filter(Array.isArray).flat(), hintsBelow(hints, EACH)) };
  }
  const records = values.filter(isObject);
  if (records.length === 0 && (values.length > 0 || steps.size === 0)) {
    return scalarSchema(values.length > 0 ? values : literalsHere(hints).constants);
  }
  const names = new Set([...records.flatMap(Object.keys), ...Array.from(steps, String)]);
  const property = (name: string): [string, Schema] => {
    const below = records.map((record) => memberOf(record, name));
    return [name, inferSchema(below, hintsBelow(hints, name))];
  };
  const schema: Schema = { type: 'object', properties: Object.fromEntries(Array.from(names, property)) };
  if (iterated) schema.additionalProperties = inferSchema(records.flatMap(Object.values), hintsBelow(hints, EACH));
  return schema;
}
