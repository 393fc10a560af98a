import { type Diagnostic, DiagnosticError, InputError, Ledger, type Outcome, problemOf } from '../../model/index.js';
import { displayName } from '../../sources/files/index.js';
import { CoverageRecorder } from './coverage.js';
import { candidatesIn, suitesIn } from './discover.js';
import { loadOpenshiftSuite } from './openshift/load.js';
import { Variants } from './openshift/variants.js';
import { LoadCache, loadPolicySuite } from './policy-test/load.js';
import { type Suite, subjectsOf, type Test } from './suite.js';
import type { CaseResult, ReportMessage, TestFailure, TestOptions, TestReport } from './types.js';

function messageOf({ summary, expected, actual, notes = [] }: TestFailure): string {
  const sides = expected === undefined ? [] : [`expected: ${expected}`, `actual: ${actual}`];
  return [summary, ...sides, ...notes].join('\n');
}

function diagnosticMessage(diagnostic: Diagnostic): ReportMessage {
  const { file = '', line, message } = problemOf(diagnostic);
  return { file, line, message: `${file}:${line}: ${message}` };
}

/** An error that names no place is put in the file that was being read. */
function errorMessage(error: unknown, file: string): ReportMessage {
  if (error instanceof InputError) return { file: error.file, line: error.line, message: error.message };
  const message = error instanceof Error ? error.message : String(error);
  const first = error instanceof DiagnosticError ? error.diagnostics.slice(0, 1).map(problemOf)[0] : undefined;
  return first?.file ? { file: first.file, line: first.line, message } : { file, message: `${file}: ${message}` };
}

function wantsCoverage({ coverage, minCoverage }: TestOptions): boolean {
  return coverage || minCoverage !== undefined;
}

class SuiteRun {
  readonly ledger = new Ledger();
  readonly cases: CaseResult[] = [];
  readonly warnings: ReportMessage[] = [];
  /** By message, since a broken policy or CRD is met once for each suite that names it. */
  readonly errors = new Map<string, ReportMessage>();
  readonly recorder: CoverageRecorder | undefined;
  /** Kept only for coverage or mutation, since they hold every compiled CRD. */
  readonly suites: Suite[] = [];
  private readonly variants: Variants;
  private readonly loaded = new LoadCache();

  constructor(private readonly options: TestOptions) {
    this.recorder = wantsCoverage(options) || options.mutate ? new CoverageRecorder() : undefined;
    this.variants = new Variants(options);
  }

  paths(paths: readonly string[]): void {
    const { options } = this;
    // A missing path is found first, so that it does not hide the others.
    const usable = paths.filter((path) => this.orError(path, () => paths.length === 1 || candidatesIn([path])));
    const candidates = this.orError(usable[0] ?? '', () => candidatesIn(usable)) ?? [];
    for (const [index, candidate] of candidates.entries()) {
      options.progress?.('suites', index, candidates.length);
      for (const { format, document } of this.orError(candidate.file, () => suitesIn(candidate)) ?? []) {
        const suite = this.orError(candidate.file, () =>
          format === 'statusgate'
            ? loadPolicySuite(document, options, this.loaded)
            : loadOpenshiftSuite(document, this.variants),
        );
        if (suite) this.suite(suite);
      }
    }
  }

  addError(error: ReportMessage): void {
    this.errors.set(error.message, error);
    this.ledger.markIncomplete(error.message);
  }

  private orError<T>(file: string, work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      this.addError(errorMessage(error, displayName(file)));
      return undefined;
    }
  }

  private suite(suite: Suite): void {
    const { file } = suite;
    const filter = this.options.filter?.toLowerCase() ?? '';
    const tests = suite.tests.filter(({ name }) => [name, file].some((text) => text.toLowerCase().includes(filter)));
    this.ledger.found(suite.tests.length);
    this.ledger.outOfScope('left-out-by-user', suite.tests.length - tests.length);
    if (tests.length > 0 || filter === '') this.warnings.push(...suite.warnings.map(diagnosticMessage));
    for (const test of tests) this.cases.push(this.test(test, file));
    if (this.recorder && tests.length > 0) this.suites.push({ ...suite, tests });
  }

  private test(test: Test, file: string): CaseResult {
    const { name, crd, skip } = test;
    if (skip !== undefined) {
      this.ledger.outOfScope('left-out-by-user');
      return { file, name, status: 'skipped', crd, line: test.line(), message: skip, seconds: 0 };
    }
    const started = performance.now();
    let failure: TestFailure | undefined;
    try {
      failure = test.run(test.subject, this.recorder?.observer(test))?.();
      this.ledger.judged();
      if (failure) this.ledger.violations++;
    } catch (error) {
      const reported = errorMessage(error, file);
      this.errors.set(reported.message, reported);
      this.ledger.unjudged(reported.message);
      failure = { line: test.line(), summary: `cannot run: ${reported.message}` };
    }
    const seconds = Math.round((performance.now() - started) * 1000) / 1e6;
    const notes = test.notes?.size ? [...test.notes] : undefined;
    const failed = failure && { line: failure.line, message: messageOf(failure), failure };
    return { file, name, status: failure ? 'failed' : 'passed', crd, ...failed, notes, seconds };
  }
}

function whyNothingRan(paths: readonly string[], filter: string | undefined, skipped: number): string {
  if (skipped > 0) return 'every test is skipped';
  const where = paths.map(displayName).join(', ');
  return filter === undefined ? `no tests found in ${where}` : `no test in ${where} matches the filter "${filter}"`;
}

/** Finds and runs the suites in these files and folders. A file that cannot be used becomes one of the `errors`. */
export async function runTests(paths: readonly string[], options: TestOptions): Promise<Outcome<TestReport>> {
  const run = new SuiteRun(options);
  run.paths(paths);
  const { cases, warnings, recorder, suites, ledger } = run;
  const count = (status: CaseResult['status']): number => cases.filter((one) => one.status === status).length;
  const [passed, failed, skipped] = [count('passed'), count('failed'), count('skipped')];
  const file = displayName(paths[0] ?? '');
  if (passed + failed + run.errors.size === 0)
    run.addError({ file, message: whyNothingRan(paths, options.filter, skipped) });

  const extras: Pick<TestReport, 'coverage' | 'mutants'> = {};
  if (recorder && wantsCoverage(options)) {
    extras.coverage = recorder.coverage(subjectsOf(suites));
    // The tests that could not run might have covered the rest.
    if (run.errors.size === 0 && extras.coverage.percent < (options.minCoverage ?? 0)) ledger.violations++;
  }
  if (recorder && options.mutate && failed + run.errors.size > 0) {
    warnings.push({ file, message: 'no mutants were run: every test must pass first' });
  } else if (recorder && options.mutate) {
    const { runMutants } = await import('./mutation/run.js');
    const { mutants, stale } = await runMutants(suites, recorder, options);
    extras.mutants = mutants;
    const survivors = mutants.filter(({ status }) => status === 'survived').length;
    ledger.violations += survivors;
    const { maxSuggestions = 0 } = options;
    if (maxSuggestions > 0 && survivors > maxSuggestions) {
      const message = `tests were sought for the first ${maxSuggestions} survivors; name fewer suites, or raise --max-suggestions`;
      warnings.push({ file, message });
    }
    for (const entry of stale) run.addError(diagnosticMessage(entry));
  }
  return ledger.close({ passed, failed, skipped, cases, errors: [...run.errors.values()], warnings, ...extras });
}

/** Finds and runs the suites in these files and folders, and gives what `statusgate test --format json` prints. */
export async function runSuites(paths: readonly string[], options: TestOptions = {}): Promise<TestReport> {
  return (await runTests(paths, options)).result;
}
