import { once } from 'node:events';
import { createServer } from 'node:https';
import { connect } from 'node:tls';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Connections } from '../../src/commands/serve/admission/connections.js';
import { issueForLocalhost } from '../../src/sources/certs/index.js';

async function limitedTo(limit) {
  const { cert, key } = await issueForLocalhost();
  const server = createServer({ cert, key, keepAliveTimeout: 60_000 }, (_request, response) => response.end('ok'));
  const onDisplaced = vi.fn();
  const connections = new Connections(server, onDisplaced, limit);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    connections.closeAll();
  });
  const open = async () => {
    const socket = connect({ host: '127.0.0.1', port: server.address().port, rejectUnauthorized: false });
    const closed = new Promise((resolve) => socket.on('error', () => {}).on('close', resolve));
    await once(socket.resume(), 'secureConnect');
    const ask = async () => {
      socket.write('GET / HTTP/1.1\r\nHost: x\r\n\r\n');
      expect(String(await Promise.race([once(socket, 'data'), closed]))).toContain('200 OK');
    };
    return { closed, ask };
  };
  return { open, onDisplaced };
}

test('silent connections displace each other, not one in use, and a new one is served', async () => {
  const { open, onDisplaced } = await limitedTo(4);
  const used = await open();
  await used.ask();
  const silent = [];
  for (let count = 0; count < 10; count++) silent.push(await open());
  await Promise.all(silent.slice(0, 7).map(({ closed }) => closed));
  expect(onDisplaced).toHaveBeenCalledTimes(7);
  await used.ask();
  await (await open()).ask();
});

test('when all were served, the one that has been idle longest makes way', async () => {
  const { open } = await limitedTo(2);
  const [first, second] = [await open(), await open()];
  for (const connection of [first, second, first]) await connection.ask();
  await (await open()).ask();
  await second.closed;
  await first.ask();
});
