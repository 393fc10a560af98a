// A kind is looked for a few times a second, so its CRD can be installed, used and deleted between two looks.
import type { CompiledPolicy } from '../../engine/policy/index.js';
import { coversKind, fieldOf, listAt, type ObjectEvent, qualifiedKind, stringAt } from '../../model/index.js';
import { type ApiObject, type Cluster, Watch } from '../../sources/cluster/index.js';

/** The revisions that created and deleted the CRD of a kind, such as `Widget.example.com`. */
export interface CrdLifetime {
  name: string;
  from: number;
  to: number;
}

const CRD = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };

/** Follows the CRDs of the matched kinds, where that is allowed. */
export class BriefCrds {
  /** Those that were both installed and deleted during the run. */
  readonly lifetimes: CrdLifetime[] = [];
  private readonly matches: CompiledPolicy['matches'];
  private watches: Watch[] = [];
  /** By uid. */
  private readonly installedAt = new Map<unknown, number>();

  constructor(
    private readonly cluster: Cluster,
    policies: readonly CompiledPolicy[],
  ) {
    // The group of a CRD has a dot.
    this.matches = policies.flatMap(({ matches }) => matches).filter(({ group }) => /[.*]/.test(group));
  }

  /** Waits for the first lists. */
  async open(): Promise<void> {
    const names = [...new Set(this.matches.map(({ resource, group }) => `${resource}.${group}`))];
    const handlers = {
      transform: (crd: ApiObject) => this.summaryOf(crd),
      onEvent: (event: ObjectEvent) => this.onEvent(event),
      onTrouble() {},
    };
    this.watches = (names.some((name) => name.includes('*')) ? [undefined] : names).map(
      (name) => new Watch(this.cluster, { ...CRD, name }, handlers, { resume: true, retryMs: 250 }),
    );
    await Promise.all(this.watches.map(({ tried }) => tried));
    for (const watch of this.watches) if (!watch.objects) watch.stop();
  }

  async catchUp(): Promise<void> {
    await Promise.all(this.watches.map((watch) => watch.catchUp()));
  }

  stop(): void {
    for (const watch of this.watches) watch.stop();
  }

  /** A CRD is large, so only its kind's name is kept, and only if a policy matches it. */
  private summaryOf({ metadata: { name, uid, resourceVersion }, spec }: ApiObject): ApiObject {
    const kind = { group: stringAt(spec, 'group') ?? '', kind: stringAt(spec, 'names', 'kind') ?? '' };
    const isMatched = listAt(spec, 'versions').some((one) =>
      this.matches.some(
        (match) =>
          fieldOf(one, 'served') === true && coversKind(match, { ...kind, version: String(fieldOf(one, 'name')) }),
      ),
    );
    return { metadata: { name, uid, resourceVersion }, ...(isMatched && { matched: qualifiedKind(kind) }) };
  }

  /** A list does not tell when a CRD came or went. */
  private onEvent({ type, object, listed }: ObjectEvent): void {
    const uid = fieldOf(object.metadata, 'uid');
    const revision = Number(fieldOf(object.metadata, 'resourceVersion'));
    if (type === 'ADDED' && !listed) this.installedAt.set(uid, revision);
    if (type !== 'DELETED') return;
    const [name, from] = [stringAt(object, 'matched'), this.installedAt.get(uid)];
    this.installedAt.delete(uid);
    if (name && from !== undefined && !listed) this.lifetimes.push({ name, from, to: revision });
  }
}
