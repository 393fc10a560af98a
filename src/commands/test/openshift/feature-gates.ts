// Which variants of a CRD a suite with feature gates applies to.
import { isObject, listAt, suggest, valueAt } from '../../../model/index.js';

const FEATURE_SET = 'release.openshift.io/feature-set';
const MAJOR_VERSION = 'release.openshift.io/major-version';
const PROFILE_PREFIX = 'include.release.openshift.io/';

function annotationsOf(manifest: unknown): Record<string, unknown> {
  const annotations = valueAt(manifest, ['metadata', 'annotations']);
  return isObject(annotations) ? annotations : {};
}

function itemsOf(manifest: unknown, annotation: string): string[] {
  return String(annotationsOf(manifest)[annotation] ?? '').match(/[^,\s]+/g) ?? [];
}

function gatesIn(manifest: unknown, state: 'enabled' | 'disabled'): string[] {
  return listAt(manifest, 'status', 'featureGates', 0, state).map((gate) => String(valueAt(gate, ['name'])));
}

/**
 * Whether a cluster that has this CRD has each `Gate` on and each `-Gate` off; or why that cannot be told.
 * `featureGates` gives the FeatureGate manifests, in the order of their file names.
 */
export function hasGates(
  crd: unknown,
  wanted: readonly string[],
  featureGates: () => readonly unknown[],
): boolean | string {
  if (wanted.length === 0) return true;
  const named = itemsOf(crd, FEATURE_SET);
  if (named.includes('CustomNoUpgrade')) return wanted.every((gate) => !gate.startsWith('-'));
  const profiles = Object.entries(annotationsOf(crd)).filter(
    ([key, value]) => key.startsWith(PROFILE_PREFIX) && value === 'true',
  );
  const profile = profiles.map(([key]) => key).sort()[0];
  if (profile === undefined) return true;

  const sets = named.length > 0 ? named : ['Default'];
  const majors = itemsOf(crd, MAJOR_VERSION);
  const shares = (manifest: unknown, annotation: string, ours: string[]): boolean =>
    itemsOf(manifest, annotation).some((item) => ours.includes(item));
  const manifest = featureGates().find(
    (one) =>
      profile in annotationsOf(one) &&
      shares(one, FEATURE_SET, sets) &&
      (majors.length === 0 || shares(one, MAJOR_VERSION, majors)),
  );
  if (!manifest)
    return `need a manifest for ${profile} and ${sets.join(' or ')} in payload-manifests/featuregates, and there is none`;

  const [enabled, disabled] = [gatesIn(manifest, 'enabled'), gatesIn(manifest, 'disabled')];
  const known = [...enabled, ...disabled];
  const unknown = wanted.map((gate) => gate.replace(/^-/, '')).find((name) => !known.includes(name));
  if (unknown !== undefined) return `name an unknown gate, "${unknown}"${suggest(unknown, known)}`;
  return wanted.every((gate) => (gate.startsWith('-') ? disabled.includes(gate.slice(1)) : enabled.includes(gate)));
}
