// One watch on its way through the proxy. Each event comes a fixed time late, and the order is kept.

import type { IncomingMessage, ServerResponse } from 'node:http';
import { FrameSplitter, readWatchEvent, type WireEvent, type WireFormat } from './wire.js';

export interface LateWatchOptions {
  format: WireFormat;
  /** With 0, events are only read. */
  delayMs: number;
  sendsInitialEvents: boolean;
  startsWithState: boolean;
  /** A change to an object is being held back. */
  onDelay(): void;
  /** More bytes are held, or with a negative count, fewer. False means that no more may be. */
  hold(bytes: number): boolean;
  onDeliver(event: WireEvent): void;
  onUnreadable(error: Error): void;
}

/** The annotation on the bookmark that follows a watch-list's initial events. */
const INITIAL_EVENTS_END = 'k8s.io/initial-events-end';
const CHANGES = ['ADDED', 'MODIFIED', 'DELETED'];

export function relayLate(answer: IncomingMessage, response: ServerResponse, options: LateWatchOptions): void {
  const splitter = new FrameSplitter(options.format);
  const held = new Set<{ frame: Buffer; event: WireEvent | undefined; due: number }>();
  let isInitial = options.sendsInitialEvents;
  /** The events so far may only tell of objects that were there already. They come late, but are no changes. */
  let mayBeState = options.startsWithState;
  let timer: NodeJS.Timeout | undefined;
  /** How to end the response, once the server has ended its own. */
  let end: (() => void) | undefined;

  const read = (frame: Buffer): WireEvent | undefined => {
    try {
      return readWatchEvent(frame, options.format);
    } catch (error) {
      return void options.onUnreadable(error as Error);
    }
  };
  const deliverDue = (): void => {
    clearTimeout(timer);
    for (const next of held) {
      const wait = next.due - performance.now();
      if (wait > 0) {
        timer = setTimeout(deliverDue, wait);
        return;
      }
      held.delete(next);
      options.hold(-next.frame.length);
      if (next.event && CHANGES.includes(next.event.type)) options.onDeliver(next.event);
      if (!response.write(next.frame)) answer.pause();
    }
    end?.();
  };

  response.on('drain', () => answer.resume());
  response.on('close', () => {
    clearTimeout(timer);
    for (const { frame } of held) options.hold(-frame.length);
    held.clear();
  });
  answer.on('data', (chunk: Buffer) => {
    if (response.destroyed) return;
    for (const frame of splitter.push(chunk)) {
      const event = read(frame);
      const isAllowed = options.hold(frame.length);
      const delayMs = isInitial || !isAllowed ? 0 : options.delayMs;
      mayBeState &&= event?.type === 'ADDED';
      if (delayMs > 0 && !mayBeState && CHANGES.includes(event?.type ?? '')) options.onDelay();
      if (event?.type === 'BOOKMARK' && frame.includes(INITIAL_EVENTS_END)) isInitial = false;
      held.add({ frame, event, due: performance.now() + delayMs });
    }
    deliverDue();
  });
  // A watch that broke must look broken to the client, after the events that came before.
  answer.on('error', () => {});
  answer.on('close', () => {
    end = answer.complete ? () => response.end(splitter.take()) : () => response.socket?.end();
    deliverDue();
  });
}
