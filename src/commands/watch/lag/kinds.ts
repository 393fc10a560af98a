// Which resources `--lag` delays, and by how much.

import type { CompiledPolicy } from '../../../engine/policy/index.js';
import { type Cluster, findKind, suggestKind } from '../../../sources/cluster/index.js';
import type { GroupResource } from './api-request.js';

/** One `--lag`. */
export interface LagRule {
  /** A name that kubectl takes, or `own` for the kinds that the policies match. */
  kind: string;
  delayMs: number;
}

const OWN = 'own';
/** A late Lease would cost a controller its leadership, and no controller acts on Events. */
const NEVER_LATE = [
  { group: 'coordination.k8s.io', version: 'v1', kind: 'Lease', plural: 'leases' },
  { group: '', version: 'v1', kind: 'Event', plural: 'events', shortNames: ['ev'] },
  { group: 'events.k8s.io', version: 'v1', kind: 'Event', plural: 'events', shortNames: ['ev'] },
];

export const isNeverLate = (name: string): boolean => findKind(NEVER_LATE, name) !== undefined;

export class LaggedKinds {
  private readonly known = new Map<string, LagRule | undefined>();
  private readonly named: LagRule[];
  private readonly own: LagRule | undefined;

  constructor(
    private readonly cluster: Cluster,
    private readonly policies: readonly CompiledPolicy[],
    rules: readonly LagRule[],
  ) {
    this.named = rules.filter(({ kind }) => kind !== OWN);
    this.own = rules.findLast(({ kind }) => kind === OWN);
  }

  isMatched({ group, resource }: GroupResource): boolean {
    return this.policies.some(({ matches }) =>
      matches.some((match) => ['*', group].includes(match.group) && ['*', resource].includes(match.resource)),
    );
  }

  /** A kind that is named goes before `own`. Its CRD may be newer than the run, so it is looked up at its first watch. */
  async ruleFor(target: GroupResource): Promise<LagRule | undefined> {
    if (NEVER_LATE.some(({ group, plural }) => group === target.group && plural === target.resource)) return undefined;
    return (await this.namedRuleFor(target)) ?? (this.isMatched(target) ? this.own : undefined);
  }

  /** A warning for each name that the server does not have now. */
  async unknownNames(): Promise<string[]> {
    if (this.named.length === 0) return [];
    const { kinds } = await this.cluster.kinds.catalog({});
    return this.named
      .filter(({ kind }) => !findKind(kinds, kind))
      .map(({ kind }) => `--lag: the server has no resource type "${kind}" yet${suggestKind(kinds, kind)}`);
  }

  private async namedRuleFor({ group, resource }: GroupResource): Promise<LagRule | undefined> {
    const key = `${resource}.${group}`;
    if (this.named.length === 0 || this.known.has(key)) return this.known.get(key);
    const { kinds } = await this.cluster.kinds.catalog({});
    const served = kinds.find((one) => one.group === group && one.plural === resource);
    const rule = this.named.findLast(({ kind }) => {
      const found = findKind(kinds, kind);
      return found?.group === group && found.kind === served?.kind;
    });
    if (served) this.known.set(key, rule);
    return rule;
  }
}
