import { expect, test } from 'vitest';
import { exitStatus, Ledger } from '../../src/model/index.js';

/** A run that found two things, and judged the first. */
function closed(settleSecond, options = {}) {
  const ledger = new Ledger(options);
  ledger.found(2);
  ledger.judged();
  settleSecond(ledger);
  return ledger.close({ own: 1 });
}

test.each([
  ['judged', (ledger) => ledger.judged(), 0, []],
  ['out of scope', (ledger) => ledger.outOfScope('another-kind'), 0, []],
  ['unjudged', (ledger) => ledger.unjudged('a.yaml:3: cut short'), 2, ['a.yaml:3: cut short']],
  ['forgotten', () => {}, 2, [expect.stringContaining('found 2 items but accounted for 1')]],
  ['counted twice', (ledger) => ledger.judged(2), 2, [expect.stringContaining('found 2 items but accounted for 3')]],
])('something that is %s', (_name, settle, status, incomplete) => {
  const outcome = closed(settle);
  expect([exitStatus(outcome), outcome.result]).toEqual([status, { own: 1, incomplete }]);
});

test('what is forgotten counts as incomplete, even where an empty run may pass', () => {
  const outcome = closed(() => {}, { allowEmpty: true });
  expect([exitStatus(outcome), outcome.counts]).toEqual([2, { found: 2, judged: 1, outOfScope: {}, incomplete: 1 }]);
});

test("a violation comes before what is incomplete, and a program's failure before both", () => {
  const outcome = closed((ledger) => ledger.violations++);
  expect([0, 7].map((commandStatus) => exitStatus({ ...outcome, commandStatus }))).toEqual([1, 7]);
});

test.each([
  [false, ['no tests']],
  [true, []],
])('a run that judged nothing, with allowEmpty %s', (allowEmpty, incomplete) => {
  const ledger = new Ledger({ allowEmpty });
  ledger.found();
  ledger.outOfScope('left-out-by-user');
  expect(ledger.close({}, 'no tests').result).toEqual({ incomplete });
});

test('each message is said once, and a flood of warnings hides no cause', () => {
  const said = [];
  const ledger = new Ledger({ onWarning: (message) => said.push(message) });
  for (let index = 0; index < 1000; index++) ledger.warn(`warning ${index >> 1}`);
  for (let index = 0; index < 1000; index++) ledger.markIncomplete(`cause ${index >> 1}`);
  const { counts, result } = ledger.close({});
  expect([counts.incomplete, result.incomplete.length, said.length]).toEqual([1000, 101, 202]);
  expect(result.incomplete.slice(-2)).toEqual(['cause 99', 'more of the input than this was not judged']);
  expect(said).toEqual(ledger.warnings);
});
