import type { LintCheck } from '../../check.js';

const SELECTABLE = 'spec: {versions: [{selectableFields: [{jsonPath: .spec.size}]}]}';

export const selectableFieldRemoved: LintCheck = {
  code: 'compat/selectable-field-removed',
  severity: 'error',
  summary: 'A field can no longer be used in a field selector',
  base: SELECTABLE,
  bad: 'spec: {versions: [{selectableFields: []}]}',
  good: SELECTABLE,
  versionChanged: (base, next) =>
    base.definition.selectableFields?.flatMap(({ jsonPath = '' }) => {
      if (next.definition.selectableFields?.some((field) => field.jsonPath === jsonPath)) return [];
      const path = jsonPath.slice(1);
      return {
        message: `\`${path}\` of ${next.version} is no longer selectable`,
        keys: [...next.keys, next.definition.selectableFields?.length ? 'selectableFields' : 'name'],
        span: 'key',
        path,
        identity: path,
        notes: [`a list or a watch with --field-selector ${path}=… now gets 400`],
        help: ['keep it in selectableFields for as long as this version is served'],
      };
    }),
};
