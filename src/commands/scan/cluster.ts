// The objects of a cluster, a page at a time.

import { describeContext } from '../../engine/policy/index.js';
import type { ContextStore } from '../../engine/store/index.js';
import { groupBy, inScope, type ObjectScope, qualifiedKind, uncoveredKinds } from '../../model/index.js';
import {
  ApiError,
  type Cluster,
  hasStatus,
  ignoreNotFound,
  listContext,
  listPages,
  type PlannedList,
  planLists,
} from '../../sources/cluster/index.js';
import { judgeObject } from './judges.js';
import type { JudgedObject, ObjectJudge, ObjectSource, ScanNotes } from './types.js';

/** As long as a server gives itself for a request. */
const LIMITS = { timeoutMs: 60_000 };

/** Whether the server refused one request, and may still answer others. */
function isRefusal(error: unknown): error is ApiError {
  return error instanceof ApiError && !hasStatus(error, 0, 401);
}

export class ClusterSource implements ObjectSource {
  private readonly unserved = new Set<PlannedList<ObjectJudge>>();

  constructor(
    private readonly cluster: Cluster,
    private readonly scope: ObjectScope,
    private readonly notes: ScanNotes,
    private readonly allowEmpty = false,
  ) {}

  async readContext(store: ContextStore): Promise<void> {
    for (const selector of store.selectors) {
      await listContext(this.cluster, store, selector, LIMITS).catch((error: unknown) => {
        if (!isRefusal(error)) throw error;
        this.notes.warn(`cannot list the context ${describeContext(selector)}: ${error.message}`);
      });
    }
  }

  async *judgeAll(judges: readonly ObjectJudge[]): AsyncGenerator<JudgedObject[]> {
    const readers = judges.map((judge) => ({ ...judge, matches: judge.kinds }));
    const { lists, incomplete } = await planLists(this.cluster, readers, LIMITS);
    for (const message of incomplete) this.notes.markIncomplete(message);
    for (const [name, versions] of groupBy(lists, qualifiedKind)) {
      // Only a kind that is listed in two versions needs its objects remembered.
      const seen = versions.length > 1 ? new Set<string>() : undefined;
      try {
        for (const list of versions) yield* this.judgeList(list, seen);
      } catch (error) {
        if (!isRefusal(error)) throw error;
        // A kind with no list, such as TokenReview, has no stored objects.
        if (error.status !== 405) this.notes.markIncomplete(`cannot list all of ${name}: ${error.message}`);
      }
    }
    const served = lists.filter((list) => !this.unserved.has(list));
    for (const { kinds, isCrd } of judges)
      for (const name of uncoveredKinds(kinds, served)) {
        const message = `a policy matches ${name}, which the server does not serve`;
        // A CRD is often scanned before it is installed, and its kind is no guess, as that of a match may be.
        if (isCrd) this.notes.warn(`the server does not serve ${name}`);
        else if (this.allowEmpty) this.notes.warn(message);
        else this.notes.markIncomplete(message);
      }
  }

  private async *judgeList(list: PlannedList<ObjectJudge>, seen?: Set<string>): AsyncGenerator<JudgedObject[]> {
    const { cluster, scope, notes } = this;
    const find = (version: string) => cluster.kinds.resourceOf({ ...list, version }, LIMITS).catch(ignoreNotFound);
    const resource = await find(list.version);
    if (!resource) {
      if (!(await find('*'))) return void this.unserved.add(list);
      for (const { name } of list.readers)
        notes.markIncomplete(`${name} did not judge ${qualifiedKind(list)}: the server does not serve ${list.version}`);
      return;
    }
    const selection = { namespace: scope.namespace, labelSelector: scope.selector?.text };
    for await (const { items } of listPages(cluster, resource, selection, { ...LIMITS, mixSnapshots: true })) {
      notes.found(items.length);
      yield items.flatMap((item) => {
        if (list.needsStatus && item.status === undefined) {
          notes.outOfScope('another-kind');
          return [];
        }
        const judged = inScope(scope, item)
          ? judgeObject(list.readers, item, notes)
          : void notes.outOfScope('left-out-by-user');
        if (!judged) return [];
        judged.again = seen?.has(judged.object);
        seen?.add(judged.object);
        return judged;
      });
    }
  }
}
