// Which kinds to list, and in which versions, so that each policy, gate or CRD sees each of its objects once.
import {
  apiVersionOf,
  coversKind,
  type GroupVersionKind,
  groupBy,
  isBuiltIn,
  kindOf,
  qualifiedKind,
} from '../../model/index.js';
import { ApiError, type CallLimits, type Cluster } from './client.js';

interface ListReader {
  name: string;
  /** Any part may be `*`. Of several versions of one kind, the first that the server has is listed. */
  matches: readonly (GroupVersionKind & { subresource?: string })[];
}

/** One version of one kind. The version `*` is the one that the server prefers. */
export interface PlannedList<Reader> extends GroupVersionKind {
  readers: Reader[];
  /** Only a wildcard on `/status` covers the kind, which has no such subresource. Its objects count if they have a status. */
  needsStatus: boolean;
}

type KindUse<Reader> = GroupVersionKind & { reader: Reader; needsStatus?: boolean };

export function isWildcard({ group, kind }: GroupVersionKind): boolean {
  return group === '*' || kind === '*';
}

/** One list for each version of each kind. */
function listsFor<Reader>(uses: readonly KindUse<Reader>[]): PlannedList<Reader>[] {
  return Array.from(groupBy(uses, (use) => `${apiVersionOf(use)}/${use.kind}`).values(), (all) => {
    const { group, version, kind } = all[0] as KindUse<Reader>;
    const needsStatus = all.every((use) => use.needsStatus);
    return { group, version, kind, readers: all.map(({ reader }) => reader), needsStatus };
  });
}

/**
 * A wildcard stands for the kinds that the server has now, and `incomplete` says where those could not be learnt. A
 * kind that is named gets a list even if it is not served, since the caller may wait for it. A wildcard on
 * `/status` also stands for the custom kinds that have no such subresource, whose status any write may set.
 */
export async function planLists<Reader extends ListReader>(
  cluster: Cluster,
  readers: readonly Reader[],
  limits: CallLimits,
): Promise<{ lists: PlannedList<Reader>[]; incomplete: string[] }> {
  const catalog = readers.some(({ matches }) => matches.some(isWildcard)) && (await cluster.kinds.catalog(limits));
  const incomplete = new Set<string>();
  const wanted = readers.flatMap((reader) =>
    reader.matches.flatMap((match): KindUse<Reader>[] => {
      if (!catalog || !isWildcard(match)) return [{ ...match, reader }];
      for (const group of catalog.unavailable)
        if (match.group === '*' || match.group === group)
          incomplete.add(`${reader.name} cannot judge the group ${group}: its server does not answer`);
      return catalog.kinds
        .filter((one) => coversKind(match, one) && one.canList)
        .map((one) => ({ ...one, version: match.version, reader, needsStatus: !one.hasStatus && !!match.subresource }))
        .filter((one) => !one.needsStatus || (one.canWatch && !isBuiltIn(one)));
    }),
  );
  const firstServed = async (uses: KindUse<Reader>[]): Promise<KindUse<Reader> | undefined> => {
    for (const use of uses) {
      try {
        return { ...use, ...kindOf({ ...(await cluster.kinds.resourceOf(use, limits)) }) };
      } catch (error) {
        if (!(error instanceof ApiError)) throw error;
        // The list will meet the same trouble, and its caller reports it.
        if (error.status !== 404) return use;
      }
    }
    return uses[0];
  };
  const chosen: KindUse<Reader>[] = [];
  for (const ofKind of groupBy(wanted, qualifiedKind).values()) {
    const agree = ofKind.every(({ version }) => version === ofKind[0]?.version);
    for (const reader of new Set(ofKind.map((use) => use.reader))) {
      const own = ofKind.filter((use) => use.reader === reader);
      const first = (agree ? own[0] : await firstServed(own)) as KindUse<Reader>;
      chosen.push({ ...first, needsStatus: own.every((use) => use.needsStatus) });
    }
  }
  return { lists: listsFor(chosen), incomplete: [...incomplete] };
}
