// Small random edits to a value, made where the hints point.

import { cached, cloneJson, EACH, isObject, type KeyPath, memberOf, setOwn, valueAt } from '../../../model/index.js';
import { startsWith } from '../../rule/index.js';
import { asResource, memberSchema, type Schema } from '../../schema/index.js';
import type { FieldHint, Hints } from './hints.js';
import type { Random } from './random.js';
import { NO_LITERALS, numbersIn } from './scalars.js';
import { drop, isContainer, type JsonContainer, keysOf } from './tree.js';
import { hintsBelow, literalsHere, MOST_ITEMS, ValueGenerator } from './values.js';

const PEER_TRIES = 12;

/** A value that may or may not be there yet. */
interface Slot {
  holder: JsonContainer;
  key: string | number;
  schema: Schema;
  required: boolean;
  /** With paths that start here. */
  hints: readonly FieldHint[];
}

/** An embedded resource has it, declared or not. */
function isMetadata(holder: Schema, key: string | number): boolean {
  return (
    key === 'metadata' && holder['x-kubernetes-embedded-resource'] === true && !holder.properties?.metadata?.properties
  );
}

export class Mutator {
  readonly values: ValueGenerator;
  private readonly leaves = new WeakMap<readonly FieldHint[], FieldHint[]>();

  constructor(
    private readonly schema: Schema,
    private readonly random: Random,
  ) {
    this.values = new ValueGenerator(random);
  }

  /** Makes sure that there is a value at `path`. */
  reach(root: JsonContainer, path: KeyPath): void {
    for (const slot of this.slots(root, path, [], false)) {
      if (memberOf(slot.holder, slot.key) === undefined) setOwn(slot.holder, slot.key, this.values.make(slot.schema));
    }
  }

  /** Makes a few edits in place. With `ignoreRules`, some may break the rules of the scalars that they set. */
  mutate(root: JsonContainer, hints: Hints, ignoreRules: boolean): void {
    const { random } = this;
    const { fields } = hints;
    const leaves = cached(this.leaves, fields, () =>
      fields.filter(
        ({ path }) => !fields.some((other) => other.path.length > path.length && startsWith(other.path, path)),
      ),
    );
    for (let edits = random.pick([1, 1, 1, 2, 2, 3, 5]); edits > 0; edits--) {
      const path = random.pick(random.chance(0.75) ? leaves : fields)?.path ?? [];
      for (const slot of this.slots(root, this.descend(root, path), fields, random.chance(0.2))) {
        this.edit(root, slot, hints, ignoreRules && random.chance(0.4));
      }
    }
  }

  /** A rule such as `self == oldSelf` reads all that is below its field, so an edit may go further down. */
  private descend(root: JsonContainer, path: KeyPath): KeyPath {
    const schema = path.reduce(memberSchema, this.schema);
    if (path.length > 0 && this.random.chance(0.6)) return path;
    const listed = schema.type === 'array' || schema.additionalProperties;
    const present = this.random.chance(0.5) ? keysOf(valueAt(root, path)) : [];
    const key = listed ? EACH : (this.random.pick(present) ?? this.random.pick(Object.keys(schema.properties ?? {})));
    return key === undefined ? path : this.descend(root, [...path, key]);
  }

  /** Creates what is missing on the way. `everywhere` takes each member of a list or map in place of one. */
  private slots(root: JsonContainer, path: KeyPath, fields: readonly FieldHint[], everywhere: boolean): Slot[] {
    let slots: Slot[] = [{ holder: [root], key: 0, schema: this.schema, required: true, hints: fields }];
    for (const step of path) slots = slots.flatMap((slot) => this.enter(slot, step, everywhere));
    return path.length > 0 ? slots : [];
  }

  private enter({ holder, key, schema, hints }: Slot, step: string | number, everywhere: boolean): Slot[] {
    if (schema.type !== 'object' && schema.type !== 'array') return [];
    if (!isContainer(memberOf(holder, key))) setOwn(holder, key, this.values.make(schema));
    const value = memberOf(holder, key);
    if (!isContainer(value)) return [];
    let keys = [step];
    if (step === EACH || (Array.isArray(value) && memberOf(value, step) === undefined)) {
      const size = keysOf(value).length;
      if (size === 0 || this.random.chance(0.2)) this.values.grow(value, schema, size + 1, hints);
      const all = keysOf(value);
      const chosen = all.length > size ? size : this.random.below(size);
      keys = everywhere && size < 10 ? all : all.slice(chosen, chosen + 1);
    }
    return keys.map((below) => ({
      holder: value,
      key: below,
      schema: memberSchema(isMetadata(schema, below) ? asResource(schema) : schema, below),
      required: Array.isArray(value) || (schema.required ?? []).includes(String(below)),
      hints: hintsBelow(hints, below),
    }));
  }

  private edit(root: JsonContainer, slot: Slot, all: Hints, ignoreRules: boolean): void {
    const { random, values } = this;
    const { holder, key, schema, hints } = slot;
    const current = memberOf(holder, key);
    if (current !== undefined && !slot.required && random.chance(0.25)) {
      drop(holder, key);
    } else if (schema.nullable && random.chance(0.15)) {
      setOwn(holder, key, null);
    } else if (schema.type !== 'array' && schema.type !== 'object') {
      const own = literalsHere(hints);
      const literals = own === NO_LITERALS || random.chance(0.15) ? all : own;
      const taken = random.chance(0.7) ? new Set([current]) : undefined;
      // A rule that compares two fields turns on their being equal, or next to one another.
      const peer = random.chance(0.3) ? this.peerOf(root, all, schema) : undefined;
      const request = {
        literals: peer === undefined ? literals : { constants: [peer], patterns: [] },
        current,
        ignoreRules,
      };
      setOwn(holder, key, values.scalars.make(schema, taken ? { ...request, taken } : request));
    } else if (!isContainer(current) || random.chance(0.15)) {
      setOwn(holder, key, values.make(schema, hints));
    } else {
      this.resize(current, slot);
    }
  }

  private peerOf(root: JsonContainer, { fields }: Hints, schema: Schema): unknown {
    const { random } = this;
    for (let tries = 0; tries < PEER_TRIES; tries++) {
      let value: unknown = root;
      for (const step of random.pick(fields)?.path ?? []) {
        value = memberOf(value, step === EACH ? (random.pick(keysOf(value)) ?? step) : step);
      }
      if (typeof value === (schema.type === 'string' ? 'string' : 'number')) return value;
    }
    return undefined;
  }

  private resize(value: JsonContainer, { schema, hints }: Slot): void {
    const { random } = this;
    const keys = keysOf(value);
    const named = random.pick(numbersIn(literalsHere(hints).constants).filter((size) => size < MOST_ITEMS));
    const aimed = named !== undefined && random.chance(0.7);
    const size = aimed ? Number(named) + random.pick([1, 1, 0, -1]) : keys.length + random.pick([1, 1, 2, -1, -1, 0]);
    if (Array.isArray(value) && !aimed && value.length > 0 && size >= value.length && random.chance(0.3)) {
      const unique = ['set', 'map'].includes(schema['x-kubernetes-list-type'] ?? '');
      if (unique || size === value.length) value.reverse();
      else value.push(cloneJson(random.pick(value)));
      return;
    }
    this.values.grow(value, schema, size, hints);
    const least = Number((Array.isArray(value) ? schema.minItems : schema.minProperties) ?? 0);
    const spare = keys.filter((key) => !isObject(value) || !schema.required?.includes(String(key)));
    for (let excess = keys.length - Math.max(size, least); excess > 0 && spare.length > 0; excess--) {
      const [key] = spare.splice(random.below(spare.length), 1) as [string | number];
      drop(value, Array.isArray(value) ? random.below(value.length) : key);
    }
  }
}
