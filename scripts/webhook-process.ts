// The built `statusgate serve` as a child process on loopback, for tests and benchmarks.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { IncomingHttpHeaders } from 'node:http';
import { Agent, type RequestOptions, request } from 'node:https';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { until } from './control-plane.js';

/** The built command, or under bench/run.ts the installed one. */
export const BIN: string =
  process.env.STATUSGATE_BENCH_BIN ?? fileURLToPath(new URL('../dist/statusgate.cjs', import.meta.url));
/** A soak would otherwise keep millions. */
const KEPT_LOG_LINES = 10_000;

export interface HttpAnswer {
  status: number;
  headers: IncomingHttpHeaders;
  text: string;
}

export interface ReviewResponse {
  uid: string;
  allowed: boolean;
  status?: { code: number; message: string; details?: { causes: { field: string; message: string }[] } };
  warnings?: string[];
  auditAnnotations?: Record<string, string>;
}

export class WebhookProcess {
  readonly child: ChildProcess;
  /** Each line of standard error; one that is not JSON is `{msg: line}`. */
  readonly logs: Record<string, unknown>[] = [];
  /** Resolves with the exit status. */
  readonly exited: Promise<number | null>;
  stdout = '';
  port = 0;
  private readonly agent = new Agent({ keepAlive: true });

  private constructor(args: string[], program: string) {
    // Inside a pod, serve would use that pod's cluster.
    const env = { ...process.env, KUBERNETES_SERVICE_HOST: '' };
    const child = spawn(process.execPath, [program, ...args], { env, stdio: ['ignore', 'pipe', 'pipe'] });
    this.child = child;
    child.stdout.setEncoding('utf8').on('data', (text: string) => {
      this.stdout += text;
    });
    createInterface(child.stderr).on('line', (line) => {
      if (this.logs.length < KEPT_LOG_LINES) this.logs.push(line.startsWith('{') ? JSON.parse(line) : { msg: line });
    });
    const kill = (): boolean => child.kill('SIGKILL');
    process.setMaxListeners(process.getMaxListeners() + 1).on('exit', kill);
    this.exited = once(child, 'close').then(() => {
      process.off('exit', kill).setMaxListeners(process.getMaxListeners() - 1);
      this.agent.destroy();
      return child.exitCode;
    });
  }

  /** Starts `serve` with these flags, on a free port unless they name one, and waits until it listens. */
  static async start(flags: string[] = [], program: string = BIN): Promise<WebhookProcess> {
    const webhook = new WebhookProcess(['serve', '--host=127.0.0.1', '--port=0', ...flags], program);
    const { port } = await until('the webhook listens', () => {
      if (webhook.child.exitCode !== null) throw new Error(`serve exited: ${JSON.stringify(webhook.logs)}`);
      return webhook.logged('listening')[0];
    });
    webhook.port = Number(port);
    return webhook;
  }

  get url(): string {
    return `https://127.0.0.1:${this.port}`;
  }

  logged(message: string): Record<string, unknown>[] {
    return this.logs.filter(({ msg }) => msg === message);
  }

  /** A POST if there is a body, else a GET. The certificate is checked only if `options` has a `ca`. */
  call(path: string, body?: string | Buffer, options: RequestOptions = {}): Promise<HttpAnswer> {
    const settings = {
      agent: this.agent,
      method: body === undefined ? 'GET' : 'POST',
      headers: { 'content-type': 'application/json' },
      rejectUnauthorized: options.ca !== undefined,
      ...options,
    };
    return new Promise((resolve, reject) => {
      request(this.url + path, settings, (response) => {
        let text = '';
        response.setEncoding('utf8').on('error', reject);
        response.on('data', (chunk: string) => {
          text += chunk;
        });
        response.on('end', () => resolve({ status: response.statusCode ?? 0, headers: response.headers, text }));
      })
        .on('error', reject)
        .end(body);
    });
  }

  /** Posts an AdmissionReview, as text or as an object, and throws unless it gets a verdict. */
  async review(review: unknown, options?: RequestOptions, timeout = '5s'): Promise<ReviewResponse> {
    const body = typeof review === 'string' ? review : JSON.stringify(review);
    const { status, text } = await this.call(`/validate?timeout=${timeout}`, body, options);
    if (status !== 200) throw new Error(`HTTP ${status}: ${text}`);
    return JSON.parse(text).response;
  }

  /** As `review`, for a test that is not about time: it allows the longest, and tries again if that ran out. */
  async verdict(review: unknown): Promise<ReviewResponse> {
    return until('the review is judged', async () => {
      const response = await this.review(review, undefined, '30s');
      const { code, message = '' } = response.status ?? {};
      return code === 429 && /overloaded|out of time/.test(message) ? undefined : response;
    });
  }

  /** The value of the series that is printed exactly so, such as `statusgate_reviews_total{verdict="denied"}`. */
  async metric(series: string): Promise<number | undefined> {
    const line = (await this.call('/metrics')).text.split('\n').find((text) => text.startsWith(`${series} `));
    return line === undefined ? undefined : Number(line.slice(series.length));
  }

  async ready(): Promise<boolean> {
    return (await this.call('/readyz', undefined, { agent: false }).catch(() => undefined))?.status === 200;
  }

  /** Resolves with the exit status. */
  stop(signal: NodeJS.Signals = 'SIGKILL'): Promise<number | null> {
    this.child.kill(signal);
    return this.exited;
  }
}
