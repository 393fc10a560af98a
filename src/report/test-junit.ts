import { basename } from 'node:path';
import type { CaseResult, Mutant, TestReport } from '../commands/test/index.js';
import { cached } from '../model/index.js';
import { type JunitCase, renderJunit } from './junit.js';
import { renderLines } from './lines.js';
import { coverageSummary, failureDetail, placeText, survivorDetail } from './test-text.js';

function testCase({ name, crd, file, line, seconds, status, message = '', failure }: CaseResult): JunitCase {
  const one = { name: crd ? `${name} [${basename(crd)}]` : name, file, line, seconds };
  const detail = failure && `${placeText(one)}: ${renderLines(failureDetail(failure))}`;
  if (failure) return { ...one, outcome: { kind: 'failure', message, detail } };
  return status === 'skipped' ? { ...one, outcome: { kind: 'skipped', message } } : one;
}

function survivorCase(mutant: Mutant): JunitCase {
  const { file, line, from, to } = mutant;
  const detail = renderLines(survivorDetail(mutant));
  const outcome = { kind: 'failure', message: 'the mutant survived', detail } as const;
  return { name: `${mutant.in}: ${from} -> ${to}`, file, line, outcome };
}

/** One suite for each file. Whatever else fails the run is a case too, so that a CI server shows it. */
export function renderTestJunit(report: TestReport, minCoverage: number | undefined): string {
  const { cases, errors, coverage, mutants = [] } = report;
  const suites = new Map<string, JunitCase[]>();
  const add = (name: string, one: JunitCase): unknown => cached(suites, name, () => []).push(one);
  for (const one of cases) add(one.file, testCase(one));
  for (const { file, line, message } of errors)
    add(file, { name: 'can be run', file, line, outcome: { kind: 'error', message } });
  if (coverage && minCoverage !== undefined) {
    const gaps = coverage.rules.flatMap((rule) =>
      rule.missing.map((outcome) => `${placeText(rule)}: no test saw it ${outcome}: ${rule.name}`),
    );
    const message = coverageSummary(coverage, minCoverage);
    const outcome = { kind: 'failure', message, detail: gaps.join('\n') } as const;
    add('coverage', { name: `at least ${minCoverage}%`, ...(coverage.percent < minCoverage && { outcome }) });
  }
  for (const mutant of mutants) if (mutant.status === 'survived') add('mutants', survivorCase(mutant));
  return renderJunit('statusgate test', suites);
}
