// Calls to functions and strict operators.
import type { TypedOf } from '../check/typed.js';
import type { Environment } from '../environment.js';
import { compileRegex } from '../go/regex.js';
import type { Overload } from '../library/overload.js';
import { Malformed } from '../syntax/issues.js';
import { paramOf, type Type } from '../types.js';
import { findIn, itemAt, keysOf, sizeOf } from '../values/collections.js';
import { chargeWork } from '../values/inline-budget.js';
import {
  Failure,
  isFailure,
  isList,
  isMap,
  NO_SUCH_OVERLOAD,
  NoSuchOverload,
  type Result,
  typeNameOf,
  type Value,
} from '../values/model.js';
import { charge, constant, Meter, type Plan, type Run } from './frame.js';

const CONVERSIONS = new Set([
  'bool',
  'bytes',
  'double',
  'duration',
  'dyn',
  'int',
  'string',
  'timestamp',
  'type',
  'uint',
]);
const TAKE_PATTERNS = new Set(['matches', 'find', 'findAll']);

/** A list or a map is judged by its first member, as on the server. */
function hasType(value: Result, type: Type): boolean {
  if (type.kind === 'dyn' || type.kind === 'param') return true;
  if (value instanceof Failure || typeNameOf(value) !== type.name) return false;
  if (type.kind === 'list' && isList(value)) return sizeOf(value) === 0 || hasType(itemAt(value, 0), paramOf(type, 0));
  if (type.kind !== 'map' || !isMap(value)) return true;
  const [key] = keysOf(value);
  return key === undefined || (hasType(key, paramOf(type, 0)) && hasType(findIn(value, key) ?? null, paramOf(type, 1)));
}

function fits({ signature }: Overload, args: readonly Value[]): boolean {
  return signature.length === args.length + 1 && args.every((arg, index) => hasType(arg, signature[index + 1] as Type));
}

/** The standard functions read a string once. Any other is taken to be quadratic, so that none has to be trusted. */
function stepsFor({ takesAnything }: Overload, args: readonly Value[]): number {
  let length = 0;
  for (const arg of args) if (typeof arg === 'string') length += arg.length;
  return takesAnything ? length >> 2 : length + (length * length) / 256;
}

/** Picks an overload by the values it is given, charges for it and runs it. */
function dispatcher(
  environment: Environment,
  { name, overloads }: TypedOf<'call'>,
): (args: Value[], meter: Meter) => Result {
  const resolved = overloads.length === 1;
  const candidates = resolved ? overloads : (environment.functions.get(name) ?? []);
  const shared = overloads[0]?.takesAnything ? overloads[0] : undefined;
  return (args, meter) => {
    const overload = shared ?? candidates.find((candidate) => fits(candidate, args));
    if (!overload) {
      meter.cost += 1;
      return new NoSuchOverload(`${name}(${args.map(typeNameOf).join(', ')})`);
    }
    charge(meter, overload.cost && (resolved || !overload.costOnlyIfResolved) ? overload.cost(...args) : 1);
    chargeWork(stepsFor(overload, args));
    const result = overload.run(...args);
    if (overload.resultCost) meter.cost += overload.resultCost(result);
    return result;
  };
}

/** The common case: one implementation that checks its own operands and always costs 1. */
function planDirect(apply: Overload['run'], first: Run, other: Plan | undefined): Run {
  if (!other) {
    return (frame) => {
      const value = first(frame);
      frame.meter.cost += 1;
      return isFailure(value) ? value : apply(value);
    };
  }
  const { run: second, constant: known } = other;
  if (known !== undefined) {
    return (frame) => {
      const left = first(frame);
      frame.meter.cost += 1;
      return isFailure(left) ? left : apply(left, known);
    };
  }
  return (frame) => {
    const left = first(frame);
    const right = second(frame);
    frame.meter.cost += 1;
    if (left instanceof Failure) return left;
    return right instanceof Failure ? right : apply(left, right);
  };
}

export function planCall(environment: Environment, node: TypedOf<'call'>, args: readonly Plan[]): Plan {
  const [first, second] = args;
  let dispatch = dispatcher(environment, node);
  if (CONVERSIONS.has(node.name) && first?.constant !== undefined) {
    const value = dispatch([first.constant], new Meter());
    if (value instanceof Failure) throw new Malformed(value.message, node.at);
    return constant(value);
  }
  if (TAKE_PATTERNS.has(node.name) && typeof second?.constant === 'string') {
    const regex = compileRegex(second.constant);
    if (regex instanceof Failure) throw new Malformed(regex.message, node.args[1]?.at ?? node.at);
    // The server swaps in code of its own for a constant pattern, with a barer error.
    const general = dispatch;
    dispatch = (values, meter) => (typeof values[0] === 'string' ? general(values, meter) : NO_SUCH_OVERLOAD);
  }
  const [overload, another] = node.overloads;
  if (first && overload?.takesAnything && (!overload.cost || another))
    return { run: planDirect(overload.run, first.run, second) };

  const runs = args.map((arg) => arg.run);
  return {
    run: (frame) => {
      const values: Value[] = [];
      for (const run of runs) {
        const value = run(frame);
        if (value instanceof Failure) {
          frame.meter.cost += 1;
          return another ? value : (overload?.onError?.(value) ?? value);
        }
        values.push(value);
      }
      return dispatch(values, frame.meter);
    },
  };
}
