import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { checkStructure, DEPTH_LIMIT, VALUE_LIMIT } from '../../src/commands/serve/admission/structure.js';

const MIB = 1024 * 1024;
const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);
const listOf = (item, bytes) => `[${`${item},`.repeat(bytes / (item.length + 1))}0]`;

test('takes any depth that an API server can send, and refuses more', () => {
  expect(() => checkStructure(listOf(nested(10_002), 100_000))).not.toThrow();
  expect(() => checkStructure(JSON.stringify(`"${'['.repeat(50_000)}`))).not.toThrow();
  expect(() => checkStructure(nested(DEPTH_LIMIT + 1))).toThrow('nested more than 10100 deep');
});

test('refuses more values than two objects can hold', () => {
  expect(() => checkStructure(listOf('{}', 6 * MIB), Infinity)).not.toThrow();
  expect(() => checkStructure(listOf('0', 2 * VALUE_LIMIT), Infinity)).toThrow('more than 5000000 values');
});

test.each(['{}', '[[[[[[[[]]]]]]]]', '{"34":1}', '{"1":1,"2":1}'])(
  "the chart's heap takes a storable write made of %s, and refuses one that would exhaust it",
  (item) => {
    const budget = 0.7 * 512 * MIB;
    expect(() => checkStructure(listOf(item, 3 * MIB), budget)).not.toThrow();
    expect(() => checkStructure(listOf(item, 7 * MIB), budget)).toThrow('than this process has memory for');
  },
);

test('a real heap holds the largest body of each shape that is let through', async () => {
  const items = ['{}', '[[[[[[[[]]]]]]]]', '{"34":1}', '{"1":1,"2":1}', '{"a":1.5}', '1.5', `"${'s'.repeat(200)}"`];
  const script = fileURLToPath(new URL('largest-body.ts', import.meta.url));
  const flags = ['--max-old-space-size=128', '--max-semi-space-size=4', '--import=tsx'];
  const { stdout } = await promisify(execFile)(process.execPath, [...flags, script, ...items]);
  expect(
    stdout
      .trim()
      .split('\n')
      .filter((length) => Number(length) > 40_000),
  ).toHaveLength(items.length);
});
