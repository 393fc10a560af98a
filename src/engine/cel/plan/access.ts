// Chains of fields and indexes, such as `self.a[0].?b.c`, and `has`.
import type { Typed, TypedOf } from '../check/typed.js';
import { Malformed } from '../syntax/issues.js';
import { findIn, itemAt, sizeOf } from '../values/collections.js';
import {
  BoxedMap,
  Failure,
  isFailure,
  isJsonMap,
  isList,
  isMap,
  numberOf,
  type Result,
  typeNameOf,
  untyped,
  type Value,
} from '../values/model.js';
import { Optional } from '../values/optional.js';
import { describe, goTypeOf } from '../values/plain.js';
import type { Frame, Plan, Run } from './frame.js';
import type { Planner } from './planner.js';

interface Qualifier {
  readonly key: Run;
  /** Set for a constant key that no plain object inherits, which can be read without asking whose it is. */
  readonly name: string | undefined;
  readonly optional: boolean;
}

interface Chain {
  readonly start: Run;
  /** Set if the chain starts at a loop variable. */
  readonly slot: number | undefined;
  readonly cost: number;
  readonly steps: readonly Qualifier[];
  readonly nullIsAbsent: boolean;
}

/** What to make of the end of a chain: the value, an optional's content (undefined if none), or its presence. */
type Want = 'value' | 'content' | 'presence';

export function isAccess(node: Typed): boolean {
  return node.kind === 'select' || (node.kind === 'call' && (node.name === '_[_]' || node.name === '_[?_]'));
}

function badKey(key: Value): Failure | undefined {
  const fit = typeof key === 'string' || typeof key === 'boolean' || numberOf(key) !== undefined;
  return fit ? undefined : new Failure(`invalid qualifier type: ${goTypeOf(key)}`);
}

function stepOf({ run, constant }: Plan, optional: boolean, at: number): Qualifier {
  const bad = constant === undefined ? undefined : badKey(constant);
  if (bad) throw new Malformed(bad.message, at);
  return {
    key: run,
    name: typeof constant === 'string' && !(constant in Object.prototype) ? constant : undefined,
    optional,
  };
}

function chainOf(planner: Planner, last: Typed, bare: boolean): Chain {
  const steps: Qualifier[] = [];
  let node = last;
  do {
    if (node.kind === 'select') {
      const { field } = node;
      steps.unshift(stepOf({ run: () => field, constant: field }, node.optional, node.at));
      node = node.operand;
    } else {
      const { name, args } = node as TypedOf<'call'>;
      const [operand, index] = args as [Typed, Typed];
      steps.unshift(stepOf(planner.plan(index, true), name === '_[?_]', index.at));
      node = operand;
    }
  } while (isAccess(node) && !(node.kind === 'select' && node.testOnly));
  // `optMap` and `optFlatMap` expand to a conditional, whose chain is free.
  const conditional =
    node.kind === 'call'
      ? node.name === '_?_:_'
      : node.kind === 'loop' && (node.form === 'bind' || node.form === 'flatBind');
  const slot = node.kind === 'local' ? node.slot : undefined;
  return {
    start: planner.plan(node, true).run,
    slot,
    cost: bare || conditional ? 0 : 1,
    steps,
    nullIsAbsent: planner.nullIsAbsent,
  };
}

/** Undefined if the key is not there, which for anything but a list or a map it never is. */
function lookUp(owner: Value, key: Value): Result | undefined {
  if (isMap(owner)) return findIn(owner, key);
  if (!isList(owner)) return undefined;
  const number = numberOf(key);
  if (number === undefined) return new Failure(`unsupported index type '${typeNameOf(key)}' in list`);
  const index = Number(number);
  if (!Number.isInteger(index) || (typeof number === 'number' ? Math.abs(index) >= 2 ** 63 : number >= 2n ** 63n)) {
    return new Failure(`unsupported index value ${describe(key)} in list`);
  }
  return index >= 0 && index < sizeOf(owner) ? itemAt(owner, index) : undefined;
}

function missing(owner: Value, key: Result): Failure {
  return new Failure(`${isList(owner) ? 'index out of bounds' : 'no such key'}: ${describe(key)}`);
}

/** Takes the steps from a value that has been worked out. */
function walk({ steps, nullIsAbsent }: Chain, want: Want): (frame: Frame, start: Result) => Result | undefined {
  const absent = want === 'value' ? Optional.none : want === 'presence' ? false : undefined;
  const tested = want === 'presence' ? steps.length - 1 : -1;
  return (frame, start) => {
    const { meter } = frame;
    let value = start;
    let optional = false;
    if (!(value instanceof BoxedMap || isJsonMap(value))) {
      if (value instanceof Failure) return value;
      if (value instanceof Optional) {
        if (value.value === undefined) return absent;
        // The server drops the schema here, so that a time is a string and 1.0 an int.
        value = untyped(value.value);
        optional = true;
      }
    }
    for (let index = 0; index < steps.length; index++) {
      const step = steps[index] as Qualifier;
      optional ||= step.optional;
      let key: Result;
      let next: Result | undefined;
      if (step.name !== undefined && isJsonMap(value)) {
        key = step.name;
        next = value[key];
      } else {
        key = step.name ?? step.key(frame);
        if (typeof key === 'string' && value instanceof BoxedMap) next = value.find(key);
        else next = key instanceof Failure ? key : (badKey(key) ?? lookUp(value, key));
        if (typeof next === 'object' && next instanceof Failure) {
          meter.cost += 1;
          return next;
        }
      }
      if (next === null && nullIsAbsent && (optional || index === tested)) next = undefined;
      if (next === undefined && optional && index !== tested) return absent;
      meter.cost += 1;
      if (index === tested) return next !== undefined;
      if (next === undefined) return missing(value, key);
      value = next;
    }
    return optional && want === 'value' ? Optional.of(value) : value;
  };
}

function follow(chain: Chain, want: Want): (frame: Frame) => Result | undefined {
  const { start, cost } = chain;
  const rest = walk(chain, want);
  return (frame) => {
    frame.meter.cost += cost;
    return rest(frame, start(frame));
  };
}

/** `x.field` and `has(x.field)` on an object that a schema types, which is most of what a CRD's rules do. */
function planField(chain: Chain, name: string, testOnly: boolean): Run {
  const { start, cost } = chain;
  const general = walk(chain, testOnly ? 'presence' : 'value');
  return (frame) => {
    frame.meter.cost += cost;
    const owner = start(frame);
    if (!(owner instanceof BoxedMap)) return general(frame, owner) as Result;
    frame.meter.cost += 1;
    const value = owner.find(name);
    if (value === undefined) return testOnly ? false : missing(owner, name);
    return testOnly && !isFailure(value) ? true : value;
  };
}

export function planAccess(planner: Planner, node: Typed, bare: boolean): Run {
  const testOnly = node.kind === 'select' && node.testOnly;
  const chain = chainOf(planner, node, bare || testOnly);
  const [{ name, optional }, another] = chain.steps as [Qualifier, Qualifier?];
  if (name !== undefined && !optional && !another && !chain.nullIsAbsent) return planField(chain, name, testOnly);
  return follow(chain, testOnly ? 'presence' : 'value') as Run;
}

/** `item.?field.orValue(constant)`, the inner loop of most status rules, as one closure. */
function planFieldOr(chain: Chain, name: string, fallback: Value): Run {
  const { start, slot, cost } = chain;
  const general = walk(chain, 'content');
  return (frame) => {
    const owner = slot === undefined ? start(frame) : (frame.locals[slot] ?? null);
    frame.meter.cost += cost;
    let value: Result | undefined = isJsonMap(owner) ? owner[name] : null;
    if (value === null) value = general(frame, owner);
    else if (value !== undefined) frame.meter.cost += 1;
    return value === undefined ? fallback : value;
  };
}

/** `x.orValue(y)`. Where `x` is a chain with a `?` in it, no Optional is made only to be opened. */
export function planOrValue(planner: Planner, target: Typed, { run: otherwise, constant: fallback }: Plan): Run {
  const chain = isAccess(target) ? chainOf(planner, target, false) : undefined;
  if (chain?.steps.some((step) => step.optional)) {
    const name = chain.steps.length === 1 ? chain.steps[0]?.name : undefined;
    if (name !== undefined && fallback !== undefined) return planFieldOr(chain, name, fallback);
    const content = follow(chain, 'content');
    return (frame) => {
      const value = content(frame);
      return value === undefined ? otherwise(frame) : value;
    };
  }
  const run = chain ? (follow(chain, 'value') as Run) : planner.plan(target).run;
  return (frame) => {
    const value = run(frame);
    // The server hands back whatever is not an optional.
    if (!(value instanceof Optional)) return value;
    return value.value === undefined ? otherwise(frame) : value.value;
  };
}
