// Strings that match a regular expression, made by walking the program that RE2 compiles it to. A generator for
// JavaScript's dialect would misread RE2's, and could not aim at a length.
import { cached } from '../../../model/index.js';
import { compileRegex, Failure, loadRe2, type Regex } from '../../cel/index.js';
import type { Random } from './random.js';

interface Instruction {
  op: number;
  out: number;
  arg: number;
  /** One code point, or the two ends of each range. */
  runes: ArrayLike<number>;
}

// The instruction set of Go's regexp/syntax, numbered as re2js has it. That is private, so its version is pinned.
const ALT = 1;
const ALT_MATCH = 2;
const FAIL = 5;
const MATCH = 6;
const FIRST_RUNE = 8;
const FIRST_ANY_RUNE = 10;

const PLAIN = Array.from('abcxyz012', (character) => character.charCodeAt(0));
const PRINTABLE = Array.from({ length: 95 }, (_, index) => 32 + index);

function successors({ op, out, arg }: Instruction): number[] {
  if (op === FAIL || op === MATCH) return [];
  return op === ALT || op === ALT_MATCH ? [out, arg] : [out];
}

function choicesOf({ op, runes }: Instruction): { plain: number[]; any: number[] } {
  const ends = Array.from(runes);
  if (op < FIRST_ANY_RUNE && ends.length === 1) return { plain: ends, any: ends };
  const allowed = (code: number): boolean =>
    op >= FIRST_ANY_RUNE || ends.some((low, at) => at % 2 === 0 && code >= low && code <= (ends[at + 1] ?? low));
  const printable = PRINTABLE.filter(allowed);
  const any = printable.length > 0 ? printable : ends.slice(0, 1);
  const plain = PLAIN.filter(allowed);
  return { plain: plain.length > 0 ? plain : any, any };
}

export class PatternSampler {
  /** For each instruction, the fewest and the most characters from there to a match. */
  private readonly fewest: number[];
  private readonly most: number[];
  private readonly choices: ReturnType<typeof choicesOf>[] = [];

  constructor(
    private readonly program: readonly Instruction[],
    private readonly start: number,
  ) {
    this.fewest = program.map(({ op }) => (op === MATCH ? 0 : Infinity));
    // What is still infinite when nothing changes leads to a loop.
    this.most = program.map((instruction) => (successors(instruction).length === 0 ? 0 : Infinity));
    for (let changed = true; changed; ) {
      changed = false;
      for (let at = program.length - 1; at >= 0; at--) {
        changed = this.relax(this.fewest, at, Math.min) || changed;
        changed = this.relax(this.most, at, Math.max) || changed;
      }
    }
  }

  private relax(lengths: number[], at: number, choose: (...values: number[]) => number): boolean {
    const instruction = this.program[at] as Instruction;
    const next = successors(instruction).map((to) => lengths[to] as number);
    const length = choose(...next) + Number(instruction.op >= FIRST_RUNE);
    if (next.length === 0 || length === lengths[at]) return false;
    lengths[at] = length;
    return true;
  }

  /** About `length` characters, if the pattern allows. Anchors are not looked at, so test the result. */
  sample(random: Random, length: number): string {
    const plain = random.chance(0.6);
    let text = '';
    let left = length;
    let at = this.start;
    for (let steps = 50 * length + 20 * this.program.length; steps > 0; steps--) {
      const instruction = this.program[at] as Instruction;
      const { op, out, arg } = instruction;
      if (op === MATCH || op === FAIL) break;
      if (op >= FIRST_RUNE) {
        const choices = this.choices[at] ?? choicesOf(instruction);
        this.choices[at] = choices;
        text += String.fromCodePoint(random.pick(plain ? choices.plain : choices.any) ?? 97);
        left--;
      }
      at = op === ALT || op === ALT_MATCH ? this.branch(random, out, arg, left) : out;
    }
    return text;
  }

  private branch(random: Random, one: number, other: number, left: number): number {
    const miss = (at: number): number =>
      Math.max((this.fewest[at] as number) - left, left - (this.most[at] as number), 0);
    return miss(one) < miss(other) || (miss(one) === miss(other) && random.chance(0.5)) ? one : other;
  }
}

const samplers = new WeakMap<Regex, PatternSampler>();

/** Undefined for a pattern that does not compile. */
export function samplerFor(pattern: string): PatternSampler | undefined {
  const regex = compileRegex(pattern);
  if (regex instanceof Failure) return undefined;
  return cached(samplers, regex, () => {
    const { inst, start } = loadRe2().RE2JS.compile(pattern).re2().prog as { inst: Instruction[]; start: number };
    return new PatternSampler(inst, start);
  });
}

/** Quoted text, an escape, a class, the opening of a group with flags or a name, a count, or any other character. */
const TOKEN =
  /\\Q.*?(?:\\E|$)|\\[pPx]\{[^}]*\}|\\.|\[\^?\]?(?:\\.|\[:\^?\w+:\]|[^\]\\])*\]|\(\?[^:)>]*[:)>]|\{\d+(?:,\d*)?\}\??|[*+?]\??|./gs;

export function patternTokens(pattern: string): string[] {
  return pattern.match(TOKEN) ?? [];
}
