// Follows each object through the steps of a replay, and gathers the evidence on each kind.
import type { ReplayStep } from '../../../engine/history/index.js';
import {
  cached,
  fieldOf,
  type GroupVersionKind,
  isInteger,
  jsonTypeOf,
  kindOf,
  qualifiedKind,
  sameJson,
  stringAt,
} from '../../../model/index.js';
import { conditionStays } from './conditions.js';
import { generationRises, withinSpec } from './counts.js';
import { FamilyEvidence, type LearnedRule, type SeenState, type SeenUpdate } from './evidence.js';
import { leavesOf } from './fields.js';
import { followsField } from './follows.js';
import { setOnce, valueIsFinal } from './values.js';

const FAMILIES = [conditionStays, valueIsFinal, setOnce, followsField, withinSpec, generationRises];
const NOTHING: SeenState = { object: {}, leaves: new Map() };

export class KindEvidence {
  statusWrites = 0;
  private readonly findings = FAMILIES.map((family) => new FamilyEvidence(family));
  /** By field, its type, or `mixed`. A rule on a field of mixed type could end in an error. */
  private readonly types = new Map<string, string>();

  constructor(readonly kind: GroupVersionKind) {}

  observe(change: SeenUpdate): void {
    this.statusWrites += Number(change.writesStatus);
    for (const [field, value] of change.next.leaves) {
      const type = isInteger(value) ? 'an integer' : jsonTypeOf(value);
      this.types.set(field, (this.types.get(field) ?? type) === type ? type : 'mixed');
    }
    for (const findings of this.findings) findings.observe(change);
  }

  rules(): LearnedRule[] {
    const taken = new Map<string, number>();
    return this.findings
      .flatMap((findings) => findings.rules())
      .filter(({ reads }) => reads.every((field) => this.types.get(field) !== 'mixed'))
      .map((learned) => {
        // Names that differ only in case or punctuation give one id.
        const { id } = learned.rule;
        const count = (taken.get(id) ?? 0) + 1;
        taken.set(id, count);
        return count === 1 ? learned : { ...learned, rule: { ...learned.rule, id: `${id}-${count}` } };
      });
  }
}

export class Learner {
  readonly kinds: Map<string, KindEvidence> = new Map();
  /** By the object's server and name, and then its kind, since a step that deletes it names no group. */
  private readonly latest = new Map<string, Map<string, SeenState>>();

  readonly observe = ({ type, write, state, gap }: ReplayStep): void => {
    if (type !== 'state') return;
    const key = `${write.server}/${write.object}`;
    if (!state) return void this.latest.delete(key);
    const kind = kindOf(state);
    const name = qualifiedKind(kind);
    const uid = stringAt(state, 'metadata', 'uid');
    const { apiVersion, spec, status } = state;
    const object = { apiVersion, metadata: { uid, generation: fieldOf(state.metadata, 'generation') }, spec, status };
    // An object with no status teaches nothing, and may be a Secret.
    const next =
      status === undefined
        ? { ...NOTHING, object: { ...object, spec: undefined } }
        : { object, leaves: leavesOf(object) };
    const known = this.latest.get(key)?.get(name);
    this.latest.set(key, (this.latest.get(key) ?? new Map()).set(name, next));
    const isSame = known?.object.apiVersion === apiVersion && stringAt(known?.object, 'metadata', 'uid') === uid;
    const old = known && isSame && !gap ? known : NOTHING;
    if (status === undefined && old.object.status === undefined) return;
    const evidence = cached(this.kinds, name, () => new KindEvidence(kind));
    evidence.observe({
      old,
      next,
      identity: `${key}/${uid}`,
      place: write.resourceVersion ? `${write.object} at resourceVersion ${write.resourceVersion}` : write.object,
      writesStatus: old !== NOTHING && !sameJson(old.object.status, status),
    });
  };
}
