// Tells a kind that Kubernetes is known to lack from one that it may have.
import { builtInKind, builtInKinds, isStableVersion, schemaRelease } from '../../engine/schema/index.js';
import {
  apiVersionOf,
  type GroupVersionKind,
  isBuiltIn,
  type KubeVersion,
  listed,
  suggest,
} from '../../model/index.js';

/** Removed with no successor. */
const REMOVED_KINDS = ['PodSecurityPolicy', 'PodPreset'];

/** Where a built-in kind of this name is served, or else the name of one that is spelt much like it. */
export function builtInHint(wanted: GroupVersionKind, kubeVersion: KubeVersion): string {
  const stable = builtInKinds(kubeVersion).filter(({ version }) => isStableVersion(version));
  const homes = stable.filter(({ kind }) => kind === wanted.kind).map(apiVersionOf);
  if (homes.length > 0) return ` (${wanted.kind} is in ${listed(homes)})`;
  const siblings = stable.filter(({ group }) => group === wanted.group).map(({ kind }) => kind);
  return suggest(wanted.kind, siblings);
}

/** For a kind that is not in the table of built-in kinds, whether no cluster of this version can have it. */
export function isKnownToLack(wanted: GroupVersionKind, kubeVersion: KubeVersion): boolean {
  const { group, kind, version } = wanted;
  if (REMOVED_KINDS.includes(kind) && (isBuiltIn(wanted) || group === 'extensions')) return true;
  // The group of a CRD has a dot. Tools use groups with none for their own files, so only a built-in name counts.
  if (!isBuiltIn(wanted)) return !group.includes('.') && builtInKinds(kubeVersion).some((one) => one.kind === kind);
  if (schemaRelease(kubeVersion) === kubeVersion) return true;
  // A release that is newer than the table may have new kinds, but no alpha or beta of a version that is stable.
  const stable = builtInKind({ group, kind, version: version.replace(/(?:alpha|beta)\d+$/, '') }, kubeVersion);
  return stable !== undefined;
}
