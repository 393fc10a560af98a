// Works out which watches a set of policies needs, so that each policy gets each object from one of them.

import type { CompiledPolicy, ContextSelector } from '../../engine/policy/index.js';
import {
  apiVersionOf,
  coversGroupKind,
  coversKind,
  type GroupVersionKind,
  groupBy,
  kindOf,
  type ObjectScope,
  qualifiedKind,
} from '../../model/index.js';
import { ApiError, type Cluster, planLists, type WatchTarget } from '../../sources/cluster/index.js';

export interface WatchPlan {
  target: WatchTarget;
  /** Whether a policy matches the kind. If not, it is only context. */
  judged: boolean;
  /** The kind may have no status at all, so an object is judged only once it has one. */
  needsStatus?: boolean;
  selectors: readonly ContextSelector[];
  /** Every version in which the kind is watched, if there are several. */
  versions?: string[];
  /** The versions in which rules read the kind, and the server does not serve it. Such context is absent. */
  unserved?: string[];
}

type Wanted = GroupVersionKind & {
  namespace?: string;
  name?: string;
  selector?: ContextSelector;
  needsStatus?: boolean;
};

/** The value that all of them have, if they agree. */
function common(all: readonly Wanted[], key: 'namespace' | 'name'): string | undefined {
  return all.every((one) => one[key] === all[0]?.[key]) ? all[0]?.[key] : undefined;
}

/** Undefined if the server does not say. The watch will meet the same trouble, and report it. */
export async function isServed(
  cluster: Cluster,
  kind: GroupVersionKind,
  limits: { signal: AbortSignal },
): Promise<boolean | undefined> {
  try {
    return Boolean(await cluster.kinds.resourceOf(kind, limits));
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return error.status === 404 ? false : undefined;
  }
}

/** The context in a version that a served kind lacks, where it would share the watch of another version. */
async function unservedAmong(
  cluster: Cluster,
  ofKind: readonly Wanted[],
  limits: { signal: AbortSignal },
): Promise<Wanted[]> {
  const [first] = ofKind as [Wanted];
  const context = ofKind.filter(({ selector }) => selector);
  if (context.length === 0 || ofKind.every(({ version }) => version === first.version)) return [];
  if (!(await isServed(cluster, { ...first, version: '*' }, limits))) return [];
  const served = await Promise.all(context.map((one) => isServed(cluster, one, limits)));
  const unserved = context.filter((_, at) => served[at] === false);
  return unserved.length < ofKind.length ? unserved : [];
}

/** As few versions as give every policy on the kind one that it matches. */
function versionsFor(ofKind: readonly Wanted[], policies: readonly CompiledPolicy[]): string[] {
  const [first] = ofKind as [Wanted];
  const matching = (version: string, among: readonly CompiledPolicy[]): CompiledPolicy[] =>
    among.filter(({ matches }) => matches.some((match) => coversKind(match, { ...first, version })));
  const matches = policies.flatMap(({ matches }) => matches).filter((one) => coversGroupKind(one, first));
  const named = [...ofKind, ...matches].map(({ version }) => version).filter((version) => version !== '*');
  const chosen: string[] = [];
  for (let left = named.flatMap((version) => matching(version, policies)); left.length > 0; ) {
    const [best = ''] = named.toSorted((a, b) => matching(b, left).length - matching(a, left).length);
    const served = matching(best, left);
    chosen.push(best);
    left = left.filter((policy) => !served.includes(policy));
  }
  return chosen.length > 0 ? chosen : [named[0] ?? '*'];
}

/** Label selectors are not sent: the server would show an object that gains a label as one that was created. */
export async function planWatches(
  cluster: Cluster,
  policies: readonly CompiledPolicy[],
  scope: ObjectScope,
  limits: { signal: AbortSignal },
): Promise<WatchPlan[]> {
  const { lists, incomplete } = await planLists(cluster, policies, limits);
  if (incomplete[0]) throw new Error(incomplete[0]);
  const wanted: Wanted[] = [
    ...lists.map((kind) => ({ ...kind, namespace: scope.namespace })),
    ...policies
      .flatMap(({ context }) => Object.values(context))
      .map((selector) => ({
        ...kindOf(selector),
        namespace: selector.namespace,
        name: selector.name,
        selector,
      })),
  ];
  const byKind = [...groupBy(wanted, qualifiedKind).values()];
  const absent = (await Promise.all(byKind.map((uses) => unservedAmong(cluster, uses, limits)))).flat();
  return byKind.flatMap((uses) => {
    const ofKind = uses.filter((one) => !absent.includes(one));
    const unserved = [...new Set(uses.filter((one) => absent.includes(one)).map(({ version }) => version))];
    const [first] = ofKind as [Wanted];
    const versions = versionsFor(ofKind, policies);
    // The narrowest watches that cannot overlap, since RBAC may allow no more.
    const split = (['namespace', 'name'] as const).filter((key) => ofKind.every((one) => one[key] !== undefined));
    const groups = [...groupBy(ofKind, (one) => split.map((key) => one[key]).join('/')).values()];
    return versions.flatMap((version, index) =>
      groups
        .map((all) => (index === 0 ? all : all.filter(({ selector }) => !selector)))
        .filter((all) => all.length > 0)
        .map((all) => ({
          target: {
            apiVersion: apiVersionOf({ group: first.group, version }),
            kind: first.kind,
            namespace: common(all, 'namespace'),
            name: common(all, 'name'),
          },
          judged: all.some(({ selector }) => !selector),
          needsStatus: ofKind.every(({ selector, needsStatus }) => selector || needsStatus),
          selectors: all.flatMap(({ selector }) => selector ?? []),
          ...(versions.length > 1 && { versions }),
          ...(unserved.length > 0 && { unserved }),
        })),
    );
  });
}
