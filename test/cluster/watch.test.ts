import { expect, onTestFinished, test, vi } from 'vitest';
import { until } from '../../scripts/control-plane.js';
import { steadyNow, Watch } from '../../src/sources/cluster/index.js';
import { stopClock } from '../support/clock.js';
import { failure, fakeApi } from '../support/fake-api.js';

const widget = (resourceVersion) => ({ metadata: { name: 'one', resourceVersion } });

/** A watch on a server whose list holds `state.version`, and that answers `state.failure` to everything once set. */
async function watching(timing = {}) {
  const state = { version: '1', failure: undefined, streams: [], troubles: [], events: [] };
  const { cluster } = await fakeApi(({ pathname, searchParams }, response) => {
    if (state.failure) return state.failure;
    if (pathname === '/apis/test/v1') return { resources: [{ name: 'widgets', kind: 'Widget', namespaced: false }] };
    if (searchParams.get('fieldSelector') !== 'metadata.name=one') return failure(403, 'only by name');
    if (!searchParams.has('watch'))
      return { items: [widget(state.version)], metadata: { resourceVersion: state.version } };
    response.flushHeaders();
    state.streams.push({ response, from: searchParams.get('resourceVersion') });
  });
  const watch = new Watch(
    cluster,
    { apiVersion: 'test/v1', kind: 'Widget', name: 'one' },
    {
      onTrouble: (error) => state.troubles.push(error?.message),
      onList: (gap) => state.events.push(gap ? 'list gap' : 'list'),
      onEvent({ type, object, oldObject, gap }) {
        const versions = [oldObject, object].map((one) => one?.metadata.resourceVersion);
        state.events.push([type, ...versions, gap && 'gap'].filter(Boolean).join(' '));
      },
    },
    { periodMs: 3_600_000, graceMs: 60_000, retryMs: 50, refusalMs: 300, ...timing },
  );
  onTestFinished(() => watch.stop());
  const { response } = await until('it watches', () => state.streams[0]);
  const version = () => watch.objects?.[0]?.metadata.resourceVersion;
  return { state, watch, response, version, sees: (wanted) => until(`it sees ${wanted}`, () => version() === wanted) };
}

const line = (type, object) => `${JSON.stringify({ type, object })}\n`;

test('follows changes, however the stream is cut up', async () => {
  const { watch, response, version, sees } = await watching();
  expect([version(), watch.healthy]).toEqual(['1', true]);
  const deleted = line('DELETED', widget('3'));
  response.write(line('MODIFIED', widget('2')) + deleted.slice(0, 20));
  await sees('2');
  response.write(deleted.slice(20));
  await sees(undefined);
  expect(watch.objects).toEqual([]);
});

test('lists again after 410 Gone, which is no trouble', async () => {
  const { state, response, sees } = await watching();
  state.version = '9';
  response.write(line('ERROR', failure(410, 'too old resource version')));
  await sees('9');
  expect((await until('it watches again', () => state.streams[1])).from).toBe('9');
  expect(state.troubles).toEqual([]);
});

test('notices a connection that has gone silent', async () => {
  stopClock();
  const { state, sees } = await watching({ periodMs: 500, graceMs: 100 });
  state.version = '2';
  await vi.advanceTimersByTimeAsync(600);
  await sees('2');
  await until('the trouble is over', () => state.troubles.includes(undefined));
  expect(state.troubles[0]).toContain('no answer within 0.6s');
});

test('keeps its copy while the server is down, and shows its age', async () => {
  const { state, watch, response, version, sees } = await watching();
  state.failure = failure(503, 'starting');
  response.end();
  await until('it is stale', () => watch.staleSeconds > 1 && !watch.healthy);
  expect(version()).toBe('1');
  expect(state.troubles).toEqual(['GET /apis/test/v1: 503 starting']);
  // A restore from backup takes the resourceVersion back.
  Object.assign(state, { failure: undefined, version: '0' });
  await sees('0');
  await until('it is healthy', () => watch.healthy);
});

test.each([
  [403, 'widgets is forbidden'],
  [404, 'is its CRD installed?'],
])('drops its copy when %i lasts, and says why', async (code, cause) => {
  const { state, watch, response } = await watching();
  state.failure = failure(code, 'widgets is forbidden');
  response.end();
  await until('the copy is dropped', () => watch.objects === undefined);
  expect(state.troubles).toEqual([expect.stringContaining(cause)]);
});

test('gives each change as an event, and marks those that a relist found', async () => {
  const { state, response, sees } = await watching();
  const replacement = { metadata: { name: 'one', uid: 'new', resourceVersion: '3' } };
  response.write(line('MODIFIED', widget('2')) + line('BOOKMARK', widget('2')) + line('MODIFIED', replacement));
  await sees('3');
  state.version = '9';
  response.write(line('ERROR', failure(410, 'too old resource version')));
  (await until('it watches again', () => state.streams[1])).response.end();
  (await until('it lists the same again', () => state.streams[2])).response.write(line('DELETED', widget('10')));
  await sees(undefined);
  expect(state.events).toEqual([
    'list',
    'ADDED 1',
    'MODIFIED 1 2',
    'DELETED 2',
    'ADDED 3',
    'list gap',
    'DELETED 3 gap',
    'ADDED 9 gap',
    'list gap',
    'DELETED 10',
  ]);
});

/** A watch that resumes, on a server that sends each change after the version that a watch names. */
async function resuming() {
  const state = { versions: [1], oldest: 0, streams: new Set(), events: [] };
  const { cluster } = await fakeApi(({ pathname, searchParams }, response) => {
    if (pathname === '/apis/test/v1') return { resources: [{ name: 'widgets', kind: 'Widget', namespaced: false }] };
    const [latest, from] = [String(state.versions.at(-1)), Number(searchParams.get('resourceVersion'))];
    if (!searchParams.has('watch')) return { items: [widget(latest)], metadata: { resourceVersion: latest } };
    if (from < state.oldest) return void response.end(line('ERROR', failure(410, 'too old resource version')));
    response.flushHeaders();
    for (const version of state.versions) if (version > from) response.write(line('MODIFIED', widget(String(version))));
    state.streams.add(response);
  });
  const onEvent = ({ object, gap }) =>
    state.events.push([object.metadata.resourceVersion, watch.behindSince && 'late', gap && 'gap'].filter(Boolean));
  const timing = { resume: true, periodMs: 3_600_000, graceMs: 3_600_000, retryMs: 50 };
  const watch = new Watch(cluster, { apiVersion: 'test/v1', kind: 'Widget' }, { onEvent, onTrouble() {} }, timing);
  onTestFinished(() => watch.stop());
  await until('it watches', () => state.streams.size > 0);
  const sinceList = async () => {
    await watch.catchUp();
    await until('it is current', () => watch.behindSince === undefined);
    return state.events.slice(1).map((event) => event.join(' '));
  };
  return { state, watch, sinceList };
}

test.each([
  ['an early end', (stream) => stream.end()],
  ['a cut connection', (stream) => stream.destroy()],
  ['a connection that has stalled', () => {}],
])('resumes after %s, and says that the changes come late', async (_fault, breakIt) => {
  const { state, sinceList } = await resuming();
  state.streams.forEach(breakIt);
  state.versions.push(2, 3);
  expect(await sinceList()).toEqual(['2 late', '3 late']);
});

test.each([
  ['has forgotten its version', { versions: [1, 2, 3], oldest: 3 }, '3 late gap'],
  ['was restored from a backup', { versions: [0] }, '0 late gap'],
])('lists again if the server %s', async (_fault, change, event) => {
  const { state, sinceList } = await resuming();
  for (const stream of state.streams) stream.end();
  Object.assign(state, change);
  expect(await sinceList()).toEqual([event]);
});

test('what is read after a pause of the process is late', async () => {
  const { state, sinceList } = await resuming();
  state.versions.push(2);
  for (const stream of state.streams) stream.write(line('MODIFIED', widget('2')));
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 550);
  expect(await sinceList()).toEqual(['2 late']);
});

test('the steady clock does not move when the system clock is set', () => {
  const before = steadyNow();
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 86_400_000 });
  onTestFinished(() => void vi.useRealTimers());
  expect(steadyNow() - before).toBeLessThan(3_600_000);
});
