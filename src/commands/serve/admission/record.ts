// Logs a verdict, counts it, and writes its Events. None of them holds the object.
import type { Logger } from 'pino';
import type { UnjudgedRule, Violation } from '../../../engine/policy/index.js';
import { groupBy } from '../../../model/index.js';
import type { EventRecorder } from '../../../sources/cluster/index.js';
import type { Metrics } from '../metrics.js';
import type { Answer, VerdictSummary, WriteSummary } from './answer.js';
import { type EventSettings, eventsOf } from './events.js';
import { nameIn } from './request.js';
import { ruleOf } from './response.js';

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
  const { violations, exemptions, broken, erred } = report;
  const denied = violations.deny;

  const write = about(report.write);
  if (denied.length > 0) log.warn({ ...write, violations: denied.map(essentials) }, 'denied');
  for (const violation of violations.warn) log.warn({ ...write, ...essentials(violation) }, 'warned');
  for (const violation of violations.audit) log.info({ ...write, ...essentials(violation) }, 'audited');
  for (const use of exemptions) log.info({ ...write, ...use, field: nameIn(use.field) }, 'exempted');

  for (const { policy, rule, action } of broken) metrics.decisions.inc({ policy, rule, action });
  for (const { policy, exemption } of exemptions) metrics.exemptions.inc({ policy, exemption });
  if (erred) metrics.countError('evaluation');

  if (events && !report.write.dryRun) for (const event of eventsOf(report, recorders)) events.record(event);
}

/** It makes no Event: nothing is known against the write, and a busy replica should not add to the API server's load. */
function recordUnjudged(rules: readonly UnjudgedRule[], write: WriteSummary, { log, metrics }: Recorders): void {
  for (const [cause, ofCause] of groupBy(rules, ({ cause }) => cause)) {
    for (const [action, group] of groupBy(ofCause, ({ action }) => action)) {
      log.warn({ ...about(write), action, cause, rules: group.map(ruleOf) }, 'not judged');
      metrics.unjudged.inc({ action, cause });
    }
  }
  for (const { policy, rule, cause } of rules)
    if (cause === 'time' || cause === 'overload') metrics.timeouts.inc({ policy, rule });
}

function verdictOf({ allowed, report, malformed }: Answer): 'allowed' | 'denied' | 'unjudged' {
  if (allowed) return 'allowed';
  return malformed || report?.violations.deny.length ? 'denied' : 'unjudged';
}

/** Call it only for an answer that is sent. */
export function record(answer: Answer, recorders: Recorders): void {
  const { allowed, report, unjudged, malformed, failure } = answer;
  const { log, metrics } = recorders;
  metrics.reviews.inc({ verdict: verdictOf(answer) });
  if (report) recordReport(report, recorders);
  if (report && unjudged) recordUnjudged(unjudged, report.write, recorders);
  if (malformed) metrics.countError('malformed');
  if (failure) {
    metrics.countError('internal');
    log.error({ ...about(failure.write), allowed, err: failure.error }, 'could not judge a write');
  }
}
