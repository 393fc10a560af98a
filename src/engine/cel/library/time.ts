// The parts of a timestamp, in UTC or a given zone, and the length of a duration.
import { goQuote, parseInteger } from '../go/strconv.js';
import { epochSeconds, NANOS_PER_SECOND, nanosWithinSecond } from '../go/time.js';
import { zoneOffset } from '../go/zones.js';
import { DURATION, INT, STRING, TIMESTAMP } from '../types.js';
import { spend } from '../values/effort.js';
import { Failure, narrow } from '../values/model.js';
import type { Timestamp } from '../values/time.js';
import { method, type Overload } from './overload.js';

function dayOfYear(date: Date): number {
  const newYear = new Date(date);
  newYear.setUTCMonth(0, 1);
  return (date.getTime() - newYear.getTime()) / 86_400_000;
}

const PARTS: Record<string, (local: Date) => number> = {
  getFullYear: (date) => date.getUTCFullYear(),
  getMonth: (date) => date.getUTCMonth(),
  getDayOfYear: dayOfYear,
  getDayOfMonth: (date) => date.getUTCDate() - 1,
  getDate: (date) => date.getUTCDate(),
  getDayOfWeek: (date) => date.getUTCDay(),
  getHours: (date) => date.getUTCHours(),
  getMinutes: (date) => date.getUTCMinutes(),
  getSeconds: (date) => date.getUTCSeconds(),
  getMilliseconds: (date) => date.getUTCMilliseconds(),
};

/** Each gives the whole duration in that unit, `getMilliseconds` too. */
const UNITS: Record<string, bigint> = {
  getHours: 3600n * NANOS_PER_SECOND,
  getMinutes: 60n * NANOS_PER_SECOND,
  getSeconds: NANOS_PER_SECOND,
  getMilliseconds: 1_000_000n,
};

/** A zone is a tz database name, or hours and minutes around a colon. */
function offsetOf(zone: string, time: Timestamp): number | Failure {
  spend(50);
  const colon = zone.indexOf(':');
  if (colon < 0) {
    if (zone.includes('..') || /^[/\\]/.test(zone)) return new Failure('time: invalid location name');
    return zoneOffset(zone, epochSeconds(time.nanos)) ?? new Failure(`unknown time zone ${zone}`);
  }
  const [hours, minutes] = [zone.slice(0, colon), zone.slice(colon + 1)];
  const bad = [hours, minutes].find((part) => parseInteger(part) === undefined);
  if (bad !== undefined) return new Failure(`strconv.Atoi: parsing ${goQuote(bad)}: invalid syntax`);
  return Number(hours) * 3600 + Number(minutes) * (zone.startsWith('-') ? -60 : 60);
}

function localDate({ nanos }: Timestamp, offset: number): Date {
  return new Date((epochSeconds(nanos) + offset) * 1000 + Math.floor(nanosWithinSecond(nanos) / 1e6));
}

export function time(): Overload[] {
  return [
    ...Object.entries(PARTS).flatMap(([name, part]) => [
      method(name, [TIMESTAMP], INT, (stamp) => part(localDate(stamp, 0))),
      method(name, [TIMESTAMP, STRING], INT, (stamp, zone) => {
        const offset = offsetOf(zone, stamp);
        return offset instanceof Failure ? offset : part(localDate(stamp, offset));
      }),
    ]),
    ...Object.entries(UNITS).map(([name, unit]) => method(name, [DURATION], INT, ({ nanos }) => narrow(nanos / unit))),
  ];
}
