// The schemas that an API server publishes, and what the type check of a policy makes of them.
import type { CompiledPolicy, KnownSchemas } from '../../../../engine/policy/index.js';
import { type ResourceModel, type Schema, SchemaNode } from '../../../../engine/schema/index.js';
import { cached, coversKind, type GroupVersionKind, groupBy, kindOf } from '../../../../model/index.js';
import { type DiscoveredKind, isWildcard } from '../../../../sources/cluster/index.js';

/** Plain data, which can be sent to a worker. */
export interface PublishedSchemas {
  catalog: { kinds: DiscoveredKind[]; unavailable: Set<string> };
  /** Of the kinds that were asked for, those that have one. */
  schemas: Map<DiscoveredKind, Schema>;
}

/** The kinds that a policy names, in every version that a write may come in. One that it matches only by a wildcard is not typed. */
export function kindsOf({ matches, context }: CompiledPolicy): GroupVersionKind[] {
  const named = matches.filter((match) => !isWildcard(match)).map(({ group, kind }) => ({ group, kind, version: '*' }));
  return [...named, ...Object.values(context).map(({ apiVersion, kind }) => kindOf({ apiVersion, kind }))];
}

/** Gives a function that finds the served kinds among those named. */
export function servedAmong({
  kinds,
}: PublishedSchemas['catalog']): (named: readonly GroupVersionKind[]) => DiscoveredKind[] {
  const byKind = groupBy(kinds, ({ kind }) => kind);
  return (named) =>
    named.flatMap((wanted) => byKind.get(wanted.kind)?.filter((kind) => coversKind(wanted, kind)) ?? []);
}

/** Gives a function that tells what is known of a policy's kinds. A kind with no schema may hold anything. */
export function knownFrom(
  { catalog, schemas }: PublishedSchemas,
  served = servedAmong(catalog),
): (policy: CompiledPolicy) => KnownSchemas {
  const models = new Map<DiscoveredKind, ResourceModel>();
  const modelOf = (kind: DiscoveredKind): ResourceModel =>
    cached(models, kind, () => {
      const origin = { keys: [], version: kind.version, resourceRoot: true, kubeVersion: undefined };
      return { ...kind, root: new SchemaNode(schemas.get(kind) ?? {}, origin) };
    });
  return (policy) => ({ models: served(kindsOf(policy)).map(modelOf), server: catalog });
}
