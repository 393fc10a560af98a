// The objects that stand in for a cluster: params, Namespaces and RBAC.
import {
  cached,
  type GroupKind,
  isObject,
  type KubeObject,
  kindOf,
  NAMESPACE_NAME_LABEL,
  ObjectCache,
  qualifiedKind,
  stringAt,
} from '../../../model/index.js';

export const NAMESPACE: GroupKind = { group: '', kind: 'Namespace' };

export function isNamespace({ group, kind }: GroupKind): boolean {
  return group === NAMESPACE.group && kind === NAMESPACE.kind;
}

export function nameOf(object: KubeObject): string {
  return stringAt(object, 'metadata', 'name') ?? '';
}

/** For a namespaced object. One that names none goes where kubectl would put it. */
export function namespaceOf(object: KubeObject): string {
  return stringAt(object, 'metadata', 'namespace') || 'default';
}

/** A Namespace with what the server gives every one. */
export function withNamespaceDefaults(namespace: KubeObject): KubeObject {
  const metadata = isObject(namespace.metadata) ? namespace.metadata : {};
  const labels = { ...(isObject(metadata.labels) && metadata.labels), [NAMESPACE_NAME_LABEL]: nameOf(namespace) };
  return {
    spec: { finalizers: ['kubernetes'] },
    status: { phase: 'Active' },
    ...namespace,
    metadata: { ...metadata, labels },
  };
}

function keyOf(object: KubeObject): string {
  return `${isNamespace(kindOf(object)) ? 'default' : namespaceOf(object)}/${nameOf(object)}`;
}

export class ObjectStore {
  private readonly byKind = new Map<string, ObjectCache>();

  /** An object here hides the one of its kind and name in `parent`. */
  constructor(
    objects: readonly KubeObject[] = [],
    private readonly parent?: ObjectStore,
  ) {
    for (const object of objects) this.add(object);
  }

  add(object: KubeObject): void {
    const kind = kindOf(object);
    const named = cached(this.byKind, qualifiedKind(kind), () => new ObjectCache());
    named.set(keyOf(object), isNamespace(kind) ? withNamespaceDefaults(object) : object);
  }

  /** Whether it has one of this kind and name, `parent` aside. */
  holds(object: KubeObject): boolean {
    return this.byKind.get(qualifiedKind(kindOf(object)))?.get(keyOf(object)) !== undefined;
  }

  delete(object: KubeObject): void {
    this.byKind.get(qualifiedKind(kindOf(object)))?.set(keyOf(object), undefined);
  }

  /** A cluster-scoped object is found with no `namespace`. */
  get(kind: GroupKind, name: string, namespace = 'default'): KubeObject | undefined {
    return this.byKind.get(qualifiedKind(kind))?.get(`${namespace}/${name}`) ?? this.parent?.get(kind, name, namespace);
  }

  list(kind: GroupKind): KubeObject[] {
    const named = this.byKind.get(qualifiedKind(kind));
    const inherited = this.parent?.list(kind).filter((one) => !named?.get(keyOf(one)));
    return [...(inherited ?? []), ...(named?.snapshot() ?? [])];
  }

  namespace(name: string): KubeObject | undefined {
    return this.get(NAMESPACE, name);
  }
}
