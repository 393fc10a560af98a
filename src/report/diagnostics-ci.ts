// Diagnostics for a CI system: GitHub's annotations, a SARIF log, or JUnit XML.
import { existsSync } from 'node:fs';
import { dirname, isAbsolute, join, normalize, relative, resolve, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { LintCheck } from '../commands/lint/index.js';
import { cached, type LocatedDiagnostic, printable, rangeOf, stringAt, truncate } from '../model/index.js';
import { detailLines } from './diagnostics-text.js';
import { type JunitCase, renderJunit } from './junit.js';

/** GitHub's limits, in characters. */
const LONGEST_ANNOTATION = 4096;
const LONGEST_DESCRIPTION = 1024;

/** What SARIF says of each code. */
export type SarifRule = Pick<LintCheck, 'code' | 'severity' | 'summary'> & Partial<LintCheck>;

function describe(diagnostic: LocatedDiagnostic): string[] {
  return [diagnostic.message, ...detailLines(diagnostic)];
}

function repositoryOf(folder: string): string | undefined {
  if (existsSync(join(folder, '.git'))) return folder;
  return folder === dirname(folder) ? undefined : repositoryOf(dirname(folder));
}

/** These systems resolve a path from the root of the checkout. Outside any, it is from the working directory. */
function portablePath(file: string): string {
  const roots = existsSync(file) ? [repositoryOf(resolve()), repositoryOf(dirname(resolve(file)))] : [];
  const inside = [...roots, '.']
    .flatMap((root) => (root ? relative(root, file) : []))
    .find((path) => path.split(sep)[0] !== '..');
  return (inside ?? normalize(file)).replaceAll(sep, '/');
}

function encoded(text: string, special: RegExp): string {
  return text.replace(special, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`);
}

/** The exhibit gives way first, from its end, and then the longest lines. The remedy comes last, and must survive. */
function annotationText(diagnostic: LocatedDiagnostic, room: number): string {
  const { exhibit = [] } = diagnostic;
  const textOf = (lines: string[]): string => encoded(lines.join('\n'), /[%\n]/g);
  let lines = describe(diagnostic).map(printable);
  for (let kept = exhibit.length - 1; kept >= 0 && textOf(lines).length > room; kept--) {
    const shortened = [...exhibit.slice(0, kept), '  # shortened: --format json has all of it'];
    lines = describe({ ...diagnostic, exhibit: shortened }).map(printable);
  }
  for (let width = room; width > 8 && textOf(lines).length > room; width = Math.floor(width * 0.9))
    lines = lines.map((line) => truncate(line, width));
  return textOf(lines);
}

/** A workflow command for each diagnostic. */
export function githubAnnotations(diagnostics: readonly LocatedDiagnostic[]): string[] {
  return diagnostics.map((diagnostic) => {
    const { severity, code } = diagnostic;
    const { file, start, end } = rangeOf(diagnostic);
    const properties = {
      file: portablePath(file),
      line: start.line,
      // GitHub takes columns only within one line, and its end column is inclusive.
      ...(end && end.line > start.line ? { endLine: end.line } : { col: start.column }),
      ...(end?.line === start.line && { endColumn: end.column - 1 }),
      title: code,
    };
    const pairs = Object.entries(properties).map(
      ([key, value]) => `${key}=${encoded(printable(String(value)), /[%:,]/g)}`,
    );
    const command = `::${severity} ${pairs.join(',')}::`;
    return command + annotationText(diagnostic, LONGEST_ANNOTATION - command.length);
  });
}

function uriOf(file: string): string {
  const path = portablePath(file);
  return isAbsolute(path) ? pathToFileURL(file).href : path.split('/').map(encodeURIComponent).join('/');
}

/** In a SARIF message, `[text](target)` is a link and `{0}` is a placeholder. */
function literal(text: string): string {
  return text.replace(/\[([^[\]]*)\]\(/g, '\\[$1\\](').replace(/\{\d+\}/g, '{$&}');
}

function sarifRule({ code, severity, optIn, summary, details, bad, good }: SarifRule): object {
  const text = [`${summary}.`, details?.replaceAll('\n', ' ') ?? []].flat().join(' ');
  const help = (quote: (yaml: string) => string): string =>
    bad && good ? `${text}\n\nReported:\n\n${quote(bad)}\n\nNot reported:\n\n${quote(good)}` : text;
  return {
    id: code,
    shortDescription: { text: summary },
    fullDescription: { text: truncate(text, LONGEST_DESCRIPTION) },
    help: { text: help((yaml) => yaml), markdown: help((yaml) => `\`\`\`yaml\n${yaml}\n\`\`\``) },
    defaultConfiguration: { level: severity, enabled: !optIn },
  };
}

/** GitHub follows an alert from commit to commit by this, so it leaves out lines and indexes. */
function fingerprintOf({ code, at: { source }, message, identity = message }: LocatedDiagnostic): string {
  const document = [stringAt(source.value, 'kind'), stringAt(source.value, 'metadata', 'name')];
  return process
    .getBuiltinModule('node:crypto')
    .createHash('sha256')
    .update(JSON.stringify([code, document, identity]))
    .digest('hex')
    .slice(0, 16);
}

export function sarifOf(diagnostics: readonly LocatedDiagnostic[], checks: SarifRule[], version: string): object {
  const rules = checks.map(sarifRule);
  const occurrences = new Map<string, number>();
  const results = diagnostics.map((diagnostic) => {
    const { code, severity, field } = diagnostic;
    const { file, start, end } = rangeOf(diagnostic);
    const region = {
      startLine: start.line,
      startColumn: start.column,
      endLine: end?.line ?? start.line,
      endColumn: end?.column ?? start.column + 1,
    };
    const fingerprint = fingerprintOf(diagnostic);
    const occurrence = (occurrences.get(file + fingerprint) ?? 0) + 1;
    occurrences.set(file + fingerprint, occurrence);
    return {
      ruleId: code,
      ruleIndex: checks.findIndex((check) => check.code === code),
      level: severity,
      message: { text: literal(describe(diagnostic).join('\n')) },
      // The only fingerprint that GitHub reads.
      partialFingerprints: { primaryLocationLineHash: `${fingerprint}:${occurrence}` },
      locations: [
        {
          physicalLocation: { artifactLocation: { uri: uriOf(file) }, region },
          logicalLocations: [{ fullyQualifiedName: field }],
        },
      ],
    };
  });
  return {
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [{ tool: { driver: { name: 'statusgate', version, rules } }, columnKind: 'utf16CodeUnits', results }],
  };
}

/** A suite for each file, with a case for each finding. A finding fails its case if it fails the run. */
export function diagnosticsJunit(
  title: string,
  files: readonly string[],
  diagnostics: readonly LocatedDiagnostic[],
  strict: boolean,
): string {
  const suites = new Map<string, JunitCase[]>(files.map((file) => [file, []]));
  for (const diagnostic of diagnostics) {
    const { code, severity, message } = diagnostic;
    const { file, start } = rangeOf(diagnostic);
    const detail = describe(diagnostic).join('\n');
    const failure = { outcome: { kind: 'failure', message, type: code, detail } } as const;
    const one = { name: `${code} at ${start.line}:${start.column}`, file, line: start.line };
    const cases = cached(suites, file, () => []);
    cases.push({ ...one, ...(strict || severity === 'error' ? failure : { output: detail }) });
  }
  for (const [file, cases] of suites) if (cases.length === 0) cases.push({ name: 'no findings', file });
  return renderJunit(title, suites);
}
