import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratch, statusgate } from '../support/cli.js';

test('init drafts a policy for a built-in kind, whose schema then types it in lint and in its suite', async () => {
  const cwd = scratch();
  expect((await statusgate(['init', '--kind', 'Deployment'], { cwd })).stdout).toContain('ready-replicas-within');
  expect((await statusgate(['test', '.'], { cwd })).status).toBe(0);
  const file = join(cwd, 'deployment.policy.yaml');
  writeFileSync(file, readFileSync(file, 'utf8').replace('self.?readyReplicas', 'self.?readyReplcias'));
  const [lint, suite] = await Promise.all(['lint', 'test'].map((command) => statusgate([command, '.'], { cwd })));
  expect([lint.status, lint.stdout]).toEqual([1, expect.stringMatching(/Deployment.*did you mean "readyReplicas"/)]);
  expect([suite.status, suite.stdout + suite.stderr]).toEqual([2, expect.stringContaining('"readyReplicas"')]);
});
