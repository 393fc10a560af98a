// One API server that a test starts through the shim, from its flags to its end.

import { mkdirSync } from 'node:fs';
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Cluster } from '../../../sources/cluster/index.js';
import { ProxiedHistory, type ProxiedOptions } from '../lag/proxied-history.js';
import type { HistorySink } from '../types.js';
import { envtestFront } from './front.js';
import { messageChannel, type ShimMessage, type ShimOrder } from './messages.js';

export interface EnvtestOptions extends ProxiedOptions {
  /** Whether a rule over time that is still failing when its server stops is a violation. */
  settles: boolean;
}

const POLL_MS = 100;
/** envtest kills a server that has not stopped after 20 seconds. */
const CATCH_UP_MS = 10_000;

export class EnvtestServer {
  /** Set once the test can reach the server, and until its history is complete. */
  history: ProxiedHistory | undefined;
  /** Once it has ended: what the policies match, and it never served. Undefined if it was never followed. */
  unserved: string[] | undefined;
  private readonly send: (order: ShimOrder) => void;
  private readonly stopping = new AbortController();
  private opening: Promise<void> | undefined;
  private ending: Promise<boolean> | undefined;
  private pid: number | undefined;
  private time = '';

  constructor(
    private readonly number: number,
    private readonly socket: Socket,
    private readonly folder: string,
    private readonly options: EnvtestOptions,
    private readonly sink: HistorySink,
  ) {
    this.send = messageChannel<ShimMessage, ShimOrder>(socket, (message) => this.onMessage(message));
    socket.on('close', () => {
      // The shim was killed, and could not stop the server.
      if (this.pid) void this.end(AbortSignal.timeout(CATCH_UP_MS)).then(() => this.kill());
      else void this.end(AbortSignal.abort());
    });
  }

  /** Reads the last changes, and then lets the server stop. Tells whether they were all seen. */
  end(signal: AbortSignal): Promise<boolean> {
    this.ending ??= this.finish(signal);
    return this.ending;
  }

  /** The shim stops its server when the socket closes. */
  stop(): void {
    this.stopping.abort();
    this.ending ??= Promise.resolve(false);
    this.pid = undefined;
    this.history?.stop();
    this.socket.destroy();
  }

  private onMessage(message: ShimMessage): void {
    if (message.type === 'starting')
      this.opening = this.open(message.args, message.cwd).catch((error: Error) => {
        this.sink.mark({ incomplete: `envtest server ${this.number} was not followed: ${error.message}` });
        this.send({ type: 'stop' });
      });
    else if (message.type === 'started') this.pid = message.pid;
    else if (message.type === 'stopping') void this.end(AbortSignal.timeout(CATCH_UP_MS));
    else {
      this.pid = undefined;
      if (!this.ending) this.stopping.abort(new Error(message.problem ?? 'it ended before it was ready'));
    }
  }

  /** The test waits for its port to answer, so it writes nothing until the history has begun. */
  private async open(args: string[], cwd: string): Promise<void> {
    const { sink, number: server } = this;
    mkdirSync(this.folder);
    const front = await envtestFront(args, cwd, this.folder);
    this.send({ type: 'start', args: front.args });
    const cluster = await front.connect();
    await this.untilReady(cluster);
    const history = new ProxiedHistory(cluster, await front.proxyFront(), this.options, {
      onLine: (line) => {
        this.time = line.time;
        sink.onLine({ ...line, server });
      },
      mark: (marks) => sink.mark(marks),
      nextDeadline: () => sink.nextDeadline(server),
    });
    history.live.mayLackKinds = true;
    try {
      await history.live.open(true);
      this.stopping.signal.throwIfAborted();
      history.live.start();
      await history.proxy.listen(front.host, front.port);
      this.history = history;
    } catch (error) {
      history.stop();
      throw error;
    }
  }

  private async untilReady(cluster: Cluster): Promise<void> {
    const { signal } = this.stopping;
    const isReady = (): Promise<boolean> =>
      cluster.call('GET', '/readyz', { signal }, async (response) => Boolean(response.resume())).catch(() => false);
    while (!(await isReady())) {
      signal.throwIfAborted();
      await sleep(POLL_MS);
    }
  }

  private async finish(signal: AbortSignal): Promise<boolean> {
    this.stopping.abort(
      new Error('it was stopped before it was ready; KUBEBUILDER_CONTROLPLANE_START_TIMEOUT gives it more time'),
    );
    await this.opening;
    const { history, number: server } = this;
    const isSeen = (await history?.finish(signal)) ?? false;
    if (isSeen && this.time && this.options.settles)
      this.sink.onLine({ type: 'BOOKMARK', time: this.time, settled: true, server });
    this.unserved = history?.live.unserved();
    history?.stop();
    this.history = undefined;
    this.send({ type: 'stop' });
    return isSeen;
  }

  private kill(): void {
    try {
      if (this.pid) process.kill(this.pid, 'SIGKILL');
    } catch {
      // It has ended already.
    }
  }
}
