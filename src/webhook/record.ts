// Logs a verdict, counts it, and writes its Events. None of them holds the object.
import type { Logger } from 'pino';
import type { EventRecorder } from '../cluster/index.js';
import type { Violation } from '../policy/index.js';
import type { Answer, VerdictSummary, WriteSummary } from './answer.js';
import { type EventSettings, eventsOf } from './events.js';
import type { Metrics } from './metrics.js';
import { nameIn } from './request.js';

export interface Recorders extends EventSettings {
  log: Logger;
  metrics: Metrics;
  events?: Pick<EventRecorder, 'record'>;
}

const essentials = ({ policy, rule, field, message }: Violation): object => ({ policy, rule, field, message });

/** The fields that tie a log line to a write. */
function about({ uid, operation, kind, namespace, name, user, dryRun }: WriteSummary): object {
  return { uid, operation, kind: kind.kind, namespace: namespace || undefined, name, user, dryRun };
}

function recordReport(report: VerdictSummary, recorders: Recorders): void {
  const { log, metrics, events } = recorders;
  const { violations, exemptions, broken, outOfTime, erred } = report;
  const denied = violations.deny;

  const write = about(report.write);
  if (denied.length > 0) log.warn({ ...write, violations: denied.map(essentials) }, 'denied');
  for (const violation of violations.warn) log.warn({ ...write, ...essentials(violation) }, 'warned');
  for (const violation of violations.audit) log.info({ ...write, ...essentials(violation) }, 'audited');
  for (const use of exemptions) log.info({ ...write, ...use, field: nameIn(use.field) }, 'exempted');

  for (const { policy, rule, action } of broken) metrics.decisions.inc({ policy, rule, action });
  for (const { policy, exemption } of exemptions) metrics.exemptions.inc({ policy, exemption });
  for (const { policy, rule } of outOfTime) metrics.timeouts.inc({ policy, rule });
  if (erred) metrics.countError('evaluation');

  if (events && !report.write.dryRun) for (const event of eventsOf(report, recorders)) events.record(event);
}

/** Call it only for an answer that is sent. */
export function record({ allowed, report, malformed, failure }: Answer, recorders: Recorders): void {
  const { log, metrics } = recorders;
  metrics.reviews.inc({ verdict: allowed ? 'allowed' : 'denied' });
  if (report) recordReport(report, recorders);
  if (malformed) metrics.countError('malformed');
  if (failure) {
    metrics.countError('internal');
    log.error({ ...about(failure.write), allowed, err: failure.error }, 'could not judge a write');
  }
}
