import { type GroupKind, type KubeObject, kindOf, objectName, pluralOf, qualifiedKind } from '../../../model/index.js';
import {
  isNamespace,
  NAMESPACE,
  RBAC_BINDINGS,
  RBAC_GROUP,
  type Vap,
  type VapBinding,
  type VapSet,
} from '../../vap/index.js';
import { textAt } from './observation.js';
import type { AuditedResource, Observation } from './types.js';

type BoundParamRef = NonNullable<VapBinding['paramRef']>;

const RBAC_ROLES = ['Role', 'ClusterRole'].map((kind) => ({ group: RBAC_GROUP, kind }));

function namesUsedBy({ guards, definitions, validations, auditAnnotations }: Vap): string[] {
  const validating = validations.flatMap(({ condition, messageExpression }) =>
    [condition, messageExpression ?? []].flat(),
  );
  return [...guards, ...definitions, ...validating, ...auditAnnotations].flatMap(({ program }) => [...program.uses]);
}

function kindsReadBy({ bound, bindings, objects }: VapSet): GroupKind[] {
  const names = bound.flatMap(namesUsedBy);
  const readsNamespaces =
    names.includes('namespaceObject') ||
    [...bound, ...bindings].some(({ match }) => match.namespaceSelector.readsLabels);
  // A log shows only the RBAC objects that changed, which alone would refuse nearly every user.
  const readsRbac =
    names.some((name) => name.startsWith('authorizer')) && RBAC_BINDINGS.some((kind) => objects.list(kind).length > 0);
  return [
    ...bound.flatMap(({ paramKind }) => paramKind ?? []),
    ...(readsNamespaces ? [NAMESPACE] : []),
    ...(readsRbac ? [...RBAC_BINDINGS, ...RBAC_ROLES] : []),
  ];
}

/** Keeps the params, Namespaces and RBAC objects of a set as they stand at the current point of the stream. */
export class VapObjects {
  readonly resources: AuditedResource[];
  /** By the object's key, why its state is no longer known. */
  readonly stale: Map<string, string> = new Map();
  private readonly kinds: Set<string>;

  constructor(private readonly vaps: VapSet) {
    const kinds = kindsReadBy(vaps);
    this.kinds = new Set(kinds.map(qualifiedKind));
    this.resources = kinds.map(({ group, kind }) => ({ group, kind, resource: pluralOf(kind) }));
  }

  observe({ type, key, object, file, line }: Observation): void {
    const { objects } = this.vaps;
    if (type === 'bookmark' || type === 'read' || !this.kinds.has(qualifiedKind(kindOf(object)))) return;
    if (type === 'hidden') {
      const cause = `${file}:${line}: ${objectName(object)} changed in an event with no body, so later writes were judged without that change`;
      if (objects.holds(object) || this.isNamedParam(object)) this.stale.set(key, cause);
      return;
    }
    this.stale.delete(key);
    if (type !== 'deleted' && this.isRead(object)) objects.add(object);
    else objects.delete(object);
  }

  private isRead(object: KubeObject): boolean {
    const kind = kindOf(object);
    const finds = ({ name, selector }: BoundParamRef): boolean =>
      name ? name === textAt(object.metadata, 'name') : selector.matches(object);
    return isNamespace(kind) || kind.group === RBAC_GROUP || this.refsTo(object).some(finds);
  }

  private isNamedParam(object: KubeObject): boolean {
    return this.refsTo(object).some(({ name }) => name === textAt(object.metadata, 'name'));
  }

  /** The `paramRef`s that look among this object's kind, in its namespace. */
  private refsTo(object: KubeObject): BoundParamRef[] {
    const { policies, bindings } = this.vaps;
    const [kind, namespace] = [qualifiedKind(kindOf(object)), textAt(object.metadata, 'namespace')];
    return policies
      .filter(({ paramKind }) => paramKind && qualifiedKind(paramKind) === kind)
      .flatMap(({ name }) => bindings.filter(({ policyName }) => policyName === name))
      .flatMap(({ paramRef }) => (paramRef && (paramRef.namespace || namespace) === namespace ? paramRef : []));
  }
}
