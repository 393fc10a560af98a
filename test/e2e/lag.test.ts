// `watch --lag` and `--envtest` on real API servers.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ControlPlane } from '../../scripts/control-plane.js';
import { findProgram, freePort } from '../../scripts/programs.js';
import { issueCa, issueForLocalhost, issueForUser } from '../../src/sources/certs/index.js';
import { WIDGET_CRD } from '../support/blind-controller.mjs';
import { scratch, statusgate } from '../support/cli.js';

const COMMAND = fileURLToPath(new URL('../support/lag-command.mjs', import.meta.url));
const JOBS = '/apis/batch/v1/namespaces/default/jobs';
const WIDGETS = ['--match', 'example.com/*/*'];
/** The other writer gets in halfway through the delay. */
const RACE = { flags: ['--lag', 'own=4s'], raceMs: 2000 };
let plane: ControlPlane;

beforeAll(async () => {
  plane = await ControlPlane.start();
  await plane.installCrd(WIDGET_CRD);
  await plane.api('POST', '/api/v1/namespaces/default/serviceaccounts', { metadata: { name: 'default' } });
});
afterAll(() => plane?.stop());

async function judged(args, env = {}) {
  const [name, ...rest] = args;
  const { status, stdout, stderr } = await statusgate([name, '--format', 'json', ...rest], {
    env: { KUBECONFIG: plane.kubeconfig, ...env },
  });
  expect(stdout, stderr).not.toBe('');
  return { status, stderr, result: JSON.parse(stdout) };
}

const running = (name, options) => ['--', process.execPath, COMMAND, name, JSON.stringify(options)];
const ofLag = (findings) => findings.filter(({ policy }) => policy === 'lag');

test('a controller that patches blindly draws stale-overwrite, and none with a resourceVersion', async () => {
  const dir = scratch();
  const [calm, record] = [join(dir, 'calm.jsonl'), join(dir, 'lagged.jsonl')];
  const quiet = await judged(['watch', ...WIDGETS, '--record', calm, ...running('widget', { name: 'calm' })]);
  expect(quiet).toMatchObject({ status: 0 });
  const lagged = ['watch', ...WIDGETS, ...RACE.flags, '--baseline', calm];

  const blind = await judged([...lagged, '--record', record, ...running('widget', { name: 'blind', ...RACE })]);
  expect(blind).toMatchObject({ status: 1, result: { incomplete: [], lag: { blindWrites: 2 } } });
  expect(ofLag(blind.result.violations)).toMatchObject([
    {
      rule: 'stale-overwrite',
      object: 'Widget/default/blind',
      field: 'status.conditions[type=Approved]',
      stale: { request: { method: 'PATCH', client: 'blind/v1', fieldManager: 'provisioner' } },
    },
  ]);
  expect(await judged(['replay', record, ...WIDGETS])).toMatchObject({ status: 1, result: blind.result });

  const locked = await judged([...lagged, ...running('widget', { name: 'locked', lock: true, ...RACE })]);
  expect(locked).toMatchObject({ status: 0, result: { violations: [], notes: [], lag: { blindWrites: 0 } } });
}, 180_000);

test('kubectl works through the proxy, whose kubeconfig is removed, and a run with no delay is no pass', async () => {
  const script = `echo "using $KUBECONFIG" >&2; "$0" --context local --cache-dir "$1" get --raw /version >&2`;
  const command = ['--', 'sh', '-c', script, findProgram('kubectl'), scratch()];
  const { status, stderr, result } = await judged(['watch', ...WIDGETS, '--lag', 'wd', '--lag', 'podz', ...command]);
  expect(stderr).toContain('gitVersion');
  expect(stderr).toContain('the server has no resource type "podz" yet');
  expect(existsSync(/using (.*)/.exec(stderr)[1])).toBe(false);
  expect(status).toBe(2);
  expect(result.incomplete).toContainEqual(expect.stringContaining('--lag wd, podz delayed nothing'));
});

test("learned rules and a lag find that kube-controller-manager's Job ends above its completions", async () => {
  const dir = scratch();
  const [calm, policies] = [join(dir, 'calm.jsonl'), join(dir, 'policies')];
  const manager = findProgram('kube-controller-manager');
  const quiet = await judged([
    'watch',
    '--match',
    'batch/Job/jobs',
    '--record',
    calm,
    ...running('job', { manager, name: 'calm' }),
  ]);
  expect(quiet).toMatchObject({ status: 0 });
  expect(await statusgate(['init', '--from', calm, '--output', policies])).toMatchObject({ status: 0 });

  const flags = ['--match', 'batch/Job/jobs', '--policy', policies, '--baseline', calm, '--lag', 'own'];
  // The fault is a race in the controller, which a busy machine can lose. The stored Jobs say whether it happened.
  let over = [];
  for (let run = 1; run <= 8 && over.length === 0; run++) {
    await plane.api('DELETE', `${JOBS}?propagationPolicy=Background`);
    const { status, result } = await judged(['watch', ...flags, ...running('job', { manager, name: `late${run}` })]);
    const { items } = (await plane.api('GET', JOBS)).body;
    over = items.filter((job) => job.status.succeeded > job.spec.completions).map(({ metadata }) => metadata.name);
    console.info(`run ${run}: exit ${status}, and ${over.length} Jobs above their completions`);
    const reported = result.violations.filter(({ rule }) => rule === 'succeeded-within-completions');
    expect(new Set(reported.map(({ object }) => object))).toEqual(new Set(over.map((name) => `Job/default/${name}`)));
    if (over.length > 0) expect(status).toBe(1);
  }
  expect(over).not.toEqual([]);
}, 600_000);

test('--envtest follows each server that a command starts, and its clients keep their identities', async () => {
  const [serving, clientCa] = await Promise.all([issueForLocalhost(), issueCa(Date.now())]);
  const client = await issueForUser(clientCa, 'tester', ['system:masters', 'testers'], Date.now());
  const files = {
    ...{ 'ca.crt': serving.ca, 'apiserver.crt': serving.cert, 'apiserver.key': serving.key },
    ...{ 'client-ca.crt': clientCa.cert, 'client.crt': client.cert, 'client.key': client.key },
  };
  const packageWith = async (options) => ({
    assets: dirname(findProgram('etcd')),
    dir: scratch(files),
    ports: [await freePort(), await freePort(), await freePort()],
    ...options,
  });
  // The second package never installs the kind.
  const packages = [await packageWith({ name: 'one', ...RACE }), await packageWith({})];
  const record = join(scratch(), 'run.jsonl');
  const flags = [...WIDGETS, '--envtest', ...RACE.flags, '--record', record];
  const env = { KUBECONFIG: '/nowhere', KUBEBUILDER_ASSETS: '' };
  const { stderr, result } = await judged(['watch', ...flags, ...running('envtest', packages)], env);
  expect(stderr.match(/I am tester of system:masters,testers/g)).toHaveLength(2);
  expect(result.incomplete).toEqual([]);
  expect(result.notes[0]).toMatchObject({ field: 'status.conditions[type=Approved]', server: expect.any(Number) });
  expect((await judged(['replay', record, ...WIDGETS])).result).toEqual(result);
}, 240_000);
