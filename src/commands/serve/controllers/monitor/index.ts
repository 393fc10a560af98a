// The background monitor, as the main thread sees it. Its work has a thread of its own, so that it never holds up a
// review, and ends at once with the Lease.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import type { Logger } from 'pino';
import type { ServedPolicies } from '../../../../engine/policy/index.js';
import { heapScale } from '../../admission/workers/pool.js';
import { BUNDLE } from '../../admission/workers/thread.js';
import type { Metrics } from '../../metrics.js';
import { LEASE_LOST, type Runnable } from '../manager.js';
import type { FromMonitor, MonitorSettings, ToMonitor } from './messages.js';

export type { MonitorSettings };

export interface MonitorHost {
  log: Logger;
  metrics: Pick<Metrics, 'monitor' | 'events'>;
  onError(what: string, cause: string): void;
}

const HEAP_MIB = 448;
const YOUNG_HEAP_MIB = 12;
const RESTART_MS = 10_000;
/** How long a stopping leader gets to store its state. */
const HANDOVER_MS = 2_000;

export class Monitor implements Runnable {
  readonly needsLeader = true;
  private worker: Worker | undefined;
  private restart: NodeJS.Timeout | undefined;

  constructor(
    private readonly settings: MonitorSettings,
    private policies: ServedPolicies,
    private readonly host: MonitorHost,
  ) {
    host.metrics.monitor.show(undefined);
  }

  setPolicies(policies: ServedPolicies): void {
    this.policies = policies;
    this.send({ type: 'policies', inputs: policies.inputs });
  }

  async start(signal: AbortSignal): Promise<void> {
    this.startThread(signal);
    await once(signal, 'abort');
    if (this.worker && signal.reason !== LEASE_LOST) {
      this.send({ type: 'stop' });
      await Promise.race([once(this.worker, 'exit').catch(() => {}), sleep(HANDOVER_MS)]);
    }
    this.endThread();
  }

  private send(message: ToMonitor): void {
    this.worker?.postMessage(message);
  }

  private startThread(signal: AbortSignal): void {
    const resourceLimits = { maxOldGenerationSizeMb: HEAP_MIB * heapScale(), maxYoungGenerationSizeMb: YOUNG_HEAP_MIB };
    const worker: Worker = new Worker(BUNDLE, { workerData: 'monitor', resourceLimits, stdout: true, stderr: true })
      .on('message', (message: FromMonitor) => worker === this.worker && this.receive(message))
      .on('error', ({ message }) => this.host.onError('the monitor failed', message))
      .on('exit', (status) => {
        if (worker !== this.worker) return;
        this.endThread();
        // A thread ends by itself when the system's clock has been set.
        if (!signal.aborted) this.restart = setTimeout(() => this.startThread(signal), status === 0 ? 0 : RESTART_MS);
      });
    this.worker = worker;
    this.send({ type: 'start', settings: this.settings, inputs: this.policies.inputs });
  }

  private endThread(): void {
    clearTimeout(this.restart);
    void this.worker?.terminate();
    this.worker = undefined;
    this.host.metrics.monitor.show(undefined);
  }

  private receive(message: FromMonitor): void {
    const { log, metrics, onError } = this.host;
    if (message.type === 'status') metrics.monitor.show(message.status);
    else if (message.type === 'event') metrics.events.inc({ outcome: message.outcome });
    else if (message.type === 'error') onError(message.what, message.cause);
    else {
      const { level, msg, ...fields } = JSON.parse(message.line);
      log[level as 'info' | 'warn' | 'error'](fields, msg);
    }
  }
}
