import { fitsFormat, numericFormatOf } from '../../../../engine/crd/index.js';
import { memberSchema, type Schema, type SchemaNode } from '../../../../engine/schema/index.js';
import { isObject, pathText, profileOf } from '../../../../model/index.js';
import type { LintCheck, Report } from '../../check.js';
import { named } from '../../wording.js';

function fits(value: unknown, schema: Schema): boolean {
  if (typeof value === 'number' || typeof value === 'bigint') {
    return schema['x-kubernetes-int-or-string'] === true || fitsFormat(value, schema);
  }
  const members = Array.isArray(value) || isObject(value) ? Object.entries(value) : [];
  return members.every(([key, member]) => fits(member, memberSchema(schema, key)));
}

function remedy(value: unknown, schema: Schema): string {
  if (schema.type === 'number') return 'use `format: double`';
  if (typeof value === 'number' && !Number.isInteger(value)) return 'make it a whole number';
  if (schema.format === 'int32' && fits(value, { type: 'integer' })) return 'use `format: int64`';
  return 'remove it, or keep it within 9007199254740991 either way: the server reads it as a double';
}

/** Where numeric formats are enforced, a default outside one is `server/default`. */
function outOfRange(node: SchemaNode, checksDefaults: boolean): Report[] {
  const { schema } = node;
  const found: Report[] = [];
  const report = (keyword: keyof Schema, consequence: string, help: string): void => {
    const { path, keys } = node;
    const range = numericFormatOf(schema) ?? (schema.type === 'integer' ? 'int64' : 'its format');
    const message = `the ${keyword} of ${named(path)} does not fit ${range}, so from Kubernetes 1.36 ${consequence}`;
    found.push({ message, keys: [...keys, keyword], path: pathText(path), help: [help], identity: keyword });
  };
  for (const keyword of ['minimum', 'maximum', 'multipleOf'] as const) {
    if (!fits(schema[keyword], schema)) report(keyword, 'every value is refused', remedy(schema[keyword], schema));
  }
  if (schema.enum?.some((value) => !fits(value, schema)))
    report('enum', 'some of its values are refused', 'widen the format');
  if (checksDefaults && !fits(schema.default, schema)) report('default', 'the CRD is refused', 'widen the format');
  return found;
}

export const numberOutOfRange: LintCheck = {
  code: 'schema/out-of-range',
  severity: 'warning',
  summary: 'A bound, an enum value or a default does not fit its numeric format, which Kubernetes 1.36 enforces',
  details: 'An integer with no format must fit `int64`. It is reported on every version, since clusters are upgraded.',
  bad: '{type: integer, format: int32, maximum: 4294967295}',
  good: '{type: integer, format: int64, maximum: 4294967295}',
  crd: ({ analysis, kubeVersion }) =>
    analysis.model.versions
      .flatMap(({ root }) => root.subtree())
      .flatMap((node) => outOfRange(node, !profileOf(kubeVersion).numericFormats)),
};
