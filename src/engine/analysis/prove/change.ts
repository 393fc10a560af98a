// The claim that one constraint of a new CRD refuses no write that its base accepts. The premises are the base's
// schema and rules at, above and below the constraint, and that the stored object meets those that all versions share.

import { EACH, type JsonObject, type KeyPath, sameJson } from '../../../model/index.js';
import { type CrdModel, type CrdVersion, type RunnableRule, rulesRunAt } from '../../crd/index.js';
import type { Schema, SchemaNode } from '../../schema/index.js';
import type { GeneratedWrite } from '../generate/crd-search.js';
import { objectSchema } from '../generate/resource.js';
import { costDoubt } from './cost.js';
import { type Claim, type Decision, decide, decideByFolding, unknownResult } from './decide.js';
import { Input, InputPlace, sameShape } from './input.js';
import { satisfies } from './keywords.js';
import { readValue } from './model.js';
import type { Solver } from './solver.js';
import { asStored, mayRepeat, UNIQUENESS } from './stored.js';
import { and, FALSE, implies, not, type SmtTerm, Unsupported } from './terms.js';
import {
  NO_OLD_VALUE,
  type OldValue,
  oldEntry,
  oldField,
  passes,
  ruleResult,
  sameKeys,
  Validity,
  withOldItem,
} from './validity.js';
import { isBool } from './values.js';

/** A rule of the new CRD, by its keys there, or some keywords of its schema. */
export type NewConstraint = { version: string; path: KeyPath } & (
  | { rule: KeyPath }
  /** `always` says that the server holds even an unchanged value to them. */
  | { keywords: Schema; always?: boolean | undefined }
);

/** Builds the solver's counterexample on an object that the base accepts. */
export type ModelWrite = (example?: JsonObject) => GeneratedWrite;

function nodesAlong(root: SchemaNode, path: KeyPath): (SchemaNode | undefined)[] {
  const nodes: (SchemaNode | undefined)[] = [root];
  for (const step of path) {
    const node = nodes.at(-1);
    nodes.push(step === EACH ? (node?.items ?? node?.values) : node?.property(String(step)));
  }
  return nodes;
}

/** Whether an old object reads back in this version as it was written. */
function isStoredWhole(model: CrdModel, version: CrdVersion): boolean {
  return model.convertsByWebhook || sameShape(model.storage?.root.schema, version.root.schema);
}

interface ChangeQuestion {
  /** Whether the base may accept repeats in a set or a map list. */
  repeats: boolean;
  solver: Solver;
  base: CrdVersion;
  next: CrdVersion;
  path: KeyPath;
  /** Where the new constraint takes a value, which is seen through the new schema. */
  accepts(value: Input, old: OldValue): SmtTerm;
  followsOld: boolean;
}

function claimOf(
  { solver, base, next, path, accepts, followsOld }: ChangeQuestion,
  validity: Validity,
): Claim<ModelWrite> {
  return (query) => {
    const [object, stored] = ['new', 'old'].map(
      (name) => new Input(query, new InputPlace(name, base.root.schema, base.root), 'typed', next.root.schema),
    ) as [Input, Input];
    const isUpdate = followsOld ? query.symbol('is an update', 'Bool') : FALSE;

    const formula = (refuted: SmtTerm): SmtTerm => {
      const descend = (value: Input, old: OldValue, depth: number): SmtTerm => {
        const step = path[depth];
        // With quantifiers, only the one item on the way needs a premise. A counterexample needs all to be valid.
        const wasRead = value.place.isRead;
        const below =
          step === undefined
            ? implies(refuted, not(accepts(value, old)))
            : and(not(value.isNull), enter(value, old, step, depth + 1));
        const valid = validity.of(value.asStored, followsOld ? { ...old, input: old.input?.asStored } : undefined);
        if (query.bound === undefined) value.place.isRead = wasRead;
        return and(valid, below);
      };
      const enter = (value: Input, old: OldValue, step: string | number, depth: number): SmtTerm => {
        if (value.isMap)
          return query.some(value.range, (index) =>
            descend(value.member(value.keyAt(index)), oldEntry(old, value.keyAt(index)), depth),
          );
        if (value.schema.type !== 'array') {
          const { present, input } = value.field(String(step));
          if (!input) throw new Unsupported();
          return and(present, descend(input, oldField(old, String(step)), depth));
        }
        if (followsOld && !UNIQUENESS.every((key) => sameJson(value.schema[key], value.place.schema[key])))
          throw new Unsupported();
        return query.some(value.range, (index) => {
          const item = value.member(index);
          const paired = value.schema['x-kubernetes-list-type'] === 'map' ? old : NO_OLD_VALUE;
          return withOldItem(
            paired,
            (other) => sameKeys(value.schema, item, other),
            (was) => descend(item, was, depth),
          );
        });
      };
      const write = descend(object, followsOld ? { exists: isUpdate, input: stored.read() } : NO_OLD_VALUE, 0);
      return followsOld ? and(write, implies(isUpdate, validity.of(stored.asStored))) : write;
    };

    const counterexample: ModelWrite = (example) => {
      const read = (input: Input): JsonObject =>
        readValue(solver, input.asStored, objectSchema(base), example) as JsonObject;
      const write = { object: read(object) };
      if (!followsOld || solver.value(isUpdate) !== true) return write;
      return { ...write, oldObject: { ...read(stored), metadata: write.object.metadata } };
    };
    return { roots: [object.place, stored.place], formula, counterexample };
  };
}

function decideOn(question: ChangeQuestion, onlyFold: boolean): Decision<ModelWrite> {
  const { repeats } = question;
  const nodes = nodesAlong(question.base.root, question.path);
  const isAtOrBelow = (one: SchemaNode | undefined): boolean =>
    one !== undefined && (one === nodes.at(-1) || isAtOrBelow(one.parent));
  const narrow = claimOf(question, new Validity((place) => isAtOrBelow(place.node), { repeats }));
  if (onlyFold) return decideByFolding(narrow);
  // Most new rules follow from the ones that they replace.
  const kept = nodesAlong(question.next.root, question.path).at(-1)?.rules ?? [];
  const isGone = ({ entry }: Pick<RunnableRule, 'entry'>): boolean =>
    !kept.some((one) => one.entry.rule === entry.rule);
  const replaced = new Validity((place) => place.node === nodes.at(-1), { anyText: true, isWanted: isGone, repeats });
  const hasRulesAbove = nodes.slice(0, -1).some((one) => one?.hasRules);
  return decide(question.solver, [
    ...(nodes.at(-1)?.rules.some(isGone) ? [claimOf(question, replaced)] : []),
    narrow,
    ...(hasRulesAbove ? [claimOf(question, new Validity(() => true, { repeats }))] : []),
  ]);
}

/** Both CRDs must serve the version, with the same scope and subresources. `isTrue` marks a rule that only its cost puts in doubt. */
export function proveChange(
  solver: Solver,
  crds: { base: CrdModel; next: CrdModel },
  constraint: NewConstraint,
  { onlyFold = false } = {},
): Decision<ModelWrite> & { isTrue?: boolean } {
  const { path } = constraint;
  const [base, next] = [crds.base, crds.next].map(({ versions }) =>
    versions.find(({ version }) => version === constraint.version),
  ) as [CrdVersion, CrdVersion];
  const [baseNode, node] = [base, next].map(({ root }) => nodesAlong(root, path).at(-1));
  if (!node || !baseNode) return unknownResult('the base has no schema for this field');
  const rule = 'rule' in constraint ? rulesRunAt(node).find(({ keys }) => sameJson(keys, constraint.rule)) : undefined;
  if ('rule' in constraint && !rule) return unknownResult('the server would not run this rule');

  const isWhole = (): boolean => isStoredWhole(crds.base, base) && isStoredWhole(crds.next, next);
  if (rule?.usesOldSelf && !isWhole())
    return unknownResult('the old object is read through another version, which has other fields');
  const followsOld = rule?.usesOldSelf || (rulesRunAt(baseNode).some(({ usesOldSelf }) => usesOldSelf) && isWhole());
  const ask = (premises: CrdVersion, accepts: ChangeQuestion['accepts']): Decision<ModelWrite> =>
    decideOn({ solver, base: premises, next, path, accepts, followsOld, repeats: mayRepeat(crds.base) }, onlyFold);
  // Ratcheting forgives a value that is unchanged, and the base has checked one that is not.
  const unchanged = asStored(crds, base);
  const isForgiven = !followsOld && !('always' in constraint && constraint.always);
  const premises = isForgiven && unchanged !== base ? asStored(crds, base, path) : unchanged;
  if ('keywords' in constraint) return ask(premises, (value) => satisfies(value, constraint.keywords));

  const found = rule as RunnableRule;
  let decision = ask(premises, (value, old) => implies(not(value.isNull), passes(found, value, old)));
  // It never forgives an error.
  if (decision.result === 'proved' && !sameJson(premises.root.schema, unchanged.root.schema))
    decision = ask(unchanged, (value, old) => implies(not(value.isNull), isBool(ruleResult(found, value, old))));
  const doubt = decision.result === 'unknown' ? undefined : costDoubt(base, next, node, found);
  return doubt ? { ...unknownResult(doubt), isTrue: true } : decision;
}
