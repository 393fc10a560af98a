// The objects that a gate is told to wait for, by arguments or by manifests.

import { crdKindOf, isCrd, versionNames } from '../../engine/crd/index.js';
import type { CompiledPolicy } from '../../engine/policy/index.js';
import { builtInKinds } from '../../engine/schema/index.js';
import {
  coversGroupKind,
  distinctBy,
  type GroupKind,
  InputError,
  type KubeObject,
  kindOf,
  listAt,
  pluralOf,
  qualifiedKind,
  stringAt,
  valueAt,
} from '../../model/index.js';
import { findKind, type ListTarget, type NamedKind } from '../../sources/cluster/index.js';
import { findFiles, isManifestOrGzipped, objectOf, readDocuments } from '../../sources/files/index.js';

/** `KIND/NAME`, or with no name, every object of the kind. `resource` is any name that kubectl takes for a kind. */
export interface ResourceArgument {
  resource: string;
  name?: string;
}

/** Reads `KIND/NAME…`, or one `KIND[,KIND…]`. */
export function parseResourceArguments(words: readonly string[]): ResourceArgument[] {
  return words.flatMap((word): ResourceArgument[] => {
    const [, resource, name] = /^([^/,]+)\/([^/]+)$/.exec(word) ?? [];
    if (resource) return [{ resource, name }];
    if (words.length === 1 && /^[\w.-]+(?:,[\w.-]+)*$/.test(word))
      return word.split(',').map((kind) => ({ resource: kind }));
    throw new Error(`${word}: expected KIND/NAME, such as deployment/web`);
  });
}

/** The objects that manifests name. As with kubectl, they may not contradict `namespace`. */
export function readManifestTargets(paths: readonly string[], namespace?: string): ListTarget[] {
  const documents = findFiles(paths, isManifestOrGzipped).flatMap(readDocuments);
  if (documents.length === 0) throw new Error(`${paths.join(', ')}: there is no object to wait for`);
  return documents.map((document) => {
    const refuse = (reason: string, ...keys: string[]): InputError =>
      new InputError(reason, document.file, document.locate(keys));
    const object = objectOf(document);
    const kind = kindOf(object);
    const name = stringAt(object, 'metadata', 'name');
    const own = stringAt(object, 'metadata', 'namespace') || undefined;
    if (!kind.version || !kind.kind || !name) throw refuse('an object needs an apiVersion, a kind and a metadata.name');
    if (own && namespace && own !== namespace)
      throw refuse(`the object is in the namespace ${own}, not ${namespace}`, 'metadata', 'namespace');
    return { ...kind, name, namespace: own ?? namespace };
  });
}

/** What stands in for a server's discovery: the built-in kinds, and those of these objects and of the CRDs among them. */
export function kindsAmong(objects: readonly KubeObject[]): NamedKind[] {
  const defined = objects.filter(isCrd).flatMap((crd) => {
    const kind = crdKindOf(crd);
    const names = valueAt(crd, ['spec', 'names']);
    return versionNames(crd).map((version) => ({
      ...{ ...kind, version, plural: stringAt(names, 'plural') ?? pluralOf(kind.kind) },
      ...{ singular: stringAt(names, 'singular'), shortNames: listAt(names, 'shortNames').map(String) },
    }));
  });
  const seen = distinctBy(objects, ({ apiVersion, kind }) => `${apiVersion}/${kind}`).map(kindOf);
  const present = new Set(seen.map(qualifiedKind));
  // Of two kinds with one name, one that has objects goes first, and then a core kind, as with kubectl.
  const rank = (kind: GroupKind): number => (present.has(qualifiedKind(kind)) ? 0 : 2) + (kind.group ? 1 : 0);
  const guessed = seen.map((kind) => ({ ...kind, plural: pluralOf(kind.kind) }));
  return [...builtInKinds(), ...defined, ...guessed].sort((a, b) => rank(a) - rank(b));
}

/** A kind that the files do not know has no object in them, so it is kept as typed, and is not found. */
export function resolveAmong(kinds: readonly NamedKind[], { resource, name }: ResourceArgument): ListTarget {
  return { ...(findKind(kinds, resource) ?? { group: '', kind: resource }), version: '*', name };
}

/** Files cannot say that a server lacks a kind, except where its resource belongs to another kind. */
export function misnamedKinds({ name, matches }: CompiledPolicy, kinds: readonly NamedKind[]): string[] {
  return matches.flatMap((match) => {
    const owner = kinds.find(({ group, plural }) => group === match.group && plural === match.resource);
    if (!owner || kinds.some((kind) => coversGroupKind(match, kind))) return [];
    return `${name} matches ${qualifiedKind(match)}, but the kind of ${match.resource} is ${owner.kind}`;
  });
}
