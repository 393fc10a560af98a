import {
  assumeReached,
  executeRule,
  fieldsRead,
  keyAt,
  onSomePath,
  type PathCondition,
  pathOf,
} from '../../../../engine/analysis/index.js';
import { children, dottedName, type Expr, escapeName, presenceTestOf } from '../../../../engine/cel/index.js';
import type { AnalyzedRule } from '../../../../engine/crd/index.js';
import { mayLack } from '../../../../engine/schema/index.js';
import { canonicalJson, EACH, type KeyPath, pathText } from '../../../../model/index.js';
import { type LintCheck, type Report, withRule } from '../../check.js';
import type { CrdContext } from '../../crd.js';
import { aboutRule, named } from '../../wording.js';

/** Whether a rule reads the field at `hole`, or reads as a whole something that holds it. */
function sees(rule: AnalyzedRule, hole: KeyPath): boolean {
  const target = hole.slice(rule.steps.length);
  return fieldsRead(rule.entry.rule).some(
    ({ path, compared }) =>
      (compared || path.length === target.length) &&
      path.every((step, index) => step === target[index] || step === EACH),
  );
}

/** Whether a rule above refuses to let the field at `hole` be removed, or be set again. */
function closes(above: AnalyzedRule, rule: AnalyzedRule, hole: KeyPath): boolean {
  const passes = (pc: PathCondition, side?: string): boolean =>
    executeRule(above, pc, { shortLists: true, ...(side && { without: keyAt(side, hole) }) }) === true;
  const given = (test: (pc: PathCondition) => boolean): boolean | undefined =>
    onSomePath((pc) => {
      assumeReached(pc, rule);
      return passes(pc) && test(pc);
    });
  // A transition rule that objects in any case at all shows that its author has thought of removal.
  if (above.program.uses.has('oldSelf')) return given((pc) => !passes(pc, 'self') || !passes(pc, 'oldSelf')) === true;
  return given((pc) => passes(pc, 'self')) === false && given(() => true) === true;
}

/** The fields on the way to the rule's that a writer may remove, outermost first. */
function holesOf(rule: AnalyzedRule, crd: CrdContext): KeyPath[] {
  const path = pathOf(rule.steps);
  // An item that is removed and added again is another item.
  const start = rule.steps.findLastIndex(({ kind }) => kind !== 'property') + 1;
  const around = crd.rulesAround(rule);
  return rule.steps.flatMap((step, index) => {
    if (index < start || step.kind !== 'property' || !mayLack(step.parent, step.name)) return [];
    // Nearly every CRD leaves these two optional, and to remove one is to start the object afresh.
    if (index === 0 && (step.name === 'spec' || step.name === 'status')) return [];
    const hole = path.slice(0, index + 1);
    return around.some((above) => above.steps.length <= index && sees(above, hole) && closes(above, rule, hole))
      ? []
      : [hole];
  });
}

function readsOldValue(node: Expr): boolean {
  if (node.kind === 'call' && presenceTestOf(node)) return false;
  return dottedName(node) === 'oldSelf' || children(node).some(readsOldValue);
}

function isEscapable(rule: AnalyzedRule): boolean {
  if (!rule.program.uses.has('oldSelf')) return false;
  if (!rule.entry.optionalOldSelf) return true;
  return onSomePath((pc) => executeRule(rule, pc, { noOld: true }) !== true) === false;
}

function closingRule(rule: AnalyzedRule, from: number): string | undefined {
  const names = pathOf(rule.steps).map((name) => escapeName(String(name)));
  if (names.slice(from).includes(undefined)) return undefined;
  const tests = (side: string): string[] =>
    rule.steps.flatMap((step, index) =>
      index >= from && step.kind === 'property' && mayLack(step.parent, step.name)
        ? [`has(${[side, ...names.slice(from, index + 1)].join('.')})`]
        : [],
    );
  const both = (side: string): string =>
    tests(side).length > 1 ? `(${tests(side).join(' && ')})` : tests(side).join();
  return `!${both('oldSelf')} || ${both('self')}`;
}

function describe(rule: AnalyzedRule, holes: KeyPath[]): Report {
  const [outermost = [], hole = outermost] = [holes[0], holes.at(-1)];
  const own = hole.length === rule.steps.length;
  const [one, other] = (rule.schema.enum ?? []).map(canonicalJson);
  const isFixed = /^(?:self ?== ?oldSelf|oldSelf ?== ?self)$/.test(rule.entry.rule.trim());
  const detour = isFixed && other ? `${one} -> unset -> ${other}` : 'one value -> unset -> any other';
  const nullable = own && rule.schema.nullable;
  const closing = closingRule(rule, outermost.length - 1);
  const holder = outermost.length > 1 ? named(outermost.slice(0, -1)) : 'the root of the schema';
  return {
    message: `the rule on ${named(rule.field)} can be escaped by removing ${own ? 'the field' : named(hole)} and setting it again`,
    ...aboutRule(rule),
    label: `runs only when the old and new objects both have \`${hole.at(-1)}\``,
    notes: [`${named(hole)} is ${nullable ? 'nullable' : 'optional'}, so the API server accepts ${detour}`],
    help: [closing ? `add this rule to ${holder}: ${closing}` : `make ${named(hole)} required`],
  };
}

function bypasses(crd: CrdContext): Report[] {
  const open = crd.rules.filter(isEscapable).map((rule) => ({ rule, holes: holesOf(rule, crd) }));
  const reported = new Set<string>();
  // One fix serves all the rules of a field, and a rule that only guards removal adds nothing to those that it guards.
  const guardsLast = open.toSorted(
    (a, b) => Number(readsOldValue(b.rule.program.ast)) - Number(readsOldValue(a.rule.program.ast)),
  );
  return guardsLast.flatMap(({ rule, holes }) => {
    const mark = (path: string): string => `${rule.version} ${path}`;
    if (holes.length === 0 || reported.has(mark(rule.field))) return [];
    const marks = holes.map((hole) => mark(`hole ${pathText(hole)}`));
    if (!readsOldValue(rule.program.ast) && marks.every((one) => reported.has(one))) return [];
    for (const one of [mark(rule.field), ...marks]) reported.add(one);
    return [describe(rule, holes)];
  });
}

const TIER = `type: object, properties: {tier: ${withRule('type: string', 'self == oldSelf', 'message: is immutable')}}`;

export const unsetBypass: LintCheck = {
  code: 'rule/unset-bypass',
  severity: 'warning',
  summary: 'A writer can escape a transition rule by removing the field and setting it again',
  details: `A rule that names \`oldSelf\` runs only when the old and the new object both have its field. The check is silent
when the field is required or has a default, when a rule above refuses to let it be removed or set again, and when
\`optionalOldSelf\` lets the rule refuse a first value. Removing all of \`spec\` or \`status\`, or a whole item, does not count.
With its CRD, a policy's \`deny\` rules are checked in the same way.`,
  bad: `{${TIER}}`,
  good: withRule(TIER, '!has(oldSelf.tier) || has(self.tier)', 'message: tier cannot be removed'),
  crd: bypasses,
  policy: ({ findings }) => findings('unset-bypass'),
};
