// What the runner needs of a suite, whichever format it is written in.
import type { Subject, Witness } from './subject.js';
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

/** Looks for a new test that passes on `subject` and fails on `mutant`, starting from these tests of that subject. */
export type Proposer = (search: Search) => Suggestion | undefined;

export interface Search {
  subject: Subject;
  mutant: Subject;
  name: string;
  /** The key of the changed site. */
  site: string;
  /** The changed text. */
  text: string;
}

export interface Suite {
  file: string;
  tests: Test[];
  marks: Mark[];
  warnings: Notice[];
  /** Loaded on demand, since only survivors need it. */
  proposer?(tests: readonly Test[]): Promise<Proposer>;
}
