import type { SkippedRule, Violation } from '../../engine/policy/index.js';
import type { ContextStore } from '../../engine/store/index.js';
import type { GroupVersionKind, KubeObject, Ledger } from '../../model/index.js';

/** For a CRD's refusal, `policy` is the CRD's name and `rule` the server's reason, or `FieldDropped`. */
export interface ScanViolation extends Violation {
  /** `Kind/namespace/name` or `Kind/name`. */
  object: string;
  /** Where the object is, if it came from a file. */
  file?: string;
  line?: number;
}

export interface ScanRow {
  policy: string;
  rule: string;
  /** How many objects break the rule. */
  objects: number;
}

/** All of a scan's result but its violations, which are given as they are found. */
export interface ScanSummary {
  /** How many objects were judged. */
  objects: number;
  /** How many failures an exemption lifted. */
  exempted: number;
  summary: ScanRow[];
  skipped: SkippedRule[];
  /** What the reader of the verdict should know, `incomplete` included. */
  warnings: string[];
  /** What was not read or not judged. With any, finding no violation is no pass. */
  incomplete: string[];
}

export interface ObjectFindings {
  violations: Omit<ScanViolation, 'object'>[];
  exempted: number;
}

/** One policy or one CRD. */
export interface ObjectJudge {
  name: string;
  isCrd?: true;
  /** Any part may be `*`. Of the versions of one kind, the first that a server has is listed. */
  kinds: readonly (GroupVersionKind & { subresource?: string })[];
  /** Undefined for an object that it does not apply to. */
  findingsOn(object: KubeObject): ObjectFindings | undefined;
}

export interface JudgedObject extends ObjectFindings {
  object: string;
  /** Whether it was given before, with the findings of other judges. */
  again?: boolean;
}

export type ScanNotes = Omit<Ledger, 'close'>;

/** A cluster, or files. */
export interface ObjectSource {
  /** Fills the store. What the source cannot answer stays unknown. `given` will go over what it holds. */
  readContext(store: ContextStore, given?: readonly KubeObject[]): Promise<void>;
  /** Judges each object in scope, a few at a time. */
  judgeAll(judges: readonly ObjectJudge[]): AsyncIterable<JudgedObject[]> | Iterable<JudgedObject[]>;
}
