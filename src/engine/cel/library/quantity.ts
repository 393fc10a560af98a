// Resource quantities, such as `500m` and `1.5Gi`.

import { parseInteger } from '../go/strconv.js';
import { BOOL, DOUBLE, INT, objectType, STRING } from '../types.js';
import { fitsInt } from '../values/arithmetic.js';
import { spend } from '../values/effort.js';
import { compareNumbers, double, Failure, type Int, NO_SUCH_OVERLOAD, narrow, type Value } from '../values/model.js';
import { comparisons } from './comparisons.js';
import { fn, method, type Overload, SCAN } from './overload.js';
import { LibraryValue } from './value.js';

const QUANTITY = objectType<Quantity>('kubernetes.Quantity');

const BAD_FORM = new Failure(
  "quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'",
);
const BAD_SUFFIX = new Failure("unable to parse quantity's suffix");
const BAD_NUMBER = new Failure('unable to parse numeric part of quantity');
const POWERS_OF_TEN = new Map(Object.entries({ n: -9, u: -6, m: -3, '': 0, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 }));
const POWERS_OF_TWO = new Map(Object.entries({ Ki: 10, Mi: 20, Gi: 30, Ti: 40, Pi: 50, Ei: 60 }));
const NANO = -9;

function tenTo(power: number): bigint {
  // An exponent comes from the object being judged, and may be in the billions.
  spend(power * 100);
  return 10n ** BigInt(power);
}

/** `digits` × 10^`scale`. */
class Quantity extends LibraryValue {
  /**
   * @param compact whether the server holds it in 64 bits. Only then can it be an integer, so `1.5Gi` is none.
   * @param computed whether it came from `add` or `sub`
   */
  constructor(
    readonly digits: bigint,
    readonly scale: number,
    readonly compact: boolean,
    readonly computed: boolean = false,
  ) {
    super(QUANTITY);
  }

  private digitsAt(scale: number): bigint {
    return this.digits === 0n ? 0n : this.digits * tenTo(this.scale - scale);
  }

  compare(other: Quantity): number {
    const scale = Math.min(this.scale, other.scale);
    return compareNumbers(this.digitsAt(scale), other.digitsAt(scale), false);
  }

  plus(other: Quantity, sign: bigint): Quantity {
    const compact = this.compact && other.compact;
    if (compact && other.digits === 0n) return new Quantity(this.digits, this.scale, true, true);
    // The server negates in 64 bits, where the least integer stays as it is. If that overflows, it starts again.
    const wrapped = new Quantity(BigInt.asIntN(64, other.digits * sign), other.scale, true, true);
    if (compact && this.digits === 0n) return wrapped;
    const scale = Math.min(this.scale, other.scale);
    const [left, right] = [this.digitsAt(scale), wrapped.digitsAt(scale)];
    if (compact && [left, right, left + right].every(fitsInt)) return new Quantity(left + right, scale, true, true);
    return new Quantity(left + other.digitsAt(scale) * sign, scale, false, true);
  }

  asInteger(): Int | undefined {
    if (!this.compact || this.scale < 0 || (this.scale > 18 && this.digits !== 0n)) return undefined;
    const value = this.digitsAt(0);
    return fitsInt(value) ? narrow(value) : undefined;
  }

  asFloat(): number {
    // Go's Pow10 multiplies or divides two table entries, which is not always the nearest double.
    const size = Math.abs(this.scale);
    const [high, low] = [size - (size % 32), Number(`1e${size % 32}`)];
    return Number(this.digits) * (this.scale < 0 ? Number(`1e-${high}`) / low : Number(`1e${high}`) * low);
  }

  /** The server cannot have a computed quantity on the right of `==`. */
  override equals(other: Value): boolean | Failure {
    return other instanceof Quantity && !other.computed ? this.compare(other) === 0 : NO_SUCH_OVERLOAD;
  }

  toPlain(): string {
    return this.scale === 0 ? String(this.digits) : `${this.digits}e${this.scale}`;
  }
}

function powerOfTen(suffix: string): number | undefined {
  const written = /^[eE]/.test(suffix) ? parseInteger(suffix.slice(1)) : undefined;
  return (
    POWERS_OF_TEN.get(suffix) ??
    (written !== undefined && fitsInt(written) ? Number(BigInt.asIntN(32, written)) : undefined)
  );
}

/** A magnitude in billionths, rounded up. */
function inNanos(digits: bigint, scale: number): bigint {
  if (scale >= NANO) return digits * tenTo(scale - NANO);
  const unit = tenTo(NANO - scale);
  return (digits + unit - 1n) / unit;
}

function toQuantity(text: string): Quantity | Failure {
  spend(text.length * 10);
  const match = /^([+-]?)(\d*)(?!\d)(?:\.(\d*)(?!\d))?([eEinumkKMGTP]*[+-]?\d*)$/.exec(text);
  if (!match || text === '') return BAD_FORM;
  const [, signText, written = '', fraction = '', suffix = ''] = match;
  const bits = POWERS_OF_TWO.get(suffix);
  const power = bits ? 0 : powerOfTen(suffix);
  if (power === undefined) return BAD_SUFFIX;

  const sign = signText === '-' ? -1n : 1n;
  const whole = written.replace(/^0+/, '') || '0';
  const digits = BigInt(whole + fraction) << BigInt(bits ?? 0);
  const scale = power - fraction.length;
  const short = bits
    ? fraction === '' && whole.length + Math.trunc((bits * 3) / 10) <= 14
    : whole.length + fraction.length <= 18;
  if (short && scale >= NANO && fitsInt(digits)) return new Quantity(digits * sign, scale, true);

  if (written + fraction === '') return BAD_NUMBER;
  if (digits === 0n) return new Quantity(0n, scale, false);
  const nanos = inNanos(digits, scale);
  const largest = 2n ** 63n - 1n;
  return bits && nanos > largest * tenTo(-NANO)
    ? new Quantity(largest * sign, 0, false)
    : new Quantity(nanos * sign, NANO, false);
}

export function quantities(): Overload[] {
  return [
    fn('quantity', [STRING], QUANTITY, toQuantity, SCAN),
    fn('isQuantity', [STRING], BOOL, (text) => toQuantity(text) instanceof Quantity, SCAN),
    // Documented as a method, but declared as a function.
    fn('sign', [QUANTITY], INT, ({ digits }) => compareNumbers(digits, 0n, false)),
    ...comparisons(QUANTITY),
    method('asApproximateFloat', [QUANTITY], DOUBLE, (quantity) => double(quantity.asFloat())),
    method('isInteger', [QUANTITY], BOOL, (quantity) => quantity.asInteger() !== undefined),
    method(
      'asInteger',
      [QUANTITY],
      INT,
      (quantity) => quantity.asInteger() ?? new Failure('cannot convert value to integer'),
    ),
    ...Object.entries({ add: 1n, sub: -1n }).flatMap(([name, sign]) => [
      method(name, [QUANTITY, QUANTITY], QUANTITY, (a, b) => a.plus(b, sign)),
      method(name, [QUANTITY, INT], QUANTITY, (a, b) => a.plus(new Quantity(BigInt(b), 0, true), sign)),
    ]),
  ];
}
