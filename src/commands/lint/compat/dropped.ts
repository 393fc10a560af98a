// The fields that one version's schema keeps and another's prunes.
import type { CrdVersion } from '../../../engine/crd/index.js';
import { type KeyPath, listed } from '../../../model/index.js';
import { named } from '../wording.js';
import { SchemaPair } from './pair.js';

const MOST_NAMED = 4;

export function versionPairs(from: CrdVersion, to: CrdVersion): SchemaPair[] {
  return from.definition.schema && to.definition.schema ? SchemaPair.ofVersions(from, to).changed() : [];
}

/** Each field's place in an object, and the keys of its holder in `to`. */
export function droppedFields(from: CrdVersion, to: CrdVersion): { path: KeyPath; keys: KeyPath }[] {
  return versionPairs(from, to)
    .filter(({ isRetyped }) => !isRetyped)
    .flatMap((pair) => pair.lostMembers().map(({ step }) => ({ path: [...pair.path, step], keys: pair.keys })));
}

export function someFields(fields: readonly { path: KeyPath }[]): string {
  const more = fields.length > MOST_NAMED ? [`${fields.length - MOST_NAMED} more`] : [];
  return listed([...fields.slice(0, MOST_NAMED).map(({ path }) => named(path)), ...more]);
}
