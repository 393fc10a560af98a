// Audit logs that real controllers wrote.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { sharedPath } from '../../scripts/shared.js';
import { statusgate } from '../support/cli.js';

async function replay(name, ...flags) {
  const log = sharedPath('corpus/operators', `${name}.jsonl.gz`);
  const { status, stdout } = await statusgate(['replay', log, '--format', 'json', ...flags]);
  return { status, ...JSON.parse(stdout) };
}

test.each([
  ['install', []],
  ['supersede', []],
  ['failures', []],
  ['nodes', ['warn 1250']],
  ['wipe', []],
  ['release-4.16', []],
  ['single-node-fallback', []],
  ['revision-deleted-wedged', []],
  ['revision-deleted-heals', ['warn 3630', 'warn 3634']],
  ['target-moved', ['deny 2889']],
  ['two-operators', [2281, 2287, 2310, 2367, 2437, 2438].map((version) => `deny ${version}`)],
])('%s gives %j', async (name, expected) => {
  const { status, writes, judged, violations, exemptions } = await replay(name);
  expect([...new Set(violations.map(({ action, resourceVersion }) => `${action} ${resourceVersion}`))]).toEqual(
    expected,
  );
  expect({ status, judged, exemptions }).toEqual({
    status: expected.length > 0 ? 1 : 0,
    judged: writes,
    exemptions: [],
  });
});

test('conditions warns of nothing that kube-controller-manager writes but ServiceCIDR', async () => {
  const kinds = readFileSync(sharedPath('corpus/operators/controller-manager.kinds'), 'utf8').trim().split('\n');
  const { violations } = await replay(
    'controller-manager',
    '--policy=conditions',
    ...kinds.map((kind) => `--match=${kind}`),
  );
  expect(violations.map(({ object }) => object.split('/')[0])).toEqual(Array(3).fill('ServiceCIDR'));
});
