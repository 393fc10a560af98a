// The CEL type of an OpenAPI schema, with the size bounds that cost estimates start from.
import { cached, type KubeVersion, profileOf } from '../../model/index.js';
import {
  BOOL,
  BYTES,
  DOUBLE,
  DURATION,
  DYN,
  escapeName,
  INT,
  listOf,
  mapOf,
  objectType,
  RESERVED_WORDS,
  type SizeBounds,
  STRING,
  TIMESTAMP,
  type Type,
  unescapeName,
} from '../cel/index.js';
import { asResource, asResourceWithBoundedNames, mapValueSchema, propertySchema } from './access.js';
import type { Schema } from './schema.js';

/** The most that a client may send to an API server, which bounds whatever the schema does not. */
export const MAX_REQUEST_BYTES: number = 3 * 1024 * 1024;
const MAX_CONTENT = MAX_REQUEST_BYTES - 2;

export interface SchemaType extends SizeBounds {
  readonly type: Type;
  readonly schema: Schema;
  /** The fewest bytes of JSON that a value takes. */
  readonly minSerializedSize: number;
  readonly element?: SchemaType;
  readonly field?: (name: string) => SchemaType | undefined;
}

/** Adds the fields that every resource has to the schema of one. */
type AsResource = (schema: Schema) => Schema;

/** How many values of this least size fit in one request. */
export function maxCardinality(minSerializedSize: number): number {
  return Math.floor(MAX_REQUEST_BYTES / (minSerializedSize + 1));
}

function bound(limit: number | bigint | undefined, times = 1): number | undefined {
  return limit === undefined || limit === null ? undefined : Math.max(Number(limit), 0) * times;
}

function leaf(schema: Schema, type: Type, maxElements: number, minSerializedSize: number): SchemaType {
  return { type, schema, maxElements, minSerializedSize };
}

/** What a CRD's rules see in place of a string of this format: a timestamp, a duration or bytes. */
export function convertedType(schema: Schema): SchemaType['type'] | undefined {
  const type = schema.type === 'string' && schema.format ? stringType(schema).type : STRING;
  return type === STRING ? undefined : type;
}

function stringType(schema: Schema): SchemaType {
  switch (schema.format) {
    case 'byte':
      return leaf(schema, BYTES, bound(schema.maxLength) ?? MAX_CONTENT, 2);
    case 'duration':
      return leaf(schema, DURATION, 32, 3);
    case 'date':
      return leaf(schema, TIMESTAMP, 12, 12);
    case 'date-time':
      return leaf(schema, TIMESTAMP, 32, 21);
    default: {
      const longest = schema.enum?.length
        ? schema.enum.reduce<number>(
            (most, value) => Math.max(most, typeof value === 'string' ? Buffer.byteLength(value) : 0),
            0,
          )
        : MAX_CONTENT;
      return leaf(schema, STRING, bound(schema.maxLength, 4) ?? longest, 2);
    }
  }
}

function collectionType(
  schema: Schema,
  of: Schema | undefined,
  name: string,
  whole: AsResource,
): SchemaType | undefined {
  const isList = schema.type === 'array';
  const element = of && derive(of, false, `${name}.${isList ? '@idx' : '@elem'}`, whole);
  if (!element) return undefined;
  return {
    type: isList ? listOf(element.type) : mapOf(STRING, element.type),
    schema,
    element,
    minSerializedSize: 2,
    get maxElements(): number {
      const declared = bound(isList ? schema.maxItems : schema.maxProperties);
      return declared ?? Math.floor(MAX_CONTENT / (element.minSerializedSize + (isList ? 1 : 6)));
    },
  };
}

/** Fields are derived when a rule names them: most of a large schema is never reached. */
function structType(schema: Schema, name: string, whole: AsResource): SchemaType {
  const fields = new Map<string, SchemaType | undefined>();
  const field = (escaped: string): SchemaType | undefined =>
    cached(fields, escaped, () => {
      const plain = unescapeName(escaped);
      const property = plain !== undefined && escapeName(plain) === escaped ? propertySchema(schema, plain) : undefined;
      return property && derive(property, false, `${name}.${escaped}`, whole);
    });
  let leastBytes: number | undefined;
  return {
    type: objectType(name, (used) => field(RESERVED_WORDS.has(used) ? `__${used}__` : used)?.type),
    schema,
    field,
    maxElements: 0,
    get minSerializedSize(): number {
      leastBytes ??= [...new Set(schema.required)].reduce((sum, required) => {
        const property = propertySchema(schema, required);
        const type = property && (property.default ?? null) === null ? derive(property, false, name, whole) : undefined;
        return type ? sum + Buffer.byteLength(required) + type.minSerializedSize + 4 : sum;
      }, 2);
      return leastBytes;
    },
  };
}

function derive(given: Schema, resourceRoot: boolean, name: string, whole: AsResource): SchemaType | undefined {
  if (given['x-kubernetes-int-or-string']) return leaf(given, DYN, bound(given.maxLength, 4) ?? MAX_CONTENT, 1);
  const schema = resourceRoot || given['x-kubernetes-embedded-resource'] ? whole(given) : given;
  switch (schema.type) {
    case 'array':
      return collectionType(schema, schema.items, name, whole);
    case 'object': {
      const values = mapValueSchema(schema);
      return values ? collectionType(schema, values, name, whole) : structType(schema, name, whole);
    }
    case 'string':
      return stringType(schema);
    case 'boolean':
      return leaf(schema, BOOL, 0, 4);
    case 'number':
      return leaf(schema, DOUBLE, 0, 1);
    case 'integer':
      return leaf(schema, INT, 0, 1);
    default:
      return undefined;
  }
}

/** Undefined for a schema that rules cannot see: one with no type, or a list or map of such. */
export function schemaType(schema: Schema, resourceRoot: boolean, kubeVersion?: KubeVersion): SchemaType | undefined {
  // Object types are told apart by position. The server adds random digits to this name.
  return derive(
    schema,
    resourceRoot,
    'selfType',
    profileOf(kubeVersion).boundedNames ? asResourceWithBoundedNames : asResource,
  );
}
