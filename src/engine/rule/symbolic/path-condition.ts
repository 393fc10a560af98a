// Path conditions, and a depth-first search over them. Each branch on an undecided fact forks the path.

import { cached } from '../../../model/index.js';

export type Literal = string | number | boolean;

/** What the schema says of a value before any branch has constrained it. */
export interface Domain {
  /** All the values that it can have, if they are few. */
  values?: readonly unknown[] | undefined;
  /** The least and the greatest, for an integer. */
  range?: readonly [number, number] | undefined;
}

interface Constraint {
  values: readonly unknown[] | undefined;
  excluded: unknown[];
  low: number;
  high: number;
}

export class PathCondition {
  /** Facts that hold on every path. */
  given: ReadonlySet<string> | undefined;
  private readonly facts = new Map<string, boolean>();
  private readonly constraints = new Map<string, Constraint>();
  private depth = 0;

  /** `choices` are replayed in order, and extended with `true`. */
  constructor(private readonly choices: boolean[]) {}

  private choose(): boolean {
    if (this.depth === this.choices.length) this.choices.push(true);
    return this.choices[this.depth++] as boolean;
  }

  holds(fact: string): boolean {
    if (this.given?.has(fact)) return true;
    return cached(this.facts, fact, () => this.choose());
  }

  private about(key: string, { values, range }: Domain): Constraint {
    const [low, high] = range ?? [-Infinity, Infinity];
    return cached(this.constraints, key, () => ({ values, excluded: [], low, high }));
  }

  /** Splits the values that are still possible by a test. */
  private narrow(known: Constraint, values: readonly unknown[], test: (value: unknown) => boolean): boolean {
    const passing = values.filter(test);
    const holds = passing.length > 0 && (passing.length === values.length || this.choose());
    known.values = holds ? passing : values.filter((value) => !test(value));
    return holds;
  }

  equals(key: string, domain: Domain, constant: Literal): boolean {
    const known = this.about(key, domain);
    if (known.values) return this.narrow(known, known.values, (value) => value === constant);
    if (known.excluded.includes(constant)) return false;
    if (typeof constant === 'number' && (constant < known.low || constant > known.high)) return false;
    const holds = known.low === known.high || this.choose();
    if (holds) known.values = [constant];
    else known.excluded.push(constant);
    return holds;
  }

  /** For an integer. */
  atMost(key: string, domain: Domain, limit: number): boolean {
    const known = this.about(key, domain);
    if (known.values) return this.narrow(known, known.values, (value) => Number(value) <= limit);
    while (known.excluded.includes(known.low)) known.low++;
    const holds = known.low <= limit && (known.high <= limit || this.choose());
    if (holds) known.high = Math.min(known.high, limit);
    else known.low = Math.max(known.low, limit + 1);
    return holds;
  }
}

const MOST_PATHS = 400;

/** Whether `test` is true on some path. Undefined if there are too many paths to tell. */
export function onSomePath(test: (pc: PathCondition) => boolean, most = MOST_PATHS): boolean | undefined {
  const choices: boolean[] = [];
  for (let count = 0; count < most; count++) {
    if (test(new PathCondition(choices))) return true;
    choices.length = choices.lastIndexOf(true) + 1;
    if (choices.length === 0) return false;
    choices[choices.length - 1] = false;
  }
  return undefined;
}
