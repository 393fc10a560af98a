// The object that a proof is about. Each place in it is a set of uninterpreted functions of the list indexes and map
// keys that lead there. Places are made as expressions reach them, so a query holds only the schema that it needs.

import { EACH, type KeyPath, own, sameJson } from '../../../model/index.js';
import {
  convertedType,
  isOpen,
  isResourceField,
  itemSchema,
  mapValueSchema,
  propertySchema,
  type Schema,
  type SchemaNode,
  TEXT,
  TEXTS,
} from '../../schema/index.js';
import { testsStrings } from '../keywords.js';
import type { IndexRange, SmtQuery } from './query.js';
import { apply, FALSE, type SmtSort, type SmtTerm, type SortedTerm, TRUE, Unsupported } from './terms.js';
import { branch, ERROR, type Evaluated, fromJson, given, NULL, scalar } from './values.js';

/** How CEL sees data: typed by a CRD's schema, as JSON out of a CRD rule's optional, or as JSON in a policy. */
export type DataView = 'typed' | 'untyped' | 'policy';

const METADATA = {
  name: TEXT,
  generateName: TEXT,
  namespace: TEXT,
  generation: { type: 'integer' },
  labels: TEXTS,
  annotations: TEXTS,
};
/** Where two schemas agree on these, the same request gives them the same value. */
const DECODING = [
  'type',
  'nullable',
  'default',
  'x-kubernetes-int-or-string',
  'x-kubernetes-embedded-resource',
] as const;
const TYPING = [
  'format',
  'x-kubernetes-list-type',
  'x-kubernetes-list-map-keys',
  'x-kubernetes-preserve-unknown-fields',
] as const;

function decodesAlike(a: Schema, b: Schema): boolean {
  return (
    DECODING.every((key) => sameJson(a[key], b[key])) && typeof a.additionalProperties === typeof b.additionalProperties
  );
}

function membersOf(schema: Schema): Record<string, Schema | undefined> {
  const fields = Object.entries(schema.properties ?? {}).map(([name, one]) => [`.${name}`, one]);
  return { items: itemSchema(schema), values: mapValueSchema(schema), ...Object.fromEntries(fields) };
}

/** Whether two schemas differ at most in what they accept. */
export function sameShape(a: Schema | undefined, b: Schema | undefined): boolean {
  if (a === b || !a || !b) return a === b;
  if (!decodesAlike(a, b) || !TYPING.every((key) => sameJson(a[key], b[key]))) return false;
  const [ours, theirs] = [membersOf(a), membersOf(b)];
  return Object.keys({ ...ours, ...theirs }).every((key) => sameShape(ours[key], theirs[key]));
}

/** Comparing or joining sets, or hashing bytes, can make the server panic, and no `||` absorbs that. */
export function mayPanic(schema: Schema | undefined): boolean {
  if (!schema) return false;
  return (
    schema['x-kubernetes-list-type'] === 'set' ||
    schema.format === 'byte' ||
    Object.values(membersOf(schema)).some(mayPanic)
  );
}

function resourceField(schema: Schema, name: string): Schema {
  const declared = propertySchema(schema, name);
  if (name !== 'metadata') return declared ?? TEXT;
  return { ...declared, type: 'object', properties: { ...METADATA, ...declared?.properties } };
}

/** Says which paths of an update hold the very values of the old object. */
export interface Unchanged {
  old: InputPlace;
  at(path: readonly string[]): boolean;
}

/** One place of the schema, in one object. */
export class InputPlace {
  /** Whether anything depends on the value here, and not just on its being there. */
  isRead = false;
  areKeysRead = false;
  readonly fields: Map<string, InputPlace> = new Map();
  /** Whether it may hold keys that the schema does not name. */
  readonly isOpen: boolean;
  private readonly absentNames = new Set<string>();
  private memberPlace: InputPlace | undefined;

  /** `node` has the place's rules. */
  constructor(
    readonly name: string,
    readonly schema: Schema,
    readonly node?: SchemaNode | undefined,
    private readonly options: {
      isOpen?: boolean;
      isMetadata?: boolean;
      path?: readonly string[];
      unchanged?: Unchanged | undefined;
    } = {},
  ) {
    this.isOpen = options.isOpen || isOpen(schema);
  }

  get isResource(): boolean {
    return this.node?.resourceRoot === true;
  }

  get isMetadata(): boolean {
    return this.options.isMetadata === true;
  }

  /** Grows as more of the object is reached. */
  get reach(): number {
    return [...this.fields.values(), this.memberPlace].reduce(
      (total, one) => total + (one?.reach ?? 0),
      1 + Number(this.isRead) + Number(this.areKeysRead),
    );
  }

  /** The fields at or below this place that were asked for, and that no object can have. */
  missingFields(): KeyPath[] {
    const children = [...this.fields, [EACH, this.memberPlace] as const];
    const below = children.flatMap(([key, place]) => place?.missingFields().map((path) => [key, ...path]) ?? []);
    return [...Array.from(this.absentNames, (name) => [name]), ...below];
  }

  field(name: string): InputPlace | undefined {
    const implied = this.isResource && isResourceField(name);
    const schema = implied ? resourceField(this.schema, name) : propertySchema(this.schema, name);
    if (!schema) {
      if (!this.isOpen) this.absentNames.add(name);
      return undefined;
    }
    const { unchanged } = this.options;
    const path = [...(this.options.path ?? []), name];
    const isMetadata = implied && name === 'metadata';
    const place =
      this.fields.get(name) ??
      (unchanged?.at(path)
        ? (path.reduce<InputPlace | undefined>((above, key) => above?.field(key), unchanged.old) as InputPlace)
        : new InputPlace(`${this.name}[${JSON.stringify(name)}]`, schema, this.node?.property(name), {
            isOpen: isMetadata,
            isMetadata,
            path,
            unchanged,
          }));
    this.fields.set(name, place);
    return place;
  }

  /** A list's items or a map's values. A list passes its openness on to its items. */
  get members(): InputPlace {
    const items = itemSchema(this.schema);
    const schema = items ?? mapValueSchema(this.schema);
    if (!schema) throw new Unsupported();
    this.memberPlace ??= new InputPlace(`${this.name}[*]`, schema, this.node?.items ?? this.node?.values, {
      isOpen: Boolean(items) && this.isOpen,
    });
    return this.memberPlace;
  }

  get readMembers(): InputPlace | undefined {
    return this.memberPlace?.isRead ? this.memberPlace : undefined;
  }
}

/** A field of an object. One that only the viewing schema has is absent, or holds that schema's default. */
export interface InputField {
  present: SmtTerm;
  input?: Input;
  fallback?: Schema;
}

/** The value at a place, for some indexes and keys, as `schema` describes it. That is the place's own, or a new CRD's. */
export class Input {
  constructor(
    readonly query: SmtQuery,
    readonly place: InputPlace,
    readonly view: DataView,
    readonly schema: Schema = place.schema,
    private readonly indexes: readonly SortedTerm[] = [],
  ) {}

  as(view: DataView, schema: Schema = this.schema): Input {
    return new Input(this.query, this.place, view, schema, this.indexes);
  }

  /** The same value as the schema that it was written under has it. */
  get asStored(): Input {
    return this.as('typed', this.place.schema);
  }

  read(): this {
    this.place.isRead = true;
    return this;
  }

  term(
    aspect: 'present' | 'null' | 'int?' | 'list?' | 'bool' | 'int' | 'real' | 'string' | 'size',
    sort: SmtSort,
  ): SmtTerm {
    return this.query.symbol(`${aspect} ${this.place.name}`, sort, this.indexes);
  }

  /** Names the whole value, as the argument of an unknown function. */
  get identity(): { key: string; args: readonly SortedTerm[] } {
    if (mayPanic(this.schema)) throw new Unsupported();
    const reshaped = !sameShape(this.place.schema, this.schema);
    return { key: `${this.place.name} ${this.view}${reshaped ? ' reshaped' : ''}`, args: this.indexes };
  }

  get isNull(): SmtTerm {
    return this.schema.nullable ? this.term('null', 'Bool') : FALSE;
  }

  /** Whether an int-or-string or a number was sent as an integer. */
  get isInt(): SmtTerm {
    if (this.schema['x-kubernetes-int-or-string'] || this.schema.type === 'number') return this.term('int?', 'Bool');
    return String(this.schema.type === 'integer');
  }

  /** Whether a list was sent for a string. The server lets one pass under a format that it tests. */
  get isList(): SmtTerm {
    const { type, format, enum: choices = [[]] } = this.place.schema;
    const passes = type === 'string' && testsStrings(format) && choices.some(Array.isArray);
    return passes ? this.term('list?', 'Bool') : FALSE;
  }

  get isMap(): boolean {
    return mapValueSchema(this.schema) !== undefined;
  }

  /** A list's items, or a map's keys. */
  get range(): IndexRange {
    // A null that one schema drops from a map is one more key to the other.
    if (Boolean(mapValueSchema(this.schema)?.nullable) !== Boolean(mapValueSchema(this.place.schema)?.nullable))
      throw new Unsupported();
    const { minItems, maxItems, minProperties, maxProperties } = this.place.schema;
    const [least, most] = (this.isMap ? [minProperties, maxProperties] : [minItems, maxItems]).map((limit) =>
      limit === undefined ? undefined : Math.max(Number(limit), 0),
    );
    return { length: this.term('size', 'Int'), least, most };
  }

  keyAt(index: SmtTerm): SmtTerm {
    this.place.areKeysRead = true;
    return this.query.symbol(`key ${this.place.name}`, 'String', [...this.indexes, { term: index, sort: 'Int' }]);
  }

  private below(place: InputPlace, schema: Schema | undefined, indexes: readonly SortedTerm[]): Input {
    if (!schema || !decodesAlike(place.schema, schema)) throw new Unsupported();
    // Under such a format, a string or a list passes for any of these too.
    if (['object', 'array', 'boolean'].includes(schema.type ?? '') && testsStrings(place.schema.format))
      throw new Unsupported();
    return new Input(this.query, place, this.view, schema, indexes);
  }

  /** The item at an index, or the value of a key. */
  member(key: SmtTerm): Input {
    const schema = itemSchema(this.schema) ?? mapValueSchema(this.schema);
    return this.below(this.place.members, schema, [
      ...this.indexes,
      { term: key, sort: this.isMap ? 'String' : 'Int' },
    ]);
  }

  field(name: string): InputField {
    const { place, schema, view } = this;
    const implied = place.isResource && isResourceField(name);
    const seen = implied ? resourceField(schema, name) : own(schema.properties, name);
    const hidden = place.isMetadata && view !== 'policy' && name !== 'name' && name !== 'generateName';
    const stored = place.field(name);
    const open = place.isOpen || schema['x-kubernetes-preserve-unknown-fields'];
    if (hidden || (open && !(stored && seen))) throw new Unsupported();
    if (!seen) return { present: FALSE };
    // A create drops the status after it has been given its default.
    if (!stored && seen.default !== undefined && name === 'status' && !place.node?.parent) throw new Unsupported();
    if (!stored) return seen.default === undefined ? { present: FALSE } : { present: TRUE, fallback: seen };
    const input = this.below(stored, schema === place.schema ? stored.schema : seen, this.indexes);
    return { present: input.term('present', 'Bool'), input };
  }

  /** Whether reading the value can fail, as that of a time that does not parse does. */
  get mayFail(): boolean {
    return this.isConverted || (this.view === 'typed' && this.isList !== FALSE);
  }

  private get isConverted(): boolean {
    return this.view !== 'policy' && convertedType(this.schema) !== undefined;
  }

  value(): Evaluated {
    this.read();
    return branch(
      this.isNull,
      () => given(NULL),
      () => this.nonNull(),
    );
  }

  nonNull(): Evaluated {
    // Where no schema types it, such a list is a value that nothing is known of.
    const list = (): Evaluated =>
      this.view === 'typed' ? ERROR : given({ kind: 'opaque', typeName: 'list', term: this.term('int', 'Int') });
    return branch(this.isList, list, () => this.asDeclared());
  }

  private asDeclared(): Evaluated {
    const { query, schema, view } = this.read();
    const int = (): Evaluated => scalar('int', this.term('int', 'Int'));
    const string = (): Evaluated => scalar('string', this.term('string', 'String'));
    const double = (): Evaluated => scalar('double', this.term('real', 'Real'));
    if (schema['x-kubernetes-int-or-string']) return branch(this.isInt, int, string);
    // Out of an optional, such a value no longer has the type that the checker gave it.
    if (view === 'untyped' && (this.isConverted || schema.type === 'number')) throw new Unsupported();
    switch (schema.type) {
      case 'boolean':
        return scalar('bool', this.term('bool', 'Bool'));
      case 'integer':
        return int();
      case 'number':
        return view === 'typed'
          ? double()
          : branch(this.isInt, () => scalar('int', apply('to_int', this.term('real', 'Real'))), double);
      case 'string': {
        if (!this.isConverted) return string();
        const text: SortedTerm[] = [{ term: this.term('string', 'String'), sort: 'String' }];
        const [term, ok] = [
          query.unknown(`as ${schema.format}`, 'Int', text),
          query.unknown(`is ${schema.format}`, 'Bool', text),
        ];
        return schema.format === 'duration'
          ? scalar('duration', term, ok)
          : given({ kind: 'opaque', term, typeName: convertedType(schema)?.name }, ok);
      }
      case 'array':
        return given({
          kind: 'list',
          input: this,
          segments: [{ ...this.range, at: (index) => this.member(index).value() }],
        });
      case 'object': {
        if (!this.isMap) return given({ kind: 'object', input: this });
        const segments = [{ ...this.range, at: (index: SmtTerm) => scalar('string', this.keyAt(index)) }];
        return given({
          kind: 'map',
          input: this,
          keys: { kind: 'list', segments },
          get: (key) => this.member(key).value(),
        });
      }
      default:
        throw new Unsupported();
    }
  }
}

/** The value of a field that is present. */
export function fieldValue({ input, fallback }: InputField): Evaluated {
  if (input) return input.value();
  const plain =
    ['integer', 'boolean'].includes(fallback?.type ?? '') || (fallback?.type === 'string' && !fallback.format);
  if (!plain) throw new Unsupported();
  return given(fromJson(fallback?.default));
}
