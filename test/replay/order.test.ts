import { readdirSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { LatestStates } from '../../src/engine/history/replay/states.js';
import { Spool } from '../../src/sources/files/index.js';
import { StoredOrder } from '../../src/sources/logs/order.js';
import { scratch } from '../support/cli.js';
import { audited, found, MAIN, replayOf, stored, timeAt, watched } from '../support/history.js';
import { widget, widgetPolicy } from '../support/reviews.js';

const policies = [widgetPolicy([{ id: 'steps', path: 'status.n', rule: 'self == oldSelf + 1' }])];
const write = (name, n, version, seconds = version) =>
  audited(stored(widget({ n }), version, { name, uid: name }), { stageTimestamp: timeAt(seconds) });

test('any order of the same events, with any repeats and clocks that differ, gives one verdict', async () => {
  const skews = fc.array(fc.nat(20), { minLength: 3, maxLength: 3 });
  const logs = skews.chain((skew) => {
    const log = Array.from({ length: 200 }, (_, at) =>
      write(`w${at % 2}`, (at >> 1) + (at >= 120 && at % 2 === 0 ? 5 : 0), at + 1, at + skew[at % 3]),
    );
    const events = [...log, ...log.slice(50, 60)];
    return fc.shuffledSubarray(events, { minLength: events.length });
  });
  await fc.assert(
    fc.asyncProperty(logs, async (log) => {
      const result = await replayOf(log, { policies, limits: { run: 16, window: 32 } });
      expect([found(result), result.judged, result.warnings]).toEqual([['steps@121'], 198, []]);
    }),
    { seed: 5, numRuns: 10 },
  );
});

test('a watch stream in a file may be newest first', async () => {
  const events = watched([1, 2, 3, 5].map((n) => stored(widget({ n }), n)));
  expect(found(await replayOf(events.toReversed(), { policies }))).toEqual(['steps@5']);
});

test('resourceVersions past 2^53 keep their order', async () => {
  const at = (n) => ({ ...write('w', n, n, -n), responseObject: stored(widget({ n }), 2n ** 60n + BigInt(n)) });
  const result = await replayOf([3, 1, 2].map(at), { policies, limits: { run: 2, window: 8 } });
  expect(result).toMatchObject({ judged: 2, violations: [] });
});

test('a write that is logged after the delete does not bring the object back', async () => {
  const status = { kind: 'Status', details: { uid: 'w' } };
  const remove = audited(stored(widget({}), 3, { name: 'w' }), { verb: 'delete', responseObject: status }, MAIN);
  expect((await replayOf([write('w', 1, 1), remove, write('w', 9, 2, 4)], { policies })).violations).toHaveLength(1);
});

test('a write that is later than the window makes the verdict incomplete', async () => {
  const log = Array.from({ length: 40 }, (_, at) => write('w', at, at + 1, at === 38 ? -1 : at / 2));
  const result = await replayOf([write('w', 0, 1, -2), ...log.slice(1).with(0, write('w', 1, 2, 30))], {
    policies,
    limits: { run: 8, window: 4 },
  });
  expect(result.incomplete).toEqual([expect.stringMatching(/^skipped \d+ writes? that came after a later version/)]);
});

test('a spool gives back what outgrew its buffer, and leaves no file behind', () => {
  const folder = scratch();
  vi.stubEnv('TMPDIR', folder);
  const spool = new Spool();
  const texts = ['é', 'a'.repeat(2 ** 21 - 3), '日本', 'b'.repeat(2 ** 22), 'c'];
  const extents = texts.map((text) => spool.put(text));
  vi.unstubAllEnvs();
  expect(extents.every((extent, at) => spool.get(extent) === texts[at])).toBe(true);
  expect(readdirSync(folder)).toEqual([]);
  spool.close();
});

test('a state comes back whole from storage, even one that is too deep to write', () => {
  const deep = JSON.parse(`${'['.repeat(20_000)}${']'.repeat(20_000)}`);
  const observation = (key, object) => ({ key, object, millis: 0 });
  const order = new StoredOrder();
  order.add(observation('deep', deep));
  expect([...order.drain()][0].object).toBe(deep);

  const states = new LatestStates();
  states.set(observation('deep', deep));
  for (let at = 0; at < 2100; at++) states.set(observation(`k${at}`, { n: 2n ** 60n, text: `é${at}` }));
  states.delete('k1');
  expect([states.get('k0').object, states.get('k1')]).toEqual([{ n: 2n ** 60n, text: 'é0' }, undefined]);
  expect(states.get('deep').object).toBe(deep);
});
