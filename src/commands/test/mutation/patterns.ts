// Small changes to a regular expression: each makes it take a little more, or a little less.
import { compileRegex, Failure } from '../../../engine/cel/index.js';

/** An escape, a character class, the opening of a group with flags or a name, a count, or any other character. */
const TOKEN =
  /\\[pPx]\{[^}]*\}|\\.|\[\^?\]?(?:\\.|\[:\^?\w+:\]|[^\]\\])*\]|\(\?[^:)>]*[:)>]|\{\d+(?:,\d*)?\}\??|[*+?]\??|./gs;
const REPLACEMENTS: Record<string, string[]> = { '^': [''], $: [''], '+': ['*'], '*': ['+'], '?': [''] };

function replacementsFor(token: string): string[] {
  if (/^\[|^\\[dwsDWSpP]/.test(token)) return ['.'];
  if (!/^\{\d/.test(token)) return REPLACEMENTS[token] ?? [];
  return Array.from(token.matchAll(/\d+/g)).flatMap(({ 0: digits, index }) =>
    [Number(digits) + 1, Number(digits) - 1]
      .filter((count) => count >= 0)
      .map((count) => token.slice(0, index) + count + token.slice(index + digits.length)),
  );
}

/** Drops an anchor, widens a class to any character, or changes how often something repeats. */
export function changedPatterns(pattern: string): string[] {
  const tokens: string[] = pattern.match(TOKEN) ?? [];
  return tokens
    .flatMap((token, index) => replacementsFor(token).map((other) => tokens.with(index, other).join('')))
    .filter((changed) => !(compileRegex(changed) instanceof Failure));
}
