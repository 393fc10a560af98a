// One question for the solver: its symbols, and its quantifiers over the items of lists.
import {
  and,
  apply,
  atMost,
  FALSE,
  implies,
  inRange,
  isNumeral,
  ite,
  less,
  not,
  type SmtSort,
  type SmtTerm,
  type SortedTerm,
  sum,
  TRUE,
} from './terms.js';

/** The indexes from 0 up to `length`. */
export interface IndexRange {
  length: SmtTerm;
  /** The limits that the schema puts on `length`. */
  least?: number | undefined;
  most?: number | undefined;
}

/** The encoding has passed its limit of size. */
export class TooLarge extends Error {}

const LONGEST_INLINE = 120;
const MOST_CHARACTERS = 2_000_000;
const MOST_STEPS = 300_000;
/** With quantifiers, a count is exact below this. Of a larger one, only that it is larger is known. */
const EXACT_COUNTS = 3;
/** A string literal or a name. */
const TOKEN = /"[^"]*"|\w+/g;

export class SmtQuery {
  /** Whether some list was assumed to be no longer than `bound`. */
  cutsLists = false;
  /** How many times an unknown stood in for something. A model that rests on one may not be real. */
  unknowns = 0;
  private readonly names = new Map<string, string>();
  private readonly commands: string[] = [];
  private readonly assumptions = new Set<SmtTerm>();
  /** The quantified variables in scope, named by depth so that equal loops give equal text. */
  private readonly variables: SortedTerm[] = [];
  private characters = 0;
  private steps = 0;

  /** With a `bound`, loops are unrolled that far. Without one they are quantifiers, and hold for any length. */
  constructor(readonly bound?: number) {}

  script(): string {
    return [...this.commands, ...[...this.assumptions].map((term) => apply('assert', term))].join('\n');
  }

  step(): void {
    if (++this.steps > MOST_STEPS) throw new TooLarge();
  }

  private named(key: string, command: (name: string) => string): string {
    let name = this.names.get(key);
    if (name === undefined) {
      name = `s${this.names.size}`;
      this.names.set(key, name);
      this.commands.push(command(name));
      this.characters += key.length;
      if (this.characters > MOST_CHARACTERS) throw new TooLarge();
    }
    return name;
  }

  /** An uninterpreted function, applied. Equal keys name the same function. */
  symbol(key: string, sort: SmtSort, args: readonly SortedTerm[] = []): SmtTerm {
    const signature = `(${args.map((arg) => arg.sort).join(' ')}) ${sort}`;
    const name = this.named(`${signature} ${key}`, (fresh) => `(declare-fun ${fresh} ${signature})`);
    return apply(name, ...args.map(({ term }) => term));
  }

  /** Stands for a value that `key` and `args` determine, but that has no encoding. */
  unknown(key: string, sort: SmtSort, args: readonly SortedTerm[] = this.variables): SmtTerm {
    this.unknowns++;
    return this.symbol(key, sort, args);
  }

  /** An unknown that has nothing to do with any other. */
  arbitrary(sort: SmtSort): SmtTerm {
    return this.unknown(`arbitrary ${this.unknowns}`, sort);
  }

  /** Names a long term, so that using it twice does not double the script. */
  share(term: SmtTerm, sort: SmtSort): SmtTerm {
    if (term.length <= LONGEST_INLINE || term.startsWith('"')) return term;
    const definition = `(${this.variables.map((one) => `(${one.term} Int)`).join(' ')}) ${sort} ${term}`;
    const name = this.named(`= ${definition}`, (fresh) => `(define-fun ${fresh} ${definition})`);
    return apply(name, ...this.variables.map((one) => one.term));
  }

  /** The indexes to unroll a loop over, or undefined if it needs a quantifier. */
  unrolled({ length, least = 0, most = Infinity }: IndexRange): SmtTerm[] | undefined {
    let count = Number(length);
    if (!isNumeral(length)) {
      if (this.bound === undefined) return undefined;
      count = Math.min(most, Math.max(this.bound, least));
      this.cutsLists ||= count < most;
      this.assumptions.add(atMost(length, String(count)));
    }
    if (count > MOST_STEPS) throw new TooLarge();
    return Array.from({ length: count }, (_, index) => String(index));
  }

  private quantified(test: (index: SmtTerm) => SmtTerm): { index: SmtTerm; body: SmtTerm } {
    const index = `i${this.variables.length}`;
    this.variables.push({ term: index, sort: 'Int' });
    try {
      return { index, body: test(index) };
    } finally {
      this.variables.pop();
    }
  }

  /**
   * Whether a first, a second and a third index pass the test. Constants that name those indexes are far easier for
   * the solver than nested quantifiers, but they cannot depend on a quantified variable.
   */
  private firstMatches({ length }: IndexRange, test: (index: SmtTerm) => SmtTerm): SmtTerm[] | undefined {
    const { index, body } = this.quantified(test);
    const tokens = `${length} ${body}`.match(TOKEN);
    if (this.variables.some(({ term }) => tokens?.includes(term))) return undefined;
    const passes = body.replace(TOKEN, (token) => (token === index ? 'at' : token));
    let before = '(- 1)';
    return Array.from({ length: EXACT_COUNTS }, () => {
      const match = this.symbol(`next after ${before} below ${length} where ${passes}`, 'Int');
      const isSkipped = and(less(before, 'at'), less('at', match), less('at', length));
      this.assumptions.add(less(before, match));
      this.assumptions.add(implies(less(match, length), `(let ((at ${match})) ${passes})`));
      this.assumptions.add(`(forall ((at Int)) ${implies(isSkipped, not(passes))})`);
      before = match;
      return less(match, length);
    });
  }

  every(range: IndexRange, test: (index: SmtTerm) => SmtTerm): SmtTerm {
    this.step();
    const indexes = this.unrolled(range);
    if (indexes)
      return this.share(and(...indexes.map((index) => implies(less(index, range.length), test(index)))), 'Bool');
    const { index, body } = this.quantified(test);
    if (body === TRUE) return TRUE;
    if (body === FALSE) return atMost(range.length, '0');
    return this.share(`(forall ((${index} Int)) ${implies(inRange(index, range.length), body)})`, 'Bool');
  }

  some(range: IndexRange, test: (index: SmtTerm) => SmtTerm): SmtTerm {
    return not(this.every(range, (index) => not(test(index))));
  }

  count(range: IndexRange, test: (index: SmtTerm) => SmtTerm): SmtTerm {
    const indexes = this.unrolled(range);
    if (indexes)
      return this.share(
        sum(...indexes.map((index) => ite(and(less(index, range.length), test(index)), '1', '0'))),
        'Int',
      );
    const atLeast = (wanted: number, length: SmtTerm): SmtTerm =>
      wanted === 0 ? TRUE : this.some({ length }, (index) => and(test(index), atLeast(wanted - 1, index)));
    const named = this.firstMatches(range, test);
    const reached = named ?? Array.from({ length: EXACT_COUNTS }, (_, index) => atLeast(index + 1, range.length));
    const excess = this.unknown(`count of ${reached[0]}`, 'Int', named ? [] : this.variables);
    const many = sum(String(EXACT_COUNTS), apply('abs', excess));
    const most = ite(less(range.length, many), range.length, many);
    return this.share(
      reached.reduceRight((more, isReached, count) => ite(isReached, more, String(count)), most),
      'Int',
    );
  }
}
