// Type inference: which types fit which, and what that says of the type variables in them.
import { cached } from '../../../model/index.js';
import { DURATION, DYN, paramOf, sameType, TIMESTAMP, type Type, typeParam } from '../types.js';

function fitsAnything({ kind }: Type): boolean {
  return kind === 'dyn' || kind === 'error';
}

function takesNull(type: Type): boolean {
  return (
    ['null', 'object', 'opaque'].includes(type.kind) || type === DURATION || type === TIMESTAMP || type.wrapper === true
  );
}

function isAsGeneral(a: Type, b: Type): boolean {
  if (a.kind === 'dyn' || a.kind === 'param') return true;
  if (a.kind !== b.kind || a.name !== b.name) return false;
  return a.kind === 'type' || a.params.every((param, index) => isAsGeneral(param, paramOf(b, index)));
}

export function moreGeneral(a: Type, b: Type): Type {
  return isAsGeneral(a, b) ? a : b;
}

function mapParams(type: Type, change: (param: Type) => Type): Type {
  return type.params.length === 0 ? type : { kind: type.kind, name: type.name, params: type.params.map(change) };
}

export class Unifier {
  private readonly bound = new Map<Type, Type>();
  /** What the attempt under way has overwritten, to put back if it fails. */
  private readonly trail: [Type, Type | undefined][] = [];
  private count = 0;

  fresh(): Type {
    return typeParam(`_var${this.count++}`);
  }

  /** A signature's types, with new variables in place of its parameters. */
  instantiate(types: readonly Type[]): Type[] {
    const renamed = new Map<Type, Type>();
    const rename = (type: Type): Type =>
      type.kind === 'param' ? cached(renamed, type, () => this.fresh()) : mapParams(type, rename);
    return types.map(rename);
  }

  /** Whether each type fits its counterpart. Type variables stay bound only if all do. */
  fit(actual: readonly Type[], wanted: readonly Type[]): boolean {
    const fits = this.unifyAll(actual, wanted);
    for (let entry = this.trail.pop(); entry; entry = this.trail.pop()) {
      if (fits) continue;
      if (entry[1]) this.bound.set(entry[0], entry[1]);
      else this.bound.delete(entry[0]);
    }
    return fits;
  }

  /** A type with all that is known filled in. In a `final` one, what is still open becomes `dyn`. */
  resolve(type: Type, final = false): Type {
    if (type.kind !== 'param') return mapParams(type, (param) => this.resolve(param, final));
    const value = this.bound.get(type);
    return value ? this.resolve(value, final) : final ? DYN : type;
  }

  private unifyAll(a: readonly Type[], b: readonly Type[]): boolean {
    return a.length === b.length && a.every((type, index) => this.unify(type, b[index] ?? DYN));
  }

  private unify(a: Type, b: Type): boolean {
    if (b.kind === 'param') {
      if (this.bind(b, a)) return true;
      if (this.bound.has(b)) return false;
    }
    if (a.kind === 'param') return this.bind(a, b);
    if (fitsAnything(a) || fitsAnything(b)) return true;
    if (a.kind === 'null') return takesNull(b);
    if (b.kind === 'null') return takesNull(a);
    return a.kind === b.kind && a.name === b.name && (a.kind === 'type' || this.unifyAll(a.params, b.params));
  }

  private bind(variable: Type, type: Type): boolean {
    const held = this.bound.get(variable);
    if (variable === type || (held && sameType(held, type))) return true;
    if (held && !this.unify(type, held)) return false;
    const value = held ? moreGeneral(type, held) : type;
    if (this.occurs(variable, value)) return held !== undefined;
    this.trail.push([variable, this.bound.get(variable)]);
    this.bound.set(variable, value);
    return true;
  }

  private occurs(variable: Type, within: Type): boolean {
    if (variable === within) return true;
    const held = within.kind === 'param' ? this.bound.get(within) : undefined;
    return held ? this.occurs(variable, held) : within.params.some((param) => this.occurs(variable, param));
  }
}
