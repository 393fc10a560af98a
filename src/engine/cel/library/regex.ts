// `matches`, and the Kubernetes functions `find` and `findAll`.
import { type Operand, PER_PATTERN_CHARACTER, saturate, scaled, traversal } from '../cost/sizes.js';
import { compileRegex } from '../go/regex.js';
import { BOOL, INT, listOf, STRING } from '../types.js';
import { lacks } from '../values/arithmetic.js';
import { sizeOf } from '../values/collections.js';
import { spend } from '../values/effort.js';
import { Failure, type Int, NO_SUCH_OVERLOAD, type Result, type Value } from '../values/model.js';
import { asMethod, method, type Overload, type Pricing, standard } from './overload.js';

export function matchCost(textSize: number, patternSize: number): number {
  return traversal(1 + textSize) * Math.ceil(patternSize * PER_PATTERN_CHARACTER);
}

function estimateMatch(text: Operand, pattern: Operand): bigint {
  return saturate(scaled(saturate(text.max + 1n)) * scaled(pattern.max, PER_PATTERN_CHARACTER));
}

function matches(text: Value, pattern: Value): Result {
  if (typeof text !== 'string') return lacks('matches', text);
  if (typeof pattern !== 'string') return NO_SUCH_OVERLOAD;
  spend(text.length + pattern.length);
  const regex = compileRegex(pattern);
  return regex instanceof Failure ? regex : regex.test(text);
}

function findAll(text: string, pattern: string, limit: Int = -1): string[] | Failure {
  const regex = compileRegex(pattern);
  return regex instanceof Failure ? new Failure(`Illegal regex: ${regex.message}`) : regex.findAll(text, Number(limit));
}

function find(text: string, pattern: string): Result {
  const found = findAll(text, pattern, 1);
  return found instanceof Failure ? found : (found[0] ?? '');
}

export function regex(): Overload[] {
  const cost = (text: Value, pattern: Value): number => matchCost(sizeOf(text), sizeOf(pattern));
  const finding: Pricing = {
    cost,
    estimate: (text, pattern) => ({ cost: estimateMatch(text, pattern), size: { min: 0n, max: text.max } }),
  };
  return [
    // The server has no price for this form, so it costs 1.
    standard('matches', [STRING, STRING], BOOL, matches),
    asMethod(
      standard('matches', [STRING, STRING], BOOL, matches, {
        cost,
        estimate: (text, pattern) => ({ cost: estimateMatch(text, pattern) }),
      }),
    ),
    method('find', [STRING, STRING], STRING, find, finding),
    method('findAll', [STRING, STRING], listOf(STRING), findAll, finding),
    method('findAll', [STRING, STRING, INT], listOf(STRING), findAll, finding),
  ];
}
