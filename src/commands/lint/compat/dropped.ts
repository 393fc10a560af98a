// The fields that one version's schema keeps and another's prunes.
import type { CrdVersion } from '../../../engine/crd/index.js';
import { propertySchema, RESOURCE_FIELDS } from '../../../engine/schema/index.js';
import { EACH, type KeyPath, listed } from '../../../model/index.js';
import { named } from '../wording.js';
import { isOpen, SchemaPair } from './pair.js';

const MOST_NAMED = 4;

/** The names that the base declares at this node, and that the next schema prunes. */
export function prunedNames(pair: SchemaPair): string[] {
  const { base, next, path } = pair;
  if (isOpen(next) || (path.length === 1 && path[0] === 'metadata')) return [];
  const implied = base['x-kubernetes-embedded-resource'] ? RESOURCE_FIELDS : [];
  return [...new Set([...Object.keys(base.properties ?? {}), ...implied])].filter(
    (name) => !propertySchema(next, name) && !pair.isImplied(name),
  );
}

export function versionPairs(from: CrdVersion, to: CrdVersion): SchemaPair[] {
  if (!from.definition.schema || !to.definition.schema) return [];
  return new SchemaPair(from.root.schema, to.root.schema, to.version, [], to.root.origin.keys).changed();
}

/** Each field's place in an object, and the keys of its holder in `to`. */
export function droppedFields(from: CrdVersion, to: CrdVersion): { path: KeyPath; keys: KeyPath }[] {
  return versionPairs(from, to)
    .filter(({ isRetyped }) => !isRetyped)
    .flatMap((pair) => {
      const freeKeys = isOpen(pair.base) && !isOpen(pair.next) ? [EACH] : [];
      return [...prunedNames(pair), ...freeKeys].map((name) => ({ path: [...pair.path, name], keys: pair.keys }));
    });
}

export function someFields(fields: readonly { path: KeyPath }[]): string {
  const more = fields.length > MOST_NAMED ? [`${fields.length - MOST_NAMED} more`] : [];
  return listed([...fields.slice(0, MOST_NAMED).map(({ path }) => named(path)), ...more]);
}
