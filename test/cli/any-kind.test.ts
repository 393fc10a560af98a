// `--match` with no `--policy`, and how the text report counts what it finds.
import { expect, test } from 'vitest';
import { ROOT, scratch, statusgate } from '../support/cli.js';

const MATCH = '--match=example.com/Backup/backups';
const stamp = (second) => new Date(1e12 + 1000 * second).toISOString().replace('.000', '');

function backup(name, status, second, fields = {}) {
  const conditions = [{ type: 'Ready', status, reason: 'Seen', lastTransitionTime: stamp(second), ...fields }];
  return { apiVersion: 'example.com/v1', kind: 'Backup', metadata: { name, generation: 1 }, status: { conditions } };
}

function replay(objects, ...flags) {
  const seen = new Set();
  const events = objects.map((object) => {
    const type = seen.has(object.metadata.name) ? 'MODIFIED' : 'ADDED';
    seen.add(object.metadata.name);
    return JSON.stringify({ type, time: stamp(0), object });
  });
  return statusgate(['replay', '-', MATCH, ...flags], { input: `${events.join('\n')}\n` });
}

test('a cause is printed once with a count, and JSON lists every violation', async () => {
  const restamps = [0, 1, 2, 3].map((second) => backup('a', 'True', second));
  const objects = [...restamps, backup('b', 'True', 0), backup('b', 'True', 1), backup('b', 'False', -9)];
  const { status, stdout } = await replay(objects);
  expect(status).toBe(1);
  expect(stdout.match(/changed, though status stayed/g)).toHaveLength(1);
  expect(stdout).toContain('4 times in all, on Backup/a (3), Backup/b (conditions/time-follows-status)');
  expect(stdout).toMatch(/went back .*conditions\/time-not-back/);
  expect(JSON.parse((await replay(objects, '--format=json')).stdout).violations).toHaveLength(5);
});

test('exemptions are counted', async () => {
  const { status, stdout } = await replay(['True', 'False', 'True', 'False'].map((value) => backup('a', value, 0)));
  expect([status, stdout.match(/.*same-second.*/g)]).toEqual([
    0,
    [expect.stringContaining('3 failures by same-second')],
  ]);
});

test('scan uses the same policies', async () => {
  const scan = (object) => statusgate(['scan', '--from', '-', MATCH], { input: JSON.stringify(object) });
  expect((await scan(backup('a', 'True', 0))).status).toBe(0);
  expect(await scan(backup('a', 'Maybe', 0))).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('conditions/condition-status'),
  });
});

test('a policy for any kind draws no warning for the fields that a CRD lacks', async () => {
  const object = { ...backup('a', 'True', 0), spec: { copies: 1 }, status: { percent: 1 } };
  const cwd = scratch({ 'old.json': object, 'new.json': { ...object, status: { percent: 2, phase: 'Running' } } });
  const crd = `${ROOT}/docs/examples/backups/crd.yaml`;
  const args = ['check', 'new.json', '--old', 'old.json', '--crd', crd, '--policy', 'conditions', MATCH];
  expect(await statusgate(args, { cwd })).toMatchObject({ status: 0, stderr: '' });
});
