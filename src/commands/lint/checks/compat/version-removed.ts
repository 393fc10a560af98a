import type { LintCheck, Report } from '../../check.js';

export const versionRemoved: LintCheck = {
  code: 'compat/version-removed',
  severity: 'error',
  summary: 'A version is gone or is no longer served',
  base: 'spec: {versions: [{served: true}]}',
  bad: 'spec: {versions: [{served: false}]}',
  good: 'spec: {versions: [{served: true, deprecated: true}]}',
  crdChanged: ({ base, next }) =>
    base.versions.flatMap(({ version, definition: { served, storage } }): Report[] => {
      const after = next.versions.find((one) => one.version === version);
      const help = ['keep serving it with `deprecated: true` until its clients have moved'];
      if (after === undefined && (served || storage)) {
        const notes = storage
          ? ['objects are stored in it, so the server refuses the update until they are migrated']
          : [];
        return [
          {
            message: `version ${version} is gone`,
            keys: ['spec', 'versions'],
            span: 'key',
            notes,
            help,
            versions: [version],
          },
        ];
      }
      if (!served || !after || after.definition.served) return [];
      return [{ message: `version ${version} is no longer served`, keys: [...after.keys, 'served'], help }];
    }),
};
