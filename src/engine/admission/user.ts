import type { KubeObject } from '../../model/index.js';

/** A user with the groups that the server adds for kubectl's `--as`. With no name, it is any member of these groups. */
export function impersonated(username: string | undefined, given: readonly string[] = []): KubeObject {
  const namespace = given.length === 0 && /^system:serviceaccount:([^:]+):[^:]+$/.exec(username ?? '')?.[1];
  const groups = new Set(namespace ? ['system:serviceaccounts', `system:serviceaccounts:${namespace}`] : given);
  if (username === 'system:anonymous') groups.add('system:unauthenticated');
  if (!groups.has('system:unauthenticated')) groups.add('system:authenticated');
  return { ...(username && { username }), groups: [...groups] };
}
