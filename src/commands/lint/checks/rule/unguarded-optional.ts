import { type Expr, nodesOf, print } from '../../../../engine/cel/index.js';
import type { AnalyzedRule } from '../../../../engine/crd/index.js';
import {
  assumeReached,
  executeRule,
  type FieldTerm,
  fieldNamesIn,
  isAlwaysThere,
  isLacking,
  type LoweredRule,
  type MissingField,
  onSomePath,
  type PathCondition,
  readsOld,
  startsWith,
  withVariables,
} from '../../../../engine/rule/index.js';
import { cached, counted, groupBy, pathText } from '../../../../model/index.js';
import { type AdmissionRule, isAdmissionRule, type LintedRule } from '../../admission-rules.js';
import { type LintCheck, type Report, withRule } from '../../check.js';
import type { CrdContext } from '../../crd.js';
import type { Witness } from '../../diagnostic.js';
import { nullReads } from '../../null-reads.js';
import { admissionRuleWitness, crdWitness, isNullable, type UnguardedRead } from '../../unguarded-writes.js';
import { aboutClause, aboutRule, named, ruleName } from '../../wording.js';

const ASSUMED = { shortLists: true, valid: true };

/** Whether an object has enough of its fields for its `anyOf`, `oneOf` and `minProperties`. */
function suitsSchema(holder: FieldTerm, pc: PathCondition): boolean {
  const { anyOf, oneOf, minProperties = 0, properties } = holder.schema;
  const has = (name: string): boolean => isAlwaysThere(holder, name) || pc.holds(`${holder.key}\0${name}`);
  const satisfied = [anyOf, oneOf].every(
    (branches) => !branches?.length || branches.some(({ required = [] }) => required.every(has)),
  );
  return satisfied && (!properties || minProperties < 1 || Object.keys(properties).filter(has).length >= minProperties);
}

/** In the body of `exists`, an error on one item does not count if another item passes. */
function isInExists({ within: { program }, node: read }: MissingField): boolean {
  const holdsRead = ({ start, end }: Expr): boolean => start <= read.start && read.end <= end;
  return nodesOf(program.checked).some(
    (node) => node.kind === 'loop' && node.form === 'exists' && holdsRead(program.writtenAs(node.body)),
  );
}

function neverPassesWithout(rule: LoweredRule, read: MissingField): boolean {
  const passes = (pc: PathCondition): boolean => {
    assumeReached(pc, rule);
    return executeRule(rule, pc, ASSUMED) === true && isLacking(pc, read);
  };
  return !read.holder || (!isInExists(read) && onSomePath(passes) === false);
}

function mayRefuseFor(name: string, rule: LoweredRule, isUpdate: boolean): boolean {
  return (isUpdate || !readsOld(rule)) && withVariables(rule).some((clause) => fieldNamesIn(clause).has(name));
}

/** Candidates, by symbolic execution. Undefined if the rule cannot err, whatever rules are around it. */
function unguardedReads<R extends LintedRule>(
  rule: R,
  host: { rulesAround(rule: R): LoweredRule[] },
): UnguardedRead<R>[] | undefined {
  const isScalar = rule.schema.type !== 'object' && rule.schema.type !== 'array';
  if (isScalar && !rule.optionalOldSelf && !isAdmissionRule(rule)) return undefined;
  const reads = new Map<string, UnguardedRead<R>>();
  const needed = new Map<string, boolean>();
  let around: LoweredRule[] | undefined;
  onSomePath((pc) => {
    assumeReached(pc, rule);
    const read = executeRule(rule, pc, ASSUMED);
    // Nearly every CRD leaves `spec` optional, and nobody writes an object without one.
    if (typeof read === 'boolean' || reads.has(read.field.key) || (read.holder && pathText(read.field.path) === 'spec'))
      return false;
    const always = cached(needed, read.field.key, () => neverPassesWithout(rule, read));
    if (!always && executeRule(rule, pc, { ...ASSUMED, zeroValues: true }) !== true) return false;
    // Where another rule refuses the object for lacking the field, the writer does get a message. That rule has
    // also kept such objects from being stored, and so from being the old one.
    const name = String(read.field.path.findLast((step) => typeof step === 'string'));
    const without = ['self', ...read.field.path].join('\0');
    // A transition rule sees the write too, if this one runs only on updates and it is the new object that lacks the field.
    const isUpdate = rule.needsOld && read.field.key === without;
    around ??= host.rulesAround(rule);
    const related = around.filter((other) => mayRefuseFor(name, other, isUpdate));
    const passes = (other: LoweredRule): boolean => executeRule(other, pc, { without, ...ASSUMED }) !== false;
    if (!read.holder || (suitsSchema(read.holder, pc) && related.every(passes)))
      reads.set(read.field.key, { ...read, rule, always });
    return false;
  });
  return around && [...reads.values()].sort((a, b) => a.node.end - b.node.end);
}

function guardFor({ node, field }: MissingField): string {
  if (node.kind === 'call' && node.target) return `${print(node.target)}.hasValue()`;
  if (node.kind !== 'index') return `has(${print(node)})`;
  const [operand, index] = [print(node.operand), print(node.index)];
  return typeof field.path.at(-1) === 'number' ? `size(${operand}) > ${index}` : `${index} in ${operand}`;
}

/** Whether `outer` is a step of the expression that reads `inner`, as `self.a` is of `self.a.b`. */
function isOnTheWay(outer: UnguardedRead, inner: UnguardedRead): boolean {
  return (
    outer.rule === inner.rule &&
    outer.within === inner.within &&
    outer.node.start === inner.node.start &&
    outer.node.end < inner.node.end
  );
}

function describe(read: UnguardedRead, holders: UnguardedRead[]): Report {
  const { rule, node, field, holder, always } = read;
  const last = field.path.at(-1);
  const isItem = holder !== undefined && typeof last === 'number';
  const short = last === 0 ? 'is empty' : `has only ${counted(Number(last), 'item')}`;
  const lack = isItem
    ? `${named(holder.path)} ${short}`
    : `${named(field.path)} is ${isNullable(read) ? 'absent or null' : 'absent'}`;
  const side = field.key.startsWith('oldSelf') ? ` ${isItem ? 'in' : 'from'} the old object` : '';
  const otherFix = isItem ? `, or set \`minItems: ${last + 1}\`` : ', or make the field required or give it a default';
  const guard = [...holders, read].map(guardFor).join(' && ');
  const oneKeywordFixes = holder && holders.length === 0 && !isNullable(read) && field.path[0] !== 'metadata';
  return {
    message: `${ruleName(rule)} fails with an error when ${lack}${side}`,
    ...(isAdmissionRule(rule) ? aboutClause(rule, read.within) : aboutRule(rule)),
    identity: `${rule.field} ${pathText(field.path)}`,
    span: node,
    label: 'may be absent',
    notes: [
      always
        ? 'the schema allows that, yet the rule lets no such write pass'
        : 'if it counted as empty, as it does in Go, the rule would pass',
    ],
    witnessShows: `the schema allows this, and ${isAdmissionRule(rule) ? 'the rule ends in an error' : 'only the error refuses it'}`,
    help: [`test ${guard} first${oneKeywordFixes ? otherFix : ''}`],
  };
}

/** One finding for each field of a node: its rules need the same guard, or one fix to the schema. */
function reportAll<R extends LintedRule>(
  candidates: UnguardedRead<R>[],
  witnessFor: (read: UnguardedRead<R>) => Witness | undefined,
): Report[] {
  const byField = groupBy(candidates, ({ rule, field }) => `${rule.version} ${rule.field} ${pathText(field.path)}`);
  const covered = new Set<UnguardedRead>();
  const report = (all: UnguardedRead<R>[]): Report[] => {
    const group = all.filter((read) => !covered.has(read));
    for (const read of group) {
      const witness = witnessFor(read);
      if (!witness) continue;
      const holders = candidates.filter((one) => isOnTheWay(one, read));
      for (const one of holders) covered.add(one);
      const found = describe(read, holders);
      const others = new Set(group.map((one) => one.rule).filter((other) => other !== read.rule)).size;
      if (others > 0)
        found.notes?.push(`${counted(others, 'other rule')} here ${others > 1 ? 'read' : 'reads'} it unguarded too`);
      return [{ ...found, witness }];
    }
    return [];
  };
  // A field comes after the objects that hold it, and its finding speaks for them.
  return [...byField.values()].reverse().flatMap(report).reverse();
}

function inCrd(crd: CrdContext): Report[] {
  return reportAll(crd.analyzeRules<UnguardedRead<AnalyzedRule>>(unguardedReads), (read) => crdWitness(read, crd));
}

function inAdmission({ rules }: { rules: AdmissionRule[] }): Report[] {
  const rulesAround = (rule: AdmissionRule): AdmissionRule[] =>
    rules.filter((other) => other !== rule && other.target === rule.target && startsWith(rule.keyPath, other.keyPath));
  const typed = rules.filter(({ target }) => target?.withCompiled && target.model.served !== false);
  const found = reportAll(
    typed.flatMap((rule) => unguardedReads(rule, { rulesAround }) ?? []),
    admissionRuleWitness,
  );
  // The kinds and versions of one policy, and the rules that share a variable, need the same guard.
  return [
    ...groupBy([...found, ...typed.flatMap(nullReads)], ({ keys, span }) => JSON.stringify([keys, span])).values(),
  ].flatMap((same) => same.slice(0, 1));
}

const RANGE = 'type: object, required: [max], properties: {min: {type: integer}, max: {type: integer}}';

export const unguardedOptional: LintCheck = {
  code: 'rule/unguarded-optional',
  severity: 'warning',
  summary: 'A rule reads a field that may be absent, and so errs in place of judging',
  details: `The read may be of an optional or nullable field, a key of a map, a fixed index of a list, or \`value()\` of an optional. It is
reported only with a write that nothing but the error refuses, and only where a guard would change the verdict: the rule
would pass if the field were empty or zero, or it makes an optional field required in every object. So
\`has(self.a) || size(self.b) > 0\` is not reported. A policy or a ValidatingAdmissionPolicy is checked if its CRD is
among the inputs. There the read may also be of a label or an annotation, or of a null: \`oldObject\` on a create, and in a
ValidatingAdmissionPolicy \`object\` on a delete, or a nullable field that only \`has()\` guards.`,
  bad: withRule(RANGE, 'self.min <= self.max'),
  good: withRule(RANGE, '!has(self.min) || self.min <= self.max'),
  crd: inCrd,
  policy: inAdmission,
  vap: inAdmission,
};
