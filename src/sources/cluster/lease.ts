// Leader election on a Lease, with client-go's protocol and default times.
import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { type ApiObject, type Cluster, hasStatus } from './client.js';

export interface NamespacedName {
  namespace: string;
  name: string;
}

export interface ElectionHandlers {
  onElected(): void;
  /** Must stop the leader's work at once. */
  onLost(): void;
  onError(error: Error): void;
}

export interface ElectionTiming {
  /** How long others wait for a Lease that has stopped changing. */
  leaseMs: number;
  /** How long the leader goes on without a renewal. The rest of `leaseMs` allows for clocks that run apart. */
  renewMs: number;
  retryMs: number;
}

interface Lease extends ApiObject {
  spec?: { holderIdentity?: string; leaseDurationSeconds?: number; acquireTime?: string; leaseTransitions?: number };
}

const TYPE = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease' };
const TIMING: ElectionTiming = { leaseMs: 15_000, renewMs: 10_000, retryMs: 2_000 };

export class LeaderElection {
  private readonly identity = `${hostname()}_${randomUUID()}`;
  private readonly path: string;
  private readonly stopping = new AbortController();
  /** Set while this is the leader. */
  private expiry: NodeJS.Timeout | undefined;
  /** Expiry is measured from when this process saw the last change, since two clocks need not agree. */
  private observed = { version: '', at: 0 };
  private readonly running: Promise<void>;

  constructor(
    private readonly cluster: Cluster,
    private readonly lease: NamespacedName,
    private readonly handlers: ElectionHandlers,
    private readonly timing: ElectionTiming = TIMING,
  ) {
    this.path = `/apis/${TYPE.apiVersion}/namespaces/${lease.namespace}/leases/${lease.name}`;
    this.running = this.run();
  }

  /** Leaves the election, and frees the Lease so that the next leader need not wait. Stop the leader's work first. */
  async resign(): Promise<void> {
    this.stopping.abort();
    await this.running;
    clearTimeout(this.expiry);
    const limits = { signal: AbortSignal.timeout(this.timing.retryMs) };
    try {
      const lease = await this.cluster.find<Lease>(this.path, limits);
      if (lease?.spec?.holderIdentity !== this.identity) return;
      const body = { ...lease, spec: { ...lease.spec, holderIdentity: '' } };
      await this.cluster.request('PUT', this.path, { ...limits, body });
    } catch (error) {
      this.handlers.onError(error as Error);
    }
  }

  private async run(): Promise<void> {
    const { signal } = this.stopping;
    while (!signal.aborted) {
      const startedAt = performance.now();
      try {
        const isHeld = await this.acquireOrRenew();
        const left = startedAt + this.timing.renewMs - performance.now();
        if (signal.aborted) return;
        if (isHeld && left > 0) this.leadFor(left);
        else this.lose();
      } catch (error) {
        if (!signal.aborted && !hasStatus(error, 409)) this.handlers.onError(error as Error);
      }
      await sleep(this.timing.retryMs, undefined, { signal }).catch(() => {});
    }
  }

  private leadFor(milliseconds: number): void {
    const wasLeader = this.expiry !== undefined;
    clearTimeout(this.expiry);
    this.expiry = setTimeout(() => this.lose(), milliseconds);
    if (!wasLeader) this.handlers.onElected();
  }

  private lose(): void {
    if (this.expiry === undefined) return;
    clearTimeout(this.expiry);
    this.expiry = undefined;
    this.handlers.onLost();
  }

  private async acquireOrRenew(): Promise<boolean> {
    const { cluster, path, identity, timing } = this;
    const limits = { signal: this.stopping.signal, timeoutMs: timing.renewMs / 2 };
    // It is made empty, by apply: RBAC can then limit `create` to its name, and the PUT below decides who holds it.
    const lease =
      (await cluster.find<Lease>(path, limits)) ??
      (await cluster.apply<Lease>(path, { ...TYPE, metadata: this.lease }, limits));
    const { holderIdentity, leaseDurationSeconds = 0, acquireTime, leaseTransitions = 0 } = lease.spec ?? {};
    const version = lease.metadata.resourceVersion ?? '';
    if (version !== this.observed.version) this.observed = { version, at: performance.now() };
    const isOurs = holderIdentity === identity;
    if (holderIdentity && !isOurs && performance.now() - this.observed.at < leaseDurationSeconds * 1000) return false;

    // A MicroTime has six decimals.
    const now = new Date().toISOString().replace('Z', '000Z');
    const spec = {
      holderIdentity: identity,
      leaseDurationSeconds: Math.ceil(timing.leaseMs / 1000),
      acquireTime: isOurs ? acquireTime : now,
      renewTime: now,
      leaseTransitions: leaseTransitions + (isOurs || !acquireTime ? 0 : 1),
    };
    await cluster.request('PUT', path, { ...limits, body: { ...lease, spec } });
    return true;
  }
}
