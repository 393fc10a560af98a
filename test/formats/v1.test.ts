// The files in fixtures/v1/ are as users of release 0.1.0 stored them. Every later release must open them, so never edit one.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BIN, ROOT } from '../support/cli.js';

function run(command) {
  const cwd = join(ROOT, 'test/formats/fixtures/v1');
  const args = [BIN, ...command.split(' '), '--format', 'json'];
  const { status, stdout } = spawnSync(process.execPath, args, { cwd, encoding: 'utf8' });
  return { status, ...JSON.parse(stdout) };
}

const CHECK = 'check new.yaml --old old.yaml --policy policy.yaml';
const OVERRIDDEN = `${CHECK} --policy override.yaml --group admins --now`;
const shrank = { rule: 'bytes-only-grow', field: 'status.volumes[name=data].bytes' };
const retried = { rule: 'few-retries', field: 'status.volumes[1].retries' };

test.each([
  [
    CHECK,
    {
      status: 1,
      violations: [
        { ...shrank, action: 'deny' },
        { ...retried, action: 'warn' },
      ],
    },
  ],
  [
    `${OVERRIDDEN} 2026-01-01T00:00:00Z`,
    {
      status: 0,
      violations: [{ ...retried, action: 'audit' }],
      exemptions: [{ exemption: 'repair' }, { exemption: 'restart' }],
    },
  ],
  [
    `${OVERRIDDEN} 2026-03-01T00:00:00Z`,
    { status: 0, violations: [{ ...shrank, action: 'warn', lapsed: ['repair'] }, retried] },
  ],
  ['check invalid.yaml --old old.yaml --policy policy.yaml --crd crd.yaml', { status: 1, refusedBy: 'crd' }],
  // Only .statusgate.yaml turns this check on.
  ['lint crd-stricter.yaml', { status: 0, findings: [{ check: 'rule/no-message', severity: 'warning' }] }],
  ['test passing.yaml', { status: 0, passed: 3, failed: 0, skipped: 1 }],
  ['test failing.yaml', { status: 1, passed: 0, cases: [{ failure: { actual: 'denied: [stays-complete]' } }] }],
  ['test weak.yaml', { status: 0, passed: 1 }],
  ['replay audit.jsonl --policy policy.yaml', { status: 1, writes: 2, judged: 1 }],
  ['gate --policy gate.yaml --from done.yaml', { status: 0, ready: true }],
  ['gate --policy gate.yaml --from failed.yaml', { status: 1, ready: false, terminal: true }],
])('%s', (command, expected) => {
  expect(run(command)).toMatchObject(expected);
});
