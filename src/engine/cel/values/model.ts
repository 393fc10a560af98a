// How CEL values are held. Parsed JSON is a value as it stands, so judging a write copies nothing.
// Whatever JSON cannot say is a subclass of Boxed.

/** A number while it is a safe integer, a bigint beyond that. */
export type Int = number | bigint;
/** A number unless that would be read as an int, in which case a Double. */
export type Real = number | Double;
export type JsonMap = { readonly [key: string]: Value | undefined };
export type List = readonly Value[] | BoxedList;
export type MapLike = JsonMap | BoxedMap;
export type Value = null | boolean | string | number | bigint | readonly Value[] | JsonMap | Boxed;
export type Result = Value | Failure;

/** The common ancestor of Boxed and Failure, so that one test tells both from parsed JSON. */
export abstract class NotJson {
  declare protected readonly notJson: true;
}

/** A run-time error. It is a value, because `&&` and `||` may absorb it and a stack trace would only cost time. */
export class Failure extends NotJson {
  constructor(readonly message: string) {
    super();
  }
}

/** For the hottest paths: `instanceof` is slower than these two tests on what is most often there. */
export function isFailure(value: Result): value is Failure {
  return typeof value === 'object' && !Array.isArray(value) && value instanceof Failure;
}

/** Thrown to end a whole evaluation, where no operator may absorb the failure. */
export class Abort {
  constructor(readonly failure: Failure) {}
}

/** No overload takes these arguments. The server words this error in a way of its own. */
export class NoSuchOverload extends Failure {
  constructor(call?: string) {
    super(call === undefined ? 'no such overload' : `no such overload: ${call}`);
  }
}

export const NO_SUCH_OVERLOAD: Failure = new NoSuchOverload();

export abstract class Boxed extends NotJson {
  /** The name of this value's CEL type. */
  abstract get typeName(): string;
  /** `==`, with this value on the left and anything but null on the right. */
  abstract equals(other: Value): boolean | Failure;
  abstract toPlain(): unknown;
  /** The size that run-time cost is worked out from. */
  get size(): number {
    return 1;
  }
  /** The Go type that holds it on the server, where its CEL type does not tell. */
  get goType(): string | undefined {
    return undefined;
  }
  /** The data under a value that a schema types. */
  get withoutSchema(): Value {
    return this;
  }
}

/** The server falls back on the bare data in places, and loses the schema. */
export function untyped(value: Value): Value {
  return value instanceof Boxed ? value.withoutSchema : value;
}

export abstract class BoxedList extends Boxed {
  get typeName(): string {
    return 'list';
  }
  abstract at(index: number): Result;
  abstract items(): readonly Result[];
  abstract contains(value: Value): boolean | Failure;
  abstract concat(other: List): Result;
}

export abstract class BoxedMap extends Boxed {
  get typeName(): string {
    return 'map';
  }
  abstract find(key: Value): Result | undefined;
  abstract keys(): readonly Value[];
}

/** A number that is neither a JS number nor a bigint. It is compared by value with the other kinds of number. */
export abstract class BoxedNumber extends Boxed {
  abstract readonly value: number | bigint;
  equals(other: Value): boolean {
    const number = numberOf(other);
    return number !== undefined && compareNumbers(this.value, number, isReal(this) || isReal(other)) === 0;
  }
}

export class Double extends BoxedNumber {
  constructor(readonly value: number) {
    super();
  }
  get typeName(): string {
    return 'double';
  }
  toPlain(): number {
    return this.value;
  }
}

export class Uint extends BoxedNumber {
  constructor(readonly value: bigint) {
    super();
  }
  get typeName(): string {
    return 'uint';
  }
  toPlain(): Int {
    return narrow(this.value);
  }
}

export class Bytes extends Boxed {
  constructor(readonly value: Buffer) {
    super();
  }
  get typeName(): string {
    return 'bytes';
  }
  override get size(): number {
    return this.value.length;
  }
  equals(other: Value): boolean {
    return other instanceof Bytes && this.value.equals(other.value);
  }
  toPlain(): string {
    return this.value.toString('base64');
  }
}

export class TypeValue extends Boxed {
  constructor(readonly name: string) {
    super();
  }
  get typeName(): string {
    return 'type';
  }
  equals(other: Value): boolean {
    return other instanceof TypeValue && other.name === this.name;
  }
  toPlain(): string {
    return this.name;
  }
}

export function double(value: number): Real {
  return Number.isSafeInteger(value) ? new Double(value) : value;
}

export function floatOf(value: Real): number {
  return typeof value === 'number' ? value : value.value;
}

/** An integer in the form that Int asks for. */
export function narrow(value: bigint): Int {
  return value >= -9007199254740991n && value <= 9007199254740991n ? Number(value) : value;
}

export function isInt(value: Result): value is Int {
  return Number.isSafeInteger(value) || typeof value === 'bigint';
}

export function isReal(value: Result): value is Real {
  return typeof value === 'number' ? !Number.isSafeInteger(value) : value instanceof Double;
}

/** The numeric value of an int, a uint or a double. */
export function numberOf(value: Result): number | bigint | undefined {
  if (typeof value === 'number' || typeof value === 'bigint') return value;
  return value instanceof BoxedNumber ? value.value : undefined;
}

/** -1, 0, 1 or NaN. When either side is a double the server rounds the other to one first. */
export function compareNumbers(a: number | bigint, b: number | bigint, asDoubles: boolean): number {
  const left = asDoubles ? Number(a) : a;
  const right = asDoubles ? Number(b) : b;
  if (left < right) return -1;
  if (left > right) return 1;
  return left >= right ? 0 : Number.NaN;
}

export function isJsonMap(value: unknown): value is JsonMap {
  return typeof value === 'object' && value !== null && !(value instanceof NotJson) && !Array.isArray(value);
}

export function isArray(value: unknown): value is readonly Value[] {
  return Array.isArray(value);
}

export function isList(value: Result): value is List {
  return Array.isArray(value) || value instanceof BoxedList;
}

export function isMap(value: Result): value is MapLike {
  return value instanceof BoxedMap || isJsonMap(value);
}

export function typeNameOf(value: Value): string {
  switch (typeof value) {
    case 'string':
      return 'string';
    case 'boolean':
      return 'bool';
    case 'bigint':
      return 'int';
    case 'number':
      return Number.isSafeInteger(value) ? 'int' : 'double';
    default:
      if (value === null) return 'null_type';
      if (value instanceof Boxed) return value.typeName;
      return Array.isArray(value) ? 'list' : 'map';
  }
}
