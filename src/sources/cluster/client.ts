import { once } from 'node:events';
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { type KubeObject, parseJson } from '../../model/index.js';
import { connectTo, type ServerConnection } from './connection.js';
import { KindMapper } from './kind-mapper.js';
import { type ConnectOptions, loadKubeContext } from './kubeconfig.js';

/** An object as the API server returns it. */
export interface ApiObject extends KubeObject {
  apiVersion?: string;
  kind?: string;
  metadata: { name: string; namespace?: string; uid?: string; resourceVersion?: string; [key: string]: unknown };
}

export interface CallLimits {
  /** Covers each try, the body of the answer included, but not the wait for a credential plugin. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

export interface CallOptions extends CallLimits {
  query?: Record<string, string | undefined>;
  body?: unknown;
  contentType?: string;
  accept?: string;
}

/** An answer other than success. `status` is the HTTP code, or 0 if the server gave none. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
    /** From the `Retry-After` of a 429. */
    readonly retryAfterMs?: number,
    /** With a 410 in the middle of a list: continues it from a newer snapshot. */
    readonly continueToken?: string,
  ) {
    super(message);
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof ApiError && statuses.includes(error.status);
}

export function ignoreNotFound(error: unknown): undefined {
  if (!hasStatus(error, 404)) throw error;
}

const DEFAULT_TIMEOUT_MS = 15_000;
const JSON_TYPE = 'application/json';
/** As many as kubectl makes. */
const RETRIES = 10;
const LONGEST_RETRY_AFTER_S = 600;

function retryAfterMs({ statusCode, headers }: IncomingMessage): number | undefined {
  const seconds = headers['retry-after'] ?? '';
  if (statusCode !== 429 || !/^\d+$/.test(seconds)) return undefined;
  return Math.min(Number(seconds), LONGEST_RETRY_AFTER_S) * 1000;
}

function readStatus(body: string): { message: string; continueToken?: string } {
  try {
    const { message = body, metadata } = JSON.parse(body);
    return { message: String(message), continueToken: metadata?.continue };
  } catch {
    return { message: body.trim().slice(0, 200) };
  }
}

/**
 * Calls to one API server. Bodies are parsed here, because the client library's models
 * round integers past 2^53 and drop fields they do not know.
 */
export class Cluster {
  readonly kinds: KindMapper = new KindMapper(this);

  private constructor(readonly connection: ServerConnection) {}

  static async connect(options: ConnectOptions = {}): Promise<Cluster> {
    return new Cluster(await connectTo(loadKubeContext(options)));
  }

  get server(): string {
    return this.connection.server;
  }

  /** The namespace of the kubeconfig context or of the pod. */
  get namespace(): string {
    return this.connection.namespace;
  }

  /** One call. Throws an ApiError for anything but success. */
  async request<T>(method: string, path: string, options: CallOptions = {}): Promise<T> {
    return parseJson(await this.call(method, path, options, text)) as T;
  }

  /** A GET that gives undefined for 404. */
  find<T>(path: string, options: CallOptions = {}): Promise<T | undefined> {
    return this.request<T>('GET', path, options).catch(ignoreNotFound);
  }

  /** Server-side apply, which creates the object if it is missing. */
  apply<T>(path: string, body: KubeObject, limits: CallLimits = {}): Promise<T> {
    const query = { fieldManager: 'statusgate', force: 'true' };
    return this.request('PATCH', path, { ...limits, body, query, contentType: 'application/apply-patch+yaml' });
  }

  /** A JSON merge patch. */
  merge<T>(path: string, body: object, limits: CallLimits = {}): Promise<T> {
    return this.request('PATCH', path, { ...limits, body, contentType: 'application/merge-patch+json' });
  }

  /**
   * A GET whose answer is one JSON value a line. Resolves when the server ends it. The timeout counts from the last data,
   * so that a reader with a backlog does not take the server for dead.
   */
  stream<T>(path: string, options: CallOptions & { onOpen?(): void }, onValue: (value: T) => void): Promise<void> {
    return this.call('GET', path, options, async (response, restartTimeout) => {
      options.onOpen?.();
      let rest = '';
      for await (const chunk of response.setEncoding('utf8')) {
        const lines = (rest + chunk).split('\n');
        rest = lines.pop() ?? '';
        for (const line of lines) if (line) onValue(parseJson(line) as T);
        restartTimeout();
      }
    });
  }

  /** One call, whose successful answer is given to `read`. It is made again if an overloaded server says when. */
  async call<T>(
    method: string,
    path: string,
    options: CallOptions,
    read: (response: IncomingMessage, restartTimeout: () => void) => Promise<T>,
  ): Promise<T> {
    for (let retries = 0; ; retries++) {
      try {
        return await this.send(method, path, options, read);
      } catch (error) {
        const pause = error instanceof ApiError ? error.retryAfterMs : undefined;
        if (pause === undefined || retries === RETRIES) throw error;
        await sleep(pause, undefined, { signal: options.signal }).catch(() => Promise.reject(error));
      }
    }
  }

  private async send<T>(
    method: string,
    path: string,
    {
      query = {},
      body,
      contentType = JSON_TYPE,
      accept = JSON_TYPE,
      timeoutMs = DEFAULT_TIMEOUT_MS,
      signal,
    }: CallOptions,
    read: (response: IncomingMessage, restartTimeout: () => void) => Promise<T>,
  ): Promise<T> {
    const url = new URL(this.server + path);
    for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, value);
    // AbortSignal.any would leak one listener a call on a long-lived signal.
    const controller = new AbortController();
    const abort = (): void => controller.abort();
    // Until the credentials are in, the timer only keeps the process alive.
    let timer = setInterval(() => {}, timeoutMs);
    signal?.addEventListener('abort', abort);
    try {
      signal?.throwIfAborted();
      const headers = { accept, 'content-type': contentType, 'user-agent': 'statusgate' };
      // A login takes as long as the user needs, so only the caller's signal ends that wait.
      const aborted = once(controller.signal, 'abort').then(() => Promise.reject(controller.signal.reason));
      const base = await Promise.race([this.connection.requestOptions(), aborted]);
      clearInterval(timer);
      timer = setTimeout(abort, timeoutMs);
      const options = { ...base, method, headers: { ...base.headers, ...headers }, signal: controller.signal };
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        const send = url.protocol === 'http:' ? httpRequest : httpsRequest;
        send(url, options, resolve)
          .on('error', reject)
          .end(body === undefined ? undefined : JSON.stringify(body));
      });
      const status = response.statusCode ?? 0;
      if (status >= 200 && status < 300) return await read(response, () => timer.refresh());
      if (status === 401) this.connection.expireCredential();
      const { message, continueToken } = readStatus(await text(response));
      throw new ApiError(status, `${method} ${path}: ${status} ${message}`, retryAfterMs(response), continueToken);
    } catch (error) {
      if (error instanceof ApiError) throw error;
      const timedOut = controller.signal.aborted && !signal?.aborted;
      const { message, code } = error as NodeJS.ErrnoException;
      const cause = timedOut ? `no answer within ${timeoutMs / 1000}s` : message || code;
      throw new ApiError(0, `${method} ${url.origin}${url.pathname}: ${cause}`);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
    }
  }
}
