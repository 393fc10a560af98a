import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { sharedPath } from '../../scripts/shared.js';
import { statusgate } from '../support/cli.js';

const recorded = (name) => sharedPath('corpus', 'reviews', name);

test.each(['audit.log', 'watch.json', 'watch.yaml', '.'])(
  '%s holds the stale-cache write and nothing else',
  async (name) => {
    const { status, stdout } = await statusgate(['replay', recorded(name), '--format', 'json']);
    expect(status).toBe(1);
    expect(JSON.parse(stdout)).toMatchObject({
      writes: 9,
      violations: [
        {
          policy: 'static-pod-rollout',
          rule: 'current-follows-target',
          field: 'status.nodeStatuses[nodeName=master-1].currentRevision',
          object: 'KubeAPIServer/cluster',
          resourceVersion: '260',
          time: expect.stringMatching(/^2026-12-25T08:36:52/),
        },
      ],
    });
  },
);

test('the log is clean up to that write', async () => {
  const input = readFileSync(recorded('audit.log'), 'utf8').split('\n').slice(0, 7).join('\n');
  expect((await statusgate(['replay', '-'], { input })).status).toBe(0);
});

async function operators(name, ...flags) {
  const log = sharedPath('corpus', 'operators', `${name}.jsonl.gz`);
  const { status, stdout } = await statusgate(['replay', log, '--format', 'json', ...flags]);
  return { status, ...JSON.parse(stdout) };
}

test('an etcd restore is a gap, which is no violation and no pass', async () => {
  expect(await operators('etcd-restore')).toMatchObject({
    status: 2,
    violations: [],
    gaps: [{ resourceVersion: '9826' }],
  });
});

test("a real controller manager's conditions give three warnings, all on ServiceCIDR", async () => {
  const kinds = readFileSync(sharedPath('corpus', 'operators', 'controller-manager.kinds'), 'utf8')
    .trim()
    .split('\n');
  const result = await operators(
    'controller-manager',
    '--policy',
    'conditions',
    ...kinds.flatMap((kind) => ['--match', kind]),
  );
  const warning = { action: 'warn', object: expect.stringMatching(/^ServiceCIDR\//) };
  expect(result).toMatchObject({ violations: [warning, warning, warning], gaps: [], incomplete: [] });
});

test('--refused lists the 13 denials that wedged the revision controller', async () => {
  const { refused } = await operators('revision-deleted-wedged', '--refused');
  expect(refused.map(({ rules }) => rules)).toEqual(Array(13).fill(['static-pod-rollout/latest-available-monotonic']));
});
