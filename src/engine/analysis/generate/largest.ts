// The largest value that a schema's declared bounds allow, in the fields that an expression reads.

import { cached, EACH, type KeyPath, stringifyJson } from '../../../model/index.js';
import { mapValueSchema, type Schema } from '../../schema/index.js';
import { MOST_BYTES } from '../keywords.js';
import { fitsBounds } from './constraints.js';
import { MOST_ITEMS, ValueGenerator } from './values.js';

/** Another value much like `sample`. A string keeps its length, and the kind of character that it ends with. */
function variant(sample: unknown, schema: Schema, serial: number): unknown {
  if (schema.enum?.length) return schema.enum[serial % schema.enum.length];
  if (typeof sample === 'number') {
    const counted = Number(schema.minimum ?? 0) + Number(schema.exclusiveMinimum ?? 0) + serial;
    return fitsBounds(counted, schema) ? counted : sample;
  }
  if (serial === 0 || typeof sample !== 'string' || schema.format) return sample;
  const digits = String(serial).padStart(4, '0');
  const ending = /\d$/.test(sample) ? digits : digits.replace(/\d/g, (digit) => 'abcdefghij'.charAt(Number(digit)));
  return (sample.slice(0, -ending.length) + ending).slice(-Number(schema.maxLength ?? Infinity));
}

class LargestValue {
  bytesLeft = MOST_BYTES;
  private readonly generator = new ValueGenerator();
  private readonly samples = new Map<Schema, unknown>();

  constructor(private readonly distinct: boolean) {}

  make(schema: Schema, reads: readonly KeyPath[], serial: number): unknown {
    if (this.bytesLeft < 0) return undefined;
    this.bytesLeft -= 2;
    const isRead = reads.length > 0;
    const member = schema.items ?? mapValueSchema(schema);
    if (member) {
      const [least, most] = schema.items
        ? [schema.minItems, schema.maxItems]
        : [schema.minProperties, schema.maxProperties];
      const length = Math.min(Number(isRead ? (most ?? (least || 1)) : (least ?? 0)), MOST_ITEMS);
      const below = reads.map((path) => path.slice(1));
      const members = Array.from({ length }, (_, index) => this.make(member, below, this.distinct ? index : 0));
      return schema.items ? members : Object.fromEntries(members.map((value, index) => [`k${index}`, value]));
    }
    if (schema.type === 'object') return this.record(schema, reads, serial);
    const stretch = isRead && !schema.enum && !schema.format && schema.maxLength !== undefined;
    const sample = cached(this.samples, schema, () =>
      this.generator.make(stretch ? { ...schema, minLength: schema.maxLength } : schema),
    );
    const value = variant(sample, schema, serial);
    this.bytesLeft -= String(value).length;
    return value;
  }

  private record({ properties = {}, required = [] }: Schema, reads: readonly KeyPath[], serial: number): unknown {
    const fields = Object.entries(properties).flatMap(([name, schema]) => {
      const below = reads.filter(([step]) => step === name || step === EACH).map((path) => path.slice(1));
      if (below.length === 0 && !required.includes(name)) return [];
      this.bytesLeft -= name.length + 3;
      return [[name, this.make(schema, below, serial)]];
    });
    return Object.fromEntries(fields);
  }
}

/**
 * It may break the schema in other ways. With `distinct` the items of a list differ, and otherwise they are alike.
 * Undefined if no server could store it.
 */
export function largestValue(schema: Schema, reads: readonly KeyPath[], distinct: boolean): unknown {
  const builder = new LargestValue(distinct);
  const value = builder.make(schema, [[], ...reads], 0);
  // The builder leaves keys and commas out of its count, which only stops it early.
  return builder.bytesLeft < 0 || stringifyJson(value).length > MOST_BYTES ? undefined : value;
}
