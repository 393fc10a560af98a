// Turns a checked tree into closures. Each closure adds to the meter what the server would charge.
import type { Typed, TypedOf } from '../check/typed.js';
import type { Environment } from '../environment.js';
import { isAccess, planAccess, planOrValue } from './access.js';
import { planCall } from './calls.js';
import { planList, planMap, planStruct } from './constructors.js';
import { constant, type Plan, type Variable } from './frame.js';
import { planConditional, planEquality, planLogical, planMembership, planOr } from './logic.js';
import { planLoop } from './loops.js';

export class Planner {
  constructor(
    readonly environment: Environment,
    private readonly variables: Readonly<Record<string, Variable<never>>>,
    readonly nullIsAbsent: boolean,
  ) {}

  /**
   * Reading a variable or a chain of fields costs 1 to begin with. The server forgets that 1 for a `bare`
   * one: a branch of `?:`, an index, or the start of a longer chain.
   */
  plan(node: Typed, bare = false): Plan {
    if (isAccess(node)) return { run: planAccess(this, node, bare) };
    const cost = bare ? 0 : 1;
    switch (node.kind) {
      case 'literal':
      case 'typeName':
        return constant(node.value);
      case 'variable': {
        const variable = this.variables[node.name] as Variable<unknown>;
        return {
          run: (frame) => {
            frame.meter.cost += cost;
            return variable.read(frame.scope);
          },
        };
      }
      case 'local': {
        const { slot } = node;
        return {
          run: (frame) => {
            frame.meter.cost += cost;
            return frame.locals[slot] ?? null;
          },
        };
      }
      case 'list':
        return planList(this, node);
      case 'map':
        return planMap(this, node);
      case 'struct':
        return planStruct(this, node);
      case 'loop':
        return { run: planLoop(this, node) };
      default:
        return this.call(node as TypedOf<'call'>);
    }
  }

  private call(node: TypedOf<'call'>): Plan {
    const [first, second, third] = node.args as [Typed, Typed, Typed];
    switch (node.name) {
      case '_&&_':
      case '_||_':
        return { run: planLogical(this.plan(first).run, this.plan(second).run, node.name === '_||_') };
      case '_?_:_':
        return { run: planConditional(this.plan(first).run, this.plan(second, true).run, this.plan(third, true).run) };
      case '_==_':
      case '_!=_':
        return { run: planEquality(this.plan(first), this.plan(second), node.name === '_==_') };
      case 'or':
        return { run: planOr(this.plan(first).run, this.plan(second).run) };
      case 'orValue':
        return { run: planOrValue(this, first, this.plan(second)) };
      default: {
        const args = node.args.map((arg) => this.plan(arg));
        return (node.name === '@in' && planMembership(node, args)) || planCall(this.environment, node, args);
      }
    }
  }
}
