import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { sharedPath } from '../../scripts/shared.js';
import { firstSyntaxError, outcomeOf } from '../support/cel.js';

const cases = readFileSync(sharedPath('corpus/expressions.jsonl'), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));

test.each(cases)('$id: $rule', ({ rule, outcome, message }) => {
  expect(outcomeOf(rule)).toEqual({ outcome, message: firstSyntaxError(message) });
});
