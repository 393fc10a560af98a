// The objects that a gate is told to wait for, by arguments or by manifests.

import { InputError, type KubeObject, kindOf, pluralOf, stringAt } from '../../model/index.js';
import { findKind, type ListTarget } from '../../sources/cluster/index.js';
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

/** With no server to ask, a kind goes by its own name or its plural. One that no object has is kept as typed. */
export function resolveAmong(objects: readonly KubeObject[], { resource, name }: ResourceArgument): ListTarget {
  const kinds = objects.map(kindOf).map((kind) => ({ ...kind, plural: pluralOf(kind.kind) }));
  return { ...(findKind(kinds, resource) ?? { group: '', kind: resource }), version: '*', name };
}
