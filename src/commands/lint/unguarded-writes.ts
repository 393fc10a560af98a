// Searches for a write on which a rule ends in an error because a field is absent.
import { type GeneratedWrite, placesOf, searchCrd, withValueAt } from '../../engine/analysis/index.js';
import type { AnalyzedRule, Crd, RuleEvaluation } from '../../engine/crd/index.js';
import { fingerprintOf, type MissingField, startsWith } from '../../engine/rule/index.js';
import { memberSchema, propertySchema, type Schema, TEXT } from '../../engine/schema/index.js';
import { cloneJson, EACH, type JsonObject, memberOf, pathText, setOwn } from '../../model/index.js';
import { type AdmissionRule, type LintedRule, searchAdmitted } from './admission-rules.js';
import type { CrdContext } from './crd.js';
import type { Witness } from './diagnostic.js';
import { admissionWitness, runRule, tryRule, versionServing, witnessOf } from './writes.js';

/** A read that can fail, and that a guard would let pass. */
export interface UnguardedRead<R extends LintedRule = LintedRule> extends MissingField {
  rule: R;
  /** No object without the field passes the rule. Otherwise one would, if the field counted as empty. */
  always: boolean;
}

const SEARCH_EFFORT = 600;
const ONE_ENTRY: Schema = { type: 'object', required: ['example'], properties: { example: { ...TEXT, enum: ['x'] } } };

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
export function isNullable({ field, holder }: MissingField): boolean {
  return holder !== undefined && propertySchema(holder.schema, String(field.path.at(-1)))?.nullable === true;
}

/** Copies of two values that are `depth` steps into their objects, with the field set. Undefined if it was not absent. */
function filledIn<T extends { self: unknown; oldSelf: unknown }>(
  read: MissingField,
  sides: T,
  depth: number,
): T | undefined {
  const { field, holder } = read;
  if (!holder) return undefined;
  const values = { ...sides, self: cloneJson(sides.self), oldSelf: cloneJson(sides.oldSelf) };
  const key = field.path.at(-1) ?? '';
  const absent: unknown[] = isNullable(read) ? [undefined, null] : [undefined];
  const lacking = (side: unknown): JsonObject[] =>
    placesOf(side, holder.path.slice(depth))
      .map(({ value }) => value as JsonObject)
      .filter((one) => absent.includes(memberOf(one, key)));
  if (lacking(field.key.startsWith('self') ? values.self : values.oldSelf).length === 0) return undefined;
  for (const one of [values.self, values.oldSelf].flatMap(lacking))
    setOwn(one, key, zeroValue(memberSchema(holder.schema, key)));
  return values;
}

/** Whether a run of the rule erred for lack of the field, and so would pass with a guard. */
function guardWouldPass(read: UnguardedRead<AnalyzedRule>, run: RuleEvaluation): boolean {
  const { rule, holder, always } = read;
  if (!holder) return run.oldSelf === undefined;
  const values = filledIn(read, run, rule.steps.length);
  return values !== undefined && (always || runRule(rule, values.self, values.oldSelf) === true);
}

/** A write that is refused only for the error. */
function findWrite(crd: Crd, read: UnguardedRead<AnalyzedRule>, context: CrdContext): GeneratedWrite | undefined {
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
  const plain = ['object', 'oldObject'].reduce(
    (one, side) => withValueAt(one, [side, 'metadata', 'name'], 'example'),
    write,
  );
  const found = plain && shows(plain, true) ? plain : write;
  if (found) writes.set(question, found);
  else failedSearches.add(inSetting);
  return found;
}

export function crdWitness(read: UnguardedRead<AnalyzedRule>, context: CrdContext): Witness | undefined {
  return context.withCompiled((crd) => {
    const write = findWrite(crd, read, context);
    return write && witnessOf(crd, write);
  });
}

/** Whether a policy or a VAP errs on an admitted write for lack of the field. */
function errsForLack(read: UnguardedRead<AdmissionRule>, write: GeneratedWrite): boolean {
  const { rule, field, holder, always } = read;
  // A write to /status is as sure to have a status as an object is to have a spec.
  if (write.subresource && field.key.startsWith('self') && pathText(field.path) === 'status') return false;
  const { errors, onlyErrors } = rule.trial(write);
  if (errors.length === 0 || !onlyErrors) return false;
  if (!holder) return errors.some((message) => message.includes('optional.none()'));
  const filled = filledIn(read, { self: write.object, oldSelf: write.oldObject }, 0);
  if (!filled) return false;
  const after = rule.trial({ ...write, object: filled.self, oldObject: filled.oldSelf });
  return always ? after.errors.join() !== errors.join() : after.passes;
}

/** A write that the CRD accepts. Built-in kinds get none, as their schemas do not say what the server fills in. */
export function admissionRuleWitness(read: UnguardedRead<AdmissionRule>): Witness | undefined {
  const { rule, field, holder } = read;
  if (rule.hasObjectSelector && startsWith(field.path, ['metadata', 'labels'])) return undefined;
  const held = (holder?.path ?? []).map((step) => (typeof step === 'number' ? EACH : step));
  const [top, name] = held;
  const metadata = top === 'metadata' && name !== undefined ? { [name]: ONE_ENTRY } : {};
  const search = { metadata, path: rule.keyPath.length > 0 ? rule.keyPath : held, effort: SEARCH_EFFORT };
  const write = searchAdmitted(rule, search, (seen) => errsForLack(read, seen));
  return write && admissionWitness(write);
}
