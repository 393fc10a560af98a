// Answers `authorizer` checks from the Roles and bindings in the input, as the RBAC authorizer does.

import {
  fieldOf,
  type GroupKind,
  isObject,
  type KubeObject,
  listAt,
  parseSelector,
  stringAt,
} from '../../../model/index.js';
import type { AccessCheck } from '../../cel/index.js';
import { nameOf, namespaceOf, type ObjectStore } from './objects.js';

export const RBAC_GROUP = 'rbac.authorization.k8s.io';

export const RBAC_BINDINGS: readonly GroupKind[] = ['ClusterRoleBinding', 'RoleBinding'].map((kind) => ({
  group: RBAC_GROUP,
  kind,
}));

interface RbacUser {
  username: string;
  groups: readonly unknown[];
}

function grants(rule: unknown, check: AccessCheck): boolean {
  const { verb, path, group = '', resource = '', subresource, name = '' } = check;
  const has = (key: string, ...values: unknown[]): boolean =>
    listAt(rule, key).some((one) => one === '*' || values.includes(one));
  if (!has('verbs', verb)) return false;
  if (path !== undefined) {
    const covers = (url: string): boolean =>
      url.endsWith('*') ? path.startsWith(url.replace(/\*+$/, '')) : url === path;
    return listAt(rule, 'nonResourceURLs').map(String).some(covers);
  }
  const names = listAt(rule, 'resourceNames');
  return (
    has('apiGroups', group) &&
    (subresource ? has('resources', `${resource}/${subresource}`, `*/${subresource}`) : has('resources', resource)) &&
    (names.length === 0 || names.includes(name))
  );
}

/** The subject of a binding that this user is, as the server names it. */
function subjectIn(binding: KubeObject, { username, groups }: RbacUser, namespace: string): string | undefined {
  for (const subject of listAt(binding, 'subjects')) {
    const [kind, name] = [stringAt(subject, 'kind'), stringAt(subject, 'name')];
    const home = stringAt(subject, 'namespace') || namespace;
    if (kind === 'User' ? name === username : kind === 'Group' && groups.includes(name)) return `${kind} "${name}"`;
    if (kind === 'ServiceAccount' && username === `system:serviceaccount:${home}:${name}`)
      return `${kind} "${name}/${home}"`;
  }
  return undefined;
}

/** A role's own rules, and those that the controller would aggregate into it. */
function rulesOf(role: KubeObject, objects: ObjectStore): unknown[] {
  const roles = new Set([role]);
  for (const one of roles) {
    for (const spec of listAt(one, 'aggregationRule', 'clusterRoleSelectors').filter(isObject)) {
      const selector = parseSelector(spec);
      for (const other of objects.list({ group: RBAC_GROUP, kind: 'ClusterRole' }))
        if (typeof selector !== 'string' && selector.matches(other)) roles.add(other);
    }
  }
  return [...roles].flatMap((one) => listAt(one, 'rules'));
}

function userOf({ serviceAccount }: AccessCheck, userInfo: KubeObject | undefined): RbacUser | undefined {
  if (serviceAccount) {
    const { namespace, name } = serviceAccount;
    const groups = ['system:serviceaccounts', `system:serviceaccounts:${namespace}`];
    return { username: `system:serviceaccount:${namespace}:${name}`, groups };
  }
  const username = stringAt(userInfo, 'username') ?? '';
  const implied = username === 'system:anonymous' ? [] : ['system:authenticated'];
  return userInfo && { username, groups: [...listAt(userInfo, 'groups'), ...implied] };
}

/** The decision, or else what is missing from the input. */
export function authorizeByRbac(
  check: AccessCheck,
  userInfo: KubeObject | undefined,
  objects: ObjectStore,
): { allowed: boolean; reason: string } | string {
  const user = userOf(check, userInfo);
  if (user?.groups.includes('system:masters')) return { allowed: true, reason: '' };
  const bindings = RBAC_BINDINGS.flatMap((kind) => objects.list(kind));
  if (bindings.length === 0) return 'an authorizer: state one, or give the RBAC objects';
  if (!user) return 'the user';
  let missing: string | undefined;
  for (const binding of bindings) {
    const namespace = binding.kind === 'RoleBinding' ? namespaceOf(binding) : '';
    const subject = (namespace === '' || namespace === check.namespace) && subjectIn(binding, user, namespace);
    if (!subject) continue;
    const [kind, name] = ['kind', 'name'].map((key) => String(fieldOf(binding.roleRef, key))) as [string, string];
    const role = objects.get({ group: RBAC_GROUP, kind }, name, kind === 'Role' ? namespace : undefined);
    if (!role) missing ??= `the ${kind} "${name}"`;
    else if (rulesOf(role, objects).some((rule) => grants(rule, check))) {
      const by = `${binding.kind} "${nameOf(binding)}${namespace && `/${namespace}`}"`;
      return { allowed: true, reason: `RBAC: allowed by ${by} of ${kind} "${name}" to ${subject}` };
    }
  }
  return missing ?? { allowed: false, reason: '' };
}
