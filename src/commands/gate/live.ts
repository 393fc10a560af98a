// A gate's verdict on a cluster: from fresh lists, or from watches.

import type { GateVerdict, PolicySet } from '../../engine/policy/index.js';
import { apiVersionOf, groupBy, type KubeObject, kindOf, objectName, qualifiedKind } from '../../model/index.js';
import {
  type Cluster,
  hasStatus,
  ignoreNotFound,
  type ListTarget,
  resolveResources,
  takeSnapshot,
  Watch,
} from '../../sources/cluster/index.js';
import { type GateScope, judgeObjects, requireGateFor } from './judge.js';
import type { ResourceArgument } from './targets.js';
import type { GateWatches } from './wait.js';

/** How soon a watch tries again, as for a CRD that is not installed yet. */
const RETRY_MS = 750;

/** One list for each kind that the gates match, so that no object is listed twice. */
function listsOfMatches({ gates }: PolicySet, { namespace }: GateScope): ListTarget[] {
  const lists = new Map<string, ListTarget>();
  for (const { name, matches } of gates) {
    for (const { group, version, kind } of matches) {
      if (group === '*' || kind === '*')
        throw new Error(`${name} matches any kind, so name the objects: KIND/NAME, KIND or -f FILE`);
      const key = `${group}/${kind}`;
      if (version !== '*' || !lists.has(key)) lists.set(key, { group, version, kind, namespace });
    }
  }
  return [...lists.values()];
}

/** One list for each kind and namespace. A lone object is asked for by name, which is all that RBAC may allow. */
function listsOfTargets(targets: readonly ListTarget[]): ListTarget[] {
  const groups = groupBy(targets, (target) => `${qualifiedKind(target)}/${target.namespace}`);
  return [...groups.values()].flatMap(([first, ...others]) =>
    first ? { ...first, name: others.every(({ name }) => name === first.name) ? first.name : undefined } : [],
  );
}

/** A cluster-scoped kind is listed whole for each namespace that its manifests carry. */
function distinct(objects: readonly KubeObject[]): KubeObject[] {
  const keyOf = (object: KubeObject): string => `${kindOf(object).group}/${objectName(object)}`;
  return [...new Map(objects.map((object) => [keyOf(object), object])).values()];
}

export class LiveGate implements GateWatches {
  /** Known once the server has said which kinds the arguments name. */
  private plan: { scope: GateScope; lists: ListTarget[] } | undefined;
  private readonly contextLists: ListTarget[];
  private watches: { objects: Watch[]; context: Watch[] } | undefined;
  private stopped = false;

  /** `given` holds context objects that stand in for the cluster's own. */
  constructor(
    private readonly cluster: Cluster,
    private readonly set: PolicySet,
    private readonly scope: GateScope,
    private readonly resources: readonly ResourceArgument[],
    private readonly given: readonly KubeObject[],
  ) {
    this.contextLists = set.gates
      .flatMap(({ context }) => Object.values(context))
      .filter((need) => !given.some(need.selects))
      .map((need) => ({ ...need, ...kindOf({ ...need }) }));
  }

  /** Lists everything and judges it. Throws an ApiError if a list cannot be had. */
  async poll(signal: AbortSignal): Promise<GateVerdict> {
    this.plan ??= await this.makePlan(signal);
    const list = (target: ListTarget): Promise<KubeObject[]> => takeSnapshot(this.cluster, target, { signal });
    const [objects, context] = await Promise.all([
      Promise.all(this.plan.lists.map(list)),
      Promise.all(this.contextLists.map(async (target) => (await list(target).catch(ignoreNotFound)) ?? [])),
    ]);
    return this.judge(this.plan.scope, objects.flat(), context.flat());
  }

  start(onChange: (gap: boolean) => void): void {
    if (!this.plan || this.watches) return;
    const follow = (target: ListTarget): Watch => {
      const onTrouble = (error?: Error): void => {
        // `list` alone is enough for a gate, which then polls.
        if (watch.objects && hasStatus(error, 403, 405)) this.stop();
        if (error) onChange(true);
      };
      const handlers = { onList: () => onChange(true), onChange: () => onChange(false), onTrouble };
      const watched = { ...target, apiVersion: apiVersionOf(target) };
      const watch: Watch = new Watch(this.cluster, watched, handlers, { retryMs: RETRY_MS });
      return watch;
    };
    this.watches = { objects: this.plan.lists.map(follow), context: this.contextLists.map(follow) };
  }

  verdict(): GateVerdict | undefined {
    if (!this.plan || !this.watches || this.stopped) return undefined;
    const { objects, context } = this.watches;
    const served = context.filter((watch) => watch.objects || !hasStatus(watch.error, 404));
    if (![...objects, ...served].every(({ healthy }) => healthy)) return undefined;
    const held = (watches: Watch[]): KubeObject[] => watches.flatMap((watch) => watch.objects ?? []);
    return this.judge(this.plan.scope, held(objects), held(served));
  }

  stop(): void {
    this.stopped = true;
    for (const watch of Object.values(this.watches ?? {}).flat()) watch.stop();
  }

  private judge(scope: GateScope, objects: KubeObject[], context: KubeObject[]): GateVerdict {
    return judgeObjects(this.set, distinct(objects), scope, [...context, ...this.given]);
  }

  private async makePlan(signal: AbortSignal): Promise<{ scope: GateScope; lists: ListTarget[] }> {
    const { cluster, set, scope, resources } = this;
    const names = resources.map(({ resource }) => resource);
    const kinds = names.length > 0 ? await resolveResources(cluster, names, { signal }) : [];
    const requested = [...(scope.targets ?? []), ...kinds.map((kind, at) => ({ ...kind, name: resources[at]?.name }))];
    // As with kubectl, a name is looked for in the context's namespace.
    const targets = requested.map((target: ListTarget) => ({
      ...target,
      namespace: target.namespace ?? scope.namespace ?? (target.name && cluster.namespace),
    }));
    for (const target of targets) requireGateFor(set, target);
    const lists = targets.length > 0 ? listsOfTargets(targets) : listsOfMatches(set, scope);
    return {
      scope: targets.length > 0 ? { ...scope, targets } : scope,
      lists: lists.map((list) => ({ ...list, labelSelector: scope.selector?.text })),
    };
  }
}
