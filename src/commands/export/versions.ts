// Which version of a kind to register depends on the schemas of all its versions. They come from files or from the cluster.
import { readCrd } from '../../engine/crd/index.js';
import { type CompiledPolicy, type Match, setOf, versionFits, withFittingVersions } from '../../engine/policy/index.js';
import { coversKind, InputError, isBuiltIn, type KubeVersion, listed, qualifiedKind } from '../../model/index.js';
import type { ConnectOptions } from '../../sources/cluster/index.js';
import { builtInModelsFor, crdsDefining, crdsIn, isInBuiltin } from '../../sources/load/index.js';

export interface VersionSources {
  /** A file or folder of CRDs. With none, the cluster is asked. */
  crd: string | undefined;
  cluster: ConnectOptions;
  kubeVersion: KubeVersion | undefined;
  /** Whether the user gave kinds to the built-in policies. */
  hasMatch: boolean;
}

interface FoundCrds {
  crds: unknown[];
  /** Why a CRD is not among them. */
  lack: string;
}

/** The kinds that a built-in policy names by itself have one version, so the default export needs no cluster. */
function customMatches({ matches, definition }: CompiledPolicy, hasMatch: boolean): Match[] {
  if (!hasMatch && isInBuiltin(definition.match.origin)) return [];
  return matches.filter((match) => match.group !== '*' && match.kind !== '*' && !isBuiltIn(match));
}

function fromFiles(path: string, policies: readonly CompiledPolicy[]): FoundCrds {
  const matches = policies.flatMap((policy) => policy.matches);
  const crds = crdsDefining(matches, crdsIn(path)).map(({ value }) => value);
  if (crds.length === 0) throw new InputError('it has no CRD of a kind that the policies match', path);
  return { crds, lack: `not in ${path}` };
}

/** It is an error only if the user named the cluster that cannot be read. */
async function fromCluster(options: ConnectOptions, matches: readonly Match[]): Promise<FoundCrds> {
  if (matches.length === 0) return { crds: [], lack: '' };
  try {
    const { Cluster, readCrdOf } = await import('../../sources/cluster/index.js');
    const cluster = await Cluster.connect(options);
    const kinds = new Map(matches.map((match) => [qualifiedKind(match), match]));
    const crds = await Promise.all(Array.from(kinds.values(), (kind) => readCrdOf(cluster, kind)));
    return { crds: crds.filter((crd) => crd !== undefined), lack: `not on ${cluster.server}` };
  } catch (error) {
    if (options.kubeconfig !== undefined || options.context !== undefined) throw error;
    return { crds: [], lack: (error as Error).message };
  }
}

/** The policies as they are to be registered, and a note on the kinds whose writes may still be missed. */
export async function fittedToVersions(
  policies: readonly CompiledPolicy[],
  { crd, cluster, kubeVersion, hasMatch }: VersionSources,
): Promise<{ policies: CompiledPolicy[]; notes: string[] }> {
  const custom = policies.flatMap((policy) => customMatches(policy, hasMatch));
  const { crds, lack } = crd === undefined ? await fromCluster(cluster, custom) : fromFiles(crd, policies);
  const models = [...crds.flatMap((one) => readCrd(one).versions), ...builtInModelsFor(setOf(policies), kubeVersion)];
  const unknown = custom.filter((match) => !models.some((model) => coversKind({ ...match, version: '*' }, model)));
  const kinds = listed([...new Set(unknown.map(qualifiedKind))]);
  const note = `no CRD was read for ${kinds} (${lack}); if a kind has versions that differ, writes in some of them may not be judged, so give its CRD with --crd`;
  return {
    policies: withFittingVersions(policies, (policy) => versionFits(policy, { models })),
    notes: unknown.length > 0 ? [note] : [],
  };
}
