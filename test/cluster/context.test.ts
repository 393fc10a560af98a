import { expect, onTestFinished, test } from 'vitest';
import { until } from '../../scripts/control-plane.js';
import { prunedSelectors } from '../../src/engine/policy/evaluate/context-pruning.js';
import { ContextWatches } from '../../src/sources/cluster/index.js';
import { compile, policyDocument } from '../policy/widgets.js';
import { failure, fakeApi } from '../support/fake-api.js';

const context = { nodes: { apiVersion: 'v1', kind: 'Node' } };
const reading = (field) =>
  prunedSelectors(compile([policyDocument({ context, rules: [{ rule: `context.nodes[0].${field} > 0` }] })]).policies);
const node = (name, more?) => ({ ...context.nodes, metadata: { name }, size: 1, beat: 1, ...more });

/** The server lists Node a, and Node b on a second page. With `state.hold` set, it leaves that page unanswered. */
async function watching(timing?) {
  const state = { failure: undefined, hold: false, held: undefined, streams: [], logs: [] };
  const { cluster } = await fakeApi(({ pathname, searchParams }, response) => {
    if (pathname === '/api/v1') return { resources: [{ name: 'nodes', kind: 'Node', namespaced: false }] };
    if (state.failure) return state.failure;
    if (searchParams.has('watch')) return void (state.streams.push(response) && response.flushHeaders());
    if (!searchParams.has('continue')) return { items: [node('a')], metadata: { resourceVersion: '1', continue: 'b' } };
    const last = { items: [node('b')], metadata: { resourceVersion: '1' } };
    if (!state.hold) return last;
    state.held = () => response.end(JSON.stringify(last));
  });
  const write = (fields, msg) => state.logs.push({ ...fields, msg });
  const watches = new ContextWatches(
    cluster,
    { info: write, warn: write, error: write },
    { periodMs: 3_600_000, retryMs: 50, ...timing },
  );
  onTestFinished(() => watches.keepOnly([]));
  const needs = reading('size');
  await watches.add(needs, 3_600_000);
  watches.keepOnly(needs);
  const stream = await until('it watches', () => state.streams[0]);
  return { state, watches, stream, objects: () => watches.objectsOf(needs[0]) };
}

test('holds only what is read, and the same objects until that changes, through a relist too', async () => {
  const { state, stream, objects } = await watching();
  const [a, b] = objects();
  expect([a, Object.isFrozen(objects())]).toEqual([node('a', { beat: undefined }), true]);
  stream.end();
  const again = await until('it has listed again', () => state.streams[1]);
  expect(objects()[1]).toBe(b);
  for (const object of [node('a', { beat: 2 }), node('b', { size: 2 })]) {
    again.write(`${JSON.stringify({ type: 'MODIFIED', object })}\n`);
  }
  await until('b has changed', () => objects()[1].size === 2);
  expect(objects()[0]).toBe(a);
});

test('policies that read another field wait for the whole new list, while the old one serves', async () => {
  const { state, watches, objects } = await watching();
  state.hold = true;
  const needs = reading('beat');
  const switched = watches.add(needs, 0).then(() => watches.keepOnly(needs));
  const finish = await until('the last page is asked for', () => state.held);
  expect(objects()).toMatchObject([{ size: 1 }, { size: 1 }]);
  finish();
  await switched;
  expect(objects()).toMatchObject([{ beat: 1 }, { beat: 1 }]);
});

test('forbidden context keeps its value, and says for how long', async () => {
  const { state, watches, stream } = await watching({ refusalMs: 0 });
  state.failure = failure(403, 'nodes is forbidden');
  stream.end();
  await until('it is reported', () => state.logs[0]);
  expect(state.logs).toMatchObject([{ msg: 'cannot watch context', keptForSeconds: 900 }]);
  expect(watches.health()).toMatchObject([{ healthy: false, known: true }]);
});

test('after that time it is dropped and reported, and it comes back with access', async () => {
  const { state, watches, stream, objects } = await watching({ forbiddenMs: 200 });
  state.failure = failure(403, 'nodes is forbidden');
  stream.end();
  await until('it is dropped', () => objects() === undefined);
  expect([state.logs.at(-1).msg, watches.health()[0].known]).toEqual(['dropped the last known context', false]);
  state.failure = undefined;
  await until('it is back', () => objects()?.length === 2);
});
