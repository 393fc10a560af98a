// Works out which watches a set of policies needs, so that no object comes through two of them.

import type { ContextSelector, Policy } from '../../engine/policy/index.js';
import {
  apiVersionOf,
  coversKind,
  type GroupVersionKind,
  groupBy,
  kindOf,
  type ObjectScope,
  qualifiedKind,
} from '../../model/index.js';
import { type Cluster, planLists, type WatchTarget } from '../../sources/cluster/index.js';

export interface WatchPlan {
  target: WatchTarget;
  /** Whether a policy matches the kind. If not, it is only context. */
  judged: boolean;
  needs: readonly ContextSelector[];
}

type Wanted = GroupVersionKind & { namespace?: string; name?: string; need?: ContextSelector };

/** The value that all of them have, if they agree. */
function common(all: readonly Wanted[], key: 'namespace' | 'name'): string | undefined {
  return all.every((one) => one[key] === all[0]?.[key]) ? all[0]?.[key] : undefined;
}

/** One version that every policy on the kind matches, since a history follows each object in one version. */
function versionFor(ofKind: readonly Wanted[], policies: readonly Policy[]): string {
  const [first] = ofKind as [Wanted];
  const matching = (version: string): Policy[] =>
    policies.filter(({ matches }) => matches.some((match) => coversKind(match, { ...first, version })));
  const matches = policies
    .flatMap(({ matches }) => matches)
    .filter((one) => coversKind({ ...one, version: '*' }, first));
  const named = [...ofKind, ...matches].map(({ version }) => version).filter((version) => version !== '*');
  const all = new Set(named.flatMap(matching));
  const found = named.find((version) => matching(version).length === all.size);
  if (found || named.length === 0) return found ?? '*';
  throw new Error(
    `the policies match different versions of ${qualifiedKind(first)}: watch with each in a run of its own`,
  );
}

/** Label selectors are not sent: the server would show an object that gains a label as one that was created. */
export async function planWatches(
  cluster: Cluster,
  policies: readonly Policy[],
  scope: ObjectScope,
): Promise<WatchPlan[]> {
  const { lists, incomplete } = await planLists(cluster, policies, {});
  if (incomplete[0]) throw new Error(incomplete[0]);
  const wanted: Wanted[] = [
    ...lists.map((kind) => ({ ...kind, namespace: scope.namespace })),
    ...policies
      .flatMap(({ context }) => Object.values(context))
      .map((need) => ({ ...kindOf({ ...need }), namespace: need.namespace, name: need.name, need })),
  ];
  return [...groupBy(wanted, qualifiedKind).values()].flatMap((ofKind) => {
    const [first] = ofKind as [Wanted];
    const version = versionFor(ofKind, policies);
    // The narrowest watches that cannot overlap, since RBAC may allow no more.
    const split = (['namespace', 'name'] as const).filter((key) => ofKind.every((one) => one[key] !== undefined));
    return Array.from(groupBy(ofKind, (one) => split.map((key) => one[key]).join('/')).values(), (all) => ({
      target: {
        apiVersion: apiVersionOf({ group: first.group, version }),
        kind: first.kind,
        namespace: common(all, 'namespace'),
        name: common(all, 'name'),
      },
      judged: all.some(({ need }) => !need),
      needs: all.flatMap(({ need }) => need ?? []),
    }));
  });
}
