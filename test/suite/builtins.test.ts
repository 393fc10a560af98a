import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { TestReport } from '../../src/commands/test/index.js';
import { compilePolicies } from '../../src/engine/policy/index.js';
import { readPolicyDocuments } from '../../src/sources/load/index.js';
import { ROOT, statusgate } from '../support/cli.js';

const folders = readdirSync(join(ROOT, 'policies'), { withFileTypes: true }).filter((entry) => entry.isDirectory());

test.each(folders.map(({ name }) => name))('%s has full coverage and no surviving mutant', async (name) => {
  const folder = join(ROOT, 'policies', name);
  const { status, stdout } = await statusgate([
    'test',
    folder,
    '--min-coverage',
    '100',
    '--mutate',
    '--max-suggestions',
    '0',
    '--format',
    'json',
  ]);
  const report = JSON.parse(stdout) as TestReport;
  expect(report.errors).toEqual([]);
  expect(report.cases.filter(({ status }) => status !== 'passed')).toEqual([]);
  expect(report.coverage?.rules.filter(({ missing }) => missing.length > 0)).toEqual([]);
  expect(report.mutants?.filter(({ status }) => status === 'survived')).toEqual([]);
  expect(status).toBe(0);

  // Coverage counts only what the suites name, so they must name all that the folder holds.
  const { policies, gates } = compilePolicies(readPolicyDocuments([folder]));
  const ids = [...policies, ...gates].flatMap(({ rules, overTime, exemptions }) => [
    ...rules,
    ...overTime,
    ...exemptions,
  ]);
  expect(report.coverage?.rules.map(({ name }) => name).sort()).toEqual(
    ids.map(({ policy, id }) => `${policy}/${id}`).sort(),
  );
  expect(report.mutants?.filter(({ status }) => status === 'killed').length).toBeGreaterThan(ids.length);
});
