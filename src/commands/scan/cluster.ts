// The objects of a cluster, a page at a time.

import { describeContext } from '../../engine/policy/index.js';
import type { ContextStore } from '../../engine/store/index.js';
import { groupBy, inScope, type ObjectScope, qualifiedKind, suggest } from '../../model/index.js';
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
  constructor(
    private readonly cluster: Cluster,
    private readonly scope: ObjectScope,
    private readonly notes: ScanNotes,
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
    const { lists, incomplete } = await planLists(this.cluster, readers, LIMITS, { anyStatus: true });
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
  }

  /** A kind that is not served has no stored objects. But its name may be a slip for that of one which has some. */
  private async noteUnserved(list: PlannedList<ObjectJudge>): Promise<void> {
    const catalog = await this.cluster.kinds.catalog(LIMITS).catch(() => {});
    const scanned = new Set(list.readers.flatMap(({ kinds }) => kinds.map(qualifiedKind)));
    const others = catalog?.kinds.map(qualifiedKind).filter((name) => !scanned.has(name));
    const hint = suggest(qualifiedKind(list), others ?? [], 1);
    const message = `the server does not serve ${qualifiedKind(list)}${hint}`;
    if (hint) this.notes.markIncomplete(message);
    else this.notes.warn(message);
  }

  private async *judgeList(list: PlannedList<ObjectJudge>, seen?: Set<string>): AsyncGenerator<JudgedObject[]> {
    const { cluster, scope, notes } = this;
    const find = (version: string) => cluster.kinds.resourceOf({ ...list, version }, LIMITS).catch(ignoreNotFound);
    const resource = await find(list.version);
    if (!resource) {
      if (!(await find('*'))) return this.noteUnserved(list);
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
