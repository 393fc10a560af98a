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
