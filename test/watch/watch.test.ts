// `statusgate watch` against a stand-in server, for the faults that a real one cannot show on demand.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { until } from '../../scripts/control-plane.js';
import { policyDocument } from '../policy/widgets.js';
import { BIN, scratch, statusgate } from '../support/cli.js';
import { usePatientCommands } from '../support/clock.js';
import { failure, fakeApi } from '../support/fake-api.js';

usePatientCommands();

const rises = { id: 'rises', path: 'status.n', rule: 'self >= oldSelf' };
const positive = { id: 'positive', rule: 'self.status.n > 0', within: '1h' };

/** A server with the widget `w` and the switch `main`, and the flags that watch it with this policy. */
async function cluster(spec, n = 0) {
  const state = { version: 1, refusal: undefined, streams: {}, objects: {} };
  const store = (resource, kind, name, fields) => {
    const metadata = { name, uid: name, resourceVersion: String(++state.version) };
    state.objects[resource] = { apiVersion: 'example.com/v1', kind, metadata, ...fields };
  };
  const send = (resource, type, object = state.objects[resource]) =>
    state.streams[resource].write(`${JSON.stringify({ type, object })}\n`);
  const storeWidget = (value) => store('widgets', 'Widget', 'w', { status: { n: value } });
  storeWidget(n);
  store('switches', 'Switch', 'main', { on: false });
  const { kubeconfig } = await fakeApi(({ pathname, searchParams }, response) => {
    const resource = pathname.split('/').at(-1);
    if (resource === 'example.com') return { versions: [{ version: 'v1' }] };
    if (resource === 'v1')
      return {
        resources: Object.entries(state.objects).map(([name, { kind }]) => ({ name, kind, namespaced: false })),
      };
    if (state.refusal) return state.refusal;
    if (!searchParams.has('watch'))
      return { items: [state.objects[resource]], metadata: { resourceVersion: String(state.version) } };
    if (searchParams.get('timeoutSeconds') === '1') return void setTimeout(() => response.end(), 1000);
    response.flushHeaders();
    state.streams[resource] = response;
  });
  const dir = scratch({ 'policy.json': policyDocument(spec) });
  const [policy, record] = [`--policy=${join(dir, 'policy.json')}`, join(dir, 'history.jsonl')];
  const args = ['watch', policy, `--kubeconfig=${kubeconfig}`, `--record=${record}`];
  const recorded = () => readFileSync(record, 'utf8').trim().split('\n').map(JSON.parse);
  const seen = (what, wanted) => until(what, () => recorded().some(wanted));
  return {
    ...{ state, dir, record, args, store, storeWidget, send, seen },
    async write(value) {
      storeWidget(value);
      send('widgets', 'MODIFIED');
      await seen('the write', ({ object }) => object?.metadata?.resourceVersion === String(state.version));
    },
    /** Starts a watch with no command. `end` interrupts it, and checks that its recording gives the same result. */
    async start() {
      const child = spawn(process.execPath, [BIN, ...args, '--format=json']);
      onTestFinished(() => void child.kill('SIGKILL'));
      let stdout = '';
      child.stdout.on('data', (text) => (stdout += text));
      const closed = once(child, 'close');
      await until('it records', () => state.streams.widgets && existsSync(record) && readFileSync(record).length > 0);
      return async (meanwhile?) => {
        child.kill('SIGINT');
        await meanwhile?.(child);
        const [status] = await closed;
        const replayed = await statusgate(['replay', record, policy, '--format=json']);
        expect(replayed).toMatchObject({ status, stdout });
        return { status, ...JSON.parse(stdout) };
      };
    },
  };
}

test('after a 410 it lists again, blames no write for the gap, and judges the next', async () => {
  const { state, start, write, storeWidget, send, seen } = await cluster({ rules: [rises], overTime: [positive] });
  const end = await start();
  storeWidget(-1);
  const old = state.streams.widgets;
  send('widgets', 'ERROR', failure(410, 'too old resource version'));
  await seen('the gap', ({ type, gap }) => type === 'MODIFIED' && gap);
  await until('it watches again', () => state.streams.widgets !== old);
  await write(-2);
  expect(await end()).toMatchObject({
    status: 1,
    violations: [{ rule: 'rises', resourceVersion: '5' }],
    pending: [{ rule: 'positive', object: 'Widget/w', afterGap: true }],
    warnings: [expect.stringContaining('writes in the gap were not seen')],
  });
});

test('a change to the context alone starts a stretch, which comes due with no write', async () => {
  const context = { main: { apiVersion: 'example.com/v1', kind: 'Switch', name: 'main' } };
  const overTime = [{ ...positive, when: 'context.main.on', within: '300ms' }];
  const { state, start, store, send, seen } = await cluster({ context, overTime });
  const end = await start();
  await until('it watches the context', () => state.streams.switches);
  store('switches', 'Switch', 'main', { on: true });
  send('switches', 'MODIFIED');
  await seen('the deadline', ({ type, object }) => type === 'BOOKMARK' && !object);
  const { status, violations } = await end();
  expect([status, violations.map(({ since, time }) => Date.parse(time) - Date.parse(since))]).toEqual([1, [300]]);
});

test('a run whose end was not seen does not pass, and nor does its recording', async () => {
  const { state, start, write, seen } = await cluster({ rules: [rises] });
  const end = await start();
  await write(1);
  state.refusal = failure(500, 'etcd is down');
  const result = await end(async (child) => {
    await seen('the trouble', ({ warning }) => warning);
    child.kill('SIGINT');
  });
  expect(result).toMatchObject({ status: 2, violations: [], incomplete: [expect.stringContaining('etcd is down')] });
});

test("a command's failure comes first, and under --format json its output goes to standard error", async () => {
  const { args } = await cluster({ overTime: [{ ...positive, within: '1ms' }] });
  const { status, stdout, stderr } = await statusgate([
    ...args,
    '--format=json',
    '--',
    'sh',
    '-c',
    'echo hi; sleep 0.01; exit 7',
  ]);
  expect([status, stderr, JSON.parse(stdout).violations.length]).toEqual([7, 'hi\n', 1]);
});

test('--for ends the run, and --html writes the page', async () => {
  const { args, dir } = await cluster({ overTime: [positive] }, 1);
  const page = join(dir, 'page.html');
  expect(await statusgate([...args, '--for=100ms', `--html=${page}`])).toMatchObject({ status: 0, stderr: '' });
  expect(readFileSync(page, 'utf8')).toMatch(/^<!doctype html>/i);
});

test('a command that --for cuts short has failed', async () => {
  const { args } = await cluster({ overTime: [positive] }, 1);
  expect(await statusgate([...args, '--for=100ms', '--', 'sleep', '3600'])).toMatchObject({ status: 143 });
});

test('a run with no write to judge does not pass', async () => {
  const { args } = await cluster({ rules: [rises] });
  const { status, stderr } = await statusgate([...args, '--', 'true']);
  expect([status, stderr]).toEqual([2, expect.stringContaining('no write to judge')]);
});

test('the command is not started, nor the recording, if a kind cannot be read', async () => {
  const { state, args, record } = await cluster({ rules: [rises] });
  state.refusal = failure(403, 'widgets is forbidden');
  const result = await statusgate([...args, '--', 'echo', 'started']);
  expect(result).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining('widgets is forbidden') });
  expect(existsSync(record)).toBe(false);
});

test.each([
  [['--', 'no-such-program'], 'cannot run no-such-program: no such command'],
  [['audit.log'], 'put the command after "--"'],
  [['--record=/no/such/folder/file'], 'no such folder'],
])('%j is refused', async (more, message) => {
  const { args } = await cluster({ rules: [rises] });
  expect(await statusgate([...args, ...more])).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});
