import type { CaseResult, Coverage, Mutant, SourceLine, TestFailure, TestReport } from '../commands/test/index.js';
import { counted, groupBy, truncate } from '../model/index.js';
import { bold, dim, green, type Line, red, valueLines } from './lines.js';

const LONGEST_NAME = 100;
const OUTCOMES: Record<string, string> = {
  pass: 'was true',
  fail: 'was false',
  error: 'could not be evaluated',
  guarded: 'was left out by its "when"',
  ratcheted: 'was false, but forgiven since the value is unchanged',
  lapsed: 'has expired',
};

/** The lines of a text, with `first` before the first and `rest` before the others. */
function prefixed(text: string, first: string, rest = first): string[] {
  return text
    .trimEnd()
    .split('\n')
    .map((line, index) => (index === 0 ? first : rest) + line);
}

export function placeText({ file, line }: SourceLine): string {
  return line === undefined ? file : `${file}:${line}`;
}

export function failureDetail({ summary, expected, actual = '', notes = [], saw = [] }: TestFailure): Line[] {
  const side = (label: string, text: string): string[] => prefixed(text, label.padEnd(10), ' '.repeat(10));
  return [
    summary,
    ...(expected === undefined ? [] : side('expected:', expected).map((line) => green(line))),
    ...(expected === undefined ? [] : side('actual:', actual).map((line) => red(line))),
    ...notes,
    ...saw.flatMap(({ rule, field, outcome, values }) => [
      dim(`${truncate(rule.replace(/\s+/g, ' '), LONGEST_NAME)} ${OUTCOMES[outcome]}${field && ` at ${field}`}:`),
      ...valueLines(values, '  '),
    ]),
  ];
}

export function survivorDetail({ original, mutated, tests, suggestion, killedBySuggestion, mark }: Mutant): Line[] {
  const advice = suggestion
    ? `This test kills it. If it expects what you intend, add it under ${suggestion.under} in ${suggestion.file}:`
    : `${suggestion === null ? 'The search found no test. ' : ''}If no test can kill it, say why under "equivalent" in a suite:`;
  const yaml = suggestion?.yaml ?? mark;
  return [
    ...prefixed(original.trim(), '- ').map((line) => red(line)),
    ...prefixed(mutated.trim(), '+ ').map((line) => green(line)),
    ...(tests === 0 ? ['No test reaches it.'] : []),
    ...(killedBySuggestion ? [dim(`The test suggested above kills it too: ${killedBySuggestion}`)] : []),
    ...(yaml && !killedBySuggestion ? [dim(advice), ...prefixed(yaml, '  ')] : []),
  ];
}

function fileLines(cases: readonly CaseResult[]): Line[] {
  const files = groupBy(cases, ({ file }) => file);
  return Array.from(files, ([file, own]) => {
    const count = (status: string): number => own.filter((one) => one.status === status).length;
    const counts = ['passed', 'failed', 'skipped'].filter(count).map((status) => `${count(status)} ${status}`);
    return [count('failed') > 0 ? red('FAIL') : green('ok  '), ` ${file} `, dim(`(${counts.join(', ')})`)];
  });
}

// The variants of a CRD mostly fail alike, so each way of failing is shown once.
function failureLines(cases: readonly CaseResult[]): Line[] {
  const failed = cases.filter(({ failure }) => failure);
  const alike = groupBy(failed, (one) => [one.file, one.line, one.name, one.message].join('\n'));
  return [...alike.values()].flatMap((group) => {
    const first = group[0] as CaseResult;
    const others = group.length > 1 ? ` and ${group.length - 1} more` : '';
    return [
      '',
      [red('FAIL'), ` ${placeText(first)}: `, bold(first.name)],
      ...(first.crd ? [dim(`  against ${first.crd}${others}`)] : []),
      ...failureDetail(first.failure as TestFailure).map((line) => ['  ', line]),
    ];
  });
}

function coverageLines({ rules }: Coverage): Line[] {
  const rows = rules.map((rule) => {
    const cell = (seen: boolean, outcome: 'pass' | 'fail'): Line =>
      seen ? green('yes ') : rule.missing.includes(outcome) ? red('NO  ') : '-   ';
    const name = `${rule.kind === 'exemption' ? 'exemption ' : ''}${truncate(rule.name, LONGEST_NAME)}`;
    return [cell(rule.passed, 'pass'), '  ', cell(rule.failed, 'fail'), `  ${name}  `, dim(placeText(rule))];
  });
  return ['', bold('pass  fail  rule'), ...rows];
}

export function coverageSummary({ percent, seen, total }: Coverage, minimum: number | undefined): string {
  const short = minimum !== undefined && percent < minimum ? `, below the minimum of ${minimum}%` : '';
  return `${percent}% (${seen} of ${total} outcomes seen)${short}`;
}

function summaryLines(report: TestReport, minCoverage: number | undefined): string[] {
  const { passed, failed, skipped, errors, coverage, mutants } = report;
  const count = (status: Mutant['status']): number => mutants?.filter((mutant) => mutant.status === status).length ?? 0;
  const broken = errors.length > 0 ? `; ${counted(errors.length, 'error')}` : '';
  return [
    `tests:    ${passed} passed, ${failed} failed${skipped > 0 ? `, ${skipped} skipped` : ''}${broken}`,
    ...(coverage ? [`coverage: ${coverageSummary(coverage, minCoverage)}`] : []),
    ...(mutants
      ? [`mutants:  ${count('killed')} killed, ${count('survived')} survived, ${count('equivalent')} marked equivalent`]
      : []),
  ];
}

/** The results. Errors and warnings are left for standard error. */
export function testLines(report: TestReport, minCoverage: number | undefined): Line[] {
  const { cases, coverage, mutants = [] } = report;
  if (cases.length === 0) return [];
  const survivors = mutants.filter(({ status }) => status === 'survived');
  return [
    ...fileLines(cases),
    ...Array.from(new Set(cases.flatMap(({ notes = [] }) => notes)), (note) => dim(`note: ${note}`)),
    ...failureLines(cases),
    ...(coverage ? coverageLines(coverage) : []),
    ...survivors.flatMap((mutant) => [
      '',
      [red('SURVIVED'), ` ${placeText(mutant)}: `, bold(mutant.in), mutant.version ? ` in ${mutant.version}` : ''],
      ...survivorDetail(mutant).map((line) => ['  ', line]),
    ]),
    '',
    ...summaryLines(report, minCoverage),
  ];
}
