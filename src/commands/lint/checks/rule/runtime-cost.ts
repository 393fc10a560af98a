import {
  fieldsRead,
  type GeneratedWrite,
  largestValue,
  pathOf,
  placesOf,
  searchCrd,
} from '../../../../engine/analysis/index.js';
import {
  COST_EXCEEDED,
  Meter,
  Optional,
  PER_CALL_LIMIT,
  type Result,
  type Value,
} from '../../../../engine/cel/index.js';
import { type AnalyzedRule, type Crd, RULE_COST_LIMIT } from '../../../../engine/crd/index.js';
import { schemaValue } from '../../../../engine/schema/index.js';
import { cloneJson, isObject, type JsonObject, setOwn, valueAt } from '../../../../model/index.js';
import { type LintCheck, type Report, withRule } from '../../check.js';
import type { CrdContext } from '../../crd.js';
import { blameCost } from '../../server/budget.js';
import { aboutRule, grouped, named } from '../../wording.js';
import { tryRule, versionServing, witnessOf } from '../../writes.js';

function runOn(rule: AnalyzedRule, json: unknown): Result {
  const self = schemaValue(json, rule.schema, rule.resourceRoot) as Value;
  const oldSelf = rule.entry.optionalOldSelf ? Optional.of(self) : self;
  return rule.program.run({ self, oldSelf }, new Meter());
}

/** Puts the value into a small object that the CRD accepts. A transition rule gets it as its old value too. */
function writeWith(crd: Crd, rule: AnalyzedRule, value: unknown): GeneratedWrite | undefined {
  const [version, path] = [versionServing(crd, rule), pathOf(rule.steps)];
  const found = (write: GeneratedWrite): boolean => placesOf(write.object, path).length > 0 && crd.admit(write).allowed;
  const small =
    version === undefined
      ? undefined
      : searchCrd({ compiled: crd, version, path, expressions: [], found, effort: 500 });
  if (small === undefined) return undefined;
  const [place = []] = placesOf(small.object, path);
  const { apiVersion, kind, metadata } = small.object;
  const object =
    isObject(value) && place.length === 0 ? { ...value, apiVersion, kind, metadata } : cloneJson(small.object);
  if (place.length > 0) setOwn(valueAt(object, place.slice(0, -1)) as JsonObject, place.at(-1) ?? '', value);
  return { ...small, object, ...(rule.program.uses.has('oldSelf') && { oldObject: object }) };
}

function describe(crd: Crd, rule: AnalyzedRule, value: unknown): Report | undefined {
  const write = writeWith(crd, rule, value);
  const trial = write && tryRule(crd, rule, write);
  if (!write || !trial?.onlyErrors || trial.errors.length === 0) return undefined;
  return {
    message: `a rule on ${named(rule.field)} runs out of its cost limit on a value that the schema allows`,
    ...aboutRule(rule),
    label: `one run may cost ${grouped(rule.cost)}`,
    notes: [`the server accepts the CRD, but stops any one run at a cost of ${grouped(PER_CALL_LIMIT)}`],
    witness: witnessOf(crd, write),
    witnessShows: 'the schema allows this, and only the limit refuses it',
    help: blameCost(rule, rule, BigInt(PER_CALL_LIMIT) * rule.cardinality)?.help ?? ['simplify the expression'],
  };
}

function analyze(rule: AnalyzedRule, crd: CrdContext): Report[] | undefined {
  if (rule.cost <= PER_CALL_LIMIT || rule.totalCost > RULE_COST_LIMIT) return [];
  const reads = fieldsRead(rule.entry.rule).map(({ path }) => path);
  for (const distinct of [true, false]) {
    const value = largestValue(rule.schema, reads, distinct);
    const result = value === undefined || runOn(rule, value);
    // A rule that ends in false may have stopped early.
    if (result === true) return undefined;
    const report = result === COST_EXCEEDED && crd.withCompiled((compiled) => describe(compiled, rule, value));
    if (report) return [report];
  }
  return [];
}

const UNIQUE = 'self.all(a, self.exists_one(b, a == b))';

export const runtimeCost: LintCheck = {
  code: 'rule/runtime-cost',
  severity: 'warning',
  summary: 'A rule fits the estimate, and fails the run-time cost limit on a valid object',
  details: `The estimate may be 10,000,000, but one run is stopped at 1,000,000. The check fills what the rule reads up to its
declared bounds, with at most 5,000 items in a list, and runs it.`,
  bad: withRule('type: array, maxItems: 800, items: {type: integer}', UNIQUE),
  good: withRule('type: array, maxItems: 100, items: {type: integer}', UNIQUE),
  crd: (crd) => crd.analyzeRules(analyze),
};
