// What the leader makes of a webhook configuration. It writes entries of its own, and leaves the others alone.
import {
  ADDED_WEBHOOK,
  type CompiledPolicy,
  denyingRules,
  namedRegistrations,
  OWN_KINDS,
  type Registration,
  registrations,
  sparingOwnWorkload,
  type VersionFit,
  withFittingVersions,
} from '../../../engine/policy/index.js';
import { fieldOf, type JsonObject, type LabelSelector, sameJson, stringAt, valueAt } from '../../../model/index.js';
import type { ApiObject } from '../../../sources/cluster/index.js';

export type StoredConfiguration = ApiObject & { webhooks?: JsonObject[] };

export interface WantedPolicies {
  policies: readonly CompiledPolicy[];
  fitsOf(policy: CompiledPolicy): readonly VersionFit[];
  /** Names the policy objects that are in force. Undefined if objects are not a source. */
  revision: string | undefined;
}

/** Helm renders no such name. Replicas of 0.1.0 remove these entries, as they must after a rollback. */
const OWN_ENTRY = `.objects${ADDED_WEBHOOK}`;
const CONDITIONS = ['triggers', 'not-statusgate'];

/** The entry that checks statusgate's own objects. It never fails closed, so a policy can be mended with the webhook down. */
const OWN_OBJECTS: Registration & { failurePolicy: string } = {
  name: `policies${ADDED_WEBHOOK}`,
  failurePolicy: 'Ignore',
  rules: [
    {
      apiGroups: ['statusgate.dev'],
      apiVersions: ['v1'],
      resources: OWN_KINDS.flatMap(({ group, resource }) => (group === 'statusgate.dev' ? resource : [])),
      operations: ['CREATE', 'UPDATE'],
    },
  ],
};

const isOwn = ({ name }: JsonObject): boolean => String(name).endsWith(OWN_ENTRY);

export function hasOwnEntries({ webhooks = [] }: StoredConfiguration): boolean {
  return webhooks.some(isOwn);
}

/** Whether policy objects were being served when a leader last wrote it. */
export function servesObjects({ webhooks = [] }: StoredConfiguration): boolean {
  return webhooks.some(({ name }) => name === OWN_OBJECTS.name || name === `policies${OWN_ENTRY}`);
}

/** Whether a replica of 0.1.0 wrote it last. Those register every policy in the first entry and in generated ones. */
export function isRewritten({ webhooks = [] }: StoredConfiguration): boolean {
  return webhooks.some(({ name }) => name === OWN_OBJECTS.name);
}

/** The chart's `clusterPolicies.enabled`. A chart that says so also renders the entries of its own policies. */
export function chartSetting(configuration: StoredConfiguration): boolean | undefined {
  const setting = stringAt(configuration, 'metadata', 'annotations', 'statusgate.dev/cluster-policies');
  return setting === undefined ? undefined : setting === 'true';
}

/** Helm 4 refuses to change a field that another manager owns. This gives up those in entries that are not the leader's. */
export function releasedFields(configuration: StoredConfiguration): unknown[] | undefined {
  const all = (valueAt(configuration, ['metadata', 'managedFields']) ?? []) as JsonObject[];
  const holds = ([key, fields]: [string, unknown]): boolean =>
    key.startsWith('k:') &&
    !key.includes(OWN_ENTRY) &&
    Object.keys(fields as object).some((field) => field !== 'f:clientConfig');
  const kept = all.filter(
    (one) =>
      one.manager !== 'statusgate' || !Object.entries(valueAt(one, ['fieldsV1', 'f:webhooks']) ?? {}).some(holds),
  );
  return kept.length > 0 && kept.length < all.length ? kept : undefined;
}

/** An entry's name follows from its selectors, so whatever else the stored ones hold was added by another manager. */
function withAdditions(wanted: LabelSelector = {}, stored: LabelSelector = {}): LabelSelector {
  const { matchExpressions: found = [] } = stored;
  const missing = (wanted.matchExpressions ?? []).filter((one) => !found.some((other) => sameJson(one, other)));
  return {
    ...stored,
    ...(wanted.matchLabels && { matchLabels: { ...stored.matchLabels, ...wanted.matchLabels } }),
    ...(missing.length > 0 && { matchExpressions: [...missing, ...found] }),
  };
}

/** As the server would store it, with the client settings of `pattern`. */
function entryOf(registration: Registration, pattern: JsonObject, stored: Partial<Registration> = {}): JsonObject {
  const { rules: _, matchConditions: _conditions, ...client } = pattern;
  const namespace = stringAt(pattern, 'clientConfig', 'service', 'namespace');
  const { rules, matchConditions = [], ...rest } = sparingOwnWorkload(registration, namespace);
  const conditions = [
    ...matchConditions,
    ...(stored.matchConditions ?? []).filter(({ name }) => !CONDITIONS.includes(name)),
  ];
  return {
    ...client,
    ...rest,
    namespaceSelector: withAdditions(rest.namespaceSelector, stored.namespaceSelector),
    objectSelector: withAdditions(rest.objectSelector, stored.objectSelector),
    ...(rules.length > 0 && { rules: rules.map((rule) => ({ ...rule, scope: '*' })) }),
    ...(conditions.length > 0 && { matchConditions: conditions }),
  };
}

/** The path tells a replica which policy objects to judge by. */
function expecting(revision: string, pattern: JsonObject): JsonObject {
  const { service, url, ...rest } = pattern.clientConfig as { service?: { path?: string }; url?: string };
  const below = (path = ''): string => `${path.replace(/\/$/, '')}/${revision}`;
  const target = service ? { service: { ...service, path: below(service.path) } } : { url: below(url) };
  return { ...pattern, clientConfig: { ...rest, ...target } };
}

function routesOf(rules: Registration['rules']): string[] {
  return rules.flatMap(({ apiGroups, resources }) => resources.map((resource) => `${apiGroups.join()}/${resource}`));
}

function mayDeny({ rules }: Registration, policies: readonly CompiledPolicy[]): boolean {
  const matches = policies.flatMap((policy) => (denyingRules(policy).length > 0 ? policy.matches : []));
  return rules.some(({ apiGroups, resources }) =>
    matches.some(
      ({ group, resource }) => apiGroups.includes(group) && resources.some((one) => one.split('/')[0] === resource),
    ),
  );
}

/** With `plain`, no path names a revision. With `charted`, the other entries are the chart's, though it does not say so. */
export function webhooksFor(
  configuration: StoredConfiguration,
  { policies, fitsOf, revision }: WantedPolicies,
  { plain, charted }: { plain: boolean; charted: boolean },
): JsonObject[] {
  const { webhooks: stored = [] } = configuration;
  const setting = chartSetting(configuration);
  const fromFiles = policies.filter(({ origin }) => !fieldOf(origin.source, 'inCluster'));
  const [pattern, ...foreign] = stored.filter(({ name }) => !String(name).endsWith(ADDED_WEBHOOK));
  if (!pattern) throw new Error('it has no webhook whose clientConfig to use');
  const others = isRewritten(configuration)
    ? [...registrations(setting === undefined ? [] : fromFiles).map((entry) => entryOf(entry, pattern)), ...foreign]
    : stored.filter((entry) => !isOwn(entry));

  const hasObjects = revision !== undefined && setting !== false;
  const candidates = hasObjects ? policies : fromFiles;
  const sent = new Set(others.flatMap(({ rules = [] }) => routesOf(rules as Registration['rules'])));
  // An upgrade whose policy files were refused still changes the chart's entries.
  const isSent = (policy: CompiledPolicy): boolean =>
    namedRegistrations([policy]).every(({ rules }) => routesOf(rules).every((route) => sent.has(route)));
  const dropped = new Set(fromFiles.flatMap((policy) => (isSent(policy) ? [] : policy.name)));
  const given = new Map(candidates.map(({ name, matches }) => [name, matches]));
  // The chart registers a policy from a file as it is written. It knows neither the schemas nor the cluster's overrides.
  const missed = withFittingVersions(candidates, fitsOf).filter(
    ({ name, matches, definition }) =>
      (setting === undefined && !charted) ||
      (hasObjects && definition.inCluster) ||
      dropped.has(name) ||
      matches.some((match) => !given.get(name)?.includes(match)),
  );
  // The generation tells a return to an earlier revision from that revision's first time.
  const registered = stored.map(
    (entry) => stringAt(entry, 'clientConfig', 'service', 'path') ?? stringAt(entry, 'clientConfig', 'url'),
  );
  const segment =
    registered.map((path) => path?.split('/').at(-1)).find((last) => revision && last?.startsWith(revision)) ??
    `${revision}${configuration.metadata.generation ?? ''}`;
  const own = [...namedRegistrations(missed), ...(hasObjects ? [OWN_OBJECTS] : [])].map((entry) => {
    const name = entry.name?.replace(ADDED_WEBHOOK, OWN_ENTRY);
    const client = hasObjects && !plain && mayDeny(entry, missed) ? expecting(segment, pattern) : pattern;
    return entryOf(
      { ...entry, name },
      client,
      stored.find((one) => one.name === name),
    );
  });
  // Helm puts its entries in an order of its own, which is no reason to write.
  const placeOf = ({ name }: JsonObject): number =>
    stored.findIndex((one) => one.name === name) + 1 || stored.length + 1;
  return [...others, ...own].sort((a, b) => placeOf(a) - placeOf(b));
}
