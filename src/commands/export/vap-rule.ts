// One rule as the CEL of a ValidatingAdmissionPolicy. Such a policy sees only `object` and `oldObject`, so the walk
// along the rule's path and the pairing of items are written out as loops. Null stands for an absent value.

import type { CompiledRule, Expression } from '../../engine/policy/index.js';
import { clausesOf } from '../../engine/rule/index.js';
import type { ListKey, PathStep } from '../../model/index.js';
import { conditionOf, literal, optionalField, plainMessage, tidy } from './inline.js';

/** CEL for a value on the path, its old value, its name, and the tests for an unchanged list or map above it. */
interface PathCursor {
  value: string;
  old: string;
  field: string;
  unchanged: string[];
}

/** How the results for many items become one: whether all pass, or the messages of those that do not. */
interface ResultFold {
  pass: string;
  each(list: string, name: string, body: string): string;
  bind(value: string, name: string, body: string): string;
  leaf(passes: string, field: string): string;
}

/** One of a rule's expressions as the server's CEL. */
type ExpressionWriter = (expression: Expression) => string;

export interface ExportedValidation {
  expression: string;
  message: string;
  messageExpression: string;
  reason: string;
}

/** `share` turns CEL that reads only the objects into a variable of the policy, so that rules compute it once. */
export function validationOf(
  rule: CompiledRule,
  text: ExpressionWriter,
  share: (expression: string) => string,
): ExportedValidation {
  const id = `(${rule.policy}/${rule.id})`;
  const message = plainMessage(rule);
  const detail = rule.messageExpression ? text(rule.messageExpression) : literal(message);
  const all = (list: string, name: string, body: string): string => `${list}.all(${name}, ${body})`;
  const verdict: ResultFold = {
    pass: 'true',
    each: all,
    bind: (value, name, body) => all(`[${value}]`, name, body),
    leaf: (passes) => passes,
  };
  const messages: ResultFold = {
    pass: "''",
    each: (list, name, body) => `${list}.map(${name}, ${body}).filter(text, text != '').join('; ')`,
    bind: (value, name, body) => `[${value}].map(${name}, ${body})[0]`,
    leaf: (passes, field) =>
      `(${passes}) ? '' : ${field === "''" ? '' : `${field} + ': ' + `}${detail} + ${literal(` ${id}`)}`,
  };
  const root: PathCursor = { value: 'object', old: 'oldObject', field: "''", unchanged: [] };
  const write = (fold: ResultFold): string => {
    const body = walk(rule.steps, root, fold, share, (place) => leafOf(rule, text, place, fold));
    return tidy(rule.kinds ? skipIf(`!(request.kind.kind in ${literal(rule.kinds)})`, fold, body) : body);
  };
  return {
    expression: write(verdict),
    message: `${message} ${id}`,
    messageExpression: write(messages),
    reason: 'Invalid',
  };
}

function skipIf(condition: string, { pass }: ResultFold, body: string): string {
  return pass === 'true' ? `${condition} || (${body})` : `${condition} ? ${pass} : (${body})`;
}

function select(value: string, names: readonly string[]): string {
  return names.length === 0 ? value : `${value}${names.map(optionalField).join('')}.orValue(null)`;
}

function named(field: string, names: readonly string[]): string {
  if (names.length === 0) return field;
  return field === "''" ? literal(names.join('.')) : `${field} + ${literal(`.${names.join('.')}`)}`;
}

function walk(
  steps: readonly PathStep[],
  from: PathCursor,
  fold: ResultFold,
  share: (expression: string) => string,
  leaf: (place: PathCursor) => string,
): string {
  const index = steps.findIndex(({ kind }) => kind !== 'field');
  const names = steps
    .slice(0, index < 0 ? undefined : index)
    .flatMap((step) => (step.kind === 'field' ? step.name : []));
  const place = {
    ...from,
    value: select(from.value, names),
    old: select(from.old, names),
    field: named(from.field, names),
  };
  const step = steps[index];
  if (!step) return names.length === 0 ? leaf(place) : skipIf(`${place.value} == null`, fold, leaf(place));
  const entries = step.kind === 'keyed' ? keyedEntries(place, step.keys) : eachEntries(place);
  const entry = `entry${from.unchanged.length}`;
  const item: PathCursor = {
    value: `${entry}[0]`,
    old: `${entry}[1]`,
    field: `string(${entry}[2])`,
    unchanged: [...from.unchanged, `${place.value} == ${place.old}`],
  };
  const body = walk(steps.slice(index + 1), item, fold, (expression) => expression, leaf);
  return fold.each(share(entries), entry, body);
}

/** A list of `[value, old value, name]`. */
function keyedEntries({ value, old, field }: PathCursor, keys: readonly ListKey[]): string {
  const key = (item: string, name: string): string => select(item, [name]);
  const agree = (a: string, b: string): string =>
    keys
      .map(({ name, optional }) => {
        const equal = `${key(a, name)} == ${key(b, name)}`;
        return optional ? `(${key(a, name)} == null || ${key(b, name)} == null || ${equal})` : equal;
      })
      .join(' && ');
  const list = (of: string): string => `dyn(${of} == null ? [] : ${of})`;
  const sole = `size(twins) == 1 && ${list(value)}.exists_one(other, ${agree('other', 'twins[0]')}) ? twins[0] : null`;
  const paired = `[${list(old)}.filter(was, ${agree('item', 'was')})].map(twins, ${sole})[0]`;
  const shown = keys.some(({ optional }) => !optional) ? keys.filter(({ optional }) => !optional) : keys;
  const format = literal(`[${shown.map(({ name }) => `${name.replaceAll('%', '%%')}=%s`)}]`);
  const label = `${field} + ${format}.format([${shown.map(({ name }) => key('item', name))}])`;
  return `${list(value)}.map(item, item != null, [dyn(item), dyn(${paired}), dyn(${label})])`;
}

function eachEntries({ value, old, field }: PathCursor): string {
  const was = `type(key) == string ? ${old}[?key].orValue(null) : null`;
  const label = `${field} + '[%s]'.format([key])`;
  return `dyn(${value} == null ? [] : ${value}).transformList(key, item, item != null, [dyn(item), dyn(${was}), dyn(${label})])`;
}

function leafOf(rule: CompiledRule, text: ExpressionWriter, place: PathCursor, fold: ResultFold): string {
  const { value, old } = place;
  const unchanged = rule.ratchet ? [`${value} == ${old}`, ...place.unchanged] : [];
  const passes = [...unchanged, conditionOf(rule, text)].join(' || ');
  const result = fold.leaf(passes, named(place.field, rule.fieldPath));
  const oldSelf = rule.optionalOldSelf ? `${old} == null ? optional.none() : optional.of(dyn(${old}))` : old;
  const readsOld = [...clausesOf(rule), rule.messageExpression].some((expression) => expression?.reads.has('oldSelf'));
  const bound = fold.bind(value, 'self', readsOld ? fold.bind(oldSelf, 'oldSelf', result) : result);
  return rule.needsOld ? skipIf(`${old} == null`, fold, bound) : bound;
}
