// What changes after 1.34. The expected values are from the source of the 1.35 and 1.36 libraries.
import { expect, test } from 'vitest';
import { compile, DYN, estimateCost, evaluate, Meter } from '../../src/engine/cel/index.js';
import { analyzeCrd, compileCrd, inEveryWording } from '../../src/engine/crd/index.js';
import { compileRule } from '../support/cel.js';
import { array, object, rules, widget, widgetCrd } from './widget.js';

const verdictOn = (schema, f, kubeVersion, metadata = { name: 'w' }) =>
  compileCrd(widgetCrd({ f: schema }), { kubeVersion }).verdictOn({ object: widget({ f, metadata }) });
const messages = (...args) => verdictOn(...args).causes.map(({ field, message }) => `${field}: ${message}`);

test.each([
  ['[3, 1, 2].sort()', [1, 2, 3]],
  ["['ccc', 'a', 'bb'].sortBy(s, size(s))", ['a', 'bb', 'ccc']],
  [
    '[[2, 1], [4, 3]].map(l, l.sortBy(x, l.sortBy(y, y)[0] + x))',
    [
      [1, 2],
      [3, 4],
    ],
  ],
  ['[1, 2, 1].distinct() + [[5], [6]].flatten() + lists.range(4).slice(1, 3).reverse()', [1, 2, 5, 6, 2, 1]],
])('the list extension: %s', (expression, value) => {
  expect(evaluate(expression, {}, { kubeVersion: '1.35' })).toEqual(value);
  expect(() => evaluate(expression)).toThrow('undeclared reference');
});

test.each([
  ['self.sort()', 1 + 2 * 9 + 11],
  ['self.reverse()', 1 + 3 + 11],
  ['self.slice(0, 2)', 1 + 2 + 11],
  // The target, two reads of it, 13 for each key, the list of keys, and the sort.
  ['self.sortBy(x, x)', 1 + 2 + 3 * 13 + 1 + 2 * 9 + 11],
])('%s costs %d on three integers, within its estimate', (rule, cost) => {
  const { self, compiled } = compileRule(rule, array({ type: 'integer' }, { maxItems: 3 }), '1.35');
  const meter = new Meter();
  compiled.program.run([2, 3, 1], meter);
  expect(meter.cost).toBe(cost);
  expect(estimateCost(compiled.program, self)).toBeGreaterThanOrEqual(cost);
});

test('a huge range is stopped by its cost before it is built', () => {
  const variables = { n: { type: DYN, read: () => 2 ** 40 } };
  expect(compile('lists.range(n)', { variables, kubeVersion: '1.35' }).program.run().message).toContain('cost limit');
});

test('from 1.35 a failed rule shows a scalar, and leaves out an object', () => {
  const text = { type: 'string', ...rules({ rule: 'false', message: 'no' }) };
  expect(messages(text, 'tin', '1.34')).toEqual(['f: Invalid value: "string": no']);
  expect(messages(text, 'tin', '1.35')).toEqual(['f: Invalid value: "tin": no']);
  expect(messages(object({}, rules({ rule: 'false', message: 'no' })), {}, '1.35')).toEqual(['f: Invalid value: no']);
  for (const version of ['1.30', '1.36']) {
    const wordings = inEveryWording(verdictOn(text, 'tin', version)).map((one) => one.split(' is invalid: ')[1]);
    expect(new Set(wordings)).toEqual(new Set(['f: Invalid value: "string": no', 'f: Invalid value: "tin": no']));
  }
});

test('from 1.35 name formats are enforced, and a label is measured in bytes', () => {
  const name = { type: 'string', format: 'k8s-short-name' };
  expect([verdictOn(name, 'A', '1.34').allowed, verdictOn(name, 'A', '1.35').allowed]).toEqual([true, false]);
  const labelled = (version) => messages(name, 'a', version, { name: 'w', labels: { a: 'x'.repeat(64) } })[0];
  expect([labelled('1.34'), labelled('1.35')]).toEqual([
    expect.stringMatching(/63 characters$/),
    expect.stringMatching(/63 bytes$/),
  ]);
});

test.each([
  [{ type: 'integer', format: 'int32' }, 2 ** 31, 'Checked value must be of type integer with format int32'],
  [{ type: 'number', format: 'float' }, 1e39, 'Checked value must be of type number with format float'],
  [
    { type: 'integer', format: 'int32', maximum: 2 ** 32 },
    1,
    'Maximum boundary value must be of type integer with format int32',
  ],
  [{ type: 'integer', minimum: 0.5 }, 1, 'Minimum boundary value must be of type integer (default format)'],
])('from 1.36 %j refuses %d', (schema, value, words) => {
  expect(messages(schema, value, '1.35')).toEqual([]);
  expect(messages(schema, value, '1.36')).toEqual([`<nil>: Invalid value: "": ${words} in f`]);
});

test('a default is not held to the rules of a property that a map hides', () => {
  const c = { type: 'integer', ...rules('false') };
  const f = object({ c }, { additionalProperties: { type: 'string' }, default: { c: 1 } });
  expect(analyzeCrd(widgetCrd({ f })).causes.map(({ kind }) => kind)).toEqual(['unsupported']);
});
