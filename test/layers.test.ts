import { readdirSync, readFileSync } from 'node:fs';
import { posix, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

/** What each group of src/ may import, besides its own folders. */
const GROUPS = {
  model: [],
  engine: ['model'],
  sources: ['model', 'engine'],
  commands: ['model', 'engine', 'sources'],
  front: ['model', 'engine', 'sources', 'commands'],
};

/** Within a group, a folder may import those of the rows before its own. No command imports another. */
const ORDER = {
  engine: [['cel'], ['schema'], ['rule'], ['crd', 'policy', 'vap'], ['admission', 'store'], ['history', 'analysis']],
  sources: [
    ['files', 'certs'],
    ['load', 'cluster', 'logs', 'kustomize'],
  ],
  front: [['report'], ['cli', 'library']],
};

/** The threads and `statusgate/admission` start here, as serve's index would load Fastify. */
const ENTRY_POINTS = ['commands/serve/threads.js', 'commands/serve/admission/answer.js'];

function placeOf(file) {
  const [first, second, third] = file.split('/');
  if (second === undefined) return { group: 'front', folder: 'library', root: '' };
  if (first === 'model') return { group: first, folder: first, root: first };
  if (first in GROUPS && third !== undefined) return { group: first, folder: second, root: `${first}/${second}` };
  return { group: 'front', folder: first, root: first };
}

const rowOf = ({ group, folder }) => ORDER[group]?.findIndex((row) => row.includes(folder));

const SRC = fileURLToPath(new URL('../src/', import.meta.url));
const sources = readdirSync(SRC, { recursive: true })
  .filter((file) => file.endsWith('.ts'))
  .map((file) => ({ file: file.replaceAll(sep, '/'), text: readFileSync(SRC + file, 'utf8') }));
const IMPORT = /(?:^(?:import|export) (type )?[^;']*?from |^import |\b(?:import|getBuiltinModule)\()'([^']+)'/gm;
const imports = sources.flatMap(({ file, text }) =>
  Array.from(text.matchAll(IMPORT), ([, type, name]) => {
    const target = name.startsWith('.') && name.endsWith('.js') ? posix.join(posix.dirname(file), name) : undefined;
    return { file, name, type, target, from: placeOf(file), to: target && placeOf(target) };
  }),
);
const crossing = imports.filter(({ from, to }) => to && (from.group !== to.group || from.folder !== to.folder));
const named = (found) => found.map(({ file, name }) => `${file}: ${name}`);

test('every folder has a place in the table', () => {
  expect(sources.filter(({ file }) => rowOf(placeOf(file)) === -1).map(({ file }) => file)).toEqual([]);
});

test('a folder imports only what the table allows', () => {
  expect(crossing.length).toBeGreaterThan(sources.length / 2);
  const allowed = ({ from, to }) =>
    from.group === to.group ? rowOf(to) < rowOf(from) : GROUPS[from.group].includes(to.group);
  expect(named(crossing.filter((one) => !allowed(one)))).toEqual([]);
});

test("no import reaches past a folder's index", () => {
  const past = ({ target, to }) => target !== `${to.root}/index.js` && !ENTRY_POINTS.includes(target);
  expect(named(crossing.filter(past))).toEqual([]);
});

test('report/ takes only types from the layers between it and the model', () => {
  const runs = ({ from, to, type }) => from.folder === 'report' && to.group !== 'model' && !type;
  expect(named(crossing.filter(runs))).toEqual([]);
});

test('the model and the engine do no I/O', () => {
  const pure = imports.filter(({ from }) => from.group === 'model' || from.group === 'engine');
  expect(named(pure.filter(({ name }) => /^node:(fs|child_process|https?|net|tls)/.test(name)))).toEqual([]);
});

test('only sources/cluster uses the Kubernetes client', () => {
  const others = imports.filter(({ from }) => from.root !== 'sources/cluster');
  expect(named(others.filter(({ name }) => name.startsWith('@kubernetes/')))).toEqual([]);
});

test('no two types have one name', () => {
  const names = sources.flatMap(({ text }) => text.match(/(?<=^(?:export )?(?:interface|type|class) )\w+/gm) ?? []);
  expect(names.length).toBeGreaterThan(sources.length);
  expect(names.filter((name, index) => names.indexOf(name) !== index)).toEqual([]);
});
