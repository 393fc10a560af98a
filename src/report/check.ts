import type { CheckResult } from '../engine/admission/index.js';
import {
  cyan,
  dim,
  exemptionLine,
  findingLine,
  green,
  type Line,
  red,
  valueLines,
  violationLine,
  yellow,
} from './lines.js';

const LABELS = { deny: 'denied', warn: 'warning', audit: 'audit' };

export function checkLines(result: CheckResult): Line[] {
  const { warnings = [], causes, violations, exemptions, skipped = [], unjudged = [], notes = [] } = result;
  const refusing = new Set(violations.filter(({ action }) => action === 'deny').map(({ policy }) => policy));
  const refuser = result.refusedBy === 'crd' ? 'the CRD, before any policy' : `policy ${[...refusing].join(', ')}`;
  return [
    ...warnings.map((warning) => findingLine(yellow('warning'), [], warning, 'CRD')),
    ...causes.map(({ field, message }) => findingLine(red('denied'), [field], message, 'CRD')),
    ...violations.flatMap((one) => [violationLine(one, LABELS[one.action]), ...valueLines(one.saw ?? {}, '    ')]),
    ...exemptions.map((use) => exemptionLine(use)),
    ...skipped.map((reason) => dim(reason)),
    ...Object.entries(result.auditAnnotations ?? {}).map(([key, value]) =>
      findingLine(cyan('annotation'), [], value, key),
    ),
    ...notes.map((note) => dim(`note: ${note}`)),
    ...unjudged.map((reason) => yellow(reason)),
    result.allowed ? green('allowed') : result.refusedBy ? red(`refused by ${refuser}`) : yellow('no verdict'),
  ];
}
