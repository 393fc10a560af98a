import type { GateResult } from '../commands/gate/index.js';
import { counted, type Outcome } from '../model/index.js';
import { exemptionLine, green, type Line, red, violationLine } from './lines.js';

const LABELS = { deny: 'not ready', warn: 'warning', audit: 'audit' };

function labelOf({ action, terminal, inconclusive }: GateResult['violations'][number]): string {
  if (terminal) return 'failed';
  return inconclusive && action === 'deny' ? 'unknown' : LABELS[action];
}

export function gateLines(result: Outcome<GateResult>['result']): Line[] {
  const { ready, terminal, attempts, objects, violations, exemptions, incomplete } = result;
  const checked = `${attempts > 1 ? ` after ${attempts} attempts` : ''}: ${counted(objects, 'object')} checked`;
  const isUnknown = incomplete.length > 0;
  return [
    ...violations.map((one) => violationLine(one, labelOf(one), one.object)),
    ...exemptions.map((use) => exemptionLine(use, use.object)),
    ready
      ? green(`ready${checked}`)
      : red(`${isUnknown ? 'no verdict' : 'not ready'}${checked}`, terminal ? ', and waiting cannot help' : ''),
  ];
}

/** What a gate is waiting for. */
export function waitingLine({ error, violations }: GateResult): string {
  const [first, ...others] = violations.filter(({ action }) => action === 'deny');
  const reason = first ? [first.object, first.field, first.message].filter(Boolean).join(': ') : (error ?? '');
  return `waiting: ${reason}${others.length > 0 ? ` (and ${others.length} more)` : ''}`;
}
