// Dates and times as Go's time package reads and writes them.

export const NANOS_PER_SECOND = 1_000_000_000n;

export interface Instant {
  /** Since 1970-01-01T00:00:00Z. */
  readonly nanos: bigint;
  /** Seconds east of UTC. */
  readonly offset: number;
}

// Go takes a one-digit hour, and a comma before the fraction.
const DATE_TIME = /^(\d{4}-\d\d-\d\d)T(\d\d?):(\d\d):(\d\d)(?:[.,](\d+))?(?:Z|([+-])(\d\d):(\d\d))$/;

/** Whole seconds since the epoch, rounded down. */
export function epochSeconds(nanos: bigint): number {
  return Number(nanos / NANOS_PER_SECOND) - (nanos % NANOS_PER_SECOND < 0n ? 1 : 0);
}

export function nanosWithinSecond(nanos: bigint): number {
  return Number(((nanos % NANOS_PER_SECOND) + NANOS_PER_SECOND) % NANOS_PER_SECOND);
}

/** `YYYY-MM-DD`, as its midnight in UTC. */
export function parseDate(text: string): Instant | undefined {
  if (!/^\d{4}-\d\d-\d\d$/.test(text)) return undefined;
  const date = new Date(`${text}T00:00:00Z`);
  // Date rolls February 30 over into March.
  if (date.getUTCDate() !== Number(text.slice(8))) return undefined;
  return { nanos: BigInt(date.getTime()) * 1_000_000n, offset: 0 };
}

export function parseRfc3339(text: string): Instant | undefined {
  const [, day = '', h, m, s, fraction = '', sign, zoneH = '0', zoneM = '0'] = DATE_TIME.exec(text) ?? [];
  const midnight = parseDate(day);
  if (!midnight || Number(h) > 23 || Number(m) > 59 || Number(s) > 59) return undefined;
  if (Number(zoneH) > 24 || Number(zoneM) > 60) return undefined;
  const offset = (sign === '-' ? -60 : 60) * (Number(zoneH) * 60 + Number(zoneM));
  const seconds = Number(h) * 3600 + Number(m) * 60 + Number(s) - offset;
  const nanos = midnight.nanos + BigInt(seconds) * NANOS_PER_SECOND + BigInt(fraction.slice(0, 9).padEnd(9, '0'));
  return { nanos, offset };
}

/** Go's RFC3339Nano layout. */
export function formatRfc3339({ nanos, offset }: Instant): string {
  const local = new Date((epochSeconds(nanos) + offset) * 1000).toISOString().slice(0, -5);
  const fraction = `.${String(nanosWithinSecond(nanos)).padStart(9, '0')}`.replace(/\.?0*$/, '');
  const minutes = Math.abs(offset) / 60;
  const zone = [Math.floor(minutes / 60), minutes % 60].map((part) => String(part).padStart(2, '0')).join(':');
  return local + fraction + (offset === 0 ? 'Z' : (offset < 0 ? '-' : '+') + zone);
}
