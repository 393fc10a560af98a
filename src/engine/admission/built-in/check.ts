// Holds an object of a built-in kind to its schema, as a create does: first Go's decoding, and then validation.
import {
  generatedName,
  isInteger,
  isObject,
  type JsonObject,
  jsonTypeOf,
  type KeyPath,
  type KubeObject,
  type KubeVersion,
  kindOf,
  maskTrailingDash,
  nameChecks,
  own,
  type Profile,
  pathText,
  profileOf,
  suggest,
} from '../../../model/index.js';
import { parseRfc3339 } from '../../cel/index.js';
import {
  badRequest,
  checkMetadata,
  type FieldFault,
  faultAt,
  type NameCheck,
  type ObjectMeta,
  pathSegmentName,
  requiredValue,
  unknownField,
  unsupportedValue,
} from '../../crd/index.js';
import { type BuiltInKind, type BuiltInSchema, builtInKind, type NameRule } from '../../schema/index.js';
import { kindMetadataFaults, structFaults } from './unpublished.js';

export interface BuiltInVerdict {
  /** As Go holds it: without unknown fields and nulls, and with the fields that it always has. */
  object: KubeObject;
  /** The unknown fields. */
  pruned: FieldFault[];
  /** Values of the wrong type, or if there are none, what validation refuses. */
  faults: FieldFault[];
}

const QUANTITY = /^[+-]?\d*(?:\.\d*)?(?:[KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?$/;
const ZEROS: Readonly<Record<string, unknown>> = { string: '', integer: 0, number: 0, boolean: false, array: [] };

function fitsBits(value: unknown, bits: number): boolean {
  return isInteger(value) && BigInt.asIntN(bits, BigInt(value)) === BigInt(value);
}

function isBase64(text: string): boolean {
  const bare = text.replace(/[\r\n]/g, '');
  return bare.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(bare);
}

/** What the value should have been, if Go cannot decode it. */
function expectation(value: unknown, schema: BuiltInSchema): string | false {
  const isText = typeof value === 'string';
  if (schema['x-kubernetes-int-or-string']) return !isText && !fitsBits(value, 32) && 'a string or a 32-bit integer';
  switch (schema.format ?? schema.type) {
    case 'object':
      return !isObject(value) && 'a map';
    case 'array':
      return !Array.isArray(value) && 'a list';
    case 'string':
      return !isText && 'a string';
    case 'boolean':
      return typeof value !== 'boolean' && 'a boolean';
    case 'number':
      return jsonTypeOf(value) !== 'a number' && 'a number';
    case 'int32':
      return !fitsBits(value, 32) && 'a 32-bit integer';
    case 'int64':
      return !fitsBits(value, 64) && 'a 64-bit integer';
    case 'date-time':
      return !(isText && parseRfc3339(value)) && 'a time, such as 2006-01-02T15:04:05Z';
    case 'quantity': {
      const fits = isText ? value.trim() !== '' && QUANTITY.test(value.trim()) : jsonTypeOf(value) === 'a number';
      return !fits && 'a quantity, such as 500m or 2Gi';
    }
    case 'byte': {
      // Go takes a list of bytes too.
      const isByte = (item: unknown): boolean => isInteger(item) && item >= 0 && item < 256;
      return !(isText ? isBase64(value) : Array.isArray(value) && value.every(isByte)) && 'a string in base64';
    }
    default:
      return false;
  }
}

export function isZero(value: unknown): boolean {
  return Array.isArray(value) ? value.length === 0 : !value;
}

class BuiltInDecoder {
  readonly pruned: FieldFault[] = [];
  readonly mistyped: FieldFault[] = [];
  readonly invalid: FieldFault[] = [];

  constructor(private readonly profile: Profile) {}

  value(given: unknown, schema: BuiltInSchema, keys: KeyPath): unknown {
    // In a list or a map, a null is the zero value.
    if (given === null) return schema.type === 'object' ? this.value({}, schema, keys) : own(ZEROS, schema.type ?? '');
    const wanted = expectation(given, schema);
    if (wanted) {
      // The value is left out, as it may be a Secret's.
      const found = schema.type === 'string' && typeof given === 'string' ? '' : `, not ${jsonTypeOf(given)}`;
      const advice = wanted === 'a string' && typeof given !== 'object' ? '; quote it' : '';
      this.mistyped.push(badRequest(`${pathText(keys)}: must be ${wanted}${found}${advice}`, keys));
      return given;
    }
    const { items, additionalProperties: values, properties } = schema;
    if (items) return (given as unknown[]).map((item, index) => this.value(item, items, [...keys, index]));
    if (properties) return this.struct(given as JsonObject, schema, keys);
    if (values) {
      const entries = Object.entries(given as JsonObject);
      return Object.fromEntries(entries.map(([key, member]) => [key, this.value(member, values, [...keys, key])]));
    }
    // An empty string is one that is not set.
    if (schema.closed && given !== '' && !schema.enum?.includes(given))
      this.invalid.push(faultAt(keys, unsupportedValue(given, schema.enum as string[])));
    return given;
  }

  private struct(given: JsonObject, whole: BuiltInSchema, keys: KeyPath): JsonObject {
    const { properties = {}, required = [] } = whole;
    const struct: JsonObject = {};
    for (const key of Object.keys(given)) {
      if (own(properties, key)) continue;
      const fault = unknownField([...keys, key]);
      this.pruned.push({ ...fault, message: fault.message + suggest(key, Object.keys(properties)) });
    }
    for (const [key, schema] of Object.entries(properties)) {
      const value = own(given, key) ?? undefined;
      const isUnset = value === undefined || (isZero(value) && (schema.items || value === schema.default));
      const isMissing = isUnset && required.includes(key);
      if (isMissing) this.invalid.push(faultAt([...keys, key], requiredValue()));
      const held = value ?? (isMissing ? undefined : schema.default);
      if (held !== undefined) struct[key] = this.value(held, schema, [...keys, key]);
    }
    if (this.mistyped.length === 0) this.invalid.push(...structFaults(struct, whole, keys, this.profile));
    return struct;
  }
}

function nameCheckOf(rule: Exclude<NameRule, 'none'>, profile: Profile): NameCheck {
  if (rule === 'pathSegment') return pathSegmentName;
  const check = nameChecks[rule === 'dns1035Label' && profile.relaxedServiceNames ? 'dns1123Label' : rule];
  return (name, isPrefix) => check(isPrefix ? maskTrailingDash(name) : name);
}

function metadataFaults(object: KubeObject, kind: BuiltInKind, profile: Profile): FieldFault[] {
  const { names, namespaced } = kind;
  if (names === 'none') return [];
  const { namespace, generation: _setByServer, ...meta }: ObjectMeta = object.metadata ?? {};
  const name = meta.name || (meta.generateName && generatedName(meta.generateName));
  return [
    ...checkMetadata({ ...meta, name, ...(namespaced && { namespace }) }, nameCheckOf(names, profile), profile),
    ...kindMetadataFaults(object, name ?? '', kind),
  ];
}

export function checkBuiltIn(given: KubeObject, kind: BuiltInKind, profile: Profile): BuiltInVerdict {
  const decoder = new BuiltInDecoder(profile);
  const object = decoder.value(given, kind.schema, []) as KubeObject;
  const { pruned, mistyped, invalid } = decoder;
  if (mistyped.length > 0) return { object, pruned, faults: mistyped };
  return { object, pruned, faults: [...metadataFaults(object, kind, profile), ...invalid] };
}

/** What the server would refuse in the metadata of a built-in kind whose other fields are checked elsewhere. */
export function checkBuiltInMetadata(object: unknown, kubeVersion: KubeVersion | undefined): FieldFault[] {
  const { apiVersion, kind, metadata } = object as KubeObject;
  const builtIn = builtInKind(kindOf({ apiVersion, kind }), kubeVersion);
  if (!builtIn) return [];
  const { pruned, faults } = checkBuiltIn({ apiVersion, kind, metadata }, builtIn, profileOf(kubeVersion));
  return [...pruned, ...faults].filter(({ keys }) => keys[0] === 'metadata');
}
