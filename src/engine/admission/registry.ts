import { type GroupKind, qualifiedKind } from '../../model/index.js';
import type { Crd } from '../crd/index.js';

/** Gives the CRD that judges a kind, if there is one. */
export type CrdRegistry = (kind: GroupKind) => Crd | undefined;

/** Of two CRDs for one kind, the later counts. */
export function registryOf(crds: readonly Crd[]): CrdRegistry {
  const byKind = new Map(crds.map((crd) => [qualifiedKind(crd), crd]));
  return (kind) => byKind.get(qualifiedKind(kind));
}
