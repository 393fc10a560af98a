// A transition rule runs only when both objects have its field, so a writer may escape it by removing the field in
// one write and setting it to anything in the next.
import { cached, EACH, type KeyPath } from '../../model/index.js';
import { mayLack } from '../schema/index.js';
import { fieldsOf, startsWith } from './fields.js';
import { type LoweredRule, readsOld } from './lowered.js';
import { alwaysPasses, assumeReached, executeRule } from './symbolic/execute.js';
import { onSomePath, type PathCondition } from './symbolic/path-condition.js';
import { keyAt } from './symbolic/terms.js';

const judgesOld = (rule: LoweredRule): boolean => readsOld(rule, [...rule.guards, rule.condition]);

/** A rule near the root is asked about every hole below it. */
const fieldsRead = new WeakMap<LoweredRule, ReturnType<typeof fieldsOf>>();

/** Whether a rule reads the field at `hole`, or reads as a whole something that holds it. */
function sees(rule: LoweredRule, hole: KeyPath): boolean {
  return cached(fieldsRead, rule, () => fieldsOf(rule, true)).some(
    ({ path, whole }) =>
      (whole || path.length >= hole.length) &&
      path.slice(0, hole.length).every((step, index) => step === hole[index] || step === EACH),
  );
}

/** Whether another rule refuses to let the field at `hole` be removed, or be set again. */
function closes(other: LoweredRule, rule: LoweredRule, hole: KeyPath): boolean {
  const passes = (pc: PathCondition, side?: string): boolean =>
    executeRule(other, pc, { shortLists: true, ...(side && { without: keyAt(side, hole) }) }) === true;
  const given = (test: (pc: PathCondition) => boolean): boolean | undefined =>
    onSomePath((pc) => {
      assumeReached(pc, rule);
      return passes(pc) && test(pc);
    });
  // A rule on the field itself does not see its removal, and so must refuse every first value.
  if (startsWith(other.keyPath, hole))
    return given((pc) => passes(pc, 'oldSelf')) === false && given(() => true) === true;
  // A transition rule that objects in any case at all shows that its author has thought of removal.
  if (judgesOld(other)) return given((pc) => !passes(pc, 'self') || !passes(pc, 'oldSelf')) === true;
  return given((pc) => passes(pc, 'self')) === false && given(() => true) === true;
}

/** The fields on a rule's path that a writer can remove to escape it, outermost first. `others` may forbid that. */
export function bypassHoles(rule: LoweredRule, others: () => readonly LoweredRule[]): KeyPath[] {
  const { keyPath, schemas, needsOld, optionalOldSelf } = rule;
  if (!needsOld && !(optionalOldSelf && judgesOld(rule) && alwaysPasses(rule, { noOld: true }))) return [];
  // An item that is removed and added again is another item, and to remove all of spec or status is to start afresh.
  const start = Math.max(keyPath.lastIndexOf(EACH) + 1, keyPath[0] === 'spec' || keyPath[0] === 'status' ? 1 : 0);
  return keyPath.flatMap((name, index) => {
    if (index < start || !mayLack(schemas[index] ?? {}, String(name))) return [];
    const hole = keyPath.slice(0, index + 1);
    return others().some((other) => sees(other, hole) && closes(other, rule, hole)) ? [] : [hole];
  });
}
