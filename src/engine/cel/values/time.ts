import { durationSeconds } from '../go/duration.js';
import { formatDecimal } from '../go/strconv.js';
import { formatRfc3339, parseRfc3339 } from '../go/time.js';
import { Boxed, type Value } from './model.js';

export class Duration extends Boxed {
  constructor(readonly nanos: bigint) {
    super();
  }
  get typeName(): string {
    return 'google.protobuf.Duration';
  }
  equals(other: Value): boolean {
    return other instanceof Duration && other.nanos === this.nanos;
  }
  toPlain(): string {
    return `${formatDecimal(durationSeconds(this.nanos))}s`;
  }
}

export class Timestamp extends Boxed {
  /**
   * @param nanos since 1970-01-01T00:00:00Z
   * @param offset the seconds east of UTC that it was written with, which only `string()` shows
   */
  constructor(
    readonly nanos: bigint,
    readonly offset: number = 0,
  ) {
    super();
  }

  static fromMillis(millis: number): Timestamp {
    return new Timestamp(BigInt(Math.trunc(millis)) * 1_000_000n);
  }

  static parse(text: string): Timestamp | undefined {
    const time = parseRfc3339(text);
    return time && new Timestamp(time.nanos, time.offset);
  }

  get typeName(): string {
    return 'google.protobuf.Timestamp';
  }
  equals(other: Value): boolean {
    return other instanceof Timestamp && other.nanos === this.nanos;
  }
  toPlain(): string {
    return formatRfc3339(this);
  }
}
