// What the proxy does beyond carrying requests: it delays watches, and notes what each client has seen and written.

import type { IncomingMessage } from 'node:http';
import type { Readable } from 'node:stream';
import { type ApiRequest, type GroupResource, parseApiRequest } from './api-request.js';
import type { LaggedKinds } from './kinds.js';
import { relayLate } from './late-watch.js';
import { hasPrecondition } from './precondition.js';
import type { ProxyTap, TappedExchange } from './proxy.js';
import type { LagTotals } from './totals.js';
import type { ClientViews } from './views.js';
import { readListVersions, readObjectVersion, type WireFormat, wireFormatOf } from './wire.js';
import type { ProxiedWrite, WriteJoiner } from './writes.js';

export interface TapParts {
  kinds: LaggedKinds;
  totals: LagTotals;
  views: ClientViews;
  writes: WriteJoiner;
  /** Resolves once statusgate's own watch follows the resource, which may have been installed a moment ago. */
  follows(resource: GroupResource): Promise<void>;
  onIncomplete(message: string): void;
}

/** Keeps a copy of what goes through a stream. */
function copyOf(stream: Readable): () => Buffer {
  const chunks: Buffer[] = [];
  stream.on('data', (chunk: Buffer) => chunks.push(chunk));
  return () => Buffer.concat(chunks);
}

function formatOf({ headers }: IncomingMessage): WireFormat {
  const format = wireFormatOf(headers['content-type']);
  if (!format) throw new Error(`it is in ${headers['content-type']}, and only JSON and protobuf are read`);
  return format;
}

/** Such a list or watch shows no status, so it leaves the client's view as it was. */
const asksOnlyForMetadata = ({ headers }: IncomingMessage): boolean =>
  headers.accept?.includes('as=PartialObjectMetadata') ?? false;

export function lagTap({ kinds, totals, views, writes, follows, onIncomplete }: TapParts): ProxyTap {
  const unreadable = ({ verb, resource }: ApiRequest, { message }: Error): void =>
    onIncomplete(`--lag could not follow a ${verb} of ${resource}: ${message}`);
  const attempt = <T>(target: ApiRequest, read: () => T): T | undefined => {
    try {
      return read();
    } catch (error) {
      return void unreadable(target, error as Error);
    }
  };

  async function watch(
    request: IncomingMessage,
    target: ApiRequest,
    client: string,
  ): Promise<TappedExchange | undefined> {
    const [rule, isMatched] = [await kinds.ruleFor(target), kinds.isMatched(target)];
    if (!rule && !isMatched) return undefined;
    const isView = isMatched && !asksOnlyForMetadata(request);
    if (request.headers.upgrade) return void unreadable(target, new Error('it goes over a WebSocket'));
    return {
      relay(answer, response) {
        const format = attempt(target, () => formatOf(answer));
        if (!format) return void answer.on('error', () => response.destroy()).pipe(response);
        relayLate(answer, response, {
          format,
          delayMs: rule?.delayMs ?? 0,
          sendsInitialEvents: target.sendsInitialEvents,
          startsWithState: target.startsWithState,
          onDelay: () => rule && totals.countDelay(rule),
          hold: (bytes) => totals.hold(bytes),
          // kubectl asks for tables, which name no object.
          onDeliver: ({ type, object }) =>
            isView && object.uid && views.show(client, target, object, type === 'DELETED'),
          onUnreadable: (error) => unreadable(target, error),
        });
      },
    };
  }

  const list = (target: ApiRequest, client: string): TappedExchange => ({
    relay(answer, response) {
      const body = copyOf(answer);
      answer.on('error', () => response.destroy()).pipe(response);
      answer.on('end', () => {
        // kubectl's `-o yaml` asks for JSON, so a list in YAML is no controller's.
        if (answer.headers['content-type']?.includes('yaml')) return;
        for (const object of attempt(target, () => readListVersions(body(), formatOf(answer))) ?? [])
          views.show(client, target, object);
      });
    },
  });

  function write(request: IncomingMessage, target: ApiRequest, client: string): TappedExchange {
    const { method = '', headers } = request;
    const { namespace, name, path, fieldManager } = target;
    const contentType = headers['content-type']?.split(';')[0] ?? '';
    const facts = {
      client: headers['user-agent'] ?? '',
      method,
      path,
      contentType,
      ...(fieldManager && { fieldManager }),
    };
    const proxied: ProxiedWrite = { namespace, name, request: facts, view: views.viewOf(client, target) };
    let sent: () => Buffer;
    const isBlind = (): boolean => attempt(target, () => !hasPrecondition(sent(), contentType)) ?? false;
    const onFailure = (error?: Error): void => {
      if (error && proxied.view && request.readableEnded && isBlind())
        unreadable(target, new Error(`it had no precondition, and got no answer (${error.message})`));
      writes.end(proxied);
    };
    return {
      outlivesClient: true,
      onSend() {
        sent = copyOf(request);
        writes.begin(proxied);
      },
      onFailure,
      relay(answer, response) {
        const body = copyOf(answer);
        answer.on('data', (chunk: Buffer) => response.write(chunk));
        answer.on('error', (error) => {
          response.destroy();
          onFailure(error);
        });
        answer.on('end', () => {
          response.end();
          proxied.isBlind = proxied.view && isBlind();
          const read = () => readObjectVersion(body(), formatOf(answer));
          writes.end(proxied, attempt(target, read));
        });
      },
    };
  }

  return async (request, credential) => {
    const target = parseApiRequest(request.method ?? '', request.url ?? '');
    if (!target || target.verb === 'other') return undefined;
    const isMatched = kinds.isMatched(target);
    if (isMatched && ['create', 'write'].includes(target.verb)) await follows(target);
    if (totals.rules.length === 0) return undefined;
    const { 'user-agent': agent, 'impersonate-user': impersonated } = request.headers;
    const client = [credential, impersonated, agent].join('\n');
    if (target.verb === 'watch') return watch(request, target, client);
    if (!isMatched || target.verb === 'create') return undefined;
    if (target.verb === 'write') return write(request, target, client);
    return asksOnlyForMetadata(request) ? undefined : list(target, client);
  };
}
