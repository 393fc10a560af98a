// Go's regular expressions, which run in time linear in the text.
import { createRequire } from 'node:module';
import type { RE2JS } from 're2js';
import { chargeWork } from '../values/inline-budget.js';
import { Failure } from '../values/model.js';

export interface Regex {
  test(text: string): boolean;
  /** The first `limit` matches, or all of them if `limit` is negative. */
  findAll(text: string, limit: number): string[];
}

/** Patterns can come from the objects being judged, so the cache is emptied at this many, or this much text. */
const CACHE_SIZE = 2000;
const CACHE_CHARACTERS = 200_000;
/** Counted repeats, Unicode classes and case folding of a range make a short pattern slow to compile. */
const EXPANDING = /\{|\\[pP]|\(\?[a-zA-Z-]*i.*\[/s;
const SHORT_PATTERN = 256;
const SHORT_TEXT = 64;
/** Each pattern keeps an automaton that grows with use, so a thread with a budget takes on only so many. */
const FEW_PATTERNS = 256;
let cachedCharacters = 0;
const cache = new Map<string, Regex | Failure>();
type Re2 = typeof import('re2js');
let re2: Re2 | undefined;

function findAll(compiled: RE2JS, text: string, limit: number): string[] {
  const found: string[] = [];
  const matcher = compiled.matcher(text);
  let previousEnd = -1;
  for (let from = 0; from <= text.length && found.length !== limit; ) {
    chargeWork((text.length - from) * compiled.programSize());
    if (!matcher.find(from)) break;
    const [start, end] = [matcher.start(), matcher.end()];
    // Go leaves out an empty match that touches the match before it.
    if (end > start || start !== previousEnd) found.push(text.slice(start, end));
    previousEnd = end;
    from = end > start ? end : end + ((text.codePointAt(end) ?? 0) > 0xffff ? 2 : 1);
  }
  return found;
}

export function loadRe2(): Re2 {
  // Most commands never meet a pattern, and would pay for an import at every start.
  re2 ??= createRequire(import.meta.url)('re2js') as Re2;
  return re2;
}

function build(pattern: string): Regex | Failure {
  const { RE2JS: engine, RE2Set: patterns } = loadRe2();
  try {
    // This only parses. The linter needs no more, and compiling takes several times as long.
    new patterns().add(pattern);
  } catch (error) {
    const message = error instanceof Error ? error.message : String(error);
    // Go quotes the offending part even when it is empty.
    return new Failure(message.endsWith('`') ? message : `${message}: \`\``);
  }
  let compiled: RE2JS | undefined;
  const program = (): RE2JS => {
    compiled ??= engine.compile(pattern);
    return compiled;
  };
  // Most fields that have a pattern hold one of a few names, object after object.
  const recent: string[] = [];
  let next = 0;
  return {
    test(text) {
      if (recent.includes(text)) return true;
      chargeWork(text.length * program().programSize());
      const matches = program().test(text);
      if (matches && text.length <= SHORT_TEXT) recent[next++ & 7] = text;
      return matches;
    },
    findAll: (text, limit) => findAll(program(), text, limit),
  };
}

export function forgetRegexes(): void {
  cache.clear();
  cachedCharacters = 0;
}

function stepsToCompile(pattern: string): number {
  const plain = pattern.length <= SHORT_PATTERN && cache.size < FEW_PATTERNS && !EXPANDING.test(pattern);
  return plain ? pattern.length * 200 : Number.POSITIVE_INFINITY;
}

export function compileRegex(pattern: string): Regex | Failure {
  let regex = cache.get(pattern);
  if (!regex) {
    chargeWork(stepsToCompile(pattern));
    if (cache.size >= CACHE_SIZE || cachedCharacters >= CACHE_CHARACTERS) forgetRegexes();
    cachedCharacters += pattern.length;
    regex = build(pattern);
    cache.set(pattern, regex);
  }
  return regex;
}
