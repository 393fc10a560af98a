// A review does not say which other reviews the same write causes. So where a policy does not fit a served version, the
// webhook configuration is watched, to learn whether such a write is also sent in a version that fits.
import type { Logger } from 'pino';
import {
  ADDED_WEBHOOK,
  type CompiledPolicy,
  type Registration,
  type VersionGap,
  versionGaps,
} from '../../../../engine/policy/index.js';
import { coversGroupKind } from '../../../../model/index.js';
import { type ApiObject, type Cluster, Watch, WEBHOOK_CONFIGURATION } from '../../../../sources/cluster/index.js';
import type { SchemaChecker } from './checker.js';

type Rules = Registration['rules'];

function ownRules({ webhooks = [] }: ApiObject, isOwn: boolean): Rules {
  return (webhooks as Partial<Registration>[])
    .filter(({ name }) => isOwn || name === 'validate.statusgate.dev' || name?.endsWith(ADDED_WEBHOOK))
    .flatMap(({ rules = [] }) => rules);
}

/** Any configuration that takes the resource may be this webhook's, so each of them must name a version that fits. */
function convertedRoutes({ kind, fitting }: VersionGap, resource: string, configurations: readonly Rules[]): string[] {
  return (['', 'status'] as const).filter((subresource) => {
    const name = subresource ? `${resource}/${subresource}` : resource;
    const registered = configurations
      .map((rules) =>
        rules.filter(({ apiGroups, resources }) => apiGroups.includes(kind.group) && resources.includes(name)),
      )
      .filter(({ length }) => length > 0)
      .map((rules) => rules.flatMap(({ apiVersions }) => apiVersions));
    return (
      registered.length > 0 &&
      registered.every((versions) => versions.some((one) => fitting[subresource].includes(one)))
    );
  });
}

export class VersionGaps {
  private policies: readonly CompiledPolicy[] = [];
  /** By policy name. An edited policy keeps those of its last version until it has been checked. */
  private known = new Map<string, VersionGap[]>();
  private watch: Watch | undefined;
  private stopped = false;

  /** With no `name`, every configuration is watched. */
  constructor(
    private readonly cluster: Cluster,
    private readonly name: string | undefined,
    private readonly schemas: SchemaChecker,
    private readonly log: Logger,
    private readonly onChange: (gaps: VersionGap[]) => void,
  ) {}

  /** Call it when the policies change, or what is known of their schemas. */
  update(policies: readonly CompiledPolicy[] = this.policies): void {
    this.policies = policies;
    const gapsOf = (policy: CompiledPolicy): VersionGap[] => {
      const fits = this.schemas.fitsOf(policy);
      return fits ? versionGaps(policy, fits) : (this.known.get(policy.name) ?? []);
    };
    this.known = new Map(policies.map((policy) => [policy.name, gapsOf(policy)]));
    const configurations = (this.watch?.objects ?? []).map(({ rules }) => rules as Rules);
    const gaps = policies.flatMap(({ name, matches }) =>
      (this.known.get(name) ?? []).map((gap) => {
        const match = matches.find((one) => coversGroupKind(one, gap.kind));
        return { ...gap, converted: convertedRoutes(gap, match?.resource ?? '', configurations) };
      }),
    );
    if (!this.stopped && gaps.some(({ rules }) => rules.length > 0)) this.watch ??= this.startWatch();
    this.onChange(gaps);
  }

  stop(): void {
    this.stopped = true;
    this.watch?.stop();
  }

  private startWatch(): Watch {
    const { cluster, name, log } = this;
    return new Watch(
      cluster,
      { ...WEBHOOK_CONFIGURATION, name },
      {
        transform: (object) => ({
          metadata: { name: object.metadata.name, uid: object.metadata.uid },
          rules: ownRules(object, name !== undefined),
        }),
        onChange: () => this.update(),
        onTrouble: (error) => error && log.warn({ cause: error.message }, 'cannot tell which versions are registered'),
      },
    );
  }
}
