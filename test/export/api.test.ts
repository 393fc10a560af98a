import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { CHART_CRDS, chartCrds } from '../../scripts/schemas.js';
import { exportApi } from '../../src/commands/export/index.js';
import { lintDocuments, NO_CONFIG } from '../../src/commands/lint/index.js';
import { compileCrd } from '../../src/engine/crd/index.js';
import { parseDocuments } from '../../src/sources/files/index.js';
import { builtinNames, readPolicyDocuments } from '../../src/sources/load/index.js';

test("the chart's CRDs follow the file format", () => {
  expect(readFileSync(CHART_CRDS, 'utf8'), 'they are stale: run `npx tsx scripts/schemas.ts`').toBe(chartCrds());
});

test('our own CRDs draw no finding from our own linter', () => {
  const documents = parseDocuments(JSON.stringify(exportApi()));
  expect(documents).toHaveLength(2);
  expect(lintDocuments(documents, { config: NO_CONFIG }).diagnostics).toEqual([]);
});

test('the CRD keeps all of each built-in policy', () => {
  const crd = compileCrd(exportApi()[0]);
  const policies = readPolicyDocuments(builtinNames()).filter(({ value }) => value.kind === 'StatusPolicy');
  expect(policies.length).toBeGreaterThan(3);
  for (const { value } of policies) {
    const { causes, object } = crd.admit({ object: value });
    expect([causes, object.spec]).toEqual([[], value.spec]);
  }
});
