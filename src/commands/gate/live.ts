// A gate's verdict on a cluster: from fresh lists, or from watches.

import {
  type ContextSelector,
  changesOnlyItself,
  type GateVerdict,
  type PolicySet,
  type Snapshot,
  setOf,
} from '../../engine/policy/index.js';
import { ContextStore } from '../../engine/store/index.js';
import {
  apiVersionOf,
  coversGroupKind,
  coversKind,
  distinctBy,
  groupBy,
  type KubeObject,
  kindOf,
  type ObjectEvent,
  objectName,
  qualifiedKind,
  uncoveredKinds,
} from '../../model/index.js';
import {
  ApiError,
  type Cluster,
  hasStatus,
  isWildcard,
  type ListTarget,
  listContext,
  planLists,
  takeSnapshot,
  Watch,
  type WatchTarget,
} from '../../sources/cluster/index.js';
import { type GateScope, judgeObjects, requireGateFor } from './judge.js';
import { ServedWithoutStatus } from './no-status.js';
import type { ResourceArgument } from './targets.js';
import type { GateChange, GateWatches } from './wait.js';

/** How soon a watch tries again, as for a CRD that is not installed yet. */
const RETRY_MS = 750;

interface GatePlan {
  /** The gates, each of which matches one version of each kind. */
  set: PolicySet;
  scope: GateScope;
  lists: ListTarget[];
  /** A wildcard may cover another kind at any moment, so such a plan is made again for each poll and never watched. */
  hasWildcard: boolean;
}

/** One list for each namespace. A lone object is asked for by name, which is all that RBAC may allow. */
function narrowTo(targets: readonly ListTarget[], list: ListTarget): ListTarget[] {
  const ofKind = targets.filter((target) => qualifiedKind(target) === qualifiedKind(list));
  return Array.from(groupBy(ofKind, ({ namespace }) => namespace ?? '').values(), ([first, ...others]) => ({
    ...list,
    namespace: first?.namespace,
    name: others.every(({ name }) => name === first?.name) ? first?.name : undefined,
  }));
}

export class LiveGate implements GateWatches {
  /** Known once the server has said which kinds the arguments name. */
  private plan: GatePlan | undefined;
  /** The context that is read from the cluster. */
  private readonly selectors: ContextSelector[];
  private watches: { objects: Watch[]; context: Map<ContextSelector, Watch> } | undefined;
  private readonly set: PolicySet;
  private readonly withoutStatus: ServedWithoutStatus;
  private stopped = false;

  /** `given` holds context objects that stand in for the cluster's own. */
  constructor(
    private readonly cluster: Cluster,
    set: PolicySet,
    private readonly scope: GateScope,
    private readonly resources: readonly ResourceArgument[],
    private readonly given: readonly KubeObject[],
  ) {
    this.set = setOf(set.gates);
    this.withoutStatus = new ServedWithoutStatus(cluster, set.gates);
    this.selectors = this.set.contextSelectors.filter((selector) => !given.some(selector.selects));
  }

  /** Lists everything and judges it. Throws an ApiError if a list cannot be had, or a rule lacks its context. */
  async poll(signal: AbortSignal): Promise<GateVerdict> {
    if (!this.plan || this.plan.hasWildcard) this.plan = await this.makePlan(signal);
    const context = this.givenContext();
    const [objects] = await Promise.all([
      Promise.all(this.plan.lists.map((list) => takeSnapshot(this.cluster, list, { signal }))),
      ...this.selectors.map((selector) => listContext(this.cluster, context, selector, { signal })),
    ]);
    await this.withoutStatus.learn(objects.flat(), { signal });
    const verdict = verdictOn(this.plan, objects.flat(), context, { kindsWithoutStatus: this.withoutStatus.kinds });
    if (typeof verdict === 'string') throw new ApiError(404, verdict);
    return verdict;
  }

  start(onChange: (change: GateChange) => void): void {
    if (!this.plan || this.plan.hasWildcard || this.watches) return;
    const isLocal = changesOnlyItself(this.set.gates);
    const follow = (target: WatchTarget, isContext = false): Watch => {
      const onTrouble = (error?: Error): void => {
        // `list` alone is enough for a gate, which then polls.
        if (watch.objects && hasStatus(error, 403, 405)) this.stop();
        if (error) onChange({ gap: true });
      };
      const onEvent = ({ type, object, oldObject }: ObjectEvent): void => {
        const isOnly = !isContext && type === 'MODIFIED' && oldObject && isLocal(oldObject, object);
        onChange(isOnly ? { only: object } : {});
      };
      const handlers = { onList: () => onChange({ gap: true }), onEvent, onTrouble };
      const watch: Watch = new Watch(this.cluster, target, handlers, { retryMs: RETRY_MS });
      return watch;
    };
    this.watches = {
      objects: this.plan.lists.map((list) => follow({ ...list, apiVersion: apiVersionOf(list) })),
      context: new Map(this.selectors.map((selector) => [selector, follow(selector, true)])),
    };
  }

  verdict(only?: KubeObject): GateVerdict | undefined {
    if (!this.plan || this.stopped || !this.watches?.objects.every(({ healthy }) => healthy)) return undefined;
    const context = this.givenContext();
    for (const [selector, { cache, error }] of this.watches.context) {
      if (cache.state === 'unknown' && error && hasStatus(error, 404))
        context.unserved.set(selector.key, error.message);
      else if (cache.state !== 'known') return undefined;
      context.attach(selector, cache);
    }
    const lists = this.watches.objects;
    const whole = (): KubeObject[] => lists.flatMap((watch) => watch.objects ?? []);
    const objects = only ? [only] : whole();
    if (this.withoutStatus.unknownAmong(objects).length > 0) return undefined;
    const given = { among: only && whole, kindsWithoutStatus: this.withoutStatus.kinds };
    const verdict = verdictOn(this.plan, objects, context, given);
    return typeof verdict === 'string' ? undefined : verdict;
  }

  stop(): void {
    this.stopped = true;
    for (const watch of this.watches ? [...this.watches.objects, ...this.watches.context.values()] : []) watch.stop();
  }

  private givenContext(): ContextStore {
    return new ContextStore(this.set.contextSelectors, this.given);
  }

  private async makePlan(signal: AbortSignal): Promise<GatePlan> {
    const { cluster, set, scope, resources } = this;
    const names = resources.map(({ resource }) => resource);
    const kinds = await cluster.kinds.resolveNames(names, { signal });
    const requested = [...(scope.targets ?? []), ...kinds.map((kind, at) => ({ ...kind, name: resources[at]?.name }))];
    // As with kubectl, a name is looked for in the context's namespace.
    const targets = requested.map((target: ListTarget) => ({
      ...target,
      namespace: target.namespace ?? scope.namespace ?? (target.name && cluster.namespace),
    }));
    // The server converts an object to the version that a gate matches.
    for (const target of targets) requireGateFor(set, { ...target, version: '*' });
    const isNamed = targets.length > 0;
    const readers = set.gates.map(({ name, matches }) => {
      if (!isNamed && matches.some(({ group, kind }) => group === '*' && kind === '*'))
        throw new Error(`${name} matches any kind, so name the objects: KIND/NAME, KIND or -f FILE`);
      const named = targets.flatMap((target) =>
        matches
          .filter((match) => coversGroupKind(match, target))
          .map(({ version }) => ({ ...target, version: version === '*' ? target.version : version })),
      );
      return { name, matches: isNamed ? named : matches.map((match) => ({ ...match, subresource: '' })) };
    });
    const { lists, incomplete } = await planLists(cluster, readers, { signal });
    if (incomplete[0]) throw new ApiError(503, incomplete[0]);
    for (const { name, matches } of readers) {
      const [unserved] = uncoveredKinds(matches, lists);
      if (unserved) throw new ApiError(404, `${name} matches ${unserved}, which the server does not serve`);
    }
    const gates = set.gates.map((gate) => {
      const own = lists.filter((list) => list.readers.some(({ name }) => name === gate.name));
      const matches = gate.matches.flatMap((match) =>
        own.flatMap(({ group, version, kind }) =>
          coversKind(match, { group, version, kind }) ? { ...match, group, version, kind } : [],
        ),
      );
      return matches.length > 0 ? { ...gate, matches } : gate;
    });
    return {
      set: setOf(gates),
      scope: isNamed ? { ...scope, targets } : scope,
      lists: lists
        .map((list) => ({ ...list, namespace: scope.namespace, labelSelector: scope.selector?.text }))
        .flatMap((list) => (isNamed ? narrowTo(targets, list) : list)),
      hasWildcard: readers.some(({ matches }) => matches.some(isWildcard)),
    };
  }
}

/** If the objects are held up only by rules whose context is not served, there is no verdict, and a string says why. */
function verdictOn(
  { set, scope }: GatePlan,
  listed: KubeObject[],
  context: ContextStore,
  given: Pick<Snapshot, 'among' | 'kindsWithoutStatus'>,
): GateVerdict | string {
  const distinct = (prefix: (object: KubeObject) => unknown): KubeObject[] =>
    distinctBy(listed, (object) => `${prefix(object)}/${objectName(object)}`);
  // A cluster-scoped kind is listed whole for each namespace that its manifests carry.
  const objects = distinct(({ apiVersion }) => apiVersion);
  const verdict = judgeObjects(set, objects, scope, { ...given, context: context.lookup });
  const causes = verdict.violations
    .filter(({ action }) => action === 'deny')
    .map((violation) => {
      const gate = set.gates.find(({ name }) => name === violation.policy);
      return gate && context.whyUnjudged(gate, violation);
    });
  if (causes[0] && causes.every(Boolean)) return causes[0];
  // An object that was listed in two versions counts once.
  return { ...verdict, objects: Math.min(verdict.objects, distinct((object) => kindOf(object).group).length) };
}
