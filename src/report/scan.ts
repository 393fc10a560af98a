import type { ScanSummary, ScanViolation } from '../commands/scan/index.js';
import { counted, groupBy } from '../model/index.js';
import { dim, green, type Line, red, tableLines, violationLine, yellow } from './lines.js';

/** A CRD may have hundreds of transition rules. */
const NAMED_SKIPS = 10;

export function scanViolationLine(violation: ScanViolation): Line {
  const { action, object, file, line } = violation;
  return [violationLine(violation, action, object), file === undefined ? '' : dim(` at ${file}:${line}`)];
}

function skipLines({ skipped }: ScanSummary): Line[] {
  return Array.from(
    groupBy(skipped, ({ policy, reason }) => `${policy}: ${reason}`),
    ([heading, rules]) => {
      const named = rules.slice(0, NAMED_SKIPS).map(({ rule }) => rule);
      const more =
        rules.length > NAMED_SKIPS ? `; and ${rules.length - NAMED_SKIPS} more, which --format json lists` : '';
      return [yellow('skipped'), `: ${heading}: ${named.join('; ')}${more}`];
    },
  );
}

export function scanSummaryLines(result: ScanSummary, violations: number): Line[] {
  const { objects, exempted, summary, skipped, incomplete } = result;
  const isPartial = incomplete.length > 0;
  const none = isPartial ? 'no verdict: not everything was judged; no violation found' : 'no violations';
  const verdict = [
    `${violations > 0 ? counted(violations, 'violation') : none} in ${counted(objects, 'object')}`,
    exempted > 0 && counted(exempted, 'exempted failure'),
    skipped.length > 0 && `${counted(skipped.length, 'rule')} skipped`,
    isPartial && violations > 0 && 'not everything was judged',
  ];
  const rows = summary.map((row) => [`${row.policy}/${row.rule}`, String(row.objects)]);
  return [
    ...(violations > 0 ? [''] : []),
    ...tableLines(['RULE', 'OBJECTS'], rows),
    ...skipLines(result),
    (violations > 0 ? red : isPartial ? yellow : green)(verdict.filter(Boolean).join('; ')),
  ];
}
