// The premise that a policy allows an update, after src/engine/policy/evaluate.

import type { ListKey, PathStep } from '../../../model/index.js';
import type { CompiledPolicy, CompiledRule, Expression } from '../../policy/index.js';
import { verdictOf } from '../../rule/index.js';
import { hasKey } from './equality.js';
import type { Input } from './input.js';
import { and, eq, FALSE, implies, not, or, type SmtTerm, stringTerm, TRUE, Unsupported } from './terms.js';
import { type SmtScope, translate, translateTest } from './translate.js';
import {
  NO_OLD_VALUE,
  type OldValue,
  oldEntry,
  oldField,
  oldSelfOf,
  orAssumeNothing,
  sameScalar,
  withOldItem,
} from './validity.js';
import { type Evaluated, fromJson, given, is } from './values.js';

/** What a policy's expressions read besides the item that a rule runs on. */
interface PolicyWrite {
  object: Input;
  oldObject?: Input;
  request?: Input;
}

interface PolicyItem {
  value: Input;
  old: OldValue;
  /** What must hold if the item counts as unchanged. */
  unchanged(): SmtTerm;
}

function scopeOf(
  policy: CompiledPolicy,
  write: PolicyWrite,
  rule: CompiledRule | undefined,
  item: Pick<PolicyItem, 'value' | 'old'>,
): SmtScope {
  const { query } = write.object;
  const names: Record<string, (() => Evaluated | undefined) | undefined> = {
    self: () => item.value.nonNull(),
    oldSelf: () => oldSelfOf(item.old, rule?.optionalOldSelf),
    object: () => write.object.nonNull(),
    oldObject: () => write.oldObject?.nonNull(),
    request: () => write.request?.nonNull(),
    params: () => given(fromJson(policy.params)),
  };
  const variable = (name: string): Evaluated => {
    const defined = (rule?.definitions ?? policy.variables).find((one) => `variables.${one.name}` === name);
    const result = defined ? translate(defined.program.checked, scope) : names[name]?.();
    if (!result) throw new Unsupported();
    return result;
  };
  const scope = { query, variable, nullIsAbsent: true };
  return scope;
}

/** Where an expression on a whole object is true. */
export function holdsOf(policy: CompiledPolicy, { program }: Expression, object: Input): SmtTerm {
  return is(
    translateTest(program.checked, scopeOf(policy, { object }, undefined, { value: object, old: NO_OLD_VALUE })),
    true,
  );
}

/** What follows from two values being the same JSON, as far as they are read. */
function agree(a: Input, b: Input): SmtTerm {
  const { query, schema } = a;
  const content = (): SmtTerm => {
    if (schema.type === 'number') return and(eq(a.isInt, b.isInt), eq(a.term('real', 'Real'), b.term('real', 'Real')));
    if (schema.type !== 'array' && schema.type !== 'object') return sameScalar(a, b);
    if (schema.type === 'object' && !a.isMap) {
      const fields = [...new Set([...a.place.fields.keys(), ...b.place.fields.keys()])].map((name) => {
        const [ours, theirs] = [a.field(name), b.field(name)];
        const isRead = ours.input?.place.isRead || theirs.input?.place.isRead;
        return and(
          eq(ours.present, theirs.present),
          ours.input && theirs.input && isRead ? implies(ours.present, agree(ours.input, theirs.input)) : TRUE,
        );
      });
      return and(...fields);
    }
    const sizes = eq(a.range.length, b.range.length);
    if (![a, b].some(({ place }) => place.readMembers || place.areKeysRead)) return sizes;
    // Nothing that a proof rests on depends on the order of a map's keys, so the two may be taken in one order.
    const sameAt = (index: SmtTerm): SmtTerm =>
      a.isMap
        ? and(eq(a.keyAt(index), b.keyAt(index)), agree(a.member(a.keyAt(index)), b.member(a.keyAt(index))))
        : agree(a.member(index), b.member(index));
    return and(sizes, query.every(a.range, sameAt));
  };
  return and(eq(a.read().isNull, b.read().isNull), or(a.isNull, orAssumeNothing(content)));
}

/** Exactly where two keys are equal. That can be said of a scalar, and of an object whose fields are all declared. */
function sameKey(a: Input, b: Input): SmtTerm {
  const { schema, place } = a;
  if (schema.type !== 'object') return sameScalar(a, b);
  if (a.isMap || place.isOpen || place.isResource) throw new Unsupported();
  const fields = Object.keys(schema.properties ?? {}).map((name) => {
    const [ours, theirs] = [a.read().field(name), b.read().field(name)];
    if (!ours.input || !theirs.input || ours.input.schema.nullable) throw new Unsupported();
    return and(eq(ours.present, theirs.present), implies(ours.present, sameKey(ours.input, theirs.input)));
  });
  return and(...fields);
}

/** Where the keys of two items agree. An optional key is compared only when both have it. */
function keysAgree(keys: readonly ListKey[], a: Input, b: Input): SmtTerm {
  if (a.schema.nullable || a.schema.type !== 'object' || a.isMap) throw new Unsupported();
  const terms = keys.map(({ name, optional }) => {
    const [ours, theirs] = [a, b].map((item) => oldField({ exists: TRUE, input: item.read() }, name)) as [
      OldValue,
      OldValue,
    ];
    const same =
      ours.input && theirs.input ? implies(and(ours.exists, theirs.exists), sameKey(ours.input, theirs.input)) : TRUE;
    return optional ? same : and(eq(ours.exists, theirs.exists), same);
  });
  return and(...terms);
}

function everyItemAt(
  steps: readonly PathStep[],
  item: PolicyItem,
  isRoot: boolean,
  test: (item: PolicyItem) => SmtTerm,
): SmtTerm {
  const [step, ...rest] = steps;
  if (!step) return test(item);
  const { value, old } = item;
  const { query } = value.read();
  const below = (child: Input, was: OldValue): SmtTerm => {
    const unchanged = (): SmtTerm =>
      or(
        and(was.exists, was.input ? agree(child, was.input) : FALSE),
        and(not(was.exists), isRoot ? FALSE : item.unchanged()),
      );
    return or(child.read().isNull, everyItemAt(rest, { value: child, old: was, unchanged }, false, test));
  };
  const map = value.isMap && value.nonNull().value;
  if (map && map.kind === 'map' && step.kind !== 'keyed') {
    const entry = (key: SmtTerm): SmtTerm => below(value.member(key), oldEntry(old, key));
    if (step.kind === 'field') return implies(hasKey(query, map, stringTerm(step.name)), entry(stringTerm(step.name)));
    return query.every(value.range, (index) => entry(value.keyAt(index)));
  }
  if (step.kind === 'field' && value.schema.type === 'object') {
    const { present, input } = value.field(step.name);
    return input ? implies(present, below(input, oldField(old, step.name))) : TRUE;
  }
  if (step.kind === 'field' || value.schema.type !== 'array') throw new Unsupported();
  return query.every(value.range, (index) => {
    const child = value.member(index);
    if (step.kind === 'each' || !old.input) return below(child, NO_OLD_VALUE);
    const olds = old.input;
    // Two items pair only if neither could pair with any other.
    const isOnly = (list: Input, at: SmtTerm, other: Input): SmtTerm =>
      query.every(list.range, (rival) => or(eq(rival, at), not(keysAgree(step.keys, list.member(rival), other))));
    const pairs = (other: Input, at: SmtTerm): SmtTerm =>
      and(keysAgree(step.keys, child, other), isOnly(olds, at, child), isOnly(value, index, other));
    return withOldItem(old, pairs, (was) => below(child, was));
  });
}

/** Where no rule of `rules` refuses the update. Triggers are for the caller to judge. */
export function allows(policy: CompiledPolicy, rules: readonly CompiledRule[], write: Required<PolicyWrite>): SmtTerm {
  const { object, oldObject } = write;
  const root = {
    value: object,
    old: { exists: TRUE, input: oldObject.read() },
    unchanged: () => agree(object, oldObject),
  };
  const passes = (rule: CompiledRule, item: PolicyItem): SmtTerm => {
    const runs = rule.needsOld ? item.old.exists : TRUE;
    if (runs === FALSE) return TRUE;
    const scope = scopeOf(policy, write, rule, item);
    const gives = (expression: Expression | undefined, wanted: boolean): SmtTerm =>
      expression ? is(translateTest(expression.program.checked, scope), wanted) : String(wanted);
    const verdict = verdictOf<Expression, SmtTerm>(rule, {
      holds: (clause) => gives(clause, true),
      guarded: (guard, body) => or(gives(guard, false), and(gives(guard, true), body())),
      any: (terms) => or(...terms),
    });
    return or(not(runs), rule.ratchet ? item.unchanged() : FALSE, verdict);
  };
  return and(
    ...rules.map((rule) => orAssumeNothing(() => everyItemAt(rule.steps, root, true, (item) => passes(rule, item)))),
  );
}
