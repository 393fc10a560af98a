import { type Crd, CrdError, type CrdOptions, compileCrd, crdKindOf } from '../../engine/crd/index.js';
import { type PolicySet, typecheck } from '../../engine/policy/index.js';
import { builtInKinds, isStableVersion, type ResourceModel, schemaRelease } from '../../engine/schema/index.js';
import type { VapSet } from '../../engine/vap/index.js';
import {
  coversGroupKind,
  coversKind,
  DEFAULT_KUBE_VERSION,
  type Diagnostic,
  DiagnosticError,
  formatDiagnostic,
  type GroupKind,
  InputError,
  isBuiltIn,
  type KubeVersion,
  kindOf,
  qualifiedKind,
  suggestOrList,
} from '../../model/index.js';
import { type Document, displayName, findFiles, readDocuments } from '../files/index.js';
import { classify } from './classify.js';
import { isInBuiltin } from './policies.js';

/** The CRDs in a file or folder. */
export function crdsIn(path: string): Document[] {
  return findFiles([path])
    .flatMap(readDocuments)
    .filter((document) => classify(document) === 'crd');
}

/** The CRDs that define any of these kinds, whose group may be `*`. */
export function crdsDefining(kinds: readonly GroupKind[], crds: readonly Document[]): Document[] {
  return crds.filter((crd) => kinds.some((kind) => coversGroupKind(kind, crdKindOf(crd.value))));
}

/** The CRDs of the policies' params, which give those their scope and defaults. */
export function paramCrdsIn(crds: readonly Document[], { policies }: VapSet): Document[] {
  return crdsDefining(
    policies.flatMap(({ paramKind }) => paramKind ?? []),
    crds,
  );
}

/** The one CRD in a file or folder that defines any of these kinds. With no kinds, the one CRD there. */
export function findCrd(path: string, kinds: readonly GroupKind[], crds: readonly Document[] = crdsIn(path)): Document {
  const [found, another] = kinds.length === 0 ? crds : crdsDefining(kinds, crds);
  const wanted = kinds.map(qualifiedKind).join(' or ');
  const forKinds = wanted && ` for ${wanted}`;
  if (another) {
    const reason = `a second CRD${forKinds}, after the one in ${found?.file}; give just one`;
    throw new InputError(reason, another.file, another.locate([]));
  }
  if (found) return found;
  const defined = crds.slice(0, 10).map(({ value }) => qualifiedKind(crdKindOf(value)));
  throw new InputError(
    `holds no CustomResourceDefinition${forKinds}${suggestOrList(wanted, defined)}`,
    displayName(path),
  );
}

/**
 * The built-in kinds that the policies name, to match or as context. An alpha or beta version counts only if it is named.
 * For a Kubernetes that is newer than the schemas there are none, as it may have more fields.
 */
export function builtInModelsFor(
  { policies, gates }: PolicySet,
  kubeVersion: KubeVersion = DEFAULT_KUBE_VERSION,
): ResourceModel[] {
  const named = [...policies, ...gates]
    .flatMap(({ matches, context }) => [...matches, ...Object.values(context).map((one) => kindOf(one))])
    .filter((kind) => isBuiltIn(kind) && kind.kind !== '*');
  if (named.length === 0 || schemaRelease(kubeVersion) !== kubeVersion) return [];
  return builtInKinds(kubeVersion).filter((model) =>
    named.some((kind) => coversKind(kind, model) && (kind.version !== '*' || isStableVersion(model.version))),
  );
}

/**
 * What these schemas show to be wrong with the policies, beyond their warnings at load. Throws if a rule cannot work as
 * written, unless it is a built-in's: that serves many releases of a CRD, and a user cannot mend it.
 */
export function requireFit(set: PolicySet, models: readonly ResourceModel[]): Diagnostic[] {
  if (models.length === 0) return [];
  const shown = new Set(set.warnings.map(formatDiagnostic));
  const found = typecheck(set, { models });
  const errors = found.filter(({ severity, at }) => severity === 'error' && !isInBuiltin(at));
  if (errors.length > 0) throw new DiagnosticError(errors);
  return found.filter((one) => !shown.has(formatDiagnostic(one)));
}

/** Compiles a CRD. If the API server would refuse it, the error gives each cause its line. */
export function compileCrdDocument({ value, file, locate }: Document, options: CrdOptions): Crd {
  try {
    return compileCrd(value, options);
  } catch (error) {
    if (!(error instanceof CrdError)) throw error;
    const lines = error.causes.map(
      ({ keys, offset, detail, field }) => new InputError(`${field}: ${detail}`, file, locate(keys, offset)).message,
    );
    throw new Error(['the API server would refuse this CRD:', ...lines].join('\n'));
  }
}
