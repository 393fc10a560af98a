// `--envtest`: the histories of the API servers that a command starts through controller-runtime's envtest.

import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { privateScratch } from '../lag/front.js';
import type { LiveHistory } from '../live.js';
import type { HistorySink, HistorySource } from '../types.js';
import { type EnvtestOptions, EnvtestServer } from './server.js';

const quoted = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;

export class EnvtestServers implements HistorySource {
  readonly env: Record<string, string> = {};
  private readonly servers: EnvtestServer[] = [];
  private readonly scratch = privateScratch();
  private readonly listener = createServer((socket) => {
    const number = this.servers.length + 1;
    const folder = join(this.scratch.path, String(number));
    this.servers.push(new EnvtestServer(number, socket, folder, this.options, this.sink));
  });

  constructor(
    /** The program and arguments that lead to `runShim`. */
    private readonly shim: readonly string[],
    private readonly options: EnvtestOptions,
    private readonly sink: HistorySink,
  ) {}

  get current(): boolean {
    return this.running().every(({ current }) => current);
  }

  async open(): Promise<void> {
    const [socket, script] = [join(this.scratch.path, 'socket'), join(this.scratch.path, 'kube-apiserver')];
    await once(this.listener.listen(socket), 'listening');
    const words = [...this.shim, socket, process.env.TEST_ASSET_KUBE_APISERVER ?? ''];
    writeFileSync(script, `#!/bin/sh\nexec ${words.map(quoted).join(' ')} "$@"\n`, { mode: 0o700 });
    this.env.TEST_ASSET_KUBE_APISERVER = script;
  }

  start(): void {
    const { totals, baseline } = this.options;
    if (totals.rules.length > 0) this.sink.mark({ lag: { baseline: baseline && [...baseline] } });
  }

  advance(): void {
    for (const live of this.running()) live.advance();
  }

  async catchUp(): Promise<void> {
    await Promise.all(this.running().map((live) => live.catchUp()));
  }

  async finish(signal: AbortSignal): Promise<boolean> {
    const { servers, sink, options } = this;
    this.listener.close();
    const seen = await Promise.all(servers.map((server) => server.end(signal)));
    // A package need not install every kind, but some package must.
    const [first = [], ...rest] = servers.flatMap(({ unserved }) => (unserved ? [unserved] : []));
    for (const incomplete of first) if (rest.every((other) => other.includes(incomplete))) sink.mark({ incomplete });
    if (servers.length === 0)
      sink.mark({
        incomplete: 'the command started no API server through envtest, or did not pass on TEST_ASSET_KUBE_APISERVER',
      });
    if (options.totals.rules.length > 0) sink.mark(options.totals.summary());
    return seen.every(Boolean);
  }

  stop(): void {
    this.listener.close();
    for (const server of this.servers) server.stop();
    this.scratch.remove();
  }

  private running(): LiveHistory[] {
    return this.servers.flatMap(({ history }) => history?.live ?? []);
  }
}
