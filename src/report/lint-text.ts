// What lint prints beside its diagnostics: witnesses, costs and a summary.
import type { LintResult, ProofRecord, RuleCost, Witness } from '../commands/lint/index.js';
import { counted, groupBy, truncate } from '../model/index.js';
import { bold, dim, type Line } from './lines.js';

const LONGEST_LINE = 300;
const MOST_LINES = 80;
const WIDEST_EXPRESSION = 60;

/** `yaml` writes a value as YAML. */
export function witnessLines(witness: Witness, yaml: (value: unknown) => string, shows?: string): string[] {
  const block = (title: string, value: unknown): string[] => {
    const lines = yaml(value).trimEnd().split('\n');
    const short = lines.length <= MOST_LINES && lines.every((line) => line.length <= LONGEST_LINE);
    const shown = short
      ? lines
      : [
          ...lines.slice(0, MOST_LINES).map((line) => truncate(line, LONGEST_LINE)),
          '# shortened: --format json has all of it',
        ];
    return [`# ${title}`, ...shown];
  };
  const update = witness.subresource ? `update to /${witness.subresource}` : 'update';
  const request = witness.old ? update : 'create';
  const objects = witness.old
    ? [...block('old', witness.old), '---', ...block('new', witness.new)]
    : block('new', witness.new);
  return [
    `witness: ${shows ? `${shows} (${request})` : `the base accepts this ${request}, and the new CRD refuses it`}`,
    ...[...objects, ...(witness.userInfo ? ['---', ...block('userInfo', witness.userInfo)] : [])].map(
      (line) => `  ${line}`,
    ),
    ...witness.causes.map(
      ({ field, message }) =>
        `refused: ${truncate(field === '<nil>' ? message : `${field}: ${message}`, 2 * LONGEST_LINE)}`,
    ),
  ];
}

/** A change that is not proved has a finding, and so needs no line here. */
export function proofLines(proofs: readonly ProofRecord[]): Line[] {
  const lines = proofs.flatMap((proof) => {
    const { check, file, line, path, crd, version } = proof;
    const isChange = check.startsWith('compat/');
    const claim = isChange
      ? `the change to ${path || 'the root'} of ${version} refuses nothing that the base accepts`
      : `the guarantee ${path}${crd ? ` on ${crd} ${version}` : ''}`;
    if (proof.result === 'proved') return `proved: ${claim} (${file}:${line})`;
    if (isChange) return [];
    if (proof.result === 'bounded')
      return `proved only for up to ${proof.bound} items in a list or a map: ${claim} (${file}:${line})`;
    return crd ? [] : `not checked: ${claim}, as ${proof.reason} (${file}:${line})`;
  });
  return lines.length > 0 ? [...lines, ''] : [];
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

export function lintSummary({ diagnostics, linted, disabled, inherited }: LintResult): string {
  const errors = diagnostics.filter(({ severity }) => severity === 'error').length;
  const found = `${counted(errors, 'error')} and ${counted(diagnostics.length - errors, 'warning')}`;
  const leftOut = [
    disabled > 0 && `${disabled} turned off`,
    inherited > 0 && `${inherited} already in the base`,
  ].filter(Boolean);
  const rest = leftOut.length > 0 ? ` (left out: ${leftOut.join(', ')})` : '';
  return `${diagnostics.length > 0 ? found : 'no findings'} in ${counted(linted.length, 'document')}${rest}`;
}
