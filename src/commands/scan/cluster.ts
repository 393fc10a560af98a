// The objects of a cluster, a page at a time.

import { type ContextSelector, describeContext } from '../../engine/policy/index.js';
import {
  apiVersionOf,
  coversKind,
  type GroupVersionKind,
  groupBy,
  inScope,
  type KubeObject,
  kindOf,
  type ObjectScope,
  qualifiedKind,
} from '../../model/index.js';
import {
  ApiError,
  type ApiResource,
  type Cluster,
  discover,
  hasStatus,
  ignoreNotFound,
  listPages,
  readCatalog,
  takeSnapshot,
} from '../../sources/cluster/index.js';
import { judgeObject } from './judges.js';
import type { JudgedObject, ObjectJudge, ObjectSource, ScanNotes } from './types.js';

/** As long as a server gives itself for a request. */
const LIMITS = { timeoutMs: 60_000 };

interface WantedKind extends GroupVersionKind {
  judge: ObjectJudge;
}

interface Listing {
  resource: ApiResource;
  judges: ObjectJudge[];
}

/** Whether the server refused one request, and may still answer others. */
function isRefusal(error: unknown): error is ApiError {
  return error instanceof ApiError && !hasStatus(error, 0, 401);
}

export class ClusterSource implements ObjectSource {
  private catalog: ReturnType<typeof readCatalog> | undefined;

  constructor(
    private readonly cluster: Cluster,
    private readonly scope: ObjectScope,
    private readonly notes: ScanNotes,
  ) {}

  async readContext(needs: readonly ContextSelector[]): Promise<Map<string, KubeObject[]>> {
    const found = new Map<string, KubeObject[]>();
    for (const need of needs) {
      try {
        const target = { ...need, ...kindOf({ ...need }) };
        found.set(need.key, (await takeSnapshot(this.cluster, target, LIMITS).catch(ignoreNotFound)) ?? []);
      } catch (error) {
        if (!isRefusal(error)) throw error;
        this.notes.warn(`cannot list the context ${describeContext(need)}: ${error.message}`);
      }
    }
    return found;
  }

  async *judgeAll(judges: readonly ObjectJudge[]): AsyncGenerator<JudgedObject[]> {
    const wanted: WantedKind[] = [];
    for (const judge of judges) for (const kind of await this.kindsOf(judge)) wanted.push({ ...kind, judge });
    for (const [name, ofKind] of groupBy(wanted, qualifiedKind)) {
      try {
        const listings = await this.listingsFor(name, ofKind);
        // Only a kind that is listed in two versions needs its objects remembered.
        const seen = listings.length > 1 ? new Set<string>() : undefined;
        for (const listing of listings) yield* this.judgeListing(listing, seen);
      } catch (error) {
        if (!isRefusal(error)) throw error;
        // A kind with no list, such as TokenReview, has no stored objects.
        if (error.status !== 405) this.notes.markIncomplete(`cannot list all of ${name}: ${error.message}`);
      }
    }
  }

  /** A wildcard stands for the kinds that the server has now. */
  private async kindsOf({ name, kinds }: ObjectJudge): Promise<readonly GroupVersionKind[]> {
    const wildcards = kinds.filter(({ group, kind }) => group === '*' || kind === '*');
    if (wildcards.length === 0) return kinds;
    this.catalog ??= readCatalog(this.cluster, LIMITS);
    const { kinds: served, unavailable } = await this.catalog;
    for (const group of unavailable)
      if (wildcards.some((one) => one.group === '*' || one.group === group))
        this.notes.markIncomplete(`${name} did not judge the group ${group}: its server does not answer`);
    const covered = served.filter((one) =>
      wildcards.some((wildcard) => coversKind(wildcard, one) && (one.hasStatus || !wildcard.subresource)),
    );
    return [...kinds.filter((kind) => !wildcards.includes(kind)), ...covered];
  }

  /** One for each version of a kind that some judge needs. */
  private async listingsFor(name: string, wanted: readonly WantedKind[]): Promise<Listing[]> {
    const preferred = await this.firstServed(wanted.slice(0, 1).map((kind) => ({ ...kind, version: '*' })));
    if (!preferred) {
      this.notes.warn(`the server does not serve ${name}`);
      return [];
    }
    const listings = new Map<string, Listing>();
    for (const judge of new Set(wanted.map((one) => one.judge))) {
      const own = wanted.filter((one) => one.judge === judge);
      const resource = own[0]?.version === '*' ? preferred : await this.firstServed(own);
      const judges = resource && (listings.get(resource.apiVersion)?.judges ?? []);
      if (judges) listings.set(resource.apiVersion, { resource, judges: [...judges, judge] });
      else
        this.notes.markIncomplete(`${judge.name} did not judge ${name}: the server does not serve ${own[0]?.version}`);
    }
    return [...listings.values()];
  }

  private async firstServed(kinds: readonly GroupVersionKind[]): Promise<ApiResource | undefined> {
    for (const kind of kinds) {
      const resource = await discover(this.cluster, apiVersionOf(kind), kind.kind, LIMITS).catch(ignoreNotFound);
      if (resource) return resource;
    }
    return undefined;
  }

  private async *judgeListing(
    { resource, judges }: Listing,
    seen: Set<string> | undefined,
  ): AsyncGenerator<JudgedObject[]> {
    const { scope } = this;
    const selection = { namespace: scope.namespace, labelSelector: scope.selector?.text };
    for await (const { items } of listPages(this.cluster, resource, selection, { ...LIMITS, mixSnapshots: true })) {
      yield items.flatMap((item) => {
        const judged = inScope(scope, item) && judgeObject(judges, item);
        if (!judged) return [];
        judged.again = seen?.has(judged.object);
        seen?.add(judged.object);
        return judged;
      });
    }
  }
}
