import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import {
  ACTIONS,
  type CompiledPolicy,
  type PolicySet,
  type SetAside,
  type UnjudgedCause,
} from '../../engine/policy/index.js';
import type { ContextHealth } from '../../sources/cluster/index.js';
import { HTTP_ERROR_CAUSES, type HttpErrorCause } from './admission/http-error.js';
import { MonitorGauges } from './controllers/monitor/gauges.js';

export type ErrorCause = HttpErrorCause | 'evaluation' | 'internal' | 'certificate' | 'monitor';

const UNJUDGED_CAUSES: readonly UnjudgedCause[] = ['time', 'overload', 'context', 'version'];

/** Every label value comes from this code or from a loaded policy, never from a request. */
export class Metrics {
  readonly registry: Registry = new Registry();
  readonly reviews = this.counter('reviews_total', 'Reviews answered: allowed, denied, or refused as unjudged.', [
    'verdict',
  ]);
  readonly decisions = this.counter('decisions_total', 'Reviews that broke a rule.', ['policy', 'rule', 'action']);
  readonly timeouts = this.counter('rule_timeouts_total', 'Reviews in which a rule ran out of time.', [
    'policy',
    'rule',
  ]);
  readonly unjudged = this.counter('unjudged_total', 'Reviews in which a rule was not judged.', ['action', 'cause']);
  readonly abandoned = this.counter('abandoned_reviews_total', 'Reviews whose caller left before the answer.', []);
  readonly exemptions = this.counter('exemptions_total', 'Reviews that used an exemption.', ['policy', 'exemption']);
  readonly events = this.counter('events_total', 'Kubernetes Events, by what became of them.', ['outcome']);
  readonly reloads = this.counter('reloads_total', 'Reloads after a file changed.', ['source', 'result']);
  readonly lastReloadSuccessful = this.gauge('last_reload_successful', '0 while a changed file is refused.', [
    'source',
  ]);
  readonly policyFindings = this.gauge('policy_findings', "Where a policy does not fit the server's schemas.", [
    'policy',
    'code',
  ]);
  readonly policyMismatches = this.gauge(
    'policy_file_mismatches',
    "Findings that show that a policy from a file cannot work as written on the server's kinds.",
    ['policy'],
  );
  readonly certificateExpiry = this.gauge('certificate_expiry_timestamp_seconds', 'When the served one expires.', []);
  readonly enforcing = this.gauge(
    'enforcing',
    "1 if the API server had the webhook refuse this replica's last canary.",
    [],
  );
  readonly duration: Histogram = new Histogram({
    name: 'statusgate_review_duration_seconds',
    help: 'Time from having a body to having its answer.',
    buckets: [0.0001, 0.00025, 0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1, 2.5],
    registers: [this.registry],
  });
  readonly monitor: MonitorGauges = new MonitorGauges((...definition) => this.gauge(...definition));
  private readonly errors = this.counter('errors_total', 'Refused requests and failures.', ['cause']);
  private readonly setAside = this.gauge('policy_source_set_aside', '1 while a policy file is set aside.', ['source']);
  private readonly policyReady = this.gauge('policy_ready', '1 while a policy or override in the cluster is Ready.', [
    'kind',
    'policy',
  ]);
  private readonly registered = this.gauge(
    'webhook_registered',
    '0 while the webhook configuration is missing, has no rule or cannot be updated.',
    [],
  );
  private readonly contextUp = this.gauge('context_up', '1 while a context watch works.', ['source']);
  private readonly contextKnown = this.gauge('context_known', '1 while rules see a value, even a stale one.', [
    'source',
  ]);
  private readonly contextServed = this.gauge('context_served', '0 while the server has no such kind.', ['source']);
  private readonly exemptionExpiry = this.gauge('exemption_expiry_timestamp_seconds', 'When an exemption lapses.', [
    'policy',
    'exemption',
  ]);
  private readonly contextStaleness = this.gauge(
    'context_staleness_seconds',
    'Time since the API server last confirmed a context watch.',
    ['source'],
  );

  constructor() {
    // It has no series until a canary has been sent.
    this.enforcing.remove({});
    // A series that first appears at 1 shows no increase(), so an alert would miss the first event.
    for (const verdict of ['allowed', 'denied', 'unjudged']) this.reviews.inc({ verdict }, 0);
    for (const action of ACTIONS) for (const cause of UNJUDGED_CAUSES) this.unjudged.inc({ action, cause }, 0);
    for (const cause of [...HTTP_ERROR_CAUSES, 'evaluation', 'internal', 'certificate', 'monitor'])
      this.errors.inc({ cause }, 0);
  }

  countError(cause: ErrorCause): void {
    this.errors.inc({ cause });
  }

  /** Starts a series for each rule and exemption, and ends those of the ones that are gone. */
  track(next: PolicySet, previous: PolicySet): void {
    const replace = (counter: Counter, labelsOf: (policy: CompiledPolicy) => Record<string, string>[]): void => {
      const series = next.policies.flatMap(labelsOf);
      const kept = new Set(series.map((labels) => JSON.stringify(labels)));
      for (const old of previous.policies.flatMap(labelsOf)) if (!kept.has(JSON.stringify(old))) counter.remove(old);
      for (const labels of series) counter.inc(labels, 0);
    };
    replace(this.decisions, ({ rules }) => rules.map(({ policy, id, action }) => ({ policy, rule: id, action })));
    replace(this.timeouts, ({ rules }) => rules.map(({ policy, id }) => ({ policy, rule: id })));
    replace(this.exemptions, ({ exemptions }) => exemptions.map(({ policy, id }) => ({ policy, exemption: id })));
    this.exemptionExpiry.reset();
    for (const { policy, id, expires } of next.policies.flatMap(({ exemptions }) => exemptions))
      if (expires !== undefined) this.exemptionExpiry.set({ policy, exemption: id }, expires / 1000);
  }

  trackSetAside(sources: readonly SetAside[]): void {
    this.setAside.reset();
    for (const { source } of sources) this.setAside.set({ source }, 1);
  }

  /** While it is not known whether the webhook is registered, that gauge has no series. */
  trackEnforcement(
    objects: readonly { kind: string; policy: string; ready: boolean }[],
    registered: boolean | undefined,
  ): void {
    this.policyReady.reset();
    for (const { ready, ...labels } of objects) this.policyReady.set(labels, Number(ready));
    if (registered === undefined) this.registered.remove({});
    else this.registered.set(Number(registered));
  }

  render(context: readonly ContextHealth[]): Promise<string> {
    for (const gauge of [this.contextUp, this.contextKnown, this.contextServed, this.contextStaleness]) gauge.reset();
    for (const { source, healthy, known, served, staleSeconds } of context) {
      this.contextUp.set({ source }, Number(healthy));
      this.contextKnown.set({ source }, Number(known));
      this.contextServed.set({ source }, Number(served));
      this.contextStaleness.set({ source }, staleSeconds);
    }
    return this.registry.metrics();
  }

  private counter(name: string, help: string, labelNames: string[]): Counter {
    return new Counter({ name: `statusgate_${name}`, help, labelNames, registers: [this.registry] });
  }

  private gauge(name: string, help: string, labelNames: string[]): Gauge {
    return new Gauge({ name: `statusgate_${name}`, help, labelNames, registers: [this.registry] });
  }
}
