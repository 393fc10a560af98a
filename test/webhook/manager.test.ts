import { once } from 'node:events';
import { pino } from 'pino';
import { expect, test } from 'vitest';
import { Manager } from '../../src/commands/serve/controllers/manager.js';

function parts() {
  const events = [];
  const part = (name, traits = {}) => ({
    ...traits,
    async start(signal) {
      events.push(`+${name}`);
      await once(signal, 'abort');
      events.push(`-${name}`);
    },
  });
  const manager = new Manager(pino({ enabled: false }));
  manager.add(part('reader'), part('writer', { stopsOnDrain: true }), part('leader', { needsLeader: true }));
  return { manager, events, part };
}

test('with no Lease a replica leads by itself, and what writes stops before what serves', async () => {
  const { manager, events, part } = parts();
  expect(events.splice(0)).toEqual(['+reader', '+writer']);
  manager.campaign(undefined);
  manager.add(part('late', { needsLeader: true }));
  expect(events.splice(0)).toEqual(['+leader', '+late']);
  await manager.drain();
  expect(events.splice(0)).toEqual(['-writer', '-leader', '-late']);
  await manager.stop();
  await expect.poll(() => events).toEqual(['-reader']);
});

test('a replica that is shutting down does not begin to lead', async () => {
  const { manager, events } = parts();
  await manager.drain();
  manager.campaign(undefined);
  expect(events).not.toContain('+leader');
});
