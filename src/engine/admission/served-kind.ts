// What an API server would know of a kind: from its CRD, or from the table of built-in kinds.

import {
  apiVersionOf,
  type GroupKind,
  type GroupVersionKind,
  isBuiltIn,
  type KubeObject,
  pluralOf,
  qualifiedKind,
} from '../../model/index.js';
import type { Crd } from '../crd/index.js';
import { builtInKind } from '../schema/index.js';
import type { ServedKind } from '../vap/index.js';

/** Gives the CRD that judges a kind, if there is one. */
export type CrdRegistry = (kind: GroupKind) => Crd | undefined;

/** Of two CRDs for one kind, the later counts. */
export function registryOf(crds: readonly Crd[]): CrdRegistry {
  const byKind = new Map(crds.map((crd) => [qualifiedKind(crd), crd]));
  return (kind) => byKind.get(qualifiedKind(kind));
}

/** Undefined for a custom kind with no CRD. */
export function isNamespaced(kind: GroupKind, crd: Crd | undefined): boolean | undefined {
  if (crd) return crd.model.versions[0]?.namespaced;
  return isBuiltIn(kind) ? (builtInKind({ ...kind, version: '*' })?.namespaced ?? true) : undefined;
}

/** Undefined with no CRD, or one that lacks the object's version. */
export function hasStatusSubresource(crd: Crd | undefined, object: KubeObject): boolean | undefined {
  return crd?.model.versions.find(({ apiVersion }) => apiVersion === object.apiVersion)?.hasStatus;
}

/** `hints` has what the request itself tells, which counts where there is no CRD. */
export function servedKind(
  kind: GroupVersionKind,
  crd: Crd | undefined,
  hints: { plural: string | undefined; namespaced: boolean },
): ServedKind {
  const namespaced = isNamespaced(kind, crd) ?? hints.namespaced;
  if (!crd) {
    // Of the built-in kinds, only HorizontalPodAutoscaler is served in two versions by default.
    const builtIn = kind.kind === 'HorizontalPodAutoscaler' ? ['v2', 'v1'] : [kind.version];
    const versions = isBuiltIn(kind) ? builtIn : undefined;
    return { ...kind, plural: hints.plural ?? pluralOf(kind.kind), namespaced, versions, convert: () => undefined };
  }
  const { definition, versions, convertsByWebhook } = crd.model;
  return {
    ...kind,
    plural: definition.spec.names.plural,
    namespaced,
    versions: versions.map(({ version }) => version),
    convert: (object, version) =>
      convertsByWebhook ? undefined : { ...object, apiVersion: apiVersionOf({ ...kind, version }) },
  };
}
