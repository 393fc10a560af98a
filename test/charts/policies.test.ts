import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { CHART_POLICIES, chartPolicies } from '../../scripts/chart-policies.js';
import { readObjects } from '../../src/sources/files/index.js';

test("the chart's copy of the built-in policies is current", () => {
  const copies = readdirSync(CHART_POLICIES).map((name) => [name, readFileSync(join(CHART_POLICIES, name), 'utf8')]);
  expect(Object.fromEntries(copies), 'run: npx tsx scripts/chart-policies.ts').toEqual(chartPolicies());
  expect(chartPolicies()).toHaveProperty(['static-pod-rollout.yaml']);
});

test('the chart installs this version', () => {
  expect(readObjects(join(CHART_POLICIES, '../Chart.yaml'))[0].appVersion).toBe(manifest.version);
});
