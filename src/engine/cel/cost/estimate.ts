// The most that an expression can cost, as the server works it out when a CRD is written.

import type { LoopForm, Typed, TypedOf } from '../check/typed.js';
import type { Overload } from '../library/overload.js';
import { BYTES, optionalInner, STRING, type Type } from '../types.js';
import { sizeOf } from '../values/collections.js';
import { Path, type SizeBounds } from './paths.js';
import {
  type CallEstimate,
  either,
  exactly,
  LIST_COST,
  MAP_COST,
  MESSAGE_COST,
  most,
  type Operand,
  type SizeEstimate,
  saturate,
  UNKNOWN_SIZE,
} from './sizes.js';

/** The sizes of the members of a list or map that the expression builds. */
interface Members {
  readonly isList: boolean;
  readonly key: SizeEstimate;
  readonly value: SizeEstimate;
}

interface NodeEstimate {
  readonly node: Typed;
  readonly cost: bigint;
  readonly path: Path;
  /** Once set, by the node itself or from the schema, it stands. */
  size?: SizeEstimate | undefined;
  /** For a loop variable: the size to use if neither the schema nor the type gives one. */
  readonly fallback?: SizeEstimate | undefined;
  readonly members?: Members | undefined;
}

const ONE = exactly(1);
const EMPTY = exactly(0);

/** What the fold that a macro expands to costs once, and what it adds to its body on each pass. */
const FOLD_COSTS: Record<Exclude<LoopForm, 'bind' | 'flatBind'>, readonly [once: number, each: number]> = {
  all: [1, 3],
  exists: [1, 4],
  existsOne: [2, 2],
  list: [LIST_COST + 1, LIST_COST + 2],
  // The keys are gathered as by `map`, inside a fold over `[]` that names the target, which is then read twice.
  sortBy: [2 * LIST_COST + 3, LIST_COST + 2],
  map: [MAP_COST + 1, 3],
  entries: [MAP_COST + 1, 2],
};

function sizeOfType(type: Type): SizeEstimate | undefined {
  const inner = optionalInner(type);
  if (inner) return sizeOfType(inner);
  return type.kind === 'scalar' && type.name !== STRING.name && type.name !== BYTES.name ? ONE : undefined;
}

function total(parts: readonly NodeEstimate[], own: number | bigint): bigint {
  return saturate(parts.reduce((sum, part) => sum + part.cost, BigInt(own)));
}

function merge(a: Members | undefined, b: Members | undefined): Members | undefined {
  return a && b && { isList: a.isList, key: either(a.key, b.key), value: either(a.value, b.value) };
}

class Estimator {
  private readonly locals: Pick<NodeEstimate, 'path' | 'fallback'>[] = [];

  constructor(private readonly root: SizeBounds) {}

  estimate(node: Typed): NodeEstimate {
    const path = Path.none;
    switch (node.kind) {
      case 'literal':
        return { node, cost: 0n, path, size: exactly(sizeOf(node.value)) };
      case 'variable':
      case 'typeName':
        return { node, cost: 1n, path: path.append(node.name) };
      case 'local':
        return { node, cost: 1n, path, ...this.locals[node.slot] };
      case 'select':
        return this.select(node);
      case 'call':
        return this.call(node);
      case 'list': {
        const items = node.items.map(({ value }) => this.sized(value));
        const members = { isList: true, key: ONE, value: this.spread(items) };
        return { node, cost: total(items, LIST_COST), path, size: exactly(items.length), members };
      }
      case 'map': {
        const keys = node.entries.map(({ key }) => this.sized(key));
        const values = node.entries.map(({ value }) => this.sized(value));
        const members = { isList: false, key: this.spread(keys), value: this.spread(values) };
        return { node, cost: total([...keys, ...values], MAP_COST), path, size: exactly(keys.length), members };
      }
      case 'struct':
        return {
          node,
          cost: total(
            node.fields.map(({ value }) => this.estimate(value)),
            MESSAGE_COST,
          ),
          path,
        };
      case 'loop':
        return node.form === 'bind' || node.form === 'flatBind'
          ? this.bind(node)
          : this.loop(node, FOLD_COSTS[node.form]);
    }
  }

  private sizeOf(estimate: NodeEstimate): SizeEstimate | undefined {
    estimate.size ??= estimate.path.sizeIn(this.root);
    return estimate.size ?? sizeOfType(estimate.node.type) ?? estimate.fallback;
  }

  /** Looks the size up at once, before a sibling's path can overwrite this one's. */
  private sized(node: Typed): NodeEstimate {
    const estimate = this.estimate(node);
    this.sizeOf(estimate);
    return estimate;
  }

  private spread(estimates: readonly NodeEstimate[]): SizeEstimate {
    const sizes = estimates.map((estimate) => this.sizeOf(estimate) ?? UNKNOWN_SIZE);
    return sizes.length === 0 ? EMPTY : sizes.reduce(either);
  }

  private operand(estimate: NodeEstimate): Operand {
    const { node, path } = estimate;
    const size = this.sizeOf(estimate);
    const { min, max } = size ?? UNKNOWN_SIZE;
    const literal = node.kind === 'literal' ? node.value : undefined;
    return {
      min,
      max,
      known: size !== undefined,
      type: node.type,
      literal,
      itemSize: () => path.sizeIn(this.root, '@items') ?? UNKNOWN_SIZE,
    };
  }

  private select(node: TypedOf<'select'>): NodeEstimate {
    const operand = node.optional ? this.sized(node.operand) : this.estimate(node.operand);
    if (node.testOnly || node.optional) return { node, cost: total([operand], node.optional ? 1 : 0), path: Path.none };
    const { kind } = node.operand.type;
    return {
      node,
      cost: total([operand], kind === 'map' || kind === 'object' ? 1 : 0),
      path: operand.path.append(node.field),
    };
  }

  private call(node: TypedOf<'call'>): NodeEstimate {
    const args = node.args.slice(node.member ? 1 : 0).map((arg) => this.sized(arg));
    if (node.member && node.args[0]) args.unshift(this.sized(node.args[0]));
    const [first, second, third] = args as [NodeEstimate, NodeEstimate, NodeEstimate];
    let path = Path.none;
    switch (node.name) {
      case 'dyn':
        return { node, cost: total(args, 1), path, size: this.sizeOf(first), members: first.members };
      case '_?_:_': {
        const cost = total([first], most(second.cost, third.cost));
        return { node, cost, path, size: this.spread([second, third]), members: merge(second.members, third.members) };
      }
      case '_[_]': {
        const into = node.overloads
          .map(({ signature }) => signature[1]?.kind)
          .filter((kind) => kind === 'list' || kind === 'map');
        for (const kind of into) path = first.path.append(kind === 'list' ? '@items' : '@values');
        const estimate = { node, cost: total(args, 1), path, size: into.length > 0 ? first.members?.value : undefined };
        return { ...estimate, size: this.sizeOf(estimate) };
      }
    }
    const { cost, size } = this.priced(node.overloads, args);
    const members = node.name === '_+_' ? merge(first.members, second.members) : undefined;
    return { node, cost: total(args, cost), path, size, members };
  }

  /** The most that any of these overloads costs, without its arguments. */
  private priced(overloads: readonly Overload[], args: readonly NodeEstimate[]): CallEstimate {
    const operands = args.map((arg) => this.operand(arg));
    const options = overloads.map((overload) => overload.estimate?.(...operands) ?? { cost: 1n });
    const sizes = options.flatMap(({ size }) => size ?? []);
    return {
      cost: options.map(({ cost }) => cost).reduce(most),
      size: sizes.length > 0 ? sizes.reduce(either) : undefined,
    };
  }

  private loop(node: TypedOf<'loop'>, [once, each]: readonly [number, number]): NodeEstimate {
    const range = node.sorts ? this.sized(node.range) : this.estimate(node.range);
    const { members, path } = range;
    const isList = members?.isList ?? node.range.type.kind === 'list';
    const keys = (): (typeof this.locals)[0] => ({
      path: path.append(isList ? '@indices' : '@keys'),
      fallback: members?.key,
    });
    const values = (): (typeof this.locals)[0] => ({
      path: path.append(isList ? '@items' : '@values'),
      fallback: members?.value,
    });
    this.locals[node.slot] = node.twoVariables || !isList ? keys() : values();
    if (node.twoVariables) this.locals[node.slot + 1] = values();

    const filter = node.filter ? [this.sized(node.filter)] : [];
    const body = this.sized(node.body);
    const count = this.sizeOf(range) ?? UNKNOWN_SIZE;
    const cost = total([range], BigInt(once) + count.max * total([...filter, body], each));
    if (node.sorts) {
      const sort = this.priced(node.sorts, [range, { ...range, size: count }]);
      return { node, cost: saturate(cost + sort.cost), path: Path.none, size: sort.size };
    }
    if (node.type.kind === 'scalar') return { node, cost, path: Path.none };
    const items =
      node.form === 'list' ? { isList: true, key: ONE, value: either(EMPTY, this.spread([body])) } : undefined;
    return { node, cost, path: Path.none, size: count, members: items };
  }

  /** `t.hasValue() ? optional.of(bind(t.value(), body)) : optional.none()`, where `bind` is a fold over `[]`. */
  private bind(node: TypedOf<'loop'>): NodeEstimate {
    const target = this.sized(node.range);
    this.locals[node.slot] = { path: Path.none };
    const body = this.sized(node.body);
    const flat = node.form === 'flatBind';
    const size = either(
      (flat ? this.sizeOf(body) : sizeOfType(node.type)) ?? UNKNOWN_SIZE,
      sizeOfType(node.type) ?? UNKNOWN_SIZE,
    );
    return { node, cost: total([target, target, body], LIST_COST + (flat ? 2 : 3)), path: Path.none, size };
  }
}

/** The upper bound for a rule whose `self` has this type. It saturates at 2^64 - 1. */
export function estimateCost(program: { readonly checked: Typed }, self: SizeBounds): bigint {
  return new Estimator(self).estimate(program.checked).cost;
}
