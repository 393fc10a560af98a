// Where `check` and a suite send an update that names no subresource.
import { describe, expect, test } from 'vitest';
import { object, widget, widgetCrd } from '../crd/widget.js';
import { MATCH, policyDocument } from '../policy/widgets.js';
import { scratch, statusgate } from '../support/cli.js';
import { binding, rule, vap } from '../vap/cluster.js';

const at = (size, n, metadata = {}) =>
  widget({ metadata: { name: 'w', namespace: 'a', ...metadata }, spec: { size }, status: { n } });
const SMALL = 'object.spec.size < 5';
const FILES = {
  'old.json': at(1, 1),
  'status.json': policyDocument({ rules: [{ rule: 'self.status.n > 0' }] }),
  'main.json': policyDocument({ match: [{ ...MATCH, subresource: '' }], rules: [{ rule: SMALL }] }, { name: 'm' }),
  'vap.json': [
    vap('v', {
      matchConstraints: { resourceRules: [rule({ apiGroups: ['*'], resources: ['widgets'] })] },
      validations: [{ expression: SMALL }],
    }),
    binding('v'),
  ],
  'crd.json': widgetCrd(
    { spec: object({ size: { type: 'integer', maximum: 4 } }), status: object({ n: { type: 'integer' } }) },
    { version: { subresources: { status: {} } } },
  ),
};

const check = (sent, ...flags) =>
  statusgate(['check', 'new.json', '--old', 'old.json', '--policy', 'status.json', ...flags], {
    cwd: scratch({ ...FILES, 'new.json': sent }),
  });

describe.each([
  ['--policy', 'vap.json'],
  ['--policy', 'main.json'],
  ['--crd', 'crd.json'],
])('beside a policy on /status, %s %s', (...flags) => {
  test('judges a change of the spec alone', async () => {
    expect((await check(at(9, 1), ...flags)).status).toBe(1);
    expect((await check(at(2, 1), ...flags)).status).toBe(0);
    expect((await check(at(9, 1), ...flags, '--subresource', 'status')).status).toBe(0);
  });

  test('leaves a change of the status to that policy, and says if more changed', async () => {
    const dropped = expect.stringContaining('drops its other changes');
    expect(await check(at(1, 0, { resourceVersion: '2' }), ...flags)).toMatchObject({ status: 1, stderr: '' });
    expect(await check(at(9, 2), ...flags)).toMatchObject({ status: 0, stderr: dropped });
  });
});

test('a policy on /status still gets a write that nothing else would judge', async () => {
  expect(await check(at(9, 1))).toMatchObject({ status: 0, stdout: 'allowed\n' });
});

test('a suite with no CRD sends a change of the spec to an admission policy', async () => {
  const steps = [{ patch: { spec: { size: 9 } }, expect: { denied: ['v'] } }];
  const spec = { policies: ['status.json', 'vap.json'], object: at(1, 1), tests: [{ name: 't', steps }] };
  const suite = { apiVersion: 'statusgate.dev/v1', kind: 'StatusPolicyTest', metadata: { name: 's' }, spec };
  const cwd = scratch({ ...FILES, 's.test.json': suite });
  expect(await statusgate(['test', 's.test.json'], { cwd })).toMatchObject({ status: 0 });
});
