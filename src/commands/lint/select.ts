// Which findings are shown: those that no waiver covers and the base did not have, once for all their versions.
import { canonical } from '../../engine/cel/index.js';
import { versionNames } from '../../engine/crd/index.js';
import { canonicalJson, groupBy, type SourceDocument, stringAt, valueAt } from '../../model/index.js';
import { isWithin, type LintConfig } from './config.js';
import { type LintDiagnostic, nameOf, ruleKeysOf } from './diagnostic.js';
import { mergeVersions } from './versions.js';

export interface ShownFindings {
  diagnostics: LintDiagnostic[];
  /** How many findings were left out, as turned off, as accepted or as already in the base. */
  disabled: number;
  accepted: number;
  inherited: number;
}

/** Whether a finding is left out for one of its versions, or for none in particular. */
type LeavesOut = (diagnostic: LintDiagnostic, version: string | undefined) => boolean;

function without(diagnostics: readonly LintDiagnostic[], test: LeavesOut): LintDiagnostic[] {
  return diagnostics.flatMap((diagnostic) => {
    const versions = diagnostic.versions?.filter((version) => !test(diagnostic, version));
    if (versions === undefined) return test(diagnostic, undefined) ? [] : diagnostic;
    return versions.length > 0 ? { ...diagnostic, versions } : [];
  });
}

function ruleOf(diagnostic: LintDiagnostic): string {
  const keys = ruleKeysOf(diagnostic);
  return canonical(diagnostic.rule ?? String((keys && valueAt(diagnostic.at.source.value, [...keys, 'rule'])) ?? ''));
}

function isWaived({ disable }: LintConfig): LeavesOut {
  return (diagnostic, version) => {
    const { code, at, path } = diagnostic;
    return disable.some(
      (entry) =>
        entry.check === code &&
        (entry.files === undefined || isWithin(at.source.file ?? '', entry.files)) &&
        (entry.crd === undefined || entry.crd === nameOf(at.source)) &&
        (entry.version === undefined || entry.version === version) &&
        (entry.path === undefined || entry.path === path) &&
        (entry.rule === undefined || canonical(entry.rule) === ruleOf(diagnostic)),
    );
  };
}

function identityOf({ code, at: { source }, path, message, identity = message }: LintDiagnostic): string {
  const [kind, namespace] = [stringAt(source.value, 'kind'), stringAt(source.value, 'metadata', 'namespace')];
  return JSON.stringify([code, kind, namespace, nameOf(source), path, identity]);
}

/** A version that the base lacked inherits the warnings of those that it had. */
function isInherited(before: readonly LintDiagnostic[]): LeavesOut {
  const known = groupBy(before, identityOf);
  const isNew = (version: string, { value }: SourceDocument): boolean => !versionNames(value).includes(version);
  return (diagnostic, version) =>
    diagnostic.severity === 'warning' &&
    (known.get(identityOf(diagnostic)) ?? []).some(
      ({ versions, at }) => version === undefined || versions?.includes(version) || isNew(version, at.source),
    );
}

/** A break that is in no one version, such as a new kind, is in all of them. */
function softenAlpha(diagnostic: LintDiagnostic): LintDiagnostic {
  const { code, severity, at, versions = versionNames(at.source.value), notes = [] } = diagnostic;
  const isAlpha = versions.length > 0 && versions.every((version) => /^v\d+alpha\d+$/.test(version));
  if (!isAlpha || (severity !== 'error' && !diagnostic.isUnknown) || !code.startsWith('compat/')) return diagnostic;
  const note = `alphaBreaks ${severity === 'error' ? 'makes this a warning' : 'lets this pass'}`;
  return { ...diagnostic, severity: 'warning', isUnknown: false, notes: [...notes, note] };
}

/** The first ten hex digits of 64-bit FNV-1a. Loading node:crypto would add a twentieth to a small run. */
function digestOf(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of Buffer.from(text)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(16).padStart(16, '0').slice(0, 10);
}

/** The id of a change leaves out its file, its line, and whatever the search or the solver found. */
function withId(diagnostic: LintDiagnostic): LintDiagnostic {
  const { code, at, path, message, identity = message, change, versions } = diagnostic;
  const [family, name] = code.split('/');
  if (family !== 'compat') return diagnostic;
  const digest = digestOf(canonicalJson([versions?.toSorted(), path, identity, change, nameOf(at.source), code]));
  return { ...diagnostic, id: `${name}-${digest}` };
}

/** `before` holds the findings of the base. */
export function select(
  all: readonly LintDiagnostic[],
  before: readonly LintDiagnostic[],
  config: LintConfig,
): ShownFindings {
  const rated = config.alphaBreaks === 'warning' ? all.map(softenAlpha) : all;
  const wanted = without(rated, isWaived(config));
  const fresh = mergeVersions(without(wanted, isInherited(before))).map(withId);
  const diagnostics = fresh.filter(({ id }) => !config.accept.some((entry) => entry.id === id));
  const [total, kept] = [mergeVersions(rated).length, mergeVersions(wanted).length];
  return {
    diagnostics,
    disabled: total - kept,
    accepted: fresh.length - diagnostics.length,
    inherited: kept - fresh.length,
  };
}
