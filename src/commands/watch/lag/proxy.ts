// Carries requests to an API server and its answers back, byte for byte. What is delayed is decided by its `ProxyTap`.

import { once } from 'node:events';
import {
  type ClientRequest,
  Agent as HttpAgent,
  request as httpRequest,
  type IncomingMessage,
  type OutgoingHttpHeaders,
  type ServerResponse,
} from 'node:http';
import { Agent, createServer, request as httpsRequest, type Server, type ServerOptions } from 'node:https';
import type { AddressInfo } from 'node:net';
import { type Duplex, pipeline } from 'node:stream';
import { urlToHttpOptions } from 'node:url';
import type { Cluster } from '../../../sources/cluster/index.js';

export type UpstreamConnection = Pick<Cluster['connection'], 'server' | 'requestOptions' | 'expireCredential'>;

/** Who made a request, and how it reaches the server under that identity. */
export interface ProxyCaller {
  /** Tells one credential from another. It is never shown or recorded. */
  credential: string;
  connection: UpstreamConnection;
  /** The request's token is the proxy's own, and the connection's credentials take its place. */
  ownToken?: boolean;
}

/** What a tap does with one request. */
export interface TappedExchange {
  /** Passes on the body of a successful answer, which is not compressed. */
  relay(answer: IncomingMessage, response: ServerResponse): void;
  /** Called just before the request's body is read. */
  onSend?(): void;
  /** The server refused the request, or, with an error, gave no answer. */
  onFailure?(error?: Error): void;
  /** The answer is wanted even if the client has gone. */
  outlivesClient?: boolean;
}

/** The request waits for it. With undefined, the proxy only carries the request. */
export type ProxyTap = (request: IncomingMessage, credential: string) => Promise<TappedExchange | undefined>;

export interface ProxyOptions {
  tls: ServerOptions;
  /** Undefined refuses the request. */
  authenticate(request: IncomingMessage): Promise<ProxyCaller | undefined>;
  tap: ProxyTap;
}

/** These are about one connection, and not about the request. */
const HOP_BY_HOP = /^(?:host|connection|keep-alive|proxy-.*)$/;
/** An API server closes a connection that has been idle for 90 seconds, so ours go first. */
const KEEP_ALIVE = { keepAlive: true, timeout: 30_000 };

function headersWhere(headers: OutgoingHttpHeaders, keep: (name: string) => boolean): OutgoingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => keep(name.toLowerCase())));
}

function statusBody(code: number, message: string): string {
  const reason = code === 401 ? 'Unauthorized' : 'ServiceUnavailable';
  return JSON.stringify({ kind: 'Status', apiVersion: 'v1', status: 'Failure', message, reason, code });
}

const NO_CREDENTIAL = "statusgate's proxy needs the credentials of the kubeconfig that it gave to the command";
const unreachable = ({ message }: Error): string => `statusgate's proxy cannot reach the API server: ${message}`;

function headOf({ statusCode, statusMessage, rawHeaders }: IncomingMessage, keep: (name: string) => boolean): string {
  const lines = rawHeaders.flatMap((name, at) => (at % 2 === 0 && keep(name) ? `${name}: ${rawHeaders[at + 1]}` : []));
  return [`HTTP/1.1 ${statusCode} ${statusMessage}`, ...lines, '', ''].join('\r\n');
}

export class ApiProxy {
  private readonly server: Server;
  private readonly sockets = new Set<Duplex>();
  /** Node keeps apart the connections that were made with different certificates. */
  private readonly agents = { http: new HttpAgent(KEEP_ALIVE), https: new Agent(KEEP_ALIVE) };
  private readonly calls = new Set<ClientRequest>();

  constructor(private readonly options: ProxyOptions) {
    // The limits on time and size are the API server's to set. It takes 1 MiB of headers.
    const limits = { requestTimeout: 0, keepAliveTimeout: 0, maxHeaderSize: 2 ** 20 };
    this.server = createServer({ ...options.tls, ...limits }, (request, response) => {
      this.forward(request, response).catch((error: Error) => this.refuse(response, 503, unreachable(error)));
    });
    this.server.on('upgrade', (request, socket, head) => {
      socket.on('error', () => socket.destroy());
      this.tunnel(request, socket, head).catch((error: Error) => this.refuseUpgrade(socket, 503, unreachable(error)));
    });
    this.server.on('connection', (socket) => {
      this.sockets.add(socket);
      socket.on('close', () => this.sockets.delete(socket));
    });
  }

  /** Gives the port. */
  async listen(host: string, port: number): Promise<number> {
    await once(this.server.listen(port, host), 'listening');
    return (this.server.address() as AddressInfo).port;
  }

  close(): void {
    this.server.close();
    for (const socket of this.sockets) socket.destroy();
    for (const call of this.calls) call.destroy();
    for (const agent of Object.values(this.agents)) agent.destroy();
  }

  /** The same request, to the server. Its URL only ever supplies the path. */
  private async open(
    request: IncomingMessage,
    caller: ProxyCaller,
    extra: OutgoingHttpHeaders,
  ): Promise<ClientRequest> {
    const base = await caller.connection.requestOptions();
    const url = new URL(caller.connection.server);
    const isDropped = (name: string): boolean =>
      HOP_BY_HOP.test(name) || (name === 'authorization' && !!caller.ownToken);
    // As with kubectl's `--as`, the client's impersonation replaces that of the kubeconfig.
    const impersonates = 'impersonate-user' in request.headers;
    const headers = {
      ...headersWhere(request.headersDistinct, (name) => !isDropped(name)),
      ...headersWhere(base.headers, (name) => !(impersonates && name.startsWith('impersonate-'))),
      ...extra,
    };
    const [send, agent] =
      url.protocol === 'http:' ? [httpRequest, this.agents.http] : [httpsRequest, this.agents.https];
    const { protocol, hostname, port } = urlToHttpOptions(url);
    const path = url.pathname.replace(/\/$/, '') + request.url;
    const target = { protocol, hostname, port, path, method: request.method };
    const call = send({ ...base, ...target, headers, agent: base.agent || agent });
    this.calls.add(call);
    return call.on('close', () => this.calls.delete(call));
  }

  private async forward(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const caller = await this.options.authenticate(request);
    if (!caller) return this.refuse(response, 401, NO_CREDENTIAL);
    const exchange = await this.options.tap(request, caller.credential);
    const call = await this.open(request, caller, exchange ? { 'accept-encoding': 'identity' } : {});
    let answered = false;
    call.on('error', (error) => {
      if (answered) return;
      exchange?.onFailure?.(error);
      this.refuse(response, 503, unreachable(error));
    });
    call.on('response', (answer) => {
      answered = true;
      const status = answer.statusCode ?? 0;
      if (status === 401) caller.connection.expireCredential();
      const headers = headersWhere(answer.headersDistinct, (name) => !HOP_BY_HOP.test(name));
      response.writeHead(status, headers);
      // A watch may send nothing for minutes, and its client waits for the headers.
      if (!headers['content-length']) response.flushHeaders();
      if (exchange && status < 300) return exchange.relay(answer, response);
      exchange?.onFailure?.();
      answer.on('error', () => response.destroy()).pipe(response);
    });
    const onClientGone = (): void => {
      if (!response.writableFinished && !(exchange?.outlivesClient && request.readableEnded)) call.destroy();
    };
    exchange?.onSend?.();
    if (request.socket.destroyed) return onClientGone();
    response.on('close', onClientGone);
    request.pipe(call);
  }

  /** For exec, attach and port-forward, over SPDY or a WebSocket. */
  private async tunnel(request: IncomingMessage, socket: Duplex, head: Buffer): Promise<void> {
    const caller = await this.options.authenticate(request);
    if (!caller) return this.refuseUpgrade(socket, 401, NO_CREDENTIAL);
    await this.options.tap(request, caller.credential);
    const call = await this.open(request, caller, { connection: 'Upgrade' });
    call.on('error', (error) => this.refuseUpgrade(socket, 503, unreachable(error)));
    call.on('response', (answer) => {
      const isFraming = (name: string): boolean => /^(?:connection|transfer-encoding)$/i.test(name);
      socket.write(headOf(answer, (name) => !isFraming(name)).replace(/\r\n$/, 'Connection: close\r\n\r\n'));
      pipeline(answer, socket, () => {});
    });
    call.on('upgrade', (answer, upstream, upstreamHead) => {
      socket.write(headOf(answer, () => true));
      socket.write(upstreamHead);
      upstream.write(head);
      socket.pipe(upstream).pipe(socket);
      upstream.on('error', () => socket.destroy());
      socket.on('close', () => upstream.destroy());
    });
    call.end();
  }

  private refuse(response: ServerResponse, code: number, message: string): void {
    if (response.headersSent) response.destroy();
    else response.writeHead(code, { 'content-type': 'application/json' }).end(statusBody(code, message));
  }

  private refuseUpgrade(socket: Duplex, code: number, message: string): void {
    const head = `HTTP/1.1 ${code} Refused\r\nContent-Type: application/json\r\nConnection: close\r\n\r\n`;
    socket.end(head + statusBody(code, message));
  }
}
