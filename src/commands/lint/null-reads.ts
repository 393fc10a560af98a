// Searches for a request on which a policy or a VAP ends in an error because it reads a null.
import { type GeneratedWrite, placesOf, withValueAt } from '../../engine/analysis/index.js';
import { nodesOf } from '../../engine/cel/index.js';
import { fieldsOf, withVariables } from '../../engine/rule/index.js';
import { memberSchema } from '../../engine/schema/index.js';
import { EACH, type KeyPath } from '../../model/index.js';
import { type AdmissionRule, searchAdmitted } from './admission-rules.js';
import type { Report } from './check.js';
import { aboutClause, named, ruleName } from './wording.js';
import { admissionWitness } from './writes.js';

const SEARCH_EFFORT = 200;
const SHOWS = 'the schema allows this, and the rule ends in an error';

/** `oldObject` is null on a create, and `object` on a delete. */
function missingSide(rule: AdmissionRule, name: 'object' | 'oldObject'): Report[] {
  const reads = withVariables(rule).flatMap((clause) =>
    nodesOf(clause.program.checked).flatMap((node) =>
      node.kind === 'select' && !node.testOnly && node.operand.kind === 'variable' && node.operand.name === name
        ? { clause, node }
        : [],
    ),
  );
  const failedRead = ({ object, oldObject }: GeneratedWrite): (typeof reads)[number] | undefined => {
    if (oldObject) return undefined;
    const { errors, onlyErrors } = rule.trial({ object }, name === 'object');
    const lacks = (field: string, messages: string[]): boolean =>
      messages.some((message) => message.endsWith(`no such key: ${field}`));
    // The object has the field, and an update that has both sides finds it.
    return reads.find(
      ({ node: { field } }) =>
        onlyErrors &&
        object[field] !== undefined &&
        lacks(field, errors) &&
        !lacks(field, rule.trial({ object, oldObject: object }).errors),
    );
  };
  const write =
    reads.length > 0 &&
    searchAdmitted(rule, { path: rule.keyPath, effort: SEARCH_EFFORT }, (one) => failedRead(one) !== undefined);
  const read = write && failedRead(write);
  if (!write || !read) return [];
  const request = name === 'object' ? 'delete' : 'create';
  return [
    {
      message: `${ruleName(rule)} fails with an error on a ${request}, where \`${name}\` is null`,
      ...aboutClause(rule, read.clause),
      span: read.clause.program.writtenAs(read.node),
      label: `is null on a ${request}`,
      help: [
        `test ${name} != null first${rule.owner === 'vap' ? `, or leave ${request.toUpperCase()} out of the operations` : ''}`,
      ],
      ...(name === 'oldObject' && { witness: admissionWitness(write), witnessShows: SHOWS }),
    },
  ];
}

/** In a VAP, unlike a CRD's rule or a policy, a field that is null passes `has()` and `.?`. */
function nullField(rule: AdmissionRule, path: KeyPath): Report[] {
  const write = searchAdmitted(rule, { path, effort: SEARCH_EFFORT }, (seen) => {
    const { errors, onlyErrors } = rule.trial(seen);
    // A null item is no field, and cannot be left out.
    if (errors.length === 0 || !onlyErrors || path.at(-1) === EACH) return false;
    const nulls = ['object', 'oldObject']
      .flatMap((side) => placesOf(seen, [side, ...path]))
      .filter(({ value }) => value === null);
    const without = nulls.reduceRight((rest, place) => withValueAt(rest, place.path, undefined), seen);
    return rule.trial(without).passes;
  });
  if (!write) return [];
  return [
    {
      message: `${ruleName(rule)} fails with an error when ${named(path)} is null`,
      ...aboutClause(rule),
      notes: ['in a ValidatingAdmissionPolicy, `has()` and `.?` take a null for a value'],
      help: ['compare the field with null too'],
      witness: admissionWitness(write),
      witnessShows: SHOWS,
    },
  ];
}

export function nullReads(rule: AdmissionRule): Report[] {
  if (rule.owner === 'policy') return missingSide(rule, 'oldObject');
  const nullable = fieldsOf(rule, true)
    .flatMap(({ path }) => path.map((_, index) => path.slice(0, index + 1)))
    .filter((path) => path.reduce(memberSchema, rule.schemas[0] ?? {}).nullable);
  return [
    ...missingSide(rule, 'oldObject'),
    ...missingSide(rule, 'object'),
    ...nullable.flatMap((path) => nullField(rule, path)),
  ];
}
