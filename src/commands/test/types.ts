import type { KubeVersion } from '../../model/index.js';

export interface SourceLine {
  file: string;
  line?: number | undefined;
}

/** An error or a warning, as the report gives it. The message begins with the place. */
export type ReportMessage = SourceLine & { message: string };

/** What one rule or exemption read, on one item. */
export interface EvaluationTrace {
  rule: string;
  field: string;
  outcome: string;
  values: Record<string, unknown>;
}

/** How a test failed. */
export interface TestFailure {
  /** The line of the expectation that was not met. */
  line: number;
  summary: string;
  expected?: string;
  actual?: string;
  notes?: string[];
  saw?: EvaluationTrace[];
}

export interface CaseResult extends SourceLine {
  name: string;
  status: 'passed' | 'failed' | 'skipped';
  /** The CRD file that an openshift/api test ran against. */
  crd?: string | undefined;
  /** Why it failed or was skipped. */
  message?: string;
  failure?: TestFailure;
  /** Limits of the result, such as that a built-in kind was judged without its defaults. */
  notes?: string[];
  seconds: number;
}

export interface CoveredRule extends SourceLine {
  kind: 'rule' | 'exemption';
  name: string;
  /** For a CRD's rule. */
  version?: string | undefined;
  /** Whether a test saw it true, and saw it false. */
  passed: boolean;
  failed: boolean;
  /** The outcomes that can happen but that no test saw. */
  missing: ('pass' | 'fail')[];
}

export interface Coverage {
  /** `seen` of `total` outcomes, rounded down to one decimal. */
  percent: number;
  seen: number;
  total: number;
  rules: CoveredRule[];
}

/** Names one mutant, in the words of an entry under `equivalent`. */
export interface MutantName {
  policy?: string;
  in: string;
  from: string;
  to: string;
  occurrence?: number;
}

export interface Mutant extends SourceLine, MutantName {
  status: 'killed' | 'survived' | 'equivalent';
  /** For a CRD that serves several. */
  version?: string;
  /** The whole expression or keyword, before and after. */
  original: string;
  mutated: string;
  /** How many tests reach the expression. */
  tests: number;
  /** Why it is equivalent. */
  reason?: string;
  /** For a survivor: the entry that would mark it as equivalent, as YAML. */
  mark?: string;
  /** For a survivor: a test that passes now and that it fails. Null if a search found none. */
  suggestion?: Suggestion | null;
  /** In place of `suggestion`: the name of the test, suggested for an earlier survivor, that kills this one too. */
  killedBySuggestion?: string;
}

export interface Suggestion {
  file: string;
  /** The list that it belongs in, such as `spec.tests`. */
  under: string;
  /** One list item. */
  yaml: string;
}

export interface TestReport {
  passed: number;
  failed: number;
  skipped: number;
  cases: CaseResult[];
  /** Files that could not be used. If there is one, the run cannot pass. */
  errors: ReportMessage[];
  /** The place and cause of all that was not run. */
  incomplete: string[];
  warnings: ReportMessage[];
  coverage?: Coverage;
  mutants?: Mutant[];
}

export interface TestOptions {
  /** Runs only the tests whose name or file holds this text, in any case. */
  filter?: string | undefined;
  coverage?: boolean | undefined;
  /** The percentage of coverage below which the run fails. It implies `coverage`. */
  minCoverage?: number | undefined;
  mutate?: boolean | undefined;
  /** For how many survivors, at most, to search for a test that kills them. The default is none. */
  maxSuggestions?: number | undefined;
  kubeVersion?: KubeVersion | undefined;
  /** Called with each file or folder that a suite depends on, before it is read. */
  reads?(path: string): void;
  progress?(what: 'suites' | 'mutants' | 'survivors', done: number, total: number): void;
}
