import { once } from 'node:events';
import { STATUS_CODES } from 'node:http';
import type { Server } from 'node:https';
import type { AddressInfo } from 'node:net';
import type { SecureContextOptions, TLSSocket } from 'node:tls';
import Fastify, { type FastifyError, type FastifyInstance } from 'fastify';
import type { ErrorCause } from '../metrics.js';
import { checkClient } from './client-certificate.js';
import { Connections } from './connections.js';
import type { Caller } from './dispatch.js';
import { HttpError } from './http-error.js';
import { type Body, bodyReceiver } from './receive.js';

/** What the path `/validate/REVISION` asks for. */
export interface ExpectedRevision {
  /** Begins with the revision of the policy objects that the leader has registered. No two registrations share it. */
  revision: string;
  /** Ends the connection after this answer, so that the next try may reach another replica. */
  hangUp(): void;
}

export interface Routes {
  /** Returns the answer's JSON, or nothing if the caller has gone, or throws an HttpError. */
  validate(body: Body, caller: Caller, expected?: ExpectedRevision): string | undefined | Promise<string | undefined>;
  /** Why the replica should get no traffic, if it should not. */
  unready(): string | undefined;
  metrics(): Promise<string>;
  onError(cause: ErrorCause, error: Error): void;
}

export interface ServerOptions {
  tls: SecureContextOptions;
  /** If given, `/validate` needs a client certificate from `tls.ca`, with one of these common names if there are any. */
  clientNames?: readonly string[];
}

/**
 * The API server drops an idle connection after 90 seconds. Whoever closes first must be the API server:
 * a POST that meets our close fails and is not retried.
 */
const IDLE_TIMEOUT_MS = 120_000;
const CLOSE_TIMEOUT_MS = 5_000;

/** The HTTPS side of the webhook. */
export class WebhookServer {
  private readonly app: FastifyInstance<Server>;
  private readonly connections: Connections;
  private draining = false;

  constructor(
    private readonly routes: Routes,
    { tls, clientNames }: ServerOptions,
  ) {
    this.app = Fastify({
      // HTTP/1.1: through a Service the API server speaks nothing else.
      https: { ...tls, requestCert: clientNames !== undefined, rejectUnauthorized: false },
      keepAliveTimeout: IDLE_TIMEOUT_MS,
      requestTimeout: IDLE_TIMEOUT_MS,
    });
    // Node applies this to a connection that has not yet been used, and the API server may open one in reserve.
    this.app.server.headersTimeout = IDLE_TIMEOUT_MS;
    this.connections = new Connections(this.app.server, () =>
      routes.onError('overloaded', new Error('too many connections are open, so one was closed')),
    );
    this.addValidate(clientNames);
    this.addProbes();
    this.addErrorHandler();
  }

  /** With no host, on every address. Returns the port. */
  async listen(port: number, host: string | undefined): Promise<number> {
    await this.app.ready();
    // Fastify's own listen() makes a second server for `localhost`, which a new certificate would not reach.
    await once(this.app.server.listen({ port, host }), 'listening');
    // Such as running out of file descriptors, which passes.
    this.app.server.on('error', (error) => this.routes.onError('internal', error));
    return (this.app.server.address() as AddressInfo).port;
  }

  /** Applies to new connections. */
  setTls(tls: SecureContextOptions): void {
    this.app.server.setSecureContext(tls);
  }

  /** Goes on serving, but ends each connection after its next answer, so that callers move to another replica. */
  drain(): void {
    this.draining = true;
  }

  /** Stops listening, and gives the requests under way a few seconds to finish. */
  async close(): Promise<void> {
    this.drain();
    const timer = setTimeout(() => this.connections.closeAll(), CLOSE_TIMEOUT_MS);
    await new Promise((resolve) => this.app.server.close(resolve));
    clearTimeout(timer);
  }

  private addValidate(clientNames: readonly string[] | undefined): void {
    // Fastify's parsers stop at 1 MiB, refuse a `__proto__` key, round large integers and take text/plain.
    const receive = bodyReceiver();
    this.app.removeAllContentTypeParsers();
    this.app.addContentTypeParser('application/json', (request, _payload, done) => {
      const arrivedAt = performance.now();
      if (request.is404) done(null);
      else receive(request.raw, (error, content) => done(error, { content, arrivedAt }));
    });
    for (const path of ['/validate', '/validate/:revision(^[0-9a-f]{21,40}$)'])
      this.app.post<{
        Body?: { content: Body; arrivedAt: number };
        Querystring: { timeout?: unknown };
        Params: { revision?: string };
      }>(
        path,
        clientNames
          ? { onRequest: ({ socket }, _reply, done) => done(checkClient(socket as TLSSocket, clientNames)) }
          : {},
        ({ body, query, params: { revision }, socket }, reply) => {
          const send = (answer: string | undefined): void => {
            if (answer === undefined) return void reply.hijack();
            if (this.draining) reply.header('connection', 'close');
            reply.header('content-type', 'application/json; charset=utf-8').send(answer);
          };
          const caller: Caller = {
            arrivedAt: body?.arrivedAt ?? performance.now(),
            timeout: query.timeout,
            isGone: () => !socket.writable,
            onGone: (listener) => reply.raw.once('close', listener),
          };
          const expected = revision ? { revision, hangUp: () => void reply.header('connection', 'close') } : undefined;
          const answer = this.routes.validate(body?.content ?? '', caller, expected);
          if (answer instanceof Promise) answer.then(send).catch((error: Error) => void reply.send(error));
          else send(answer);
        },
      );
  }

  private addProbes(): void {
    this.app.get('/healthz', (_request, reply) => reply.send('ok\n'));
    this.app.get('/readyz', (_request, reply) => {
      const reason = this.draining ? 'shutting down' : this.routes.unready();
      reply.code(reason ? 503 : 200).send(`${reason ?? 'ok'}\n`);
    });
    this.app.get('/metrics', async (_request, reply) =>
      reply.type('text/plain; version=0.0.4; charset=utf-8').send(await this.routes.metrics()),
    );
  }

  private addErrorHandler(): void {
    this.app.setErrorHandler((error: FastifyError | HttpError, { socket }, reply) => {
      const statusCode = error.statusCode ?? 500;
      const cause = error instanceof HttpError ? error.cause : statusCode < 500 ? 'malformed' : 'internal';
      this.routes.onError(cause, error);
      // Closing on a sender who is still writing would reset the connection before it read why.
      if (cause !== 'timeout' && !this.draining) reply.removeHeader('connection');
      if (socket.destroyed) return void reply.hijack();
      const message = statusCode === 415 ? 'Content-Type must be application/json' : error.message;
      reply.code(statusCode).send({ statusCode, error: STATUS_CODES[statusCode], message });
    });
  }
}
