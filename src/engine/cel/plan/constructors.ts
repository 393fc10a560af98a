// List, map and message literals.
import type { Typed, TypedOf } from '../check/typed.js';
import { LIST_COST, MAP_COST, MESSAGE_COST } from '../cost/sizes.js';
import { Malformed } from '../syntax/issues.js';
import { BuiltMap } from '../values/map.js';
import { Abort, Failure, type Result, type Value } from '../values/model.js';
import { Optional } from '../values/optional.js';
import { describe } from '../values/plain.js';
import { constant, type Frame, Meter, type Plan } from './frame.js';
import type { Planner } from './planner.js';

interface MemberPlan extends Plan {
  readonly optional: boolean;
}

function planMember(planner: Planner, { value, optional }: { value: Typed; optional: boolean }): MemberPlan {
  return { ...planner.plan(value), optional };
}

/** Undefined for an empty optional, which adds nothing. A list's members have no key. */
function contentOf({ run, optional }: MemberPlan, frame: Frame, key?: Value): Result | undefined {
  const value = run(frame);
  if (!optional || value instanceof Failure) return value;
  if (value instanceof Optional) return value.value;
  const what = key === undefined ? 'list element' : `entry '${describe(key)}'`;
  return new Failure(`cannot initialize optional ${what} from non-optional value ${describe(value)}`);
}

/** A literal made only of constants is built once. */
function folded(plan: Plan, parts: readonly Plan[], at: number): Plan {
  if (parts.some((part) => part.constant === undefined)) return plan;
  try {
    const value = plan.run({ scope: undefined, meter: new Meter(), locals: [] });
    return value instanceof Failure ? plan : constant(value);
  } catch (error) {
    throw error instanceof Abort ? new Malformed(error.failure.message, at) : error;
  }
}

export function planList(planner: Planner, node: TypedOf<'list'>): Plan {
  const members = node.items.map((item) => planMember(planner, item));
  const run = (frame: Frame): Result => {
    frame.meter.cost += LIST_COST;
    const items: Value[] = [];
    for (const member of members) {
      const item = contentOf(member, frame);
      if (item instanceof Failure) return item;
      if (item !== undefined) items.push(item);
    }
    return items;
  };
  return folded({ run }, members, node.at);
}

export function planMap(planner: Planner, node: TypedOf<'map'>): Plan {
  const entries = node.entries.map((entry) => [planner.plan(entry.key), planMember(planner, entry)] as const);
  const run = (frame: Frame): Result => {
    frame.meter.cost += MAP_COST;
    const map = new BuiltMap();
    for (const [keyPlan, member] of entries) {
      const key = keyPlan.run(frame);
      if (key instanceof Failure) return key;
      const value = contentOf(member, frame, key);
      if (value instanceof Failure) return value;
      // A repeated key is no error on the server: the last one wins.
      if (value === undefined) map.delete(key);
      else map.set(key, value);
    }
    return map;
  };
  return folded({ run }, entries.flat(), node.at);
}

export function planStruct(planner: Planner, node: TypedOf<'struct'>): Plan {
  const members = node.fields.map((field) => [field.name, planMember(planner, field)] as const);
  return {
    run: (frame) => {
      frame.meter.cost += MESSAGE_COST;
      const fields = new Map<string, Value>();
      for (const [name, member] of members) {
        const value = contentOf(member, frame, name);
        if (value instanceof Failure) return value;
        if (value !== undefined) fields.set(name, value);
      }
      return node.build(fields);
    },
  };
}
