import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseDocuments, StreamedFile, stringifyYaml } from '../../src/sources/files/index.js';
import { splitParts } from '../../src/sources/files/parts.js';
import { scratch } from '../support/cli.js';

// Long enough to be cut into items, and short enough for `parseDocuments` to read it whole.
const items = Array.from({ length: 40 }, (_, index) => ({
  apiVersion: 'example.com/v1',
  kind: 'Widget',
  metadata: { name: `w${index}` },
  spec: { items: [{ note: 'é}]"\n- x\n---\n' }], pad: 'x'.repeat(15_000) },
}));
const bare = items.map(({ apiVersion: _version, kind: _kind, ...rest }) => rest);
const list = { apiVersion: 'v1', items, kind: 'List', metadata: { resourceVersion: '' } };
const typed = { kind: 'WidgetList', apiVersion: 'example.com/v1', items: bare };
const unindented = (value) =>
  stringifyYaml(value).replace(/^ {2}/gm, '').replace('\nresourceVersion', '\n  resourceVersion');
const one = stringifyYaml(items[0]);

function split(text, size = 50_001) {
  const chunks = Array.from({ length: Math.ceil(text.length / size) }, (_, at) =>
    text.slice(at * size, (at + 1) * size),
  );
  const parts = Array.from(splitParts(chunks, 'f'), (part) => ({ text: part.text, documents: part.documents() }));
  return {
    longest: Math.max(...parts.map(({ text }) => text.length)),
    documents: parts.flatMap((part) => part.documents),
  };
}

const seen = (documents) => documents.map(({ value, locate }) => [value, locate([]), locate(['metadata', 'name'])]);

test.each(
  Object.entries({
    documents: items.map(stringifyYaml).join('---\n'),
    'a List as kubectl writes it': unindented(list),
    'a List between documents': `%YAML 1.1\n---\n${one}...\n---\n# a\n${stringifyYaml(list)}--- # b\n${one}`,
    'a List that ends with its items': `${stringifyYaml(typed)}---\n${one}`,
    'a List with CRLF': unindented(list).replaceAll('\n', '\r\n'),
    'a List with anchors': stringifyYaml(list)
      .replace('kind: Widget', 'kind: &k Widget')
      .replaceAll('kind: Widget', 'kind: *k'),
    'a bare YAML list': stringifyYaml(items),
    'an indented JSON List': JSON.stringify(list, null, 2),
    'a JSON list on one line': JSON.stringify(typed),
    'a bare JSON list': JSON.stringify(items),
    'JSON lines, and a List': [...items, list, items[0]].map((item) => JSON.stringify(item)).join('\n'),
  }),
)('%s: the parts give the values and the positions of the whole', (_name, text) => {
  const { longest, documents } = split(text);
  expect(longest).toBeLessThan(20_000);
  expect(documents.length).toBeGreaterThanOrEqual(items.length);
  expect(seen(documents)).toEqual(seen(parseDocuments(text)));
});

test('a boundary may fall anywhere in a chunk', () => {
  const text = 'a: 1\r\n---\r\nb: |\n  ---\n...\n--- {c: 3}\n---\n';
  for (const size of [1, 2, 3, 5]) expect(seen(split(text, size).documents)).toEqual(seen(parseDocuments(text)));
});

test('a long object with `items` is not taken for a list', () => {
  expect(split(stringifyYaml({ kind: 'Basket', items })).documents).toHaveLength(1);
  expect(() => split(stringifyYaml({ items, kind: 'Basket' }))).toThrow('f:1:1: a document this long must be a List');
  const long = { items: [...items, ...items, ...items, ...items], kind: 'Basket' };
  expect(parseDocuments(JSON.stringify(long)).map(({ value }) => value)).toEqual([long]);
});

test.each([20, 300_000])('a JSON list cut %d characters short is an error', (lost) => {
  expect(() => split(JSON.stringify(list).slice(0, -lost))).toThrow(/^f:1:\d+: /);
});

test('a streamed file reads the same in each encoding, and names a byte that is not UTF-8', () => {
  const text = `${one}---\n`.repeat(6);
  const dir = scratch({
    bom: `\ufeff${text}`,
    wide: Buffer.from(`\ufeff${text}`, 'utf16le'),
    latin: Buffer.from('# é\na: 1\n---\nb: café\n', 'latin1'),
  });
  const read = (name) => [...new StreamedFile(join(dir, name)).parts()].flatMap((part) => part.documents());
  for (const name of ['bom', 'wide']) expect(seen(read(name))).toEqual(seen(parseDocuments(text)));
  expect(() => read('latin')).toThrow('latin:4:7: is not valid UTF-8');
});
