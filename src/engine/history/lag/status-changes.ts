// What a write changed in `status`, value by value, beside what its writer had seen there.

import { appendField, fieldOf, groupBy, isObject, parseTime, sameJson } from '../../../model/index.js';
import { indexBy } from '../replay/changes.js';

/** One value that a write changed. A side that is absent was not set. */
export interface StatusChange {
  field: string;
  old: unknown;
  new: unknown;
  /** Its value in the writer's view. */
  seen: unknown;
}

/** The changes to one list item, or to one top-level field of `status`. */
export interface StatusEdit {
  field: string;
  /** The fields and the direction of each, in a text that is the same for every object and item. Recordings hold it. */
  shape: string;
  changes: StatusChange[];
  /** The write took the whole item or field away, or brought it. */
  whole: 'removed' | 'added' | undefined;
  /** The writer's view had the item or field. */
  isSeen: boolean;
}

type Sides = readonly [old: unknown, value: unknown, seen: unknown];

/** A place in `status`. `general` is its `field` without the list keys, but for a condition's type. */
interface StatusPlace {
  field: string;
  general: string;
}

interface Unit extends StatusPlace {
  sides: Sides;
}

const LIST_KEYS = [
  ...['type', 'nodeName', 'name', 'id', 'key', 'uid'].map((name) => [name]),
  // Gateway API's `status.parents` and `status.ancestors`.
  ['controllerName', 'parentRef'],
  ['controllerName', 'ancestorRef'],
];
/** A server stores objects nested too deeply to walk. */
const MAX_DEPTH = 32;
const MESSAGE = /^message$|Message$/;
/** Such as a phase. Names, hashes and addresses differ from run to run, so a shape cannot hold those. */
const WORD = /^[A-Z][A-Za-z]{0,39}$/;

const isUnset = (value: unknown): boolean => value === undefined || value === null;
const isTime = (value: unknown): boolean => typeof value === 'string' && parseTime(value) !== undefined;
const across = ([old, value, seen]: Sides, read: (side: unknown) => unknown): Sides => [
  read(old),
  read(value),
  read(seen),
];
const itemsOf = (side: unknown): unknown[] => (Array.isArray(side) ? side : []);

/** The first key that tells the items apart on every side. */
function keyOf(sides: Sides): string[] | undefined {
  return LIST_KEYS.find((key) => sides.every((side) => indexBy(itemsOf(side), key)));
}

function pairItems(sides: Sides, { field, general }: StatusPlace): Unit[] {
  const key = keyOf(sides);
  const index = (items: unknown[]): Map<string, unknown> | undefined =>
    key ? indexBy(items, key) : new Map(items.map((item, at) => [String(at), item]));
  const [old, value, seen] = sides.map(itemsOf).map(index);
  return Array.from(new Set([...(old?.keys() ?? []), ...(value?.keys() ?? [])]), (label) => ({
    field: `${field}[${label}]`,
    general: `${general}[${key?.[0] === 'type' ? label : '*'}]`,
    sides: [old?.get(label), value?.get(label), seen?.get(label)],
  }));
}

function directionOf({ field, old, new: value }: StatusChange): string {
  if (isUnset(value)) return 'cleared';
  if (/\]\.status$/.test(field) && ['True', 'False', 'Unknown'].includes(String(value))) return `to ${value}`;
  if (isUnset(old)) return 'set';
  const isOrdered = (side: unknown): side is number => ['number', 'bigint', 'boolean'].includes(typeof side);
  if (isOrdered(old) && isOrdered(value)) return value > old ? 'up' : 'down';
  if (Array.isArray(old) && Array.isArray(value) && old.length !== value.length)
    return value.length > old.length ? 'longer' : 'shorter';
  const isWord = (side: unknown): boolean => typeof side === 'string' && WORD.test(side);
  return isWord(old) && isWord(value) && !/reason$/i.test(field) ? `from ${old} to ${value}` : 'changed';
}

/** Items are paired by key, and timestamps and messages are left out. Each argument is a `status`. */
export function statusEdits(old: unknown, value: unknown, seen?: unknown): StatusEdit[] {
  const found: { unit: Unit; general: string; change: StatusChange }[] = [];
  const walk = (sides: Sides, place: StatusPlace, unit: Unit | undefined, depth: number): void => {
    const [before, after, inView] = across(sides, (side) => side ?? undefined);
    if (sameJson(before, after)) return;
    const both = [before, after].filter((side) => side !== undefined);
    if (depth < MAX_DEPTH && both.every(isObject)) {
      for (const name of new Set(both.flatMap((side) => Object.keys(side)))) {
        const inner = { field: appendField(place.field, name), general: appendField(place.general, name) };
        const values = across(sides, (side) => fieldOf(side, name));
        if (!MESSAGE.test(name)) walk(values, inner, unit ?? { ...inner, sides: values }, depth + 1);
      }
    } else if (depth < MAX_DEPTH && both.every((side) => Array.isArray(side) && side.every(isObject))) {
      for (const item of pairItems(sides, place)) walk(item.sides, item, item, depth + 1);
    } else if (!both.every(isTime)) {
      const change = { field: place.field, old: before, new: after, seen: inView };
      found.push({ unit: unit ?? { ...place, sides }, general: place.general, change });
    }
  };
  walk([old, value, seen], { field: 'status', general: 'status' }, undefined, 0);

  return Array.from(groupBy(found, ({ unit }) => unit.field).values(), (all) => {
    const { field, general, sides } = (all[0] as (typeof found)[number]).unit;
    const parts = all.map((one) => `${one.general.slice(general.length + 1)} ${directionOf(one.change)}`.trim());
    const whole = isUnset(sides[1]) ? 'removed' : isUnset(sides[0]) ? 'added' : undefined;
    const shape = `${general}: ${parts.sort().join(', ')}`;
    return { field, shape, changes: all.map(({ change }) => change), whole, isSeen: !isUnset(sides[2]) };
  });
}
