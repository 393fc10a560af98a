import { expect, test } from 'vitest';
import { evalExpression } from '../../../src/commands/eval/index.js';
import { scratch, statusgate } from '../../support/cli.js';

test.each([
  ['1.0 + 2.0', { value: 3, type: 'double', cost: 1 }],
  ['self.ids.map(id, id + 1)', { value: [2, 9007199254740994n], type: 'list(int)' }],
  ['self.ids[0]', { value: 1, type: 'int' }],
  ['self.?nope', { value: null, type: 'optional_type(dyn)' }],
  ['[1.0 / 0.0]', { value: ['Infinity'] }],
  ["now + duration('1h')", { value: '1970-01-01T01:00:00Z', type: 'timestamp' }],
])('%s', (source, result) => {
  expect(evalExpression(source, { self: { ids: [1, 9007199254740993n] }, now: 0 })).toMatchObject(result);
});

test('the command reads self and oldSelf, and a false value is no failure', async () => {
  const cwd = scratch({ 'old.yaml': '\ufeffcount: 3\r\n' });
  const args = ['eval', 'self.count >= oldSelf.count', '--self=-', '--old=old.yaml'];
  expect(await statusgate(args, { cwd, input: '{"count": 2}' })).toEqual({
    status: 0,
    stdout: 'value: false\ntype:  bool\ncost:  5\n',
    stderr: '',
  });
});

test.each([
  ['oldSelf.a', 'give --old FILE'],
  ['1 +', '<input>:1:4'],
  ['1 / 0', 'division by zero'],
])('%s gives no value, and says why', async (source, why) => {
  expect(await statusgate(['eval', source])).toEqual({ status: 2, stdout: '', stderr: expect.stringContaining(why) });
});

test.each([
  ['self.data.key', '(from a Secret)'],
  ['oldSelf.items.map(one, one.data)', '(from a Secret)'],
  ['self.data.key == "dmFsdWU="', true],
  ['self.data.map(name, name)', ['key']],
])('of a Secret, %s', (source, value) => {
  const self = { apiVersion: 'v1', kind: 'Secret', data: { key: 'dmFsdWU=' } };
  expect(evalExpression(source, { self, oldSelf: { kind: 'List', items: [self] }, now: 0 }).value).toEqual(value);
});
