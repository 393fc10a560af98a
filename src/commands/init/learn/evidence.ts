// What a run shows for and against each rule that might be learned. Only counts and one example of each are kept.
import type { ValidationRule } from '../../../engine/schema/index.js';
import type { JsonObject, KubeObject } from '../../../model/index.js';
import type { Leaves } from './fields.js';

export interface SeenState {
  object: KubeObject;
  /** The scalar fields of `spec` and `status`. */
  leaves: Leaves;
}

/** One update of an object. Before the first state that is known, `old` is empty. */
export interface SeenUpdate {
  old: SeenState;
  next: SeenState;
  /** Tells the object from all others in the input. */
  identity: string;
  /** The object and its resourceVersion, for people. */
  place: string;
  writesStatus: boolean;
}

/**
 * A change has `shown` what a rule is about, such as a field being set; has `held`, where it could have broken the rule;
 * or has `broken` it. `subject` names the rule within its family.
 */
export type RuleTrial = [subject: string[], result: 'shown' | 'held' | 'broken'];

export interface RuleEvidence {
  subject: string[];
  broken: boolean;
  /** Counts of changes. Only status writes count as `held`. */
  shown: number;
  held: number;
  /** The objects that have shown it. */
  objects: Set<string>;
  /** The first change that showed it. */
  example?: SeenUpdate;
}

/** Evidence that nothing contradicts, and that has an example. */
export type Support = Required<RuleEvidence>;

export interface RuleText extends ValidationRule {
  id: string;
  path?: string;
  when?: string;
  message: string;
}

export interface LearnedRule {
  rule: RuleText;
  /** The dotted fields that it reads, outside lists. */
  reads: string[];
  /** One sentence on what the run showed. */
  evidence: string;
  test: {
    place: string;
    /** A real write, cut down to what the rule reads. */
    old: JsonObject;
    next: JsonObject;
    /** A status that breaks the rule if it is written after that, and what it does. */
    bad: [name: string, status: unknown];
  };
}

/** One shape of rule. */
export interface Family {
  trials(change: SeenUpdate): Iterable<RuleTrial>;
  rules(supported: Support[], all: FamilyEvidence): LearnedRule[];
}

/** The evidence of one family on one kind. */
export class FamilyEvidence {
  private readonly bySubject = new Map<string, RuleEvidence>();

  constructor(private readonly family: Family) {}

  observe(change: SeenUpdate): void {
    for (const [subject, result] of this.family.trials(change)) {
      const evidence = this.on(subject) ?? { subject, broken: false, shown: 0, held: 0, objects: new Set() };
      this.bySubject.set(JSON.stringify(subject), evidence);
      if (result === 'broken') evidence.broken = true;
      else if (result === 'held') evidence.held += Number(change.writesStatus);
      else if (!evidence.broken) {
        evidence.shown++;
        evidence.objects.add(change.identity);
        evidence.example ??= change;
      }
    }
  }

  on(subject: string[]): RuleEvidence | undefined {
    return this.bySubject.get(JSON.stringify(subject));
  }

  rules(): LearnedRule[] {
    const isSupported = (one: RuleEvidence): one is Support => !one.broken && one.example !== undefined;
    return this.family.rules([...this.bySubject.values()].filter(isSupported), this);
  }
}
