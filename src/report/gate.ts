import type { GateResult } from '../commands/gate/index.js';
import { counted } from '../model/index.js';
import { exemptionLine, green, type Line, red, violationLine } from './lines.js';

const LABELS = { deny: 'not ready', warn: 'warning', audit: 'audit' };

export function gateLines({ ready, terminal, attempts, objects, violations, exemptions }: GateResult): Line[] {
  const checked = `${attempts > 1 ? ` after ${attempts} attempts` : ''}: ${counted(objects, 'object')} checked`;
  return [
    ...violations.map((one) => violationLine(one, one.terminal ? 'failed' : LABELS[one.action], one.object)),
    ...exemptions.map((use) => exemptionLine(use, use.object)),
    ready ? green(`ready${checked}`) : red(`not ready${checked}`, terminal ? ', and waiting cannot help' : ''),
  ];
}

/** What a gate is waiting for. */
export function waitingLine({ error, violations }: GateResult): string {
  const [first, ...others] = violations.filter(({ action }) => action === 'deny');
  const reason = first ? [first.object, first.field, first.message].filter(Boolean).join(': ') : (error ?? '');
  return `waiting: ${reason}${others.length > 0 ? ` (and ${others.length} more)` : ''}`;
}
