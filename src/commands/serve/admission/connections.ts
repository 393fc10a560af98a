import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';

/** A TLS connection that has carried data holds about 100 kB. An API server opens one for each write under way. */
const CONNECTION_LIMIT = 2048;

/** A request has the TLS socket, and the `connection` event the one beneath it. They share an address. */
const peerOf = ({ remoteAddress, remotePort }: Socket): string => `${remoteAddress} ${remotePort}`;

/**
 * The open connections of a server, bounded in number. Refusing new ones would let stalled ones lock the API server
 * out, so a new one displaces another: the oldest that was never served while such fill half the room, or else the one
 * that was served longest ago.
 */
export class Connections {
  /** Both by peer, the next to be closed first. */
  private readonly unserved = new Map<string, Socket>();
  private readonly served = new Map<string, Socket>();

  constructor(
    server: Server,
    private readonly onDisplaced: () => void,
    private readonly limit = CONNECTION_LIMIT,
  ) {
    server.on('connection', (socket: Socket) => this.add(socket));
    server.prependListener('request', ({ socket }: IncomingMessage, response: ServerResponse) => {
      response.on('finish', () => response.statusCode === 200 && this.markServed(peerOf(socket)));
    });
  }

  closeAll(): void {
    for (const socket of [...this.unserved.values(), ...this.served.values()]) socket.destroy();
  }

  private add(socket: Socket): void {
    if (this.unserved.size + this.served.size >= this.limit) {
      // New connections keep a share of the room, or each would displace the one before it.
      const [oldest] = this.unserved.size >= this.limit / 2 ? this.unserved : this.served;
      if (oldest) this.remove(...oldest).destroy();
      this.onDisplaced();
    }
    const peer = peerOf(socket);
    this.unserved.set(peer, socket);
    socket.on('close', () => this.remove(peer, socket));
  }

  private markServed(peer: string): void {
    const socket = this.unserved.get(peer) ?? this.served.get(peer);
    if (socket) this.served.set(peer, this.remove(peer, socket));
  }

  private remove(peer: string, socket: Socket): Socket {
    for (const sockets of [this.unserved, this.served]) if (sockets.get(peer) === socket) sockets.delete(peer);
    return socket;
  }
}
