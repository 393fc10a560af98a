import { displayName } from '../input/index.js';
import { Trace } from './coverage.js';
import { candidatesIn, suitesIn } from './discover.js';
import { noticeOf } from './notice.js';
import { loadOpenshiftSuite } from './openshift/load.js';
import { Variants } from './openshift/variants.js';
import { Loaded, loadStory } from './story/load.js';
import type { Suite, Test } from './suite.js';
import type { CaseResult, Mismatch, Notice, TestOptions, TestReport } from './types.js';

function messageOf({ summary, expected, actual, notes = [] }: Mismatch): string {
  const sides = expected === undefined ? [] : [`expected: ${expected}`, `actual: ${actual}`];
  return [summary, ...sides, ...notes].join('\n');
}

class Run {
  readonly cases: CaseResult[] = [];
  readonly warnings: Notice[] = [];
  /** By message, since a broken policy or CRD is met once for each suite that names it. */
  readonly errors = new Map<string, Notice>();
  readonly trace: Trace | undefined;
  /** Kept only with a trace: they hold every CRD. */
  readonly suites: Suite[] = [];
  private readonly variants: Variants;
  private readonly loaded = new Loaded();

  constructor(private readonly options: TestOptions) {
    this.trace = options.coverage || options.mutate ? new Trace() : undefined;
    this.variants = new Variants(options);
  }

  paths(paths: readonly string[]): void {
    const { options } = this;
    // A missing path is found first, so that it does not hide the others.
    const usable = paths.filter((path) => this.attempt(path, () => paths.length === 1 || candidatesIn([path])));
    const candidates = this.attempt(usable[0] ?? '', () => candidatesIn(usable)) ?? [];
    for (const [index, candidate] of candidates.entries()) {
      options.progress?.('suites', index, candidates.length);
      for (const { format, document } of this.attempt(candidate.file, () => suitesIn(candidate)) ?? []) {
        const suite = this.attempt(candidate.file, () =>
          format === 'story' ? loadStory(document, options, this.loaded) : loadOpenshiftSuite(document, this.variants),
        );
        if (suite) this.suite(suite);
      }
    }
  }

  complain(notice: Notice): void {
    this.errors.set(notice.message, notice);
  }

  private attempt<T>(file: string, work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      this.complain(noticeOf(error, displayName(file)));
      return undefined;
    }
  }

  private suite(suite: Suite): void {
    const { file } = suite;
    const filter = this.options.filter?.toLowerCase() ?? '';
    const tests = suite.tests.filter(({ name }) => [name, file].some((text) => text.toLowerCase().includes(filter)));
    if (tests.length > 0 || filter === '') this.warnings.push(...suite.warnings);
    for (const test of tests) this.cases.push(this.test(test, file));
    if (this.trace && tests.length > 0) this.suites.push({ ...suite, tests });
  }

  private test(test: Test, file: string): CaseResult {
    const { name, crd, skip } = test;
    if (skip !== undefined) return { file, name, status: 'skipped', crd, line: test.line(), message: skip, seconds: 0 };
    const started = performance.now();
    let failure: Mismatch | undefined;
    try {
      failure = test.run(test.subject, this.trace?.witness(test))?.();
    } catch (error) {
      const notice = noticeOf(error, file);
      this.complain(notice);
      failure = { line: test.line(), summary: `cannot run: ${notice.message}` };
    }
    const seconds = Math.round((performance.now() - started) * 1000) / 1e6;
    if (!failure) return { file, name, status: 'passed', crd, seconds };
    return { file, name, status: 'failed', crd, line: failure.line, message: messageOf(failure), failure, seconds };
  }
}

function whyNothingRan(paths: readonly string[], filter: string | undefined, skipped: number): string {
  if (skipped > 0) return 'every test is skipped';
  const where = paths.map(displayName).join(', ');
  return filter === undefined ? `no tests found in ${where}` : `no test in ${where} matches the filter "${filter}"`;
}

/** Finds and runs the suites in these files and folders. A file that cannot be used becomes one of the `errors`. */
export async function runSuites(paths: readonly string[], options: TestOptions): Promise<TestReport> {
  const run = new Run(options);
  run.paths(paths);
  const { cases, warnings, trace, suites } = run;
  const count = (status: CaseResult['status']): number => cases.filter((one) => one.status === status).length;
  const [passed, failed, skipped] = [count('passed'), count('failed'), count('skipped')];
  const file = displayName(paths[0] ?? '');
  if (passed + failed + run.errors.size === 0)
    run.complain({ file, message: whyNothingRan(paths, options.filter, skipped) });

  const extras: Pick<TestReport, 'coverage' | 'mutants'> = {};
  if (trace && options.coverage) {
    extras.coverage = trace.coverage([...new Set(suites.flatMap(({ tests }) => tests.map(({ subject }) => subject)))]);
  }
  if (trace && options.mutate && failed + run.errors.size > 0) {
    warnings.push({ file, message: 'no mutants were run: every test must pass first' });
  } else if (trace && options.mutate) {
    const { runMutants } = await import('./mutation/run.js');
    const { mutants, stale } = await runMutants(suites, trace, options);
    extras.mutants = mutants;
    const { maxSuggestions = 0 } = options;
    if (maxSuggestions > 0 && mutants.filter(({ status }) => status === 'survived').length > maxSuggestions) {
      warnings.push({
        file,
        message: `tests were sought for the first ${maxSuggestions} survivors; name fewer suites, or raise --max-suggestions`,
      });
    }
    for (const notice of stale) run.complain(notice);
  }
  return { passed, failed, skipped, cases, errors: [...run.errors.values()], warnings, ...extras };
}
