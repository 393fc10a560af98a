import {
  fieldsRead,
  type GeneratedWrite,
  largestValue,
  placesOf,
  withValueAt,
} from '../../../../engine/analysis/index.js';
import { COST_EXCEEDED, nodesOf, PER_CALL_LIMIT } from '../../../../engine/cel/index.js';
import { type AnalyzedRule, type Crd, RULE_COST_LIMIT } from '../../../../engine/crd/index.js';
import { fieldsOf, startsWith, withVariables } from '../../../../engine/rule/index.js';
import { memberSchema } from '../../../../engine/schema/index.js';
import { EACH, groupBy, isObject, type KeyPath, stringifyJson } from '../../../../model/index.js';
import { type AdmissionRule, admitted, type LintedRule } from '../../admission-rules.js';
import { type LintCheck, type Report, withRule } from '../../check.js';
import type { CrdContext } from '../../crd.js';
import { blameCost } from '../../server/budget.js';
import { aboutRule, grouped, ruleName } from '../../wording.js';
import { admissionWitness, exampleWith, runRule, tryRule, versionServing, witnessOf } from '../../writes.js';

/** Puts the value into a small object that the CRD accepts. */
function writeWith(crd: Crd, version: string | undefined, path: KeyPath, value: unknown): GeneratedWrite | undefined {
  const small = version === undefined ? undefined : exampleWith(crd, version, path, 500);
  if (small === undefined) return undefined;
  const { apiVersion, kind, metadata } = small.object;
  const place = placesOf(small.object, path)[0]?.path ?? [];
  const whole = isObject(value) && place.length === 0 ? { ...value, apiVersion, kind, metadata } : value;
  return { ...small, object: withValueAt(small.object, place, whole) };
}

function headline(rule: LintedRule): Report {
  return {
    message: `${ruleName(rule)} runs out of its cost limit on a value that the schema allows`,
    ...aboutRule(rule),
    witnessShows: 'the schema allows this, and only the limit refuses it',
  };
}

function describe(crd: Crd, rule: AnalyzedRule, value: unknown): Report | undefined {
  const made = writeWith(crd, versionServing(crd, rule), rule.keyPath, value);
  // A transition rule gets the value as its old one too.
  const write = made && rule.program.uses.has('oldSelf') ? { ...made, oldObject: made.object } : made;
  const trial = write && tryRule(crd, rule, write);
  if (!write || !trial?.onlyErrors || trial.errors.length === 0) return undefined;
  return {
    ...headline(rule),
    label: `one run may cost ${grouped(rule.cost)}`,
    notes: [`the server accepts the CRD, but stops any one run at a cost of ${grouped(PER_CALL_LIMIT)}`],
    witness: witnessOf(crd, write),
    help: blameCost(rule, rule, BigInt(PER_CALL_LIMIT) * rule.cardinality)?.help ?? ['simplify the expression'],
  };
}

function analyze(rule: AnalyzedRule, crd: CrdContext): Report[] | undefined {
  if (rule.cost <= PER_CALL_LIMIT || rule.totalCost > RULE_COST_LIMIT) return [];
  const reads = fieldsRead(rule.entry.rule).map(({ path }) => path);
  for (const distinct of [true, false]) {
    const value = largestValue(rule.schema, reads, distinct);
    const result = value === undefined || runRule(rule, value, value);
    // A rule that ends in false may have stopped early.
    if (result === true) return undefined;
    const report = result === COST_EXCEEDED && crd.withCompiled((compiled) => describe(compiled, rule, value));
    if (report) return [report];
  }
  return [];
}

/** A value with less text than this cannot use up the limit. */
const SMALL = 100;

/** Nothing estimates the cost of a policy's rule or a VAP's, so each one that has a loop is run. */
function overrunOf(rule: AdmissionRule): Report | undefined {
  const { target, schemas } = rule;
  const loops = withVariables(rule).some(({ program }) => nodesOf(program.checked).some(({ kind }) => kind === 'loop'));
  if (!loops || !target?.withCompiled || target.model.served === false) return undefined;
  const reads = fieldsOf(rule, true).map(({ path }) => path);
  // One write fills `spec` or `status`, from the outermost list or map that is read.
  const sections = groupBy(reads, ([top]) => String(top));
  for (const paths of [sections.get('spec'), sections.get('status')].filter((one) => one !== undefined)) {
    const [first = []] = paths;
    const end = first.findIndex(
      (step, at) => step === EACH || !paths.every((one) => startsWith(one, first.slice(0, at + 1))),
    );
    const path = end < 0 ? first : first.slice(0, end);
    const below = paths.map((one) => one.slice(path.length));
    const value = largestValue(path.reduce(memberSchema, schemas[0] ?? {}), below, true);
    if (value === undefined || stringifyJson(value).length < SMALL) continue;
    const witness = target.withCompiled((crd) => {
      const made = writeWith(crd, target.model.version, path, value);
      const writes = made ? [made, { ...made, oldObject: made.object }] : [];
      const found = writes.find((write) => {
        const seen = admitted(crd, write);
        const trial = seen && rule.trial(seen);
        return trial?.onlyErrors && trial.errors.some((message) => message.includes(COST_EXCEEDED.message));
      });
      return found && admissionWitness(found);
    });
    if (witness) {
      const notes = [`any one run is stopped at a cost of ${grouped(PER_CALL_LIMIT)}`];
      return { ...headline(rule), notes, witness, help: ["simplify the expression, or lower the CRD's bounds"] };
    }
  }
  return undefined;
}

function inAdmission({ rules }: { rules: AdmissionRule[] }): Report[] {
  return [...groupBy(rules, ({ id }) => id).values()].flatMap((forms) => {
    for (const rule of forms) {
      const report = overrunOf(rule);
      if (report) return report;
    }
    return [];
  });
}

const UNIQUE = 'self.all(a, self.exists_one(b, a == b))';

export const runtimeCost: LintCheck = {
  code: 'rule/runtime-cost',
  severity: 'warning',
  summary: 'A rule fits the estimate, and fails the run-time cost limit on a valid object',
  details: `The estimate may be 10,000,000, but one run is stopped at 1,000,000. The check fills what the rule reads up to its
declared bounds, with at most 5,000 items in a list, and runs it. A policy or a ValidatingAdmissionPolicy is checked if its
CRD is among the inputs.`,
  bad: withRule('type: array, maxItems: 800, items: {type: integer}', UNIQUE),
  good: withRule('type: array, maxItems: 100, items: {type: integer}', UNIQUE),
  crd: (crd) => crd.analyzeRules(analyze),
  policy: inAdmission,
  vap: inAdmission,
};
