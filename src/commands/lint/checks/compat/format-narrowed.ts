import { fitsFormat, numericFormatOf } from '../../../../engine/crd/index.js';
import type { Schema } from '../../../../engine/schema/index.js';
import type { LintCheck } from '../../check.js';

function staysWithin({ minimum = -Infinity, maximum = Infinity, enum: values }: Schema, next: Schema): boolean {
  return (values ?? [minimum, maximum]).every((value) => fitsFormat(Number(value), next));
}

export const formatNarrowed: LintCheck = {
  code: 'compat/format-narrowed',
  severity: 'warning',
  summary: 'A number became `int32` or `float`, which Kubernetes 1.36 enforces',
  base: '{type: integer, format: int64}',
  bad: '{type: integer, format: int32}',
  good: '{type: integer}',
  schemaChanged(pair) {
    const { base, next } = pair;
    // Where the server enforces the format, it is a limit like any other.
    if (pair.doubts.includes('format')) return false;
    const format = numericFormatOf(next);
    if ((format !== 'int32' && format !== 'float') || format === base.format || staysWithin(base, next)) return false;
    return pair.report(['format'], `now has the format ${format}`, {
      notes: [`from Kubernetes 1.36 a value outside ${format} is refused, unless it is stored and left unchanged`],
    });
  },
};
