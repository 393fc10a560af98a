import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { PAGES, REFERENCE } from '../../scripts/reference.js';
import { ROOT, statusgate } from '../support/cli.js';
import { blocksOf } from '../support/manual.js';
import { run } from '../support/suites.js';

const pages = [
  'README.md',
  'CHANGELOG.md',
  'CONTRIBUTING.md',
  'SECURITY.md',
  ...readdirSync(join(ROOT, 'docs'), { recursive: true })
    .filter((name) => name.endsWith('.md'))
    .map((name) => join('docs', name)),
];
const proseOf = (path) => readFileSync(path, 'utf8').replace(/^```.*?^```$/gms, '');
const anchorsOf = (path) =>
  Array.from(proseOf(path).matchAll(/^#+ (.*)$/gm), ([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w\- ]/g, '')
      .replaceAll(' ', '-'),
  );

test.each(pages)('each link in %s leads somewhere', (page) => {
  const from = join(ROOT, page);
  const links = proseOf(from)
    .replace(/`[^`]*`/g, '')
    .matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g);
  const broken = [...links].filter(([, file, anchor]) => {
    const target = file ? join(dirname(from), file) : from;
    return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test.each(Object.keys(PAGES))('docs/reference/%s is what `npm run docs` writes', (name) => {
  expect(readFileSync(new URL(name, REFERENCE), 'utf8')).toBe(PAGES[name]());
});

test('the suites in suites.md pass', async () => {
  const suites = blocksOf('docs/suites.md').filter(({ code }) => code.includes('kind: StatusPolicyTest'));
  expect(await run({ 'a.yaml': suites.map(({ code }) => code).join('---\n') })).toMatchObject({
    passed: 2,
    failed: 0,
    errors: [],
  });
});

test("the cookbook's recipes are those of its files, whose suites leave no mutant", async () => {
  const folder = join(ROOT, 'docs/examples/cookbook');
  const specs = readdirSync(folder)
    .filter((name) => !name.endsWith('.test.yaml'))
    .map((name) => ({ ...parse(readFileSync(join(folder, name), 'utf8')).spec, match: undefined }));
  const recipes = blocksOf('docs/cookbook.md').map(({ code }) => parse(code));
  expect(recipes).toHaveLength(specs.length);
  for (const recipe of recipes) expect(specs).toContainEqual(recipe);
  const { status, stdout } = await statusgate(['test', folder, '--min-coverage', '100', '--mutate']);
  expect(status, stdout).toBe(0);
});
