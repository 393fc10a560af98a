// The claim that one constraint of a new CRD refuses no write that its base accepts. The premises are the base's
// schema and rules at, above and below the constraint, and that the stored object meets them too.

import { EACH, type JsonObject, type KeyPath, sameJson } from '../../../model/index.js';
import { PER_CALL_LIMIT } from '../../cel/index.js';
import { type CrdModel, type CrdVersion, type RunnableRule, rulesRunAt } from '../../crd/index.js';
import type { Schema, SchemaNode } from '../../schema/index.js';
import type { GeneratedWrite } from '../generate/crd-search.js';
import { objectSchema } from '../generate/resource.js';
import { type Claim, type Decision, decide, decideByFolding, unknownResult } from './decide.js';
import { Input, InputPlace, sameShape } from './input.js';
import { satisfies } from './keywords.js';
import { readValue } from './model.js';
import type { Solver } from './solver.js';
import { and, FALSE, implies, not, type SmtTerm, Unsupported } from './terms.js';
import {
  NO_OLD_VALUE,
  type OldValue,
  oldEntry,
  oldField,
  passes,
  sameKeys,
  Validity,
  withOldItem,
} from './validity.js';

/** A rule of the new CRD, by its keys there, or some keywords of its schema. */
export type NewConstraint = { version: string; path: KeyPath } & ({ rule: KeyPath } | { keywords: Schema });

/** Builds the solver's counterexample on an object that the base accepts. */
export type ModelWrite = (example?: JsonObject) => GeneratedWrite;

const PAIRING = ['x-kubernetes-list-type', 'x-kubernetes-list-map-keys'] as const;

function nodesAlong(root: SchemaNode, path: KeyPath): (SchemaNode | undefined)[] {
  const nodes: (SchemaNode | undefined)[] = [root];
  for (const step of path) {
    const node = nodes.at(-1);
    nodes.push(step === EACH ? (node?.items ?? node?.values) : node?.property(String(step)));
  }
  return nodes;
}

/** Whether an old object reads back in this version as it was written. */
function isStoredWhole({ versions, definition }: CrdModel, version: CrdVersion): boolean {
  const stored = versions.find((one) => one.definition.storage);
  return definition.spec.conversion?.strategy === 'Webhook' || sameShape(stored?.root.schema, version.root.schema);
}

interface ChangeQuestion {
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
  withRules: (place: InputPlace) => boolean,
): Claim<ModelWrite> {
  return (query) => {
    const [object, stored] = ['new', 'old'].map(
      (name) => new Input(query, new InputPlace(name, base.root.schema, base.root), 'typed', next.root.schema),
    ) as [Input, Input];
    const isUpdate = followsOld ? query.symbol('is an update', 'Bool') : FALSE;
    const validity = new Validity(withRules);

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
        if (followsOld && !PAIRING.every((key) => sameJson(value.schema[key], value.place.schema[key])))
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

/** Both CRDs must serve the version, with the same scope and subresources. */
export function proveChange(
  solver: Solver,
  crds: { base: CrdModel; next: CrdModel },
  constraint: NewConstraint,
  { onlyFold = false } = {},
): Decision<ModelWrite> {
  const { path } = constraint;
  const [base, next] = [crds.base, crds.next].map(({ versions }) =>
    versions.find(({ version }) => version === constraint.version),
  ) as [CrdVersion, CrdVersion];
  const [baseNodes, node] = [nodesAlong(base.root, path), nodesAlong(next.root, path).at(-1)];
  const baseNode = baseNodes.at(-1);
  if (!node || !baseNode) return unknownResult('the base has no schema for this field');

  let rule: RunnableRule | undefined;
  let accepts: ChangeQuestion['accepts'];
  if ('rule' in constraint) {
    const found = rulesRunAt(node).find(({ keys }) => sameJson(keys, constraint.rule));
    if (!found) return unknownResult('the server would not run this rule');
    rule = found;
    accepts = (value, old) => implies(not(value.isNull), passes(found, value, old));
  } else accepts = (value) => satisfies(value, constraint.keywords);

  const followsOld = rule?.usesOldSelf === true || rulesRunAt(baseNode).some(({ usesOldSelf }) => usesOldSelf);
  if (followsOld && !(isStoredWhole(crds.base, base) && isStoredWhole(crds.next, next)))
    return unknownResult('the old object is read through another version, which has other fields');

  const question = { solver, base, next, path, accepts, followsOld };
  const ancestors = new Set(baseNodes.slice(0, -1));
  const isAtOrBelow = (one: SchemaNode | undefined): boolean =>
    one !== undefined && (one === baseNode || isAtOrBelow(one.parent));
  const hasRulesAbove = [...ancestors].some((one) => one?.hasRules);
  const narrow = claimOf(question, (place) => isAtOrBelow(place.node));
  const decision = onlyFold
    ? decideByFolding(narrow)
    : decide(solver, [narrow, ...(hasRulesAbove ? [claimOf(question, () => true)] : [])]);
  // A rule that is true but passes the run-time limit refuses the write all the same.
  if (decision.result !== 'unknown' && rule && rule.cost() > PER_CALL_LIMIT)
    return unknownResult(
      'it accepts all that the base does, unless a large value takes it past the run-time cost limit; bound what it reads',
    );
  return decision;
}
