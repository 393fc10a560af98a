import type { CrdVersion } from '../../../../engine/crd/index.js';
import { type KeyPath, pathText } from '../../../../model/index.js';
import { type LintCheck, type Report, withVersionsOf } from '../../check.js';
import { droppedFields, someFields, versionPairs } from '../../compat/dropped.js';
import { convertsByWebhook } from '../../kustomize.js';

function compare(served: CrdVersion, stored: CrdVersion): Report[] {
  const { version } = served;
  const storage = `the storage version ${stored.version}`;
  const report = (fields: { path: KeyPath }[], what: (names: string) => string, note: string): Report[] =>
    fields.slice(0, 1).map(({ path }) => ({
      message: `${version} ${what(someFields(fields))}`,
      keys: [...served.keys, 'name'],
      path: pathText(path),
      identity: `${version} ${what(fields.map((field) => pathText(field.path)).join())}`,
      notes: [note],
      help: ['give both versions the same fields, or convert between them with a webhook'],
    }));
  return [
    ...report(
      droppedFields(served, stored),
      (names) => `has ${names}, which ${storage} lacks`,
      `the server accepts a write to ${version}, and drops that data without a word`,
    ),
    ...report(
      droppedFields(stored, served),
      (names) => `lacks ${names}, which ${storage} has`,
      `a client that reads and updates an object as ${version} erases that data`,
    ),
    ...report(
      versionPairs(stored, served).filter(({ isRetyped }) => isRetyped),
      (names) => `gives ${names} another type than ${storage} does`,
      'the server converts no value, so a client may read one of the wrong type',
    ),
  ];
}

const SIZE = '{type: object, properties: {size: {type: integer}}}';
const SIZE_AND_TIER = '{type: object, properties: {size: {type: integer}, tier: {type: string}}}';

export const fieldSkew: LintCheck = {
  code: 'version/field-skew',
  severity: 'warning',
  summary: 'A served version and the storage version have different fields, so data is lost between them',
  bad: withVersionsOf({ v1: SIZE, v2: SIZE_AND_TIER }),
  good: withVersionsOf({ v1: SIZE_AND_TIER, v2: SIZE_AND_TIER }),
  crd({ analysis: { model, causes }, source }) {
    const stored = model.storage;
    if (!stored || causes.some(({ kind }) => kind === 'malformed')) return false;
    const reports = model.versions.flatMap((one) => (one.served && one !== stored ? compare(one, stored) : []));
    return reports.length > 0 && !convertsByWebhook(model, source.file) && reports;
  },
};
