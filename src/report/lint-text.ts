// What lint prints beside its diagnostics: witnesses, costs and a summary.
import type { LintDiagnostic, LintResult, ProofRecord, RuleCost, Witness } from '../commands/lint/index.js';
import { counted, groupBy, isObject, stringifyJson, truncate } from '../model/index.js';
import { bold, dim, type Line } from './lines.js';

const LONGEST_LINE = 1000;
const LONGEST_CAUSE = 600;
const WIDEST_EXPRESSION = 60;
/** YAML reads these as text with no quotes. */
const PLAIN = /^(?!(?:y|n|yes|no|on|off|true|false|null)$)[a-z][\w./-]*$/i;

/** YAML on one line. */
function flow(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(flow).join(', ')}]`;
  if (!isObject(value)) return typeof value === 'string' && PLAIN.test(value) ? value : stringifyJson(value);
  const entries = Object.entries(value).filter(([, member]) => member !== undefined);
  return `{${entries.map(([key, member]) => `${flow(key)}: ${flow(member)}`).join(', ')}}`;
}

function witnessLines(witness: Witness, shows: string | undefined): string[] {
  const update = witness.subresource ? `update to /${witness.subresource}` : 'update';
  const request = witness.old ? update : 'create';
  const objects = (['old', 'new', 'userInfo'] as const).flatMap((key) =>
    witness[key] ? `  ${key}: ${flow(witness[key])}` : [],
  );
  return [
    `witness: ${shows ? `${shows} (${request})` : `the base accepts this ${request}, and the new CRD refuses it`}`,
    ...objects.map((line) => truncate(line, LONGEST_LINE)),
    ...(objects.some((line) => line.length > LONGEST_LINE) ? ['  # shortened: --format json has all of it'] : []),
    ...witness.causes.map(
      ({ field, message }) =>
        `refused: ${truncate(field === '<nil>' ? message : `${field}: ${message}`, LONGEST_CAUSE)}`,
    ),
  ];
}

/** A finding with its id and its witness as lines of text. */
export function withExhibit(diagnostic: LintDiagnostic): LintDiagnostic {
  const { id, witness, witnessShows, exhibit = [] } = diagnostic;
  const lines = [...(id ? [`id: ${id}`] : []), ...(witness ? witnessLines(witness, witnessShows) : exhibit)];
  return { ...diagnostic, exhibit: lines };
}

/** For findings that are read in one go: those about changes give each remedy once. */
export function withHelpOnce(diagnostics: readonly LintDiagnostic[]): LintDiagnostic[] {
  const said = new Set<string>();
  const isNew = (line: string): boolean => !said.has(line) && Boolean(said.add(line));
  return diagnostics.map((one) => (one.id ? { ...one, help: one.help?.filter(isNew) } : one));
}

/** What is not proved has a finding, and so needs no line here. */
export function proofLines(proofs: readonly ProofRecord[]): Line[] {
  const lines = proofs.flatMap((proof) => {
    const { check, file, line, path, crd, version } = proof;
    if (proof.result !== 'proved') return [];
    const claim = check.startsWith('compat/')
      ? `the change to ${path || 'the root'} of ${version} refuses nothing that the base accepts`
      : `the guarantee ${path} on ${crd} ${version}`;
    return `proved: ${claim} (${file}:${line})`;
  });
  const assumed = new Set(proofs.flatMap(({ assumes }) => (assumes ? `each proof assumes that ${assumes}` : [])));
  return lines.length > 0 ? [...new Set(lines), ...assumed, ''] : [];
}

function share(fraction: number): string {
  if (fraction > 100) return '>10000%';
  return fraction > 0 && fraction < 0.001 ? '<0.1%' : `${(fraction * 100).toFixed(1)}%`;
}

export function costLines(costs: readonly RuleCost[]): Line[] {
  const schemas = groupBy(costs, ({ file, crd, version }) => `${file}: ${crd} ${version}`);
  const row = (cost: string, ofRule: string, ofSchema: string, line: string, rest: string): string =>
    `${cost.padStart(14)} ${ofRule.padStart(8)} ${ofSchema.padStart(10)} ${line.padStart(6)}  ${rest}`;
  return [...schemas].flatMap(([title, rules]) => [
    bold(`${title} uses ${share(rules.reduce((sum, { schemaShare }) => sum + schemaShare, 0))} of its cost limit`),
    dim(row('cost', 'of rule', 'of schema', 'line', 'field: expression')),
    ...rules
      .toSorted((a, b) => b.ruleShare - a.ruleShare)
      .map(({ cost, ruleShare, schemaShare, line, path, expression }) => {
        const source = `${path || '(root)'}: ${truncate(expression.replace(/\s+/g, ' ').trim(), WIDEST_EXPRESSION)}`;
        const amount = cost < 10n ** 14n ? String(cost) : 'unbounded';
        return row(amount, share(ruleShare), share(schemaShare), String(line), source);
      }),
    '',
  ]);
}

export function lintSummary({ diagnostics, linted, disabled, accepted, inherited }: LintResult): string {
  const errors = diagnostics.filter(({ severity }) => severity === 'error').length;
  const found = `${counted(errors, 'error')} and ${counted(diagnostics.length - errors, 'warning')}`;
  const leftOut = [
    disabled > 0 && `${disabled} turned off`,
    accepted > 0 && `${accepted} accepted`,
    inherited > 0 && `${inherited} already in the base`,
  ].filter(Boolean);
  const rest = leftOut.length > 0 ? ` (left out: ${leftOut.join(', ')})` : '';
  return `${diagnostics.length > 0 ? found : 'no findings'} in ${counted(linted.length, 'document')}${rest}`;
}
