// Which versions of a CRD a finding is about, and one finding for all that share it.
import { type CrdModel, versionNames } from '../../engine/crd/index.js';
import { cached, canonicalJson, groupBy, listed, type SourceDocument, sameJson } from '../../model/index.js';
import type { LintDiagnostic } from './diagnostic.js';

const sharing = new WeakMap<CrdModel, boolean>();

/** The server then reads the schema once, and has one name for it. */
export function sharesSchema(model: CrdModel): boolean {
  const [first, ...others] = model.versions.map(({ definition }) => definition.schema);
  return cached(sharing, model, () => others.every((schema) => sameJson(schema, first)));
}

/** Sets `versions` from where a finding is written. With a `model`, one in a schema that all share is about all. */
export function withVersions(diagnostic: LintDiagnostic, model?: CrdModel): LintDiagnostic {
  const [, list, index, part] = diagnostic.at.path;
  if (diagnostic.versions || list !== 'versions' || typeof index !== 'number') return diagnostic;
  const names = versionNames(diagnostic.at.source.value);
  const shared = model && part === 'schema' && sharesSchema(model);
  return { ...diagnostic, versions: shared ? names : names.slice(index, index + 1) };
}

/** The server's refusals stay apart, as they are in its own answer. */
export function mergeVersions(diagnostics: readonly LintDiagnostic[]): LintDiagnostic[] {
  const sources = new Map<SourceDocument, number>(diagnostics.map(({ at }, index) => [at.source, index]));
  let single = 0;
  const groups = groupBy(
    diagnostics,
    ({ code, severity, at, path, message, identity = message, change, isUnknown, versions }) =>
      canonicalJson(
        versions && !code.startsWith('server/')
          ? [sources.get(at.source), code, severity, !isUnknown, path, identity, change]
          : single++,
      ),
  );
  return [...groups.values()].flatMap((group) => {
    // Findings that look alike within one version are different faults.
    const merged: LintDiagnostic[] = [];
    for (const one of group) {
      const twin = merged.findIndex(({ at }) => at.path[2] !== one.at.path[2]);
      const into = merged[twin];
      if (into) merged[twin] = { ...into, versions: [...new Set([...(into.versions ?? []), ...(one.versions ?? [])])] };
      else merged.push(one);
    }
    return merged.map((one) => {
      const { versions = [], notes = [] } = one;
      return versions.length > 1 && one.at.path.length > 2
        ? { ...one, notes: [...notes, `the same holds for versions ${listed(versions)}`] }
        : one;
    });
  });
}
