import { EventEmitter } from 'node:events';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { bodyReceiver } from '../../src/commands/serve/admission/receive.js';

function begin(receive) {
  const request = Object.assign(new EventEmitter(), { headers: {}, outcomes: [] });
  receive(request, (error, body) => request.outcomes.push(error?.statusCode ?? body));
  return request;
}

test('joins a character that two chunks share', () => {
  const request = begin(bodyReceiver());
  for (const byte of Buffer.from('é')) request.emit('data', Buffer.of(byte));
  request.emit('end');
  expect(request.outcomes).toEqual(['é']);
});

test('gives up on a body that stalls, once', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const request = begin(bodyReceiver());
  vi.advanceTimersByTime(30_000);
  request.emit('end');
  expect(request.outcomes).toEqual([408]);
});

describe('with little room', () => {
  const LIMITS = { small: 100_000, large: 1_000_000 };
  const send = (request, size) => request.emit('data', Buffer.alloc(size, 'x')) && request;
  const finished = (request) => request.emit('end') && (request.outcomes[0].length ?? request.outcomes[0]);

  test.each([30_000, 260_000])('bodies that stall after %i bytes make way for others of any size', (size) => {
    const receive = bodyReceiver(LIMITS);
    const stalled = Array.from({ length: 50 }, () => send(begin(receive), size));
    expect(stalled.map(({ outcomes }) => outcomes[0])).toEqual([...Array(47).fill(503), ...Array(3)]);
    expect([26_000, 900_000].map((bytes) => finished(send(begin(receive), bytes)))).toEqual([26_000, 900_000]);
  });

  test('large bodies never displace a small one', () => {
    const receive = bodyReceiver(LIMITS);
    const ordinary = send(begin(receive), 16_000);
    for (let count = 0; count < 50; count++) send(begin(receive), 260_000);
    expect(finished(send(ordinary, 10_000))).toBe(26_000);
  });

  test('a body that is still arriving outlasts a younger one that is silent', () => {
    const receive = bodyReceiver(LIMITS);
    const [active, silent] = [send(begin(receive), 400_000), send(begin(receive), 400_000)];
    expect([finished(send(active, 400_000)), finished(silent)]).toEqual([800_000, 503]);
  });

  test('a body sent a byte at a time is charged for its chunks', () => {
    const request = begin(bodyReceiver(LIMITS));
    for (let count = 0; count < 1000; count++) send(request, 1);
    expect(request.outcomes).toEqual([503]);
  });
});
