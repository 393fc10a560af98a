// Writes the chart's copy of the built-in policies. Helm can read only files inside the chart.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { stringifyYaml } from '../src/sources/files/index.js';
import { builtinNames, readPolicyDocuments } from '../src/sources/load/index.js';

export const CHART_POLICIES: string = fileURLToPath(new URL('../charts/statusgate/policies', import.meta.url));

/** The text of each file, by name. Gates are left out, since a webhook does not serve them. */
export function chartPolicies(): Record<string, string> {
  const files: Record<string, string> = {};
  for (const name of builtinNames()) {
    const [policy, ...more] = readPolicyDocuments([name])
      .map(({ value }) => value as { kind: string; metadata: { name: string } })
      .filter(({ kind }) => kind === 'StatusPolicy');
    if (!policy) continue;
    if (more.length > 0 || policy.metadata.name !== name) {
      throw new Error(`the chart needs policies/${name} to hold one StatusPolicy, named ${name}`);
    }
    files[`${name}.yaml`] =
      `# Generated from policies/${name} by scripts/chart-policies.ts. Do not edit.\n${stringifyYaml(policy)}`;
  }
  return files;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const files = chartPolicies();
  rmSync(CHART_POLICIES, { recursive: true, force: true });
  mkdirSync(CHART_POLICIES);
  for (const [name, text] of Object.entries(files)) writeFileSync(join(CHART_POLICIES, name), text);
}
