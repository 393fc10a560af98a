// What the runner needs of a suite, whichever format it is written in.
import type { Site, Subject, Witness } from './subject.js';
import type { Mismatch, MutantName, Notice, Place, Suggestion } from './types.js';

export interface Test {
  name: string;
  crd?: string;
  /** Why it is not run. */
  skip?: string | undefined;
  subject: Subject;
  line(): number;
  /**
   * Runs against `subject` or a mutant of it. A failure is a function, as explaining it costs more than finding it.
   * Throws for a mistake in the test itself.
   */
  run(subject: Subject, witness?: Witness): (() => Mismatch) | undefined;
}

export interface Mark extends MutantName {
  reason: string;
  place(): Place;
}

/** A surviving mutant, for which a test is sought that passes on `subject` and fails on `mutant`. */
export interface Quarry {
  subject: Subject;
  mutant: Subject;
  site: Site;
  /** The changed expression. */
  text: string;
  /** A name for the test. */
  name: string;
  /** About how many candidates to try. */
  effort: number;
}

export interface Suite {
  file: string;
  tests: Test[];
  marks: Mark[];
  warnings: Notice[];
  /** A test to add to this suite. The search is loaded on demand, since only survivors need it. */
  suggest(quarry: Quarry): Promise<Suggestion | undefined>;
}
