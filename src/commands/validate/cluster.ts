// What `validate` asks of a cluster, besides its CRDs.
import { NAMESPACE, type VapSet } from '../../engine/vap/index.js';
import {
  distinctBy,
  type GroupVersionKind,
  KUBE_VERSIONS,
  type KubeObject,
  type KubeVersion,
  parseKubeVersion,
  qualifiedKind,
  stringifyJson,
} from '../../model/index.js';
import { type Cluster, ignoreNotFound, takeSnapshot } from '../../sources/cluster/index.js';
import { type Document, parseDocuments } from '../../sources/files/index.js';

/** The version that the server behaves as. For one that statusgate does not know, the nearest that it does. */
export async function versionOf(cluster: Cluster, warn: (message: string) => void): Promise<KubeVersion> {
  const { minor, emulationMinor } = await cluster.request<{ minor: string; emulationMinor?: string }>(
    'GET',
    '/version',
  );
  const number = Number.parseInt(emulationMinor || minor, 10);
  const known = parseKubeVersion(`1.${number}`);
  if (known) return known;
  const nearest = KUBE_VERSIONS.at(`1.${number}` < KUBE_VERSIONS[0] ? 0 : -1) as KubeVersion;
  warn(`the cluster runs Kubernetes 1.${number}, which is judged as ${nearest}`);
  return nearest;
}

/** None if the kind is not served. */
async function objectsOf(cluster: Cluster, kind: GroupVersionKind): Promise<KubeObject[]> {
  return (await takeSnapshot(cluster, kind, {}).catch(ignoreNotFound)) ?? [];
}

/** The validating and the mutating admission policies, with their bindings. */
export async function admissionPoliciesOf(cluster: Cluster): Promise<Document[]> {
  const kinds = ['Validating', 'Mutating'].flatMap((what) => [
    `${what}AdmissionPolicy`,
    `${what}AdmissionPolicyBinding`,
  ]);
  const lists = kinds.map((kind) => objectsOf(cluster, { group: 'admissionregistration.k8s.io', version: '*', kind }));
  return (await Promise.all(lists)).flat().flatMap((object) => parseDocuments(stringifyJson(object), cluster.server));
}

export function namespacesOf(cluster: Cluster): Promise<KubeObject[]> {
  return objectsOf(cluster, { ...NAMESPACE, version: 'v1' });
}

/** The params of the bound policies, and the LimitRanges, which change Pods. */
export async function policyInputsOf(cluster: Cluster, { bound }: VapSet): Promise<KubeObject[]> {
  const kinds = [
    { group: '', version: 'v1', kind: 'LimitRange' },
    ...bound.flatMap(({ paramKind }) => paramKind ?? []),
  ];
  return (await Promise.all(distinctBy(kinds, qualifiedKind).map((kind) => objectsOf(cluster, kind)))).flat();
}
