// One object's violations as the body of a policy report.
import { createHash } from 'node:crypto';
import { formatTime, truncate } from '../../../../model/index.js';
import type { ObjectReference } from '../../../../sources/cluster/index.js';
import { type MonitorFinding, placeOf } from './finding.js';

/** With the limits on text, a report stays under 400 kB even if each character takes three bytes. */
const MOST_RESULTS = 50;
const LONGEST_MESSAGE = 1024;
const LONGEST_FIELD = 512;

export interface ReportBody {
  scope: ObjectReference;
  summary: Record<'pass' | 'fail' | 'warn' | 'error' | 'skip', number>;
  results: object[];
}

export interface DesiredReport {
  scope: ObjectReference;
  /** Equal for two reports that say the same. */
  readonly digest: string;
  body(now: number): ReportBody;
}

const OUTCOMES = ['fail', 'error', 'warn'] as const;

function outcomeOf({ violation }: MonitorFinding): (typeof OUTCOMES)[number] {
  return violation.error !== undefined ? 'error' : violation.action === 'deny' ? 'fail' : 'warn';
}

const hashOf = (value: unknown): string => createHash('sha256').update(JSON.stringify(value)).digest('base64url');

function resultOf(finding: MonitorFinding, id: string, now: number): object {
  const { violation, since, at = now, afterGap, write } = finding;
  const field = truncate(violation.field, LONGEST_FIELD);
  return {
    source: 'statusgate',
    policy: violation.policy,
    rule: violation.rule,
    category: write ? 'write' : since === undefined ? 'scan' : 'overTime',
    result: outcomeOf(finding),
    scored: true,
    message: truncate(violation.message, LONGEST_MESSAGE),
    timestamp: { seconds: Math.floor(at / 1000), nanos: 0 },
    properties: {
      // Without it, Policy Reporter takes results that differ only in their field for one.
      resultID: id,
      ...(field && { field }),
      ...(since !== undefined && { since: formatTime(since) }),
      ...(afterGap && { afterGap: 'true' }),
    },
  };
}

/** The worst come first, so that they are the ones listed. The summary counts the rest too. */
export function reportOn(scope: ObjectReference, violations: readonly MonitorFinding[]): DesiredReport {
  const body = (now: number): ReportBody => {
    const [fail = [], error = [], warn = []] = OUTCOMES.map((one) => violations.filter((it) => outcomeOf(it) === one));
    const repeats = new Map<string, number>();
    const idOf = (finding: MonitorFinding): string => {
      // Two items of a list may have the same keys.
      const place = placeOf(finding);
      repeats.set(place, (repeats.get(place) ?? 0) + 1);
      return hashOf([scope.uid, place, outcomeOf(finding), repeats.get(place)]);
    };
    return {
      scope,
      summary: { pass: 0, fail: fail.length, warn: warn.length, error: error.length, skip: 0 },
      results: [...fail, ...error, ...warn]
        .slice(0, MOST_RESULTS)
        .map((finding) => resultOf(finding, idOf(finding), now)),
    };
  };
  return {
    scope,
    body,
    get digest() {
      return hashOf(body(0));
    },
  };
}
