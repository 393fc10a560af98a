// The wording of apimachinery's field errors.

import { goJson, isInteger, isObject, type KeyPath, pathText } from '../../model/index.js';
import { formatDouble, goQuote, type Issue } from '../cel/index.js';
import type { Cause } from './types.js';

/** Up to 1.33 a value is printed in Go's syntax, in 1.34 as JSON, and from 1.35 a failed rule shows its value too. */
const WORDINGS = ['goSyntax', 'json', 'ruleValues'] as const;
type Wording = (typeof WORDINGS)[number];

/** A cause that has not been given its field yet. */
export interface Fault {
  reason: string;
  message: string;
  /** The end of `message`, after the kind of error and the value. */
  detail: string;
  /** For callers to decide by. `combination` is a failed allOf, anyOf, oneOf or not, and `range` a number outside its format. */
  code?: 'combination' | 'range' | 'untyped' | 'not-a-string' | 'rule-error' | undefined;
  /** The start of `detail`, before its compile errors or its advice, or for a `rule-error` the rule's message. */
  summary?: string | undefined;
  /** `message` in the words of other versions, where they differ. */
  wordings?: Partial<Record<Wording, string>>;
  /** A UTF-16 index into the expression at fault. */
  offset?: number;
  /** Why that expression does not parse or type-check. */
  issues?: readonly Issue[] | undefined;
}

export interface FieldFault extends Fault {
  field: string;
  /** Leads to the value at fault. For a missing value, the last key leads nowhere. */
  keys: KeyPath;
}

/** A value that Go holds in a struct, and so prints with its keys in the order given. */
export class Struct {
  constructor(readonly fields: unknown) {}
}

/** A number that Go holds as a float64, even if it is whole. */
export class Float {
  constructor(readonly value: number) {}
}

export function showNumber(value: number | bigint): string {
  return isInteger(value) ? String(value) : formatDouble(value);
}

function show(value: unknown): string {
  if (typeof value === 'string') return goQuote(value);
  if (typeof value === 'number') return showNumber(value);
  if (value instanceof Float) return formatDouble(value.value);
  return value instanceof Struct ? goJson(value.fields, 'struct') : goJson(value);
}

function fault(reason: string, lead: string, detail: string): Fault {
  return { reason, message: detail ? `${lead}: ${detail}` : lead, detail: detail || lead };
}

/** Go's `%#v`. */
function goSyntax(value: unknown): string {
  if (typeof value === 'string') return goQuote(value);
  if (Array.isArray(value)) return `[]interface {}{${value.map(goSyntax).join(', ')}}`;
  if (!isObject(value)) return value === null ? 'interface {}(nil)' : String(value);
  const entries = Object.keys(value)
    .sort()
    .map((key) => `${goQuote(key)}:${goSyntax(value[key])}`);
  return `map[string]interface {}{${entries.join(', ')}}`;
}

/** Stands for a value that the server leaves out of the message. */
export const OMITTED: unique symbol = Symbol('omitted');

function withValue(lead: string, value: unknown): string {
  return value === OMITTED ? lead : `${lead}: ${show(value)}`;
}

export function invalid(value: unknown, detail: string): Fault {
  return fault('FieldValueInvalid', withValue('Invalid value', value), detail);
}

export function wrongType(value: unknown, detail: string): Fault {
  return fault('FieldValueTypeInvalid', `Invalid value: ${show(value)}`, detail);
}

export function required(detail = ''): Fault {
  return fault('FieldValueRequired', 'Required value', detail);
}

export function forbidden(detail: string): Fault {
  return fault('FieldValueForbidden', 'Forbidden', detail);
}

export function duplicate(value: unknown): Fault {
  const plain = fault('FieldValueDuplicate', withValue('Duplicate value', value), '');
  return typeof value === 'object' && value
    ? { ...plain, wordings: { goSyntax: `Duplicate value: ${goSyntax(value)}` } }
    : plain;
}

export function unsupported(value: unknown, supported: readonly string[]): Fault {
  const detail = `supported values: ${supported.map((choice) => goQuote(choice)).join(', ')}`;
  return fault('FieldValueNotSupported', `Unsupported value: ${show(value)}`, detail);
}

/** The server says "bytes" even where it counted characters. */
export function tooLong(max: number): Fault {
  const detail = max < 0 ? 'value is too long' : `may not be more than ${max} ${max === 1 ? 'byte' : 'bytes'}`;
  return fault('FieldValueTooLong', 'Too long', detail);
}

export function tooMany(count: number, max: number): Fault {
  const detail = max < 0 ? 'has too many items' : `must have at most ${max} ${max === 1 ? 'item' : 'items'}`;
  return fault('FieldValueTooMany', `Too many: ${count}`, detail);
}

export function internalError(detail: string): Fault {
  return fault('InternalError', 'Internal error', detail);
}

/** A refusal that comes before validation. */
export function badRequest(message: string, keys: KeyPath = [], detail = message): FieldFault {
  return { reason: 'BadRequest', field: pathText(keys), message, keys, detail };
}

/** A warning, or a refusal if the client asks the server to be strict. */
export function unknownField(keys: KeyPath, field: string = pathText(keys, 'value')): FieldFault {
  return { ...badRequest(`unknown field "${field}"`, keys), field };
}

/** Places a fault. The root's path is empty, and prints as `<nil>`. `keys` must be given unless the path is only plain names. */
export function at(path: string, fault: Fault, keys: KeyPath = path.split('.').filter(Boolean)): FieldFault {
  return { ...fault, field: path || '<nil>', keys };
}

/** Places a fault by its keys alone. */
export function faultAt(keys: KeyPath, fault: Fault): FieldFault {
  return at(pathText(keys, 'value'), fault, keys);
}

export function childPath(path: string, name: string): string {
  if (name === '') return `${path}[]`;
  return path ? `${path}.${name}` : name;
}

export function causeText({ field, message }: Cause): string {
  return `${field}: ${message}`;
}

/** Several causes as one text: without repeats, and in brackets if more than one is left. */
export function summarize(causes: readonly Cause[]): string {
  const texts = [...new Set(causes.map(causeText))];
  return texts.length === 1 ? texts.join('') : `[${texts.join(', ')}]`;
}

/** A refusal's message as each version of the server would word it. */
export function inEveryWording({ message, faults }: { message: string; faults: readonly FieldFault[] }): string[] {
  const head = message.slice(0, -summarize(faults).length);
  const reworded = (wording: Wording): Cause[] =>
    faults.map((one) => ({ ...one, message: one.wordings?.[wording] ?? one.message }));
  return faults.some(({ wordings }) => wordings)
    ? WORDINGS.map((wording) => head + summarize(reworded(wording)))
    : [message];
}
