import { type GeneratedWrite, placesOf, searchCrd } from '../../../../engine/analysis/index.js';
import { type Expr, Meter, nodesOf, Optional, print, type Value } from '../../../../engine/cel/index.js';
import type { AnalyzedRule, Crd, RuleEvaluation } from '../../../../engine/crd/index.js';
import {
  assumeReached,
  executeRule,
  type FieldTerm,
  fieldNamesIn,
  fingerprintOf,
  isAlwaysThere,
  isLacking,
  type MissingField,
  onSomePath,
  type PathCondition,
} from '../../../../engine/rule/index.js';
import { memberSchema, propertySchema, type Schema, schemaValue } from '../../../../engine/schema/index.js';
import {
  cloneJson,
  counted,
  groupBy,
  type JsonObject,
  memberOf,
  pathText,
  setOwn,
  valueAt,
} from '../../../../model/index.js';
import { type LintCheck, type Report, withRule } from '../../check.js';
import type { CrdContext } from '../../crd.js';
import { aboutRule, named } from '../../wording.js';
import { tryRule, versionServing, witnessOf } from '../../writes.js';

const ASSUMED = { shortLists: true, valid: true };
const SEARCH_EFFORT = 600;

/** A read that can fail, and that a guard would let pass. */
interface UnguardedRead extends MissingField {
  rule: AnalyzedRule;
  /** No object without the field passes the rule. Otherwise one would, if the field counted as empty. */
  always: boolean;
}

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

function neverPassesWithout(rule: AnalyzedRule, read: MissingField): boolean {
  const passes = (pc: PathCondition): boolean => {
    assumeReached(pc, rule);
    return executeRule(rule, pc, ASSUMED) === true && isLacking(pc, read);
  };
  return !read.holder || (!isInExists(read) && onSomePath(passes) === false);
}

/** Candidates, by symbolic execution. Undefined if the rule cannot err, whatever rules are around it. */
function unguardedReads(rule: AnalyzedRule, crd: CrdContext): UnguardedRead[] | undefined {
  if (rule.schema.type !== 'object' && rule.schema.type !== 'array' && !rule.optionalOldSelf) return undefined;
  const reads = new Map<string, UnguardedRead>();
  const needed = new Map<string, boolean>();
  let around: AnalyzedRule[] | undefined;
  onSomePath((pc) => {
    assumeReached(pc, rule);
    const read = executeRule(rule, pc, ASSUMED);
    // Nearly every CRD leaves `spec` optional, and nobody writes an object without one.
    if (typeof read === 'boolean' || reads.has(read.field.key) || (read.holder && pathText(read.field.path) === 'spec'))
      return false;
    const always = needed.get(read.field.key) ?? neverPassesWithout(rule, read);
    needed.set(read.field.key, always);
    if (!always && executeRule(rule, pc, { ...ASSUMED, zeroValues: true }) !== true) return false;
    // Where another rule refuses the object for lacking the field, the writer does get a message. That rule has
    // also kept such objects from being stored, and so from being the old one.
    const name = String(read.field.path.findLast((step) => typeof step === 'string'));
    const without = ['self', ...read.field.path].join('\0');
    // A transition rule sees the write too, if this one runs only on updates and it is the new object that lacks the field.
    const isUpdate = rule.needsOld && read.field.key === without;
    around ??= crd.rulesAround(rule);
    const related = around.filter(
      (other) => (isUpdate || !other.program.uses.has('oldSelf')) && fieldNamesIn(other).has(name),
    );
    const passes = (other: AnalyzedRule): boolean => executeRule(other, pc, { without, ...ASSUMED }) !== false;
    if (!read.holder || (suitsSchema(read.holder, pc) && related.every(passes)))
      reads.set(read.field.key, { ...read, rule, always });
    return false;
  });
  return around && [...reads.values()].sort((a, b) => a.node.end - b.node.end);
}

const ZERO: Record<string, unknown> = {
  string: '',
  boolean: false,
  array: [],
  duration: '0s',
  date: '0001-01-01',
  'date-time': '0001-01-01T00:00:00Z',
};

function zeroValue(schema: Schema): unknown {
  if (schema.type !== 'object') return schema.default ?? ZERO[schema.format ?? ''] ?? ZERO[schema.type ?? ''] ?? 0;
  return Object.fromEntries(Object.entries(schema.properties ?? {}).map(([name, one]) => [name, zeroValue(one)]));
}

/** A rule sees a property that is null as absent. */
function isNullable({ field, holder }: MissingField): boolean {
  return holder !== undefined && propertySchema(holder.schema, String(field.path.at(-1)))?.nullable === true;
}

/** Whether a run of the rule erred for lack of the field, and so would pass with a guard. */
function guardWouldPass(read: UnguardedRead, run: RuleEvaluation): boolean {
  const { rule, field, holder, always } = read;
  if (!holder) return run.oldSelf === undefined;
  const values = { self: cloneJson(run.self), oldSelf: cloneJson(run.oldSelf) };
  const key = field.path.at(-1) ?? '';
  const absent: unknown[] = isNullable(read) ? [undefined, null] : [undefined];
  const lacking = (side: unknown): JsonObject[] =>
    placesOf(side, holder.path.slice(rule.steps.length))
      .map((place) => valueAt(side, place) as JsonObject)
      .filter((one) => one !== undefined && absent.includes(memberOf(one, key)));
  if (lacking(field.key.startsWith('self') ? values.self : values.oldSelf).length === 0) return false;
  if (always) return true;
  for (const one of Object.values(values).flatMap(lacking))
    setOwn(one, key, zeroValue(memberSchema(holder.schema, key)));
  const valueFor = (json: unknown): Value => schemaValue(json, rule.schema, rule.resourceRoot) as Value;
  const old = values.oldSelf === undefined ? undefined : valueFor(values.oldSelf);
  const oldSelf = old === undefined ? Optional.none : rule.optionalOldSelf ? Optional.of(old) : old;
  return rule.program.run({ self: valueFor(values.self), oldSelf }, new Meter()) === true;
}

/** A write that is refused only for the error. */
function findWrite(crd: Crd, read: UnguardedRead, context: CrdContext): GeneratedWrite | undefined {
  const { rule } = read;
  const version = versionServing(crd, rule);
  const shows = (write: GeneratedWrite, alone: boolean): boolean => {
    const { errors, onlyErrors } = tryRule(crd, rule, write);
    return (onlyErrors || !alone) && errors.some((run) => guardWouldPass(read, run));
  };
  if (version === undefined) return undefined;
  const { writes, failedSearches } = context.memory;
  const question = [crd.kind, version, rule.field, read.field.key, fingerprintOf(rule)].join('\n');
  const earlier = writes.get(question);
  if (earlier && shows(earlier, true)) return earlier;
  // A search that found nothing is not repeated where the rules around it are the same too.
  const inSetting = [question, ...context.rulesAround(rule).map(fingerprintOf)].join('\n\n');
  if (failedSearches.has(inSetting)) return undefined;
  const write = searchCrd({
    compiled: crd,
    version,
    path: rule.keyPath,
    expressions: [rule.entry.rule],
    promising: (write) => shows(write, false),
    found: (write) => shows(write, true),
    needsError: true,
    effort: SEARCH_EFFORT,
  });
  // The search varies a name that the rule reads, and leaves it as it ended up.
  const plain = write && cloneJson(write);
  for (const object of [plain?.object, plain?.oldObject])
    if (object) setOwn(object.metadata as JsonObject, 'name', 'example');
  const found = plain && shows(plain, true) ? plain : write;
  if (found) writes.set(question, found);
  else failedSearches.add(inSetting);
  return found;
}

function guardFor({ node, field }: MissingField): string {
  if (node.kind === 'call' && node.target) return `${print(node.target)}.hasValue()`;
  if (node.kind !== 'index') return `has(${print(node)})`;
  const [operand, index] = [print(node.operand), print(node.index)];
  return typeof field.path.at(-1) === 'number' ? `size(${operand}) > ${index}` : `${index} in ${operand}`;
}

/** Whether `outer` is a step of the expression that reads `inner`, as `self.a` is of `self.a.b`. */
function isOnTheWay(outer: UnguardedRead, inner: UnguardedRead): boolean {
  return outer.rule === inner.rule && outer.node.start === inner.node.start && outer.node.end < inner.node.end;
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
  const oneKeywordFixes = holder && holders.length === 0 && !isNullable(read);
  return {
    message: `a rule on ${named(rule.field)} fails with an error when ${lack}${side}`,
    ...aboutRule(rule),
    identity: `${rule.field} ${pathText(field.path)}`,
    span: node,
    label: 'may be absent',
    notes: [
      always
        ? 'the schema allows that, yet the rule lets no such write pass'
        : 'if it counted as empty, as it does in Go, the rule would pass',
    ],
    witnessShows: 'the schema allows this, and only the error refuses it',
    help: [`test ${guard} first${oneKeywordFixes ? otherFix : ''}`],
  };
}

/** One finding for each field of a node: its rules need the same guard, or one fix to the schema. */
function reportAll(crd: CrdContext): Report[] {
  const candidates = crd.analyzeRules(unguardedReads);
  const byField = groupBy(candidates, ({ rule, field }) => `${rule.version} ${rule.field} ${pathText(field.path)}`);
  const covered = new Set<UnguardedRead>();
  const report = (all: UnguardedRead[]): Report[] => {
    const group = all.filter((read) => !covered.has(read));
    for (const read of group) {
      const witness = crd.withCompiled((compiled) => {
        const write = findWrite(compiled, read, crd);
        return write && witnessOf(compiled, write);
      });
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

const RANGE = 'type: object, required: [max], properties: {min: {type: integer}, max: {type: integer}}';

export const unguardedOptional: LintCheck = {
  code: 'rule/unguarded-optional',
  severity: 'warning',
  summary: 'A rule reads a field that may be absent, and so errs in place of judging',
  details: `The read may be of an optional or nullable field, a key of a map, a fixed index of a list, or \`value()\` of an optional. It is
reported only with a write that nothing but the error refuses, and only where a guard would change the verdict: the rule
would pass if the field were empty or zero, or it makes an optional field required in every object. So
\`has(self.a) || size(self.b) > 0\` is not reported.`,
  bad: withRule(RANGE, 'self.min <= self.max'),
  good: withRule(RANGE, '!has(self.min) || self.min <= self.max'),
  crd: reportAll,
};
