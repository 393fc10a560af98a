import { EventEmitter } from 'node:events';
import { expect, onTestFinished, test, vi } from 'vitest';
import { bodyReceiver } from '../../src/webhook/receive.js';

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

test('with its buffers full it turns large bodies away, serves small ones, and recovers', () => {
  const receive = bodyReceiver(1_000_000);
  const send = (size) => {
    const request = begin(receive);
    request.emit('data', Buffer.alloc(size, 'x'));
    return request;
  };
  const finished = (request) => request.emit('end') && (request.outcomes[0].length ?? request.outcomes[0]);
  const hog = send(999_999);
  expect([finished(send(500_000)), finished(send(26_000))]).toEqual([503, 26_000]);
  hog.emit('error', new Error('aborted'));
  expect(finished(send(999_999))).toBe(999_999);
});
