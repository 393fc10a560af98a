// Small changes to a regular expression: each makes it take a little more, or a little less.
import { patternTokens } from '../../../engine/analysis/index.js';
import { compileRegex, Failure } from '../../../engine/cel/index.js';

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
  const tokens = patternTokens(pattern);
  return tokens
    .flatMap((token, index) => replacementsFor(token).map((other) => tokens.with(index, other).join('')))
    .filter((changed) => !(compileRegex(changed) instanceof Failure));
}
