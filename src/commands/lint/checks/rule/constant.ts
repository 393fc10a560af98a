import { children, type Expr, evaluate } from '../../../../engine/cel/index.js';
import {
  assumeReached,
  clausesOf,
  executeRule,
  type FieldTerm,
  type LoweredRule,
  onSomePath,
} from '../../../../engine/rule/index.js';
import { canonicalJson, groupBy, listed, pathText, suggest } from '../../../../model/index.js';
import { type AdmissionRule, isAdmissionRule, type LintedRule } from '../../admission-rules.js';
import { type LintCheck, type Report, withRule } from '../../check.js';
import { aboutClause, aboutRule, named, ruleName } from '../../wording.js';

/** A comparison of a field with a value that its enum lacks. */
interface EnumMiss {
  field: FieldTerm;
  value: unknown;
  node: Expr;
}

const MOST_LISTED = 8;
const PATHS_FOR_SPELLING = 24;

function comparesText(node: Expr): boolean {
  const isText = (one: Expr): boolean =>
    one.kind === 'list' || (one.kind === 'literal' && typeof one.value === 'string');
  return (node.kind === 'binary' && (isText(node.left) || isText(node.right))) || children(node).some(comparesText);
}

function fixedAnswer(rule: LoweredRule, misses: Map<string, EnumMiss>): boolean | undefined {
  const { program } = rule.condition;
  if (program.uses.size === 0) {
    try {
      return evaluate(program.source) === true;
    } catch {
      return false;
    }
  }
  const onCompare = (field: FieldTerm, value: unknown, node: Expr): void => {
    const { enum: allowed } = field.schema;
    if (!allowed?.length || allowed.includes(value) || !field.key.startsWith('self')) return;
    misses.set(`${pathText(field.path)} ${value}`, { field, value, node });
  };
  const can = (answer: boolean, valid: boolean): boolean | undefined =>
    onSomePath((pc) => {
      assumeReached(pc, rule);
      return executeRule(rule, pc, { valid, onCompare }) === answer;
    });
  const [canPass, canFail] = [can(true, true), can(false, false)];
  // A misspelling may be in a branch that neither question reached.
  if (clausesOf(rule).some((clause) => comparesText(clause.program.ast))) {
    onSomePath((pc) => {
      executeRule(rule, pc, { onCompare });
      return false;
    }, PATHS_FOR_SPELLING);
  }
  return canPass === false ? false : canFail === false ? true : undefined;
}

function meant({ field, value }: EnumMiss): string {
  return typeof value === 'string' && value.length > 2 ? suggest(value, (field.schema.enum ?? []).map(String)) : '';
}

function describe(miss: EnumMiss): string {
  const allowed = (miss.field.schema.enum ?? []).map(canonicalJson);
  const shown = allowed.length > MOST_LISTED ? [...allowed.slice(0, MOST_LISTED), 'others'] : allowed;
  return `${named(miss.field.path)} is never ${canonicalJson(miss.value)}: its enum has ${listed(shown)}`;
}

function analyze(rule: LintedRule): Report[] | undefined {
  const found = new Map<string, EnumMiss>();
  const answer = fixedAnswer(rule, found);
  const misses = [...found.values()].filter((one) => answer !== undefined || meant(one) !== '');
  const [first] = misses;
  // policy/unknown-enum-value reports these.
  if (first && isAdmissionRule(rule) && rule.owner === 'policy') return undefined;
  if (answer === undefined && first === undefined) return undefined;
  const message =
    answer === undefined
      ? `a comparison in ${ruleName(rule)} always gives the same answer`
      : `${ruleName(rule)} is always ${answer}, so it refuses ${answer ? 'nothing' : 'every value'}`;
  const report: Report = { message, ...aboutRule(rule) };
  if (first === undefined) {
    const notes = [`no value that the schema allows can make it ${!answer}`];
    return [{ ...report, notes, help: ['correct the rule, or remove it'] }];
  }
  const help = [`compare with a value of the enum${meant(first)}, or add ${canonicalJson(first.value)} to it`];
  const holdsMiss = (node: Expr): boolean => node === first.node || children(node).some(holdsMiss);
  const { guards, definitions, condition } = rule;
  const clause = [...guards, ...definitions].find(({ program }) => holdsMiss(program.ast)) ?? condition;
  const place = isAdmissionRule(rule) ? aboutClause(rule, clause) : {};
  return [{ ...report, ...place, span: first.node, label: 'not in the enum', notes: misses.map(describe), help }];
}

/** A rule is reported only if it is constant on every kind that it matches, and whatever its params and exemptions. */
function inAdmission({ rules }: { rules: AdmissionRule[] }): Report[] {
  // A plain `false` is how one refuses all that a match or a guard selects.
  const open = rules.filter(({ condition: { program } }) => program.source.trim() !== 'false');
  return [...groupBy(open, ({ id }) => id).values()].flatMap((forms) => {
    let reports: Report[] | undefined;
    for (const rule of forms) {
      reports = analyze({ ...rule, params: undefined, exemptions: [] });
      if (!reports) return [];
    }
    return reports ?? [];
  });
}

export const constant: LintCheck = {
  code: 'rule/constant',
  severity: 'warning',
  summary: 'A rule is always true or always false',
  details: `That is, given its own logic and the schema's enums, required fields and bounds. A comparison with a near miss
of an enum's value is reported even when the rest of the rule can go either way. A rule that repeats a \`minimum\` or
\`maximum\` is not, as the server does run it on a value that is out of range. Nor is a plain \`false\` in a policy or a
ValidatingAdmissionPolicy.`,
  bad: withRule('type: string, enum: [Gold, Tin]', "self != 'tin'"),
  good: withRule('type: string, enum: [Gold, Tin]', "self != 'Tin'"),
  crd: (crd) => crd.analyzeRules(analyze),
  policy: inAdmission,
  vap: inAdmission,
};
