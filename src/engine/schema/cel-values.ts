// An object's data as its schema types it. Members are converted when a rule reads them.
import { cached, profileOf } from '../../model/index.js';
import {
  Abort,
  Boxed,
  BoxedList,
  BoxedMap,
  Bytes,
  Double,
  Duration,
  double,
  equals,
  equalsDirectly,
  escapeName,
  Failure,
  findIn,
  isArray,
  isInt,
  isJsonMap,
  isList,
  isMap,
  itemAt,
  itemsOf,
  type JsonMap,
  type List,
  NO_SUCH_OVERLOAD,
  narrow,
  parseDate,
  parseRfc3339,
  parseSchemaDuration,
  type Result,
  sizeOf,
  spend,
  Timestamp,
  unescapeName,
  untyped,
  type Value,
} from '../cel/index.js';
import { asResource } from './access.js';
import { decodeUrlBase64, goNativeType, timeError } from './go-types.js';
import { SchemaNode } from './node.js';
import type { Schema } from './schema.js';

class SchemaObject extends BoxedMap {
  // Assigned, not declared as class fields: one is made for each object that a rule reads, and fields are slow to define.
  declare readonly data: JsonMap;
  declare private readonly node: SchemaNode;
  declare private nested: Map<string, Boxed> | undefined;
  declare private count: number | undefined;
  /** An object's field names are escaped and its nulls are absent; a map's are not. */
  declare private readonly hasFields: boolean;

  constructor(data: JsonMap, node: SchemaNode) {
    super();
    this.data = data;
    this.node = node;
    this.nested = undefined;
    this.count = undefined;
    this.hasFields = Boolean(node.keywords.properties);
  }

  override get withoutSchema(): Value {
    return this.data;
  }

  override get goType(): string {
    return '*common.unstructuredMap';
  }

  private schemaOf(name: string): SchemaNode | undefined {
    return this.hasFields ? this.node.property(name) : this.node.values;
  }

  find(key: Value): Result | undefined {
    if (typeof key !== 'string') return NO_SUCH_OVERLOAD;
    const name = this.hasFields ? unescapeName(key) : key;
    const data = name === undefined ? undefined : this.data[name];
    if (name === undefined || data === undefined || (data === null && this.hasFields)) return undefined;
    // What a plain object inherits is a function, or else its prototype.
    if (typeof data === 'function' || (name === '__proto__' && !Object.hasOwn(this.data, name))) return undefined;
    const schema = this.schemaOf(name);
    if (!schema) return undefined;
    if (typeof data !== 'object') return nodeValue(data, schema);
    const value = this.nested?.get(name) ?? nodeValue(data, schema);
    // A set remembers what was added to it, but on the server a field is built afresh at each read.
    if (value instanceof Boxed && !(value instanceof SchemaSet)) {
      this.nested ??= new Map();
      this.nested.set(name, value);
    }
    return value;
  }

  keys(): string[] {
    spend(this.size);
    const names = Object.keys(this.data).filter((name) => this.schemaOf(name));
    return this.hasFields ? names.map((name) => escapeName(name) ?? name) : names;
  }

  override get size(): number {
    this.count ??= Object.keys(this.data).length;
    return this.count;
  }

  equals(other: Value): boolean | Failure {
    if (!isMap(other)) return NO_SUCH_OVERLOAD;
    if (this.size !== sizeOf(other)) return false;
    spend(this.size);
    for (const name of Object.keys(this.data)) {
      const same = this.schemaOf(name) ? this.sameField(name, findIn(other, name)) : this.sameUnknownField(name, other);
      if (same !== true) return same;
    }
    return true;
  }

  private sameField(name: string, theirs: Result | undefined): boolean | Failure {
    const ours = this.find(name);
    return ours === undefined || theirs === undefined ? ours === theirs : equalsDirectly(ours, theirs);
  }

  /** A preserved unknown field that the other object lacks makes no difference to the server. */
  private sameUnknownField(name: string, other: Value): boolean | Failure {
    if (!(other instanceof SchemaObject)) return NO_SUCH_OVERLOAD;
    return !Object.hasOwn(other.data, name) || equals(this.data[name] ?? null, other.data[name] ?? null);
  }

  toPlain(): unknown {
    return this.data;
  }
}

/** The items of the right operand as the server takes them: bare data, for the left list's schema to type. */
function untypedItems(list: List): Value[] {
  spend(sizeOf(list));
  // An item that does not fit its schema becomes a value of its own, which matches nothing.
  return itemsOf(list).map((item) => (item instanceof Failure ? new Preserved(item.message) : untyped(item)));
}

class SchemaList extends BoxedList {
  private converted: Result[] | undefined;

  constructor(
    readonly data: readonly Value[],
    protected readonly itemSchema: SchemaNode,
  ) {
    super();
  }

  override get withoutSchema(): Value {
    return this.data;
  }

  override get goType(): string {
    return '*common.unstructuredList';
  }

  at(index: number): Result {
    return this.converted?.[index] ?? nodeValue(this.data[index], this.itemSchema);
  }

  items(): readonly Result[] {
    this.converted ??= this.data.map((item) => nodeValue(item, this.itemSchema));
    return this.converted;
  }

  override get size(): number {
    return this.data.length;
  }

  contains(value: Value): boolean | Failure {
    spend(this.size);
    let failure: Failure | undefined;
    for (const item of this.items()) {
      const same = equalsDirectly(item, value);
      if (same === true) return true;
      if (same !== false) failure ??= same;
    }
    return failure ?? false;
  }

  concat(other: List): Result {
    spend(this.size);
    return new SchemaList([...this.data, ...untypedItems(other)], this.itemSchema);
  }

  equals(other: Value): boolean | Failure {
    if (!isList(other)) return NO_SUCH_OVERLOAD;
    spend(this.size);
    return this.size === sizeOf(other) && this.sameItems(other);
  }

  protected get isExact(): boolean {
    return profileOf(this.itemSchema.origin.kubeVersion).exactKeyedLists;
  }

  protected sameItems(other: List): boolean | Failure {
    for (let index = 0; index < this.size; index++) {
      const same = equalsDirectly(this.at(index), itemAt(other, index));
      if (same !== true) return same;
    }
    return true;
  }

  toPlain(): unknown {
    return this.data.map((item) => (item instanceof Boxed ? item.toPlain() : item));
  }
}

/**
 * A set's members are keys of a Go map. An object, list or bytes member makes the server panic, and a
 * whole number or a time is never found, since the set holds it as written and the other side as typed.
 */
function member<T extends Result>(item: T, ofEmptySet = false): T {
  if (isArray(item) || isJsonMap(item) || item instanceof Bytes) {
    const panic = ofEmptySet ? 'hash of unhashable type:' : 'runtime error: hash of unhashable type';
    throw new Abort(new Failure(`internal error: ${panic} ${goNativeType(item)}`));
  }
  return item;
}

class SchemaSet extends SchemaList {
  private known: Set<Value> | undefined;

  override get goType(): string {
    return '*common.unstructuredSetList';
  }

  private get members(): Set<Value> {
    this.known ??= new Set(this.data.map((item) => member(item)));
    return this.known;
  }

  protected override sameItems(other: List): boolean {
    const { members } = this;
    const items = untypedItems(other);
    return items.every((item) => members.has(member(item))) && (!this.isExact || new Set(items).size === members.size);
  }

  /** Before 1.37 the server adds to this set's own members, so the same sum worked out again adds nothing. */
  override concat(other: List): Result {
    spend(this.size);
    const members = this.isExact ? new Set(this.members) : this.members;
    const added = untypedItems(other).filter(
      (item) => !members.has(member(item, members.size === 0)) && members.add(item),
    );
    return new SchemaSet([...this.data, ...added], this.itemSchema);
  }
}

class SchemaKeyedList extends SchemaList {
  constructor(
    data: readonly Value[],
    itemSchema: SchemaNode,
    private readonly keyNames: readonly string[],
  ) {
    super(data, itemSchema);
  }

  override get goType(): string {
    return '*common.unstructuredMapList';
  }

  /** The server looks a key up by its escaped name, so a key such as `namespace` tells no items apart. */
  private keyOf(item: Value): unknown {
    if (!isJsonMap(item)) return Symbol();
    const parts = this.keyNames.map((name) => findIn(item, escapeName(name) ?? name) ?? null);
    // Up to three keys are hashed as they are, like the members of a set. More are printed first.
    if (parts.length <= 3) for (const part of parts) member(part);
    return JSON.stringify(parts.map((part) => (typeof part === 'string' ? [part] : String(part))));
  }

  protected override sameItems(other: List): boolean | Failure {
    const byKey = new Map(this.data.map((item, index) => [this.keyOf(item), index]));
    const seen = new Set<number | undefined>();
    for (const item of itemsOf(other)) {
      const index = item instanceof Failure ? undefined : byKey.get(this.keyOf(untyped(item)));
      const same = index !== undefined && equalsDirectly(this.at(index), item);
      if (same !== true) return same;
      seen.add(index);
    }
    return !this.isExact || seen.size === byKey.size;
  }

  override concat(other: List): Result {
    spend(this.size);
    const byKey = new Map(this.data.map((item, index) => [this.keyOf(item), index]));
    const merged = [...this.data];
    for (const item of untypedItems(other)) merged[byKey.get(this.keyOf(item)) ?? merged.length] = item;
    return new SchemaKeyedList(merged, this.itemSchema, this.keyNames);
  }
}

/** Data with no type in its schema. A rule cannot read it, but it counts when its parent is compared. */
class Preserved extends Boxed {
  constructor(readonly data: Value) {
    super();
  }
  override get withoutSchema(): Value {
    return this.data;
  }
  get typeName(): string {
    return 'unknown';
  }
  equals(other: Value): boolean | Failure {
    return equals(this.data, untyped(other));
  }
  toPlain(): unknown {
    return this.data;
  }
}

function listValue(data: readonly Value[], { items, listType, keywords }: SchemaNode): Result {
  if (!items) return new Failure('invalid array type, expected Items with a non-empty Schema');
  if (listType === 'map') return new SchemaKeyedList(data, items, keywords['x-kubernetes-list-map-keys'] ?? []);
  if (listType === 'set') return new SchemaSet(data, items);
  if (!listType || listType === 'atomic') return new SchemaList(data, items);
  return new Failure(`invalid x-kubernetes-list-type, expected 'map', 'set' or 'atomic' but got ${listType}`);
}

function stringValue(text: string, format: string | undefined): Result {
  switch (format) {
    case 'duration': {
      const nanos = parseSchemaDuration(text);
      return nanos === undefined
        ? new Failure(`Invalid duration ${text}: unable to parse ${text} as duration`)
        : new Duration(nanos);
    }
    case 'date':
    case 'date-time': {
      const time =
        format === 'date'
          ? parseDate(text)
          : (parseRfc3339(text || '1970-01-01T00:00:00Z') ?? parseRfc3339(`${text}Z`));
      return time
        ? new Timestamp(time.nanos, time.offset)
        : new Failure(`Invalid ${format} formatted string ${text}: ${timeError(text, format)}`);
    }
    case 'byte': {
      const decoded = decodeUrlBase64(text);
      return typeof decoded === 'string'
        ? new Failure(`Invalid byte formatted string ${text}: ${decoded}`)
        : new Bytes(decoded);
    }
    default:
      return text;
  }
}

function unexpected(wanted: string, data: Value): Failure {
  return new Failure(`invalid data, expected ${wanted}, got ${goNativeType(data)}`);
}

const resourceNodes = new WeakMap<SchemaNode, SchemaNode>();

function resourceNode(node: SchemaNode): SchemaNode {
  return cached(resourceNodes, node, () => new SchemaNode(asResource(node.schema), node.origin));
}

export function schemaValue(json: unknown, schema: Schema, resourceRoot: boolean): Result {
  return nodeValue(json, SchemaNode.of(resourceRoot ? asResource(schema) : schema));
}

export function nodeValue(json: unknown, node: SchemaNode): Result {
  const schema = node.keywords;
  const data = (typeof json === 'bigint' ? narrow(json) : (json ?? null)) as Value;
  if (data === null)
    return schema.nullable ? null : new Failure('invalid data, got null for schema with nullable=false');
  if (schema['x-kubernetes-int-or-string']) {
    if (typeof data === 'string' || isInt(data)) return data;
    return new Failure('invalid data, expected XIntOrString value to be either a string or integer');
  }
  switch (schema.type) {
    case 'object':
      if (!isJsonMap(data)) return new Failure('invalid data, expected a map for the provided schema with type=object');
      return new SchemaObject(data, node.resourceRoot ? resourceNode(node) : node);
    case 'array':
      return isArray(data)
        ? listValue(data, node)
        : new Failure('invalid data, expected an array for the provided schema with type=array');
    case 'string':
      return typeof data === 'string' ? stringValue(data, schema.format) : unexpected('string', data);
    case 'number':
      if (typeof data === 'number' || typeof data === 'bigint') return double(Number(data));
      return data instanceof Double ? data : unexpected('float', data);
    case 'integer':
      return isInt(data) ? data : unexpected('int', data);
    case 'boolean':
      return typeof data === 'boolean' ? data : unexpected('bool', data);
    default:
      if (node.preservesUnknown) return new Preserved(data);
      return new Failure(
        `invalid type, expected object, array, number, integer, boolean or string, or no type with x-kubernetes-int-or-string or x-kubernetes-preserve-unknown-fields is true, got ${schema.type ?? ''}`,
      );
  }
}
