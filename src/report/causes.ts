// One bug breaks a rule again and again, so the text report shows each cause once and counts the rest.
import type { ReplayExemption, ReplayResult, ReplayStep, ReplayViolation } from '../engine/history/index.js';
import { counted, groupBy } from '../model/index.js';
import { dim, findingLine, type Line, yellow } from './lines.js';

const NAMED_OBJECTS = 10;

/** One writer breaks one rule at one field of one kind. */
function causeOf({ policy, rule, field, object, user, manager }: ReplayViolation): string {
  return JSON.stringify([policy, rule, field, object.split('/')[0], user, manager]);
}

/** A function that takes from each step the violations whose cause an earlier step had. */
export function withoutRepeats(): (step: ReplayStep) => ReplayStep {
  const seen = new Set<string>();
  return (step) => {
    if (step.violations.length === 0) return step;
    const violations = step.violations.filter((violation) => !seen.has(causeOf(violation)));
    for (const violation of violations) seen.add(causeOf(violation));
    return { ...step, violations };
  };
}

function repeatLine(same: ReplayViolation[]): Line {
  const { policy, rule, field } = same[0] as ReplayViolation;
  const objects = Array.from(
    groupBy(same, ({ object }) => object),
    ([object, { length }]) => (length > 1 && length < same.length ? `${object} (${length})` : object),
  );
  const more = objects.length > NAMED_OBJECTS ? ` and ${objects.length - NAMED_OBJECTS} more` : '';
  const message = `${same.length} times in all, on ${objects.slice(0, NAMED_OBJECTS).join(', ')}${more}`;
  return findingLine(yellow('repeated'), [field], message, `${policy}/${rule}`);
}

function exemptedLine(same: ReplayExemption[]): Line {
  const { policy, rule, exemption, reason } = same[0] as ReplayExemption;
  const message = `${counted(same.length, 'failure')} by ${exemption}: ${reason}`;
  return findingLine(dim('exempted'), [], message, `${policy}/${rule}`);
}

/** A line for each cause that came again, and one for each exemption that was used. */
export function countLines({ violations, exemptions }: ReplayResult): Line[] {
  const repeated = [...groupBy(violations, causeOf).values()].filter(({ length }) => length > 1);
  const used = groupBy(exemptions, ({ policy, rule, exemption }) => `${policy}/${rule} ${exemption}`);
  const lines = [...repeated.map(repeatLine), ...Array.from(used.values(), exemptedLine)];
  return lines.length > 0 ? [...lines, dim('--format json lists each one.'), ''] : [];
}
