import { children, type Expr, evaluate } from '../../../../engine/cel/index.js';
import type { AnalyzedRule } from '../../../../engine/crd/index.js';
import { assumeReached, executeRule, type FieldTerm, onSomePath } from '../../../../engine/rule/index.js';
import { canonicalJson, listed, pathText, suggest } from '../../../../model/index.js';
import { type LintCheck, type Report, withRule } from '../../check.js';
import { aboutRule, named } from '../../wording.js';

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

function fixedAnswer(rule: AnalyzedRule, misses: Map<string, EnumMiss>): boolean | undefined {
  if (rule.program.uses.size === 0) {
    try {
      return evaluate(rule.entry.rule) === true;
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
  if (comparesText(rule.program.ast)) {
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

function analyze(rule: AnalyzedRule): Report[] | undefined {
  const found = new Map<string, EnumMiss>();
  const answer = fixedAnswer(rule, found);
  const misses = [...found.values()].filter((one) => answer !== undefined || meant(one) !== '');
  const [first] = misses;
  if (answer === undefined && first === undefined) return undefined;
  const message =
    answer === undefined
      ? `a comparison in a rule on ${named(rule.field)} always gives the same answer`
      : `a rule on ${named(rule.field)} is always ${answer}, so it refuses ${answer ? 'nothing' : 'every value'}`;
  const report: Report = { message, ...aboutRule(rule) };
  if (first === undefined) {
    const notes = [`no value that the schema allows can make it ${!answer}`];
    return [{ ...report, notes, help: ['correct the rule, or remove it'] }];
  }
  const help = [`compare with a value of the enum${meant(first)}, or add ${canonicalJson(first.value)} to it`];
  return [{ ...report, span: first.node, label: 'not in the enum', notes: misses.map(describe), help }];
}

export const constant: LintCheck = {
  code: 'rule/constant',
  severity: 'warning',
  summary: 'A rule is always true or always false',
  details: `That is, given its own logic and the schema's enums, required fields and bounds. A comparison with a near miss
of an enum's value is reported even when the rest of the rule can go either way. A rule that repeats a \`minimum\` or
\`maximum\` is not, as the server does run it on a value that is out of range.`,
  bad: withRule('type: string, enum: [Gold, Tin]', "self != 'tin'"),
  good: withRule('type: string, enum: [Gold, Tin]', "self != 'Tin'"),
  crd: (crd) => crd.analyzeRules(analyze),
};
