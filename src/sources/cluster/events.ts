import { hostname } from 'node:os';
import { setImmediate } from 'node:timers/promises';
import { truncate } from '../../model/index.js';
import type { Cluster } from './client.js';
import { confirmTarget } from './event-target.js';

export interface ObjectReference {
  apiVersion: string;
  kind: string;
  name: string;
  namespace?: string;
  uid?: string;
}

/** What becomes a core/v1 Event. */
export interface KubeEvent {
  target: ObjectReference;
  /** Set if anyone could have named `target`. The Event goes on this instead, unless the server confirms `target`. */
  standIn?: ObjectReference | undefined;
  type: 'Normal' | 'Warning';
  reason: string;
  /** Events on one object with the same reason and topic are repeats, whatever their messages. */
  topic: string;
  message: string;
}

export type EventOutcome = 'sent' | 'limited' | 'failed';

const REPEAT_AFTER_MS = 60_000;
const BURST = 25;
const REFILL_MS = 2_000;
export const EVENT_MESSAGE_LIMIT = 1024;

/** Writes Events in the background: a repeat once a minute, and after a burst of 25, one every two seconds in all. */
export class EventRecorder {
  /** Oldest first. The token bucket bounds its size. */
  private readonly sentAt = new Map<string, number>();
  private tokens = BURST;
  private refilledAt = Date.now();
  private readonly stopping = new AbortController();

  constructor(
    private readonly cluster: Cluster,
    private readonly onOutcome: (outcome: EventOutcome, error?: Error) => void,
  ) {}

  record(event: KubeEvent): void {
    if (!this.takeToken(JSON.stringify([event.target, event.reason, event.topic]))) {
      this.onOutcome('limited');
      return;
    }
    this.send(event).then(
      () => this.onOutcome('sent'),
      (error: Error) => this.onOutcome('failed', error),
    );
  }

  stop(): void {
    this.stopping.abort();
  }

  private takeToken(key: string): boolean {
    const now = Date.now();
    for (const [sent, at] of this.sentAt) {
      if (now - at < REPEAT_AFTER_MS) break;
      this.sentAt.delete(sent);
    }
    this.tokens = Math.min(BURST, this.tokens + Math.max(0, now - this.refilledAt) / REFILL_MS);
    this.refilledAt = now;
    if (this.sentAt.has(key) || this.tokens < 1) return false;
    this.tokens -= 1;
    this.sentAt.set(key, now);
    return true;
  }

  private async send({ target: named, standIn, type, reason, message }: KubeEvent): Promise<void> {
    await setImmediate();
    const { signal } = this.stopping;
    const target = standIn ? ((await confirmTarget(this.cluster, named, { signal })) ?? standIn) : named;
    // The server takes Events about a cluster-scoped object in `default`.
    const namespace = target.namespace || 'default';
    // It comes from a request, and goes into a URL.
    if (!/^[a-z0-9-]+$/.test(namespace)) throw new Error("the object's namespace is not a valid name");
    const time = new Date().toISOString();
    const body = {
      apiVersion: 'v1',
      kind: 'Event',
      metadata: { generateName: 'statusgate-' },
      involvedObject: target,
      type,
      reason,
      message: truncate(message, EVENT_MESSAGE_LIMIT),
      source: { component: 'statusgate' },
      reportingComponent: 'statusgate.dev/webhook',
      reportingInstance: hostname(),
      firstTimestamp: time,
      lastTimestamp: time,
      count: 1,
    };
    await this.cluster.request('POST', `/api/v1/namespaces/${namespace}/events`, { body, signal });
  }
}
