import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { stringifyYaml } from '../../src/sources/files/index.js';
import { readRecords } from '../../src/sources/logs/records.js';
import { scratch } from '../support/cli.js';
import { jsonLines } from '../support/history.js';

async function read(content, skip?) {
  const dir = scratch({ log: content });
  const warnings = [];
  const records = [];
  const kinds = [];
  const onDamage = ({ kind, message }) => {
    kinds.push(kind);
    warnings.push(message.replace(join(dir, 'log'), 'log'));
  };
  for await (const record of readRecords(join(dir, 'log'), { skip, onDamage })) records.push(record);
  return {
    records,
    values: records.map(({ value }) => value),
    lines: records.map(({ line }) => line),
    warnings,
    kinds,
  };
}

const VALUES = [{ a: 'é{"}\\' }, { b: [1, { c: '日本' }] }, { d: null }];
const LINES = jsonLines(VALUES);
const YAML = VALUES.map(stringifyYaml).join('---\n');
const KLOG = 'E1224 02:00:00.123456       1 status.go:71] "Unhandled Error" err={"s":"x"}\n';
const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');

test.each([
  ['JSON lines', LINES],
  ['no final line break', LINES.trimEnd()],
  ['CRLF and blank lines', `\r\n${LINES.replaceAll('\n', ' \r\n\r\n')}`],
  ['a byte order mark on each of several joined files', VALUES.map((value) => `\ufeff${jsonLines([value])}`).join('')],
  ['UTF-16', utf16(LINES)],
  ['big-endian UTF-16', utf16(YAML).swap16()],
  ['gzip', gzipSync(LINES)],
  ['gzip in several members', Buffer.concat(VALUES.map((value) => gzipSync(jsonLines([value]))))],
  [
    'gzip members with padding after each',
    Buffer.concat(VALUES.flatMap((value, at) => [gzipSync(jsonLines([value])), Buffer.alloc(1 + at * 70_000)])),
  ],
  [
    'indented JSON among klog lines',
    VALUES.map((value) => `${JSON.stringify(value, null, 2)}\n${KLOG}Trace[1]: 2ms\n`).join(''),
  ],
  ['gzipped UTF-16', gzipSync(utf16(LINES))],
  ['indented JSON', VALUES.map((value) => JSON.stringify(value, null, 4)).join('\n')],
  ['values on one line', LINES.replaceAll('\n', '')],
  ['an array', JSON.stringify(VALUES, null, 2)],
  [
    'a List with an item to a line',
    `{"kind":"List","items":[\n${VALUES.map((v) => JSON.stringify(v)).join(',\n')}\n]}`,
  ],
  ["a node's name before each line", LINES.replace(/^\{/gm, 'ip-10-0-1-2.ec2.internal {')],
  ['a time before each line', LINES.replace(/^\{/gm, '2026-12-24T02:00:00.000Z {')],
  ['a time and a stream before each line', LINES.replace(/^\{/gm, '2026-12-24T02:00:00+00:00 audit-abc {')],
  ["a pod's name before each line", LINES.replace(/^\{/gm, '[pod/kube-apiserver-a/kube-apiserver] {')],
  ['lines among klog lines', `Flag --x is deprecated\n${LINES.replace(/^\{/gm, `${KLOG}Trace[1]: {"a" 2ms\n\t>\n{`)}`],
  ['YAML', YAML],
  ['YAML with a directive, comments and marks', `%YAML 1.1\n--- # first\n${YAML}...\n# the end\n`],
  ['YAML with CRLF', YAML.replaceAll('\n', '\r\n')],
])('reads %s', async (_name, content) => {
  expect(await read(content)).toMatchObject({ values: VALUES, warnings: [] });
});

test("reads YAML after kubectl's warning", async () => {
  expect((await read(`${KLOG}apiVersion: v1\nb: 1\n${KLOG}---\nc: 2\n`)).values).toEqual([
    { apiVersion: 'v1', b: 1 },
    { c: 2 },
  ]);
});

test('gives each record its first line, and an int64 every digit', async () => {
  expect((await read('\n{"a":1}\n{\n "a": 2\n}\n{"a":3}\n')).lines).toEqual([2, 3, 6]);
  expect((await read('a: 1\n---\na: 2\nb: 3\n---\nkind: List\nitems:\n- a: 4\n- a: 5\n')).lines).toEqual([1, 3, 8, 9]);
  expect((await read('{"a":9007199254740993}\n')).values).toEqual([{ a: 9007199254740993n }]);
});

test('any values come back whole, wherever the chunks end', async () => {
  const values = fc.array(fc.record({ text: fc.string({ unit: 'grapheme' }), times: fc.nat(9000) }), { minLength: 1 });
  const write = fc.constantFrom((text) => text, gzipSync, utf16);
  await fc.assert(
    fc.asyncProperty(values, write, async (seeds, encode) => {
      const expected = seeds.map(({ text, times }) => ({ text: text.repeat(times) }));
      expect((await read(encode(jsonLines(expected)))).values).toEqual(expected);
    }),
    { seed: 7, numRuns: 20 },
  );
});

test('a skipped line is not parsed', async () => {
  const result = await read('{"a":1}\n{"other": nonsense"}\n{"a":2}\n', (text, start, end) =>
    text.slice(start, end).includes('other'),
  );
  expect(result).toMatchObject({ values: [{ a: 1 }, { a: 2 }], lines: [1, 3], warnings: [] });
});

describe('a long list', () => {
  const ITEMS = [1, 2, 3].map((n) => ({ n, events: [{ text: ']' }] }));

  test.each([
    ['an array', ITEMS, [2, 10, 18]],
    ['a batch', { events: ITEMS, next: 'x' }, [3, 11, 19]],
  ])('in %s is read an item at a time, and may not be cut short', async (_name, value, lines) => {
    const text = JSON.stringify(value, null, 2);
    expect(await read(text)).toMatchObject({ values: ITEMS, lines });
    for (const end of [text.lastIndexOf('"n"'), text.lastIndexOf(']')])
      await expect(read(LINES + text.slice(0, end))).rejects.toMatchObject({ kind: 'cut' });
  });

  test('loses no item after one that is not an object', async () => {
    await expect(read('[{"a":1},5,{"a":2}]')).rejects.toThrow(/log:1:10: .*expected an object/);
  });
});

describe('damage', () => {
  test.each(['{"a":"te', '{"a":{"b":1}', '{"a":"te\n\n', '{\n  "a": [\n'])(
    'a torn last record, %j, is reported',
    async (torn) => {
      const { values, warnings, kinds } = await read(LINES + torn);
      expect(kinds).toEqual(['torn']);
      expect(values).toEqual(VALUES);
      expect(warnings).toEqual([expect.stringMatching(/^log:\d+:\d+: .*the last record is torn, and was skipped$/)]);
    },
  );

  test.each([
    ['a torn line', `{"a":1}\n{"a":"te\n${LINES}`, /log:2:1: not valid JSON/],
    ['a torn first line', `e","b":1}\n${LINES}`, /log:1:1: not valid JSON/],
    ['a line in colour', `{"a":1}\n\x1b[31m{"a":2}\x1b[0m\n${LINES}`, /log:2:1: not valid JSON/],
    ['a line torn after a comma', '{"a":1}\n{"a":2,\n{"a":3}\n', /log:2:1: not valid JSON/],
    ['an indented value that never closes', '{\n "a": {\n "b": 1\n}\n{\n "a": 2\n}\n', /log:[1-5]:\d+: /],
    ['a line of text', `{"a":1}\nconnection lost\n${LINES}`, /log:2:1: not valid JSON/],
    ['a bad YAML document', 'a: 1\n---\nb: 1\nc: "x\n---\nd: 1\n', /log:[45]:\d+: /],
    ['a torn event among klog lines', `${KLOG}d","auditID":"a"}\n${LINES}`, /log:2:1: not valid JSON/],
    ['text in place of a last record', `${LINES}connection lost\n`, /log:4:1: not valid JSON/],
    ['a file of one torn record', '{"a":[{"a":1},', /log:1:1: not valid JSON/],
    ['binary data', '{"a":1}\n\x7fELF\0\0\n{"a":2}\n', /log:2:1: is not text/],
  ])('%s before the end is an error with its line', async (_name, content, message) => {
    await expect(read(content)).rejects.toThrow(message);
  });

  test('gzip data that is cut short gives what it holds', async () => {
    const values = Array.from({ length: 5000 }, (_, index) => ({ index }));
    const whole = gzipSync(jsonLines(values));
    const result = await read(whole.subarray(0, whole.length - 100));
    expect(result.values.length).toBeGreaterThan(4800);
    expect(result.values).toEqual(values.slice(0, result.values.length));
    expect(result.warnings.at(-1)).toBe('log: the gzip data is cut short');
  });

  test('gzip data with a wrong checksum is an error', async () => {
    const bytes = gzipSync(LINES);
    bytes[bytes.length - 6] ^= 0xff;
    await expect(read(bytes)).rejects.toThrow(/log: is damaged gzip data: incorrect data check/);
  });

  test.each(['', '\0\0'])('text after gzip data and %j is an error', async (padding) => {
    await expect(read(Buffer.concat([gzipSync(LINES), Buffer.from(padding + LINES)]))).rejects.toMatchObject({
      kind: 'corrupt',
    });
  });

  test('an empty file has no records', async () => {
    expect(await read('')).toMatchObject({ values: [], warnings: [] });
  });
});
