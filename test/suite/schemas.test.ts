import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { SCHEMA_FOLDER, schemaFiles } from '../../scripts/schemas.js';
import { findFiles, parseYaml, readDocuments } from '../../src/sources/files/index.js';
import { ROOT } from '../support/cli.js';
import { policy, suite } from '../support/suites.js';

const published = (name: string) => readFileSync(new URL(name, SCHEMA_FOLDER), 'utf8');
const [isPolicy, isSuite] = ['policy.json', 'suite.json'].map((name) => new Ajv().compile(JSON.parse(published(name))));

test('schemas/ is what `npx tsx scripts/schemas.ts` writes', () => {
  expect(Object.fromEntries(readdirSync(SCHEMA_FOLDER).map((name) => [name, published(name)]))).toEqual(schemaFiles());
});

test('each built-in policy and suite fits its schema, and not the other', () => {
  const files = findFiles([join(ROOT, 'policies')]).filter((file) => /(?:policy|\.test)\.yaml$/.test(file));
  expect(files.length).toBeGreaterThan(3);
  for (const { value, file } of files.flatMap(readDocuments)) {
    const suiteFile = file.endsWith('.test.yaml');
    expect([isPolicy?.(value), isSuite?.(value)], file).toEqual([!suiteFile, suiteFile]);
  }
});

test('a misspelt key does not fit', () => {
  const fits = (key: string) =>
    isSuite?.(parseYaml(suite({ tests: [{ name: 'a', steps: [{ expect: { [key]: ['r'] } }] }] })));
  expect([fits('denied'), fits('deneid')]).toEqual([true, false]);
  expect(['rule', 'rul'].map((key) => isPolicy?.(parseYaml(policy({ rules: [{ id: 'a', [key]: 'true' }] }))))).toEqual([
    true,
    false,
  ]);
});
