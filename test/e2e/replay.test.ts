import { spawn } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ControlPlane, CRDS, collectionOf, until } from '../../scripts/control-plane.js';
import { findProgram } from '../../scripts/programs.js';
import { WebhookProcess } from '../../scripts/webhook-process.js';
import { describeViolation } from '../../src/engine/policy/index.js';
import { widget, widgetCrd } from '../crd/widget.js';
import { scratch, statusgate } from '../support/cli.js';
import { node, widgetPolicy } from '../support/reviews.js';
import {
  MERGE,
  OPERATOR_CRD,
  patchStatus,
  register,
  resetTo,
  succeeds,
  tryBadWrite,
  WRITERS,
} from '../support/rollout.js';

const GROUP = 'operator.openshift.io';
const OBJECT = `${collectionOf(OPERATOR_CRD)}/cluster`;
const AUDIT_POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  rules: [{ level: 'RequestResponse', resources: [{ group: GROUP }, { group: 'apps' }] }, { level: 'Metadata' }],
};

function auditFlags(dir) {
  writeFileSync(join(dir, 'audit-policy.json'), JSON.stringify(AUDIT_POLICY));
  return [`--audit-policy-file=${join(dir, 'audit-policy.json')}`, `--audit-log-path=${join(dir, 'audit.log')}`];
}

function watch(plane, ...flags) {
  const args = [
    '--kubeconfig',
    plane.kubeconfig,
    '--cache-dir',
    join(plane.dir, 'cache'),
    'get',
    'kubeapiservers',
    '-w',
  ];
  const child = spawn(findProgram('kubectl'), [...args, ...flags], { stdio: ['ignore', 'pipe', 'inherit'] });
  onTestFinished(() => void child.kill());
  const stream = { text: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => {
    stream.text += text;
  });
  return stream;
}

test('a fresh audit log, and each form of watch, give the violations that the webhook warned of', async () => {
  // From its cache the server may first try a patch on a stale object, and pass on the warnings of that try too.
  const plane = await ControlPlane.start({ flags: (dir) => [...auditFlags(dir), '--watch-cache=false'] });
  onTestFinished(() => plane.stop());
  const certs = scratch();
  const webhook = await WebhookProcess.start(['--cert-dir', certs, '--action', 'warn']);
  onTestFinished(async () => void (await webhook.stop()));
  await plane.installCrd(OPERATOR_CRD);
  await register(plane, webhook, readFileSync(join(certs, 'ca.crt')));
  await resetTo(plane, ['a', 'b'], 6);
  await until('the webhook is called', async () => (await tryBadWrite(plane)).warnings.length > 0);
  const streams = ['json', 'yaml'].flatMap((format) => [
    watch(plane, '-o', format),
    watch(plane, '-o', format, '--output-watch-events'),
  ]);
  await until('each watch has begun', () => streams.every(({ text }) => text.includes('nodeName')));

  const warned = [];
  const write = async (writer, latestAvailableRevision, ...nodeStatuses) => {
    const { warnings } = await succeeds(WRITERS[writer](plane, { latestAvailableRevision, nodeStatuses }));
    warned.push(...warnings.map((header) => JSON.parse(header.replace('299 - ', ''))));
  };
  await write('update', 7, node('a', 6, 7), node('b', 6, 0));
  await write('merge patch', 7, node('a', 6, 7), node('b', 6, 7));
  await write('JSON patch', 7, node('a', 7, 0), node('b', 6, 7));
  await write('server-side apply', 7, node('a', 6, 7), node('b', 6, 7));
  await write('server-side apply', 7, node('a', 6, 7), node('b', 6, 7));
  await succeeds(patchStatus(plane, { latestAvailableRevision: 1 }, '?dryRun=All'));
  const stale = { metadata: { resourceVersion: '1' }, status: { latestAvailableRevision: 1 } };
  expect((await plane.api('PATCH', `${OBJECT}/status`, stale, MERGE)).status).toBe(409);
  await succeeds(plane.api('PATCH', OBJECT, { spec: { logLevel: 'Debug' } }, MERGE));
  await write('update', 6, node('a', 6, 7), node('b', 7, 0));
  await resetTo(plane, ['a'], 1);
  await write('merge patch', 1, node('a', 1, 0), node('c', 1, 0));
  await succeeds(plane.api('PATCH', OBJECT, { metadata: { labels: { step: 'the-end' } } }, MERGE));
  expect(warned.map((text) => /\/([\w-]+)\)$/.exec(text)[1])).toEqual([
    'single-target',
    'current-follows-target',
    'single-target',
    'current-within-latest',
    'latest-available-monotonic',
    'new-node-starts-empty',
  ]);

  const log = () => readFileSync(join(plane.dir, 'audit.log'), 'utf8');
  const inputs = () => [log(), ...streams.map(({ text }) => text)];
  await until('all of it is recorded', () => inputs().every((text) => text.includes('the-end') && text.endsWith('\n')));
  for (const [index, input] of inputs().entries()) {
    const { status, stdout, stderr } = await statusgate(['replay', '-', '--action', 'warn', '--format', 'json'], {
      input,
    });
    expect(status, stderr).toBe(1);
    const { violations } = JSON.parse(stdout);
    expect(violations.map(describeViolation)).toEqual(warned);
    expect(violations[0].user).toBe(index === 0 ? 'admin' : '');
  }
});

test('a Deployment that kubectl scales, and that no controller looks at, has the generation that the server stored', async () => {
  const plane = await ControlPlane.start({ flags: auditFlags });
  onTestFinished(() => plane.stop());
  const path = '/apis/apps/v1/namespaces/default/deployments/web';
  const kubectl = (line) => succeeds(plane.run('kubectl', line.split(' ')));
  await kubectl('create deployment web --image=web --replicas=2');
  await succeeds(plane.api('PATCH', `${path}/status`, { status: { observedGeneration: 1 } }, MERGE));
  for (const flags of ['--replicas=2', '--replicas=0', '--replicas=3 --current-replicas=0'])
    await kubectl(`scale deployment web ${flags}`);
  const { metadata } = (await plane.api('GET', path)).body;
  const log = join(plane.dir, 'audit.log');
  await until('the log has the last write', () => /"kind":"Scale".*"replicas":3.*\n/.test(readFileSync(log, 'utf8')));
  // A read would show the stored object.
  const writes = readFileSync(log, 'utf8')
    .split('\n')
    .filter((line) => !line.includes('"verb":"get"'));
  const inAnHour = new Date(Date.now() + 3_600_000).toISOString();
  const flags = ['--policy', 'controller-health', '--match', 'apps/Deployment/deployments', '--until', inAnHour];
  const cwd = scratch({ 'audit.log': writes.slice(0, -1).join('\n') });
  const { stdout } = await statusgate(['replay', 'audit.log', ...flags, '--format', 'json'], { cwd });
  expect(JSON.parse(stdout)).toMatchObject({
    violations: [{ message: expect.stringContaining(`generation ${metadata.generation} has not been observed`) }],
    incomplete: [],
  });
});

test('the deletion of a CRD is no gap for an object that stays, and no wait for one that goes', async () => {
  const plane = await ControlPlane.start({ flags: auditFlags });
  onTestFinished(() => plane.stop());
  const status = { type: 'object', properties: { n: { type: 'integer' } } };
  const crd = widgetCrd({ status }, { group: GROUP, version: { subresources: { status: {} } } });
  await plane.installCrd(crd);
  const widgets = collectionOf(crd);
  for (const metadata of [{ name: 'goes' }, { name: 'stays', finalizers: ['example.com/hold'] }]) {
    await succeeds(plane.api('POST', widgets, widget({ metadata }, GROUP)));
    await succeeds(plane.api('PATCH', `${widgets}/${metadata.name}/status`, { status: { n: 1 } }, MERGE));
  }
  await succeeds(plane.api('DELETE', `${CRDS}/${crd.metadata.name}`));
  const marked = await until('the server has marked the object', async () => {
    const { body } = await plane.api('GET', `${widgets}/stays`);
    return body.metadata.deletionTimestamp && body;
  });
  await succeeds(plane.api('PUT', `${widgets}/stays/status`, { ...marked, status: { n: 2 } }));
  const log = join(plane.dir, 'audit.log');
  await until('the log has the last write', () => /"status":\{"n":2\}.*\n/.test(readFileSync(log, 'utf8')));
  const match = [{ group: GROUP, kind: 'Widget', resource: 'widgets' }];
  const overTime = [{ id: 'ends', rule: 'self.?status.n.orValue(0) == 2', within: '30m' }];
  const cwd = scratch({
    'audit.log': readFileSync(log, 'utf8').replace(/[^\n]*$/, ''),
    'p.json': widgetPolicy([{ id: 'rises', path: 'status.n', rule: 'self >= oldSelf' }], { match, overTime }),
  });
  const inAnHour = new Date(Date.now() + 3_600_000).toISOString();
  const { stdout } = await statusgate(
    ['replay', 'audit.log', '--policy=p.json', `--until=${inAnHour}`, '--format=json'],
    { cwd },
  );
  expect(JSON.parse(stdout)).toMatchObject({ violations: [], incomplete: [] });
});
