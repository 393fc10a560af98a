import type { Cause } from '../crd/index.js';
import type { ExemptionUse, Violation } from '../policy/index.js';
import type { Palette } from './palette.js';

/** The verdict on one write, as `check --format json` prints it and the library returns it. */
export interface CheckResult {
  allowed: boolean;
  violations: Violation[];
  exemptions: ExemptionUse[];
  /** Why the CRD refused the write. The policies then never see it. */
  causes: Cause[];
  refusedBy?: 'crd' | 'policy';
  /** The policies that match the write. */
  matched: string[];
  /** The API server's own warnings, such as for fields that the CRD prunes. */
  warnings?: string[];
  /** Why policies passed the write over. */
  skipped?: string[];
}

const LONGEST_VALUE = 400;

/** `show` writes a value as JSON. */
export function renderCheck(result: CheckResult, palette: Palette, show: (value: unknown) => string): string {
  const { red, yellow, cyan, green, bold, dim } = palette;
  const at = (field: string): string => field && `${bold(field)}: `;
  const labels = { deny: red('denied'), warn: yellow('warning'), audit: cyan('audit') };
  const lines = [
    ...(result.warnings ?? []).map((warning) => `${yellow('warning')}: ${warning} ${dim('(CRD)')}`),
    ...result.causes.map(({ field, message }) => `${red('denied')}: ${at(field)}${message} ${dim('(CRD)')}`),
    ...result.violations.flatMap(({ action, field, message, policy, rule, saw = {} }) => [
      `${labels[action]}: ${at(field)}${message} ${dim(`(${policy}/${rule})`)}`,
      ...Object.entries(saw).map(
        ([name, value]) => `    ${dim(`${name} =`)} ${value === null ? 'unset' : shorten(show(value))}`,
      ),
    ]),
    ...result.exemptions.map(
      ({ field, reason, policy, exemption, rule }) =>
        `${cyan('exempted')}: ${at(field)}${reason} ${dim(`(${policy}/${exemption} lifts ${rule})`)}`,
    ),
    ...(result.skipped ?? []).map((reason) => dim(reason)),
  ];
  const refusing = new Set(result.violations.filter(({ action }) => action === 'deny').map(({ policy }) => policy));
  const refuser = result.refusedBy === 'crd' ? 'the CRD, before any policy' : `policy ${[...refusing].join(', ')}`;
  lines.push(result.allowed ? green('allowed') : red(`refused by ${refuser}`));
  return `${lines.join('\n')}\n`;
}

function shorten(text: string): string {
  return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}… (--format json shows it all)` : text;
}
