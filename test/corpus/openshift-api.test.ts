import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sharedPath } from '../../scripts/shared.js';
import type { TestReport } from '../../src/commands/test/index.js';
import { findFiles } from '../../src/sources/files/index.js';
import { scratch, statusgate } from '../support/cli.js';

const CORPUS = sharedPath('corpus/openshift-api');
const TIMEOUT = { timeout: 180_000 };

async function run(folder: string) {
  const { status, stdout } = await statusgate(['test', folder, '--format', 'json']);
  return { status, ...(JSON.parse(stdout) as TestReport) };
}

/** A copy of the corpus with each suite's text changed. */
function altered(change: (text: string) => string) {
  const copy = scratch();
  cpSync(CORPUS, copy, { recursive: true });
  for (const file of findFiles([copy]).filter((one) => one.includes('/tests/')))
    writeFileSync(file, change(readFileSync(file, 'utf8')));
  return copy;
}

test('every run that the real server made passes', TIMEOUT, async () => {
  const server = JSON.parse(readFileSync(join(CORPUS, 'apiserver-results.json'), 'utf8'));
  const { status, passed, cases, errors } = await run(CORPUS);
  expect(cases.filter((one) => one.status !== 'passed')).toEqual([]);
  expect({ status, passed, errors }).toEqual({ status: 0, passed: server.total, errors: [] });
  expect(new Set(cases.map(({ file, crd }) => `${file} ${crd}`)).size).toBe(server.suiteCrdPairs);
});

test('every run fails once its expected error or its expected object is altered', TIMEOUT, async () => {
  const errors = await run(
    altered((text) => text.replace(/^( +expected(?:Status)?Error: +(?:[>|].*\n +|["'])?)(?!["']\n)/gm, '$1not ')),
  );
  const objects = await run(
    altered((text) =>
      text
        .replace(/^( +expected: +\|.*\n)( +)/gm, '$1$2altered: true\n$2')
        .replace(/^( +expected:) \*.*/gm, "$1 'altered: true'"),
    ),
  );
  expect([errors.status, objects.status]).toEqual([1, 1]);
  expect(
    errors.cases.filter(({ status }, index) => status === 'passed' && objects.cases[index]?.status === 'passed'),
  ).toEqual([]);
});
