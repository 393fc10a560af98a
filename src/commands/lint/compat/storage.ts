// What a change to the storage version, or to how versions are converted, does to the versions that are served.
import type { CrdVersion } from '../../../engine/crd/index.js';
import { propertySchema, type Schema } from '../../../engine/schema/index.js';
import { EACH, type KeyPath, pathText, sameJson } from '../../../model/index.js';
import { convertsByWebhook } from '../kustomize.js';
import { droppedFields, versionPairs } from './dropped.js';
import { isUndeclared, keptAt } from './members.js';
import type { CrdPair } from './pair.js';
import type { Shift } from './shifts.js';

/** The storage version before and after, unless a webhook converts to it. */
export function storageVersions(crds: CrdPair): [CrdVersion, CrdVersion] | undefined {
  const [before, after] = [crds.base.storage, crds.next.storage];
  if (!before || !after) return undefined;
  return crds.next.versions.length > 1 && convertsByWebhook(crds.next, crds.file) ? undefined : [before, after];
}

/** The defaults in a schema, at any depth, by their paths from it. */
export function defaultsIn(schema: Schema | undefined, path: KeyPath = []): { path: KeyPath; value: unknown }[] {
  if (!schema || isUndeclared(schema)) return [];
  const steps = [...Object.keys(schema.properties ?? {}), EACH];
  return [
    ...(schema.default === undefined ? [] : [{ path, value: schema.default }]),
    ...steps.flatMap((step) => defaultsIn(keptAt(schema, [step]), [...path, step])),
  ];
}

/** The places where the storage version, whose defaults every object gets when it is read, has another default. */
export function storageDefaults(crds: CrdPair): { path: KeyPath; keys: KeyPath; before: unknown; after: unknown }[] {
  const versions = storageVersions(crds);
  return (versions ? versionPairs(...versions) : []).flatMap((pair) =>
    Object.keys({ ...pair.base.properties, ...pair.next.properties }).flatMap((name) => {
      const [before, after] = [pair.base, pair.next].map((one) => propertySchema(one, name)?.default);
      if (sameJson(before, after)) return [];
      return { path: [...pair.path, name], keys: [...pair.keys, 'properties', name], before, after };
    }),
  );
}

/** Where an old object, read through one version, is newly unlike the request that stored it. `own` are that version's shifts. */
export function storedShifts(crds: CrdPair, base: CrdVersion, next: CrdVersion, own: readonly Shift[]): Shift[] {
  const versions = storageVersions(crds);
  if (!versions || versions.every(({ version }) => version === next.version)) return [];
  const [before, after] = versions;
  const isFilledAlike = (path: KeyPath): boolean =>
    sameJson(...([next, after].map(({ root }) => defaultsIn(keptAt(root.schema, path))) as [unknown, unknown]));
  const stillDropped = new Set(droppedFields(before, next).map(({ path }) => pathText(path)));
  const paths = {
    'has a default that the storage version does not share': own
      .filter(({ kind, path }) => kind === 'filled' && !isFilledAlike(path))
      .map(({ path }) => path),
    'gets another default from the storage version': storageDefaults(crds)
      .map(({ path }) => path)
      .filter((path) => keptAt(base.root.schema, path) || !isFilledAlike(path)),
    'may already be stored, through another version': droppedFields(before, base)
      .map(({ path }) => path)
      .filter((path) => !stillDropped.has(pathText(path))),
  };
  return Object.entries(paths).flatMap(([what, list]) =>
    list.flatMap((path) => {
      const schema = keptAt(next.root.schema, path);
      return schema ? { path, kind: 'stored' as const, what, schema } : [];
    }),
  );
}
