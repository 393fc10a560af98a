import { escapeName, operandsOf, type Typed } from '../../../../engine/cel/index.js';
import type { AnalyzedRule } from '../../../../engine/crd/index.js';
import { bypassHoles } from '../../../../engine/rule/index.js';
import { mayLack } from '../../../../engine/schema/index.js';
import { canonicalJson, type KeyPath, pathText } from '../../../../model/index.js';
import { type LintCheck, type Report, withRule } from '../../check.js';
import type { CrdContext } from '../../crd.js';
import { vapBypasses } from '../../vap-bypass.js';
import { aboutRule, named } from '../../wording.js';

/** Whether it reads more of the old value than which fields that has. */
function readsOldValue(node: Typed): boolean {
  if (node.kind === 'variable') return node.name === 'oldSelf';
  return !(node.kind === 'select' && node.testOnly) && operandsOf(node).some(readsOldValue);
}

function closingRule(rule: AnalyzedRule, from: number): string | undefined {
  const names = rule.keyPath.map((name) => escapeName(String(name)));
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
  const { checked } = rule.program;
  const isFixed =
    checked.kind === 'call' && checked.name === '_==_' && checked.args.every(({ kind }) => kind === 'variable');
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
  const open = crd.rules
    .map((rule) => ({ rule, holes: bypassHoles(rule, () => crd.rulesAround(rule)) }))
    .filter(({ holes }) => holes.length > 0);
  const reported = new Set<string>();
  // One fix serves all the rules of a field, and a rule that only guards removal adds nothing to those that it guards.
  const guardsLast = open.toSorted(
    (a, b) => Number(readsOldValue(b.rule.program.checked)) - Number(readsOldValue(a.rule.program.checked)),
  );
  return guardsLast.flatMap(({ rule, holes }) => {
    const mark = (path: string): string => `${rule.version} ${path}`;
    if (reported.has(mark(rule.field))) return [];
    const marks = holes.map((hole) => mark(`hole ${pathText(hole)}`));
    if (!readsOldValue(rule.program.checked) && marks.every((one) => reported.has(one))) return [];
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
With its CRD, a policy's \`deny\` rules are checked in the same way. So is a ValidatingAdmissionPolicy, if an
update is found that it refuses, and allows in two steps.`,
  bad: `{${TIER}}`,
  good: withRule(TIER, '!has(oldSelf.tier) || has(self.tier)', 'message: tier cannot be removed'),
  crd: bypasses,
  policy: ({ findings }) => findings('unset-bypass'),
  vap: vapBypasses,
};
