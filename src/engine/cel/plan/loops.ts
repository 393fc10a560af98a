// Macros. The server expands each into a fold with an accumulator; the costs here are those of that fold's
// reads and operators, around the cost of the body.
import { operandsOf, type Typed, type TypedOf } from '../check/typed.js';
import { LIST_COST } from '../cost/sizes.js';
import { SORT_BY } from '../library/list-extension.js';
import type { Overload } from '../library/overload.js';
import { findIn, itemsOf, keysOf } from '../values/collections.js';
import { spend } from '../values/effort.js';
import { BuiltMap } from '../values/map.js';
import { Failure, isList, isMap, NoSuchOverload, type Result, typeNameOf, type Value } from '../values/model.js';
import { Optional } from '../values/optional.js';
import { describe, goTypeOf } from '../values/plain.js';
import { planCall } from './calls.js';
import { charge, type Frame, type Plan, type Run } from './frame.js';
import { notBool } from './logic.js';
import type { Planner } from './planner.js';

/** Runs over the values of the first variable, and of the second if there is one. */
type LoopFold = (frame: Frame, firsts: readonly Result[], seconds: readonly Result[] | undefined) => Result;

type Inserter = (map: BuiltMap, key: Result, value: Value) => Failure | undefined;

const NO_ITEMS: readonly Value[] = [];

/** A pass that a constant test skips costs nothing, but takes time. */
const STEPS_PER_PASS = 4;

function enter(
  frame: Frame,
  slot: number,
  firsts: readonly Result[],
  seconds: readonly Result[] | undefined,
  index: number,
): void {
  frame.locals[slot] = firsts[index] ?? null;
  if (seconds) frame.locals[slot + 1] = seconds[index] ?? null;
}

/** `decisive` is true for `exists` and false for `all`. */
function quantifier(slot: number, body: Run, decisive: boolean): LoopFold {
  const conditionCost = decisive ? 3 : 2;
  return (frame, firsts, seconds) => {
    let result: Result = !decisive;
    for (let index = 0; index < firsts.length; index++) {
      charge(frame.meter, conditionCost);
      if (result === decisive) break;
      frame.meter.cost += 1;
      enter(frame, slot, firsts, seconds, index);
      const value = body(frame);
      if (value === decisive) result = decisive;
      else if (typeof value !== 'boolean' && typeof result === 'boolean') result = notBool(value);
    }
    return result;
  };
}

function counter(slot: number, body: Run): LoopFold {
  return (frame, firsts, seconds) => {
    spend(firsts.length * STEPS_PER_PASS);
    let count = 0;
    let failure: Failure | undefined;
    for (let index = 0; index < firsts.length; index++) {
      enter(frame, slot, firsts, seconds, index);
      const value = body(frame);
      charge(frame.meter, value === true ? 2 : 0);
      if (value === true) count++;
      else if (value !== false) failure = notBool(value);
    }
    frame.meter.cost += 1;
    return failure ?? count === 1;
  };
}

/**
 * Gathers the body's values in a list, or through `add` in a map. The loop goes on after an error.
 * The body's first error stands, unless the filter has a later one.
 */
function collecting(slot: number, filter: Run | undefined, body: Run, stepCost: number, add?: Inserter): LoopFold {
  return (frame, firsts, seconds) => {
    spend(firsts.length * STEPS_PER_PASS);
    const map = add && new BuiltMap();
    let list: Value[] | undefined;
    let failure: Failure | undefined;
    for (let index = 0; index < firsts.length; index++) {
      enter(frame, slot, firsts, seconds, index);
      const keep = filter === undefined || filter(frame);
      charge(frame.meter, keep === true ? stepCost : 0);
      if (keep === false) continue;
      const value = keep === true ? body(frame) : notBool(keep);
      if (value instanceof Failure) failure = keep === true ? (failure ?? value) : value;
      else if (add && map) failure ??= add(map, firsts[index] ?? null, value);
      else if (list) list.push(value);
      else list = [value];
    }
    return failure ?? map ?? list ?? NO_ITEMS;
  };
}

function insert(map: BuiltMap, key: Result, value: Result): Failure | undefined {
  if (key instanceof Failure) return key;
  if (value instanceof Failure) return value;
  if (map.find(key) !== undefined) return new Failure(`insert failed: key ${describe(key)} already exists`);
  map.set(key, value);
  return undefined;
}

function insertAll(map: BuiltMap, _key: Result, entries: Value): Failure | undefined {
  if (!isMap(entries)) return new NoSuchOverload(`cel.@mapInsert(map, ${typeNameOf(entries)})`);
  for (const key of keysOf(entries)) {
    spend(8);
    const failure = insert(map, key, findIn(entries, key) ?? null);
    if (failure) return failure;
  }
  return undefined;
}

function foldOf(planner: Planner, { form, slot, filter: test, body: each }: TypedOf<'loop'>): LoopFold {
  const filter = test && planner.plan(test).run;
  const { run: body, constant } = planner.plan(each);
  if (form === 'all' || form === 'exists') return quantifier(slot, body, form === 'exists');
  if (form === 'existsOne') return counter(slot, body);
  if (form === 'list' || form === 'sortBy')
    return collecting(slot, filter, body, constant === undefined ? 2 + LIST_COST : 2);
  return form === 'map' ? collecting(slot, filter, body, 3, insert) : collecting(slot, filter, body, 2, insertAll);
}

function reads(node: Typed, slot: number): boolean {
  return node.kind === 'local' ? node.slot === slot : operandsOf(node).some((operand) => reads(operand, slot));
}

/** `optMap` and `optFlatMap`. The server evaluates the target a second time to get its value. */
function planBind(planner: Planner, node: TypedOf<'loop'>): Run {
  const target = planner.plan(node.range).run;
  const body = planner.plan(node.body).run;
  const usesValue = reads(node.body, node.slot);
  return (frame) => {
    const { meter } = frame;
    const before = meter.cost;
    const optional = target(frame);
    meter.cost += 1;
    if (optional instanceof Failure) return optional;
    if (!(optional instanceof Optional)) return new NoSuchOverload(`hasValue(${typeNameOf(optional)})`);
    if (optional.value === undefined) {
      meter.cost += 1;
      return optional;
    }
    if (usesValue) charge(meter, meter.cost - before);
    frame.locals[node.slot] = optional.value;
    const value = body(frame);
    if (node.form === 'flatBind') return value;
    meter.cost += 1;
    return value instanceof Failure ? value : Optional.of(value);
  };
}

export function planLoop(planner: Planner, node: TypedOf<'loop'>): Run {
  if (node.form === 'bind' || node.form === 'flatBind') return planBind(planner, node);
  const range = planner.plan(node.range).run;
  return node.sorts ? planSortBy(planner, node, range, node.sorts) : planFold(planner, node, range);
}

/** The server names the target, maps it to its keys, and passes both to a function. */
function planSortBy(planner: Planner, node: TypedOf<'loop'>, range: Run, overloads: readonly Overload[]): Run {
  const { slot, type, at } = node;
  const target: Plan = {
    run: (frame) => {
      frame.meter.cost += 1;
      return frame.locals[slot] ?? null;
    },
  };
  const call = { kind: 'call', name: SORT_BY, member: true, args: [], overloads, type, at } satisfies Typed;
  const sort = planCall(planner.environment, call, [target, { run: planFold(planner, node, target.run) }]).run;
  return (frame) => {
    // The loop variable takes this slot over only after both reads of the target.
    frame.locals[slot] = range(frame);
    return sort(frame);
  };
}

function planFold(planner: Planner, node: TypedOf<'loop'>, range: Run): Run {
  const fold = foldOf(planner, node);
  const { twoVariables } = node;
  return (frame) => {
    const over = range(frame);
    if (isList(over)) {
      frame.meter.cost += 1;
      const items = itemsOf(over);
      if (!twoVariables) return fold(frame, items, undefined);
      spend(items.length >> 2);
      return fold(
        frame,
        items.map((_, index) => index),
        items,
      );
    }
    if (isMap(over)) {
      frame.meter.cost += 1;
      const keys = keysOf(over);
      return fold(frame, keys, twoVariables ? keys.map((key) => findIn(over, key) ?? null) : undefined);
    }
    if (over instanceof Failure) return over;
    const type = goTypeOf(over);
    return new Failure(
      twoVariables ? `unsupported comprehension range type: ${type}` : `got '${type}', expected iterable type`,
    );
  };
}
