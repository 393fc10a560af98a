// The API groups that kube-apiserver serves itself.
import type { GroupKind } from './object.js';

export const BUILT_IN_GROUPS: ReadonlySet<string> = new Set([
  ...['', 'apps', 'autoscaling', 'batch', 'policy'],
  ...[
    'admissionregistration',
    'apiextensions',
    'apiregistration',
    'authentication',
    'authorization',
    'certificates',
    'coordination',
    'discovery',
    'events',
    'flowcontrol.apiserver',
    'networking',
    'node',
    'rbac.authorization',
    'resource',
    'scheduling',
    'storage',
  ].map((name) => `${name}.k8s.io`),
]);

export function isBuiltIn({ group }: GroupKind): boolean {
  return BUILT_IN_GROUPS.has(group);
}
