// What the runner needs of a suite, whichever format it is written in.
import type { Diagnostic, KubeObject, Origin } from '../../model/index.js';
import type { MutationSite } from './mutation/sites.js';
import type { TestObserver, TestSubject } from './subject.js';
import type { MutantName, Suggestion, TestFailure } from './types.js';

export interface Test {
  name: string;
  crd?: string;
  /** Why it is not run. */
  skip?: string | undefined;
  subject: TestSubject;
  /** Limits of its result, once it has run. */
  notes?: ReadonlySet<string>;
  line(): number;
  /** The objects that it writes, once it has run. */
  written(): KubeObject[];
  /**
   * Runs against `subject` or a mutant of it. A failure is a function, as explaining it costs more than finding it.
   * Throws for a mistake in the test itself.
   */
  run(subject: TestSubject, observer?: TestObserver): (() => TestFailure) | undefined;
}

/** An entry under `equivalent`. */
export interface EquivalenceMark extends MutantName {
  reason: string;
  origin: Origin;
}

/** A surviving mutant, for which a test is sought that passes on `subject` and fails on `mutant`. */
export interface MutantSearch {
  subject: TestSubject;
  mutant: TestSubject;
  site: MutationSite;
  /** The changed expression. */
  text: string;
  /** A name for the test. */
  name: string;
  /** About how many candidates to try. */
  effort: number;
}

export interface SuggestedTest {
  suggestion: Suggestion;
  /** As it would be read once pasted, and run: on each version or variant. */
  tests: Test[];
}

export interface Suite {
  file: string;
  tests: Test[];
  marks: EquivalenceMark[];
  warnings: Diagnostic[];
  /** Tests that may kill a mutant, the best first. The search is loaded on demand, since only survivors need it. */
  candidates(target: MutantSearch): Promise<Iterable<SuggestedTest>>;
}

export function subjectsOf(suites: readonly Suite[]): TestSubject[] {
  return [...new Set(suites.flatMap(({ tests }) => tests.map(({ subject }) => subject)))];
}
