// `statusgate watch` against a stand-in server, for the faults that a real one cannot show on demand.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { until } from '../../scripts/control-plane.js';
import { statusgate } from '../support/cli.js';
import { usePatientCommands } from '../support/clock.js';
import { failure } from '../support/fake-api.js';
import { cluster, positive, rises, stateOf } from './cluster.js';

usePatientCommands();

test('a watch that ends early goes on where it was, and judges the writes in between', async () => {
  const { start, storeWidget, endWatches } = await cluster({ rules: [rises] });
  const end = await start();
  endWatches();
  for (const n of [2, 1, 3]) storeWidget(n);
  expect(await end()).toMatchObject({ status: 1, writes: 3, violations: [{ resourceVersion: '5' }], incomplete: [] });
});

test('after a 410 it blames no write for the gap, runs the rules that need no old object, and judges the next', async () => {
  const natural = { id: 'natural', path: 'status.n', rule: 'self != -1', ratchet: false };
  const { start, write, storeWidget, endWatches, compact, seen } = await cluster({
    rules: [rises, natural],
    overTime: [positive],
  });
  const end = await start();
  endWatches();
  storeWidget(-1);
  compact();
  await seen('the gap', ({ type, gap }) => type === 'MODIFIED' && gap);
  await write(-2);
  expect(await end()).toMatchObject({
    status: 1,
    violations: [
      { rule: 'natural', resourceVersion: '4' },
      { rule: 'rises', resourceVersion: '5' },
    ],
    pending: [{ rule: 'positive', object: 'Widget/w', afterGap: true }],
    gaps: [{ object: 'Widget/w' }],
    incomplete: [expect.stringContaining('it changed while the watch was down')],
  });
});

test.each([
  ['a judged object changed', 'widgets', undefined, ['it changed while the watch was down']],
  ['only another kind changed', 'switches', undefined, []],
  [
    'an object came and went',
    'switches',
    { items: [{ metadata: { name: 'x', uid: 'x' } }] },
    ['Widget/x came and went'],
  ],
  ['etcd was compacted', 'switches', failure(410, 'too old'), ['may have been created and deleted']],
])('a gap in which %s', async (_what, resource, past, causes) => {
  const { state, start, write, store, endWatches, compact } = await cluster({ rules: [rises] });
  const end = await start();
  await write(1);
  endWatches();
  for (const n of [2, 1]) store(resource, { status: { n } });
  compact();
  state.past = past;
  const incomplete = causes.map((cause) => expect.stringContaining(cause));
  expect(await end()).toMatchObject({ status: causes.length > 0 ? 2 : 0, violations: [], incomplete });
});

test('a deadline that passes while the process is stopped is no violation, and no pass', async () => {
  const context = { main: { apiVersion: 'example.com/v1', kind: 'Switch', name: 'main' } };
  const { start, store, storeWidget } = await cluster(
    { context, overTime: [{ ...positive, when: '!context.main.on', within: '500ms' }] },
    1,
  );
  const end = await start();
  end.child.kill('SIGSTOP');
  await until('it has stopped', () => stateOf(end.child.pid) === 'T');
  storeWidget(0);
  store('switches', { on: true });
  await sleep(600);
  end.child.kill('SIGCONT');
  expect(await end()).toMatchObject({ status: 2, violations: [], incomplete: [expect.stringContaining('was behind')] });
});

test('a matched kind that was never served is no pass', async () => {
  const match = ['Widget', 'Wigdet'].map((kind) => ({
    group: 'example.com',
    kind,
    resource: `${kind.toLowerCase()}s`,
  }));
  const { start, write } = await cluster({ match, rules: [rises] });
  const end = await start();
  await write(1);
  expect(await end()).toMatchObject({
    status: 2,
    judged: 1,
    incomplete: [expect.stringContaining('Wigdet.example.com, which was never served')],
  });
});

test('policies with no version in common each judge every write once', async () => {
  const inVersion = (version) => ({
    match: [{ group: 'example.com', version, kind: 'Widget', resource: 'widgets' }],
    rules: [rises],
  });
  const { start, write } = await cluster([inVersion('v1'), inVersion('v2'), inVersion('*')]);
  const end = await start();
  await write(-1);
  const { violations, incomplete } = await end();
  expect([violations.map(({ policy }) => policy).sort(), incomplete]).toEqual([['p0', 'p1', 'p2'], []]);
});

test('--settle makes a violation of what is still pending, in the recording too', async () => {
  const { start } = await cluster({ overTime: [positive] });
  const end = await start('--settle=100ms');
  expect(await end()).toMatchObject({ status: 1, violations: [{ rule: 'positive' }], pending: [] });
});

test('--settle ends as soon as nothing is pending', async () => {
  const { start, storeWidget } = await cluster({ overTime: [positive] });
  const end = await start('--settle=1h');
  expect(await end(() => storeWidget(1))).toMatchObject({ status: 0, pending: [] });
});

test('a change to the context alone starts a stretch, which comes due with no write', async () => {
  const context = { main: { apiVersion: 'example.com/v1', kind: 'Switch', name: 'main' } };
  const overTime = [{ ...positive, when: 'context.main.on', within: '300ms' }];
  const { start, store, seen } = await cluster({ context, overTime });
  const end = await start();
  store('switches', { on: true });
  const since = Date.parse((await seen('the switch', ({ object }) => object?.on)).time);
  await seen('the deadline', ({ time, notBefore }) => !notBefore && Date.parse(time) >= since + 300);
  const { status, violations } = await end();
  expect([status, violations.map(({ since, time }) => Date.parse(time) - Date.parse(since))]).toEqual([1, [300]]);
});

test('a run whose end was not seen does not pass, and nor does its recording', async () => {
  const { state, start, write, seen, endWatches } = await cluster({ rules: [rises] });
  const end = await start();
  await write(1);
  state.refusal = failure(500, 'etcd is down');
  endWatches();
  await seen('the trouble', ({ warning }) => warning);
  // The first signal ends the run, and a second the wait for the watches.
  const result = await end((child) =>
    until('it gives up', () => seen.has(({ incomplete }) => incomplete) || !child.kill('SIGINT')),
  );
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

test("a command that --for cuts short leaves the verdict's status", async () => {
  const { args } = await cluster({ overTime: [positive] }, 1);
  expect(await statusgate([...args, '--for=100ms', '--', 'sleep', '3600'])).toMatchObject({ status: 0 });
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

const UNSERVED = {
  context: { old: { apiVersion: 'example.com/v0', kind: 'Widget' } },
  rules: [rises, { id: 'absent', rule: '!has(context.old)', ratchet: false }],
};

test.each(['*', 'v1'])(
  'context in a version that is not served is absent, and the match on %s is watched',
  async (version) => {
    const match = [{ group: 'example.com', version, kind: 'Widget', resource: 'widgets' }];
    const { start, write } = await cluster({ ...UNSERVED, match });
    const end = await start();
    await write(-1);
    expect(await end()).toMatchObject({ status: 1, violations: [{ rule: 'rises' }], incomplete: [] });
  },
);

test('context that comes to be served after it was taken as absent is no pass', async () => {
  const { state, start, write } = await cluster(UNSERVED);
  const end = await start();
  state.unserved = [];
  await write(1);
  expect(await end()).toMatchObject({ status: 2, incomplete: [expect.stringContaining('came to be served in v0')] });
});
