// OpenAPI validation as kube-openapi does it, with the ratcheting that the server wraps around it.

import {
  goJson,
  isInteger,
  isObject,
  type JsonObject,
  type KeyPath,
  type Profile,
  sameJson,
} from '../../../model/index.js';
import { codePointLength, compileRegex, Failure, goQuote, stringFormat } from '../../cel/index.js';
import { type Schema, SchemaNode } from '../../schema/index.js';
import {
  at,
  causeText,
  childPath,
  type Fault,
  type FieldFault,
  invalid,
  required,
  tooLong,
  tooMany,
  unsupported,
  wrongType,
} from '../faults.js';
import { numberFaults, numberMatches, numericFormatOf, passesForInteger } from './numbers.js';
import type { Pair } from './pairing.js';

const NAME_FORMATS = ['k8sshortname', 'k8slongname'];

interface SchemaOptions {
  profile: Profile;
  pair?: Pair | undefined;
  /** For a default the server uses the schema as written: it keeps unknown formats and ignores int-or-string. */
  asWritten?: boolean;
}

function typeOf(value: unknown): string {
  if (isInteger(value)) return 'integer';
  return Array.isArray(value) ? 'array' : typeof value;
}

function inEnum(value: unknown, choices: readonly unknown[]): boolean {
  if (typeof value === 'number' || typeof value === 'bigint') {
    return choices.some((choice) => numberMatches(value, choice));
  }
  // Null matches nothing, even in a nullable field whose enum lists it.
  return typeof value === 'string' ? choices.includes(value) : choices.some((c) => c !== null && sameJson(value, c));
}

/**
 * Each method returns how many checks the value met, counted as the server counts them.
 * When no branch of an anyOf or oneOf holds, the one with the highest count supplies the errors.
 */
class SchemaValidator {
  /** A `field` here is the path from the validated value, and is empty for a fault that has a `code`. */
  readonly faults: FieldFault[] = [];
  /** Leads to the value that is being checked. */
  private readonly keys: (string | number)[] = [];

  constructor(
    private readonly profile: Profile,
    private readonly asWritten: boolean,
  ) {}

  value(value: unknown, node: SchemaNode, path: string, pair: Pair | undefined): number {
    const schema = node.keywords;
    const before = this.faults.length;
    const format = this.formatOf(schema);
    let met = this.type(value, schema, format, path);
    if (value !== null) {
      met += 4 + this.branches(value, schema, path);
      if (typeof value === 'string') met += this.string(value, schema, format, path);
      else if (Array.isArray(value)) met += this.list(value, node, path, pair);
      else if (typeof value === 'number' || typeof value === 'bigint') met += this.number(value, schema, path);
    }
    if (schema.enum !== undefined && !inEnum(value, schema.enum)) {
      const choices = schema.enum.map((choice) => (typeof choice === 'string' ? choice : goJson(choice)));
      this.add(path, unsupported(value, choices));
    }
    if (isObject(value)) met += this.object(value, node, path, pair);
    if (this.faults.length > before && pair?.unchanged) this.faults.length = before;
    return met;
  }

  private member(key: string | number, value: unknown, node: SchemaNode, path: string, pair: Pair | undefined): number {
    this.keys.push(key);
    const met = this.value(value, node, path, pair);
    this.keys.pop();
    return met;
  }

  private add(field: string, fault: Fault, ...below: KeyPath): void {
    this.faults.push({ ...fault, field, keys: [...this.keys, ...below] });
  }

  /** The server drops a format that it does not enforce. */
  private formatOf(schema: Schema): string | undefined {
    const { format, type = 'string' } = schema;
    if (format === undefined || this.asWritten) return format;
    if (this.profile.numericFormats && type !== 'string' && !schema['x-kubernetes-int-or-string'])
      return numericFormatOf(schema);
    const isTooNew = !this.profile.nameFormats && NAME_FORMATS.includes(format.replaceAll('-', ''));
    return stringFormat(format) && !isTooNew ? format : undefined;
  }

  private notOfType(path: string, expected: string, found: string): void {
    this.add(path, wrongType(found, `${path} in body must be of type ${expected}: ${goQuote(found)}`));
  }

  private type(value: unknown, schema: Schema, format: string | undefined, path: string): number {
    const either = !this.asWritten && schema['x-kubernetes-int-or-string'] === true;
    const expected = either ? 'integer,string' : (schema.type ?? '');
    if (value === null) {
      if (expected === '' || schema.nullable) return 1;
      this.notOfType(path, expected, 'null');
      return 0;
    }
    if (expected === '' && format === undefined) return 0;
    const found = typeOf(value);
    const takesIntegers = either || expected === 'integer';
    const fits =
      found === expected ||
      (found === 'string' && either) ||
      (found === 'integer' && (either || expected === 'number')) ||
      (found === 'number' && takesIntegers && passesForInteger(value as number));
    if (fits) return 2;
    if (format !== undefined && found !== 'string' && found !== 'array') {
      const foundFormat = found === 'integer' ? 'int64' : found === 'number' ? 'float64' : '';
      if (foundFormat === format) this.notOfType(path, expected, found);
      else this.notOfType(path, format, foundFormat);
      return 1;
    }
    // With a format, the server lets a list pass for a string.
    if (format !== undefined && !takesIntegers && expected !== 'number') return 2;
    this.notOfType(path, expected, found);
    return 1;
  }

  private string(text: string, schema: Schema, format: string | undefined, path: string): number {
    const { maxLength, minLength, pattern } = schema;
    // Only the first of these three is reported.
    if (maxLength !== undefined && text.length > maxLength && codePointLength(text) > maxLength) {
      this.add(path, tooLong(maxLength));
    } else if (minLength !== undefined && text.length < 2 * minLength && codePointLength(text) < minLength) {
      this.add(path, invalid(text, `${path} in body should be at least ${minLength} chars long`));
    } else if (pattern !== undefined) {
      const regex = compileRegex(pattern);
      if (regex instanceof Failure) throw new Error(`the pattern of ${path} is not valid: ${regex.message}`);
      if (!regex.test(text)) this.add(path, invalid(text, `${path} in body should match '${pattern}'`));
    }
    const conforms = format === undefined ? undefined : stringFormat(format);
    if (format === undefined || conforms === undefined) return 1;
    if (!conforms(text)) this.notOfType(path, format, text);
    return 2;
  }

  private number(value: number | bigint, schema: Schema, path: string): number {
    const ranged = this.profile.numericFormats && (this.asWritten || !schema['x-kubernetes-int-or-string']);
    for (const fault of numberFaults(value, schema, path, ranged)) this.add(fault.code === 'range' ? '' : path, fault);
    return 2;
  }

  private list(
    items: unknown[],
    { items: ofItems, keywords: schema }: SchemaNode,
    path: string,
    pair: Pair | undefined,
  ): number {
    let met = 2;
    for (let index = 0; ofItems !== undefined && index < items.length; index++) {
      met += this.member(index, items[index], ofItems, `${path}[${index}]`, pair?.index(index));
    }
    const { minItems = 0, maxItems = Infinity } = schema;
    if (items.length < minItems) {
      this.add(path, invalid(items.length, `${path} in body should have at least ${minItems} items`));
    }
    if (items.length > maxItems) this.add(path, tooMany(items.length, maxItems));
    return met;
  }

  private object(object: JsonObject, node: SchemaNode, path: string, pair: Pair | undefined): number {
    const { keywords: schema, values } = node;
    let met = 1;
    const keys = Object.keys(object);
    const { minProperties = 0, maxProperties = Infinity } = schema;
    if (keys.length < minProperties) {
      this.add(path, invalid(keys.length, `${path} in body should have at least ${minProperties} properties`));
    }
    if (keys.length > maxProperties) this.add(path, tooMany(keys.length, maxProperties));
    for (const key of keys) {
      const property = node.property(key);
      // The top `kind` and `apiVersion` are never ratcheted, and on a write to /status the top is `status`.
      const paired = path === '' && (key === 'kind' || key === 'apiVersion') ? undefined : pair?.key(key);
      if (property !== undefined) met += this.member(key, object[key], property, path ? `${path}.${key}` : key, paired);
      else if (values !== undefined) met += this.member(key, object[key], values, `${path}.${key}`, paired);
      else if (schema.additionalProperties === false) {
        this.add(path, invalid(key, `${path}.${key} in body is a forbidden property`));
      }
    }
    for (const key of schema.required ?? []) {
      if (!Object.hasOwn(object, key)) this.add(`${path}.${key}`, required(), key);
    }
    return met;
  }

  /** Nothing inside a branch is ratcheted. */
  private attempt(value: unknown, branch: Schema, path: string): { met: number; faults: FieldFault[] } {
    const before = this.faults.length;
    const met = this.value(value, SchemaNode.of(branch), path, undefined);
    return { met, faults: this.faults.splice(before) };
  }

  private branches(value: unknown, { anyOf, oneOf, allOf, not }: Schema, path: string): number {
    let met = 0;
    if (anyOf !== undefined) met += this.alternatives(value, anyOf, path, false);
    if (oneOf !== undefined) met += this.alternatives(value, oneOf, path, true);
    if (allOf !== undefined) {
      let held = 0;
      for (const branch of allOf) {
        const before = this.faults.length;
        met += this.value(value, SchemaNode.of(branch), path, undefined);
        if (this.faults.length === before) held++;
      }
      const none = held === 0 ? '. None validated' : '';
      if (held < allOf.length) this.must(path, `validate all the schemas (allOf)${none}`);
    }
    if (not !== undefined && this.attempt(value, not, path).faults.length === 0) {
      this.must(path, 'not validate the schema (not)');
    }
    return met;
  }

  private alternatives(value: unknown, branches: Schema[], path: string, onlyOne: boolean): number {
    const attempts = branches.map((branch) => this.attempt(value, branch, path));
    const held = attempts.filter(({ faults }) => faults.length === 0);
    if (held[0] && (held.length === 1 || !onlyOne)) return held[0].met;
    const count = held.length > 0 ? `${held.length} valid alternatives` : 'none valid';
    if (onlyOne) this.must(path, `validate one and only one schema (oneOf). Found ${count}`);
    else this.must(path, 'validate at least one schema (anyOf)');
    if (held.length > 0) return 0;
    const nearest = attempts.reduce((best, attempt) => (attempt.met > best.met ? attempt : best));
    for (const fault of nearest.faults) this.faults.push(fault);
    return nearest.met;
  }

  private must(path: string, words: string): void {
    this.add('', { ...invalid('', `${goQuote(path)} must ${words}`), code: 'combination' });
  }
}

/** `base` is the value's own path. It begins each cause's field, but the server leaves it out of the message. */
export function checkSchema(
  value: unknown,
  node: SchemaNode,
  base: string,
  { profile, pair, asWritten = false }: SchemaOptions,
): FieldFault[] {
  const validator = new SchemaValidator(profile, asWritten);
  validator.value(value, node, '', pair);
  if (validator.faults.length === 0) return [];
  const distinct = new Map(validator.faults.map((fault) => [causeText(fault), fault]));
  return Array.from(distinct.values(), ({ field, keys, ...fault }) => {
    const path = field === '' || field === '.' ? base : childPath(base, field.replace(/^\./, ''));
    return at(path, fault, base ? [base, ...keys] : keys);
  });
}
