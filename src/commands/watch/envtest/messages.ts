// The shim and `watch` talk over a Unix socket, one JSON value a line.

import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';

/** The shim sends these in this order. */
export type ShimMessage =
  | { type: 'starting'; args: string[]; cwd: string }
  | { type: 'started'; pid: number }
  | { type: 'stopping' }
  | { type: 'ended'; problem?: string };

/** `stop` answers `stopping` once the history is in, and comes unasked if the run is over. */
export type ShimOrder = { type: 'start'; args: string[] } | { type: 'stop' };

export function messageChannel<In, Out>(socket: Socket, onMessage: (message: In) => void): (message: Out) => void {
  // Either side learns of a failure when the socket closes.
  socket.on('error', () => {});
  createInterface({ input: socket })
    .on('line', (line) => onMessage(JSON.parse(line)))
    .on('error', () => {});
  return (message) => void socket.write(`${JSON.stringify(message)}\n`);
}
