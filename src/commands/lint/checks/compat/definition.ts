// Changes outside the schemas: to the names and the versions of a CRD.
import { basename } from 'node:path';
import { canonicalJson, pathText } from '../../../../model/index.js';
import { type LintCheck, type Report, withVersionsOf } from '../../check.js';
import { droppedFields } from '../../compat/dropped.js';
import { convertsByWebhook } from '../../kustomize.js';
import { named } from '../../wording.js';

function changed(keys: string[], before: unknown, after: unknown): Report[] {
  const message = `the ${keys.at(-1)} changed from ${before} to ${after}`;
  const notes = ['the server refuses this change to a CRD that is installed'];
  return before === after ? [] : [{ message, keys: ['spec', ...keys], notes, help: ['make it a new CRD'] }];
}

function lost(key: string, before: string[] = [], after: string[] = []): Report[] {
  const names = before.filter((name) => !after.includes(name)).map(canonicalJson);
  const message = `${key} no longer has ${names.join(', ')}`;
  const notes = ['a kubectl command that uses the name stops working'];
  return names.length > 0 ? [{ message, keys: ['spec', 'names', key], span: 'key', notes }] : [];
}

const SELECTABLE = 'spec: {versions: [{selectableFields: [{jsonPath: .spec.size}]}]}';

const SIZE = '{type: object, properties: {size: {type: integer}}}';

export const definitionChanges: LintCheck[] = [
  {
    code: 'compat/crd-removed',
    severity: 'error',
    summary: 'A CRD of the base is gone',
    base: 'metadata: {name: widgets.example.com}',
    bad: '{metadata: {name: gadgets.example.com}, spec: {names: {plural: gadgets}}}',
    good: 'metadata: {name: widgets.example.com}',
    crdRemoved: (name, file) => ({
      message: `the CRD ${name} is gone`,
      keys: ['metadata', 'name'],
      notes: [`it was in the base's ${basename(file)}; a tool that prunes will delete it and all its objects`],
    }),
  },
  {
    code: 'compat/names-changed',
    severity: 'error',
    summary: 'The kind or the scope changed, or a short name or category is gone',
    base: 'spec: {names: {shortNames: [wd]}}',
    bad: 'spec: {names: {shortNames: [wdg]}}',
    good: 'spec: {names: {shortNames: [wd, wdg]}}',
    crdChanged({ base, next }) {
      const [before, after] = [base.definition.spec, next.definition.spec];
      return [
        ...changed(['scope'], before.scope, after.scope),
        ...changed(['names', 'kind'], base.kind, next.kind),
        ...lost('shortNames', before.names.shortNames, after.names.shortNames),
        ...lost('categories', before.names.categories, after.names.categories),
      ];
    },
  },
  {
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
  },
  {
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
  },
  {
    code: 'compat/storage-drops-data',
    severity: 'error',
    summary: 'The storage version lacks a field that objects were stored with',
    details: 'With a conversion webhook, nothing is reported.',
    base: SIZE,
    bad: withVersionsOf({ v1: SIZE, v2: '{type: object}' }, 'v2'),
    good: withVersionsOf({ v1: SIZE, v2: SIZE }, 'v2'),
    crdChanged({ base, next, file }) {
      const [before, after] = [base.storage, next.storage];
      if (!before || !after) return false;
      // A version that stays served is compared field by field anyway.
      if (before.version === after.version && before.served && after.served) return false;
      const dropped = droppedFields(before, after);
      if (dropped.length === 0 || (before.version !== after.version && convertsByWebhook(next, file))) return false;
      return dropped.map(({ path, keys }) => ({
        message: `${named(path)} is now dropped: ${before.version} stored it, and the storage version ${after.version} lacks it`,
        keys,
        span: 'key',
        path: pathText(path),
        versions: [before.version],
        notes: [
          'the server prunes it from every write, in any version, and from each stored object at its next update',
        ],
        help: [`add it to ${after.version}, or convert between the versions with a webhook`],
      }));
    },
  },
];
