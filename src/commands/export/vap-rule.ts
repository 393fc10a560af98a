// One rule as the CEL of a ValidatingAdmissionPolicy. Such a policy sees only `object` and `oldObject`, so the walk
// along the rule's path and the pairing of items are written out as loops. Null stands for an absent value.

import { type CompiledRule, type Expression, sameExactly } from '../../engine/policy/index.js';
import { clausesOf } from '../../engine/rule/index.js';
import { appendField, type ListKey, type PathStep } from '../../model/index.js';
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
  leaf(passes: string, field: string, misshapen?: boolean): string;
}

/** The result for an item, or for a value on the way to it that has the wrong shape. */
type Leaf = (place: PathCursor, misshapen?: boolean) => string;

/** One of a rule's expressions as the server's CEL. */
type ExpressionWriter = (expression: Expression) => string;

export interface ExportedValidation {
  expression: string;
  message: string;
  messageExpression: string;
  reason: string;
}

const WRONG_SHAPE = "it does not have the shape that the rule's path describes";
const SHAPES = { field: ['map'], keyed: ['list'], each: ['list', 'map'] };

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
    leaf: (passes, field, misshapen) =>
      `(${passes}) ? '' : ${field === "''" ? '' : `${field} + ': ' + `}${misshapen ? literal(WRONG_SHAPE) : detail} + ${literal(` ${id}`)}`,
  };
  const root: PathCursor = { value: 'object', old: 'oldObject', field: "''", unchanged: [] };
  const write = (fold: ResultFold): string => {
    const body = walk(rule.steps, root, fold, share, (place, misshapen) => leafOf(rule, text, place, fold, misshapen));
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
  if (names.length === 0) return value;
  const fields = names.map(optionalField);
  const selected = `${value}${fields.join('')}.orValue(null)`;
  // An optional index leaves its type open, and the server would take it from the default: null.
  return fields.some((field) => field.startsWith('[')) ? `dyn(${selected})` : selected;
}

function named(field: string, names: readonly string[]): string {
  if (names.length === 0) return field;
  const after = (start: string): string => literal(names.reduce(appendField, start).slice(start.length));
  return field === "''" ? after('') : `${field} + ${after('item')}`;
}

/** A list with the first value that the steps cannot go into, as `[value, old value, name]`. It stops at the first list step. */
function misshapenEntries(steps: readonly PathStep[], from: PathCursor): string | undefined {
  const tests: string[] = [];
  const names: string[] = [];
  for (const step of steps) {
    const value = select(from.value, names);
    const wrong = ['null_type', ...SHAPES[step.kind]].map((shape) => `type(dyn(${value})) != ${shape}`).join(' && ');
    if (value !== 'object')
      tests.push(`${wrong} ? [[dyn(${value}), dyn(${select(from.old, names)}), dyn(${named(from.field, names)})]]`);
    if (step.kind !== 'field') break;
    names.push(step.name);
  }
  return tests.length > 0 ? [...tests, '[]'].join(' : ') : undefined;
}

/** Selecting from a scalar, or looping over a map, is no error to the server. So shapes are tested first. */
function walk(
  steps: readonly PathStep[],
  from: PathCursor,
  fold: ResultFold,
  share: (expression: string) => string,
  leaf: Leaf,
): string {
  const rest = descend(steps, from, fold, share, leaf);
  const entries = misshapenEntries(steps, from);
  if (!entries) return rest;
  const odd = `(${share(entries)})`;
  const place = { ...from, value: 'odd[0]', old: 'odd[1]', field: 'string(odd[2])' };
  return `size(${odd}) > 0 ? ${fold.each(odd, 'odd', leaf(place, true))} : (${rest})`;
}

function descend(
  steps: readonly PathStep[],
  from: PathCursor,
  fold: ResultFold,
  share: (expression: string) => string,
  leaf: Leaf,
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
    unchanged: [...from.unchanged, share(sameExactly(place.value, place.old))],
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

function leafOf(
  rule: CompiledRule,
  text: ExpressionWriter,
  place: PathCursor,
  fold: ResultFold,
  misshapen = false,
): string {
  const { value, old } = place;
  const unchanged = rule.ratchet || misshapen ? [sameExactly(value, old), ...place.unchanged] : [];
  const failing: ExpressionWriter = (expression) => (expression === rule.condition ? 'false' : text(expression));
  const passes = [...unchanged, conditionOf(rule, misshapen ? failing : text)].join(' || ');
  const result = fold.leaf(passes, misshapen ? place.field : named(place.field, rule.fieldPath), misshapen);
  const oldSelf = rule.optionalOldSelf ? `${old} == null ? optional.none() : optional.of(dyn(${old}))` : old;
  const readsOld = [...clausesOf(rule), rule.messageExpression].some((expression) => expression?.reads.has('oldSelf'));
  const bound = fold.bind(value, 'self', readsOld ? fold.bind(oldSelf, 'oldSelf', result) : result);
  return rule.needsOld && !misshapen ? skipIf(`${old} == null`, fold, bound) : bound;
}
