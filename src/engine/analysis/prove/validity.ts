// The premise that a CRD accepts an object. It covers only the places that were read: a premise left out costs a
// proof at worst.
import { type RunnableRule, rulesRunAt } from '../../crd/index.js';
import { isResourceField, type Schema } from '../../schema/index.js';
import { hasKey } from './equality.js';
import { type Input, type InputPlace, mayPanic } from './input.js';
import { satisfies } from './keywords.js';
import {
  and,
  apply,
  atMost,
  eq,
  exactlyOr,
  FALSE,
  implies,
  isInt64,
  not,
  or,
  type SmtTerm,
  TRUE,
  Unsupported,
} from './terms.js';
import { translateTest, withoutSchema } from './translate.js';
import { ERROR, type Evaluated, given, is, NONE } from './values.js';

/** The value that a new one is paired with. A null is no value. */
export interface OldValue {
  exists: SmtTerm;
  input?: Input | undefined;
}

export const NO_OLD_VALUE: OldValue = { exists: FALSE };

function paired(exists: SmtTerm, input: Input | undefined): OldValue {
  return input && exists !== FALSE ? { exists: and(exists, not(input.read().isNull)), input } : NO_OLD_VALUE;
}

export function oldField({ exists, input }: OldValue, name: string): OldValue {
  const field = input?.field(name);
  if (field?.fallback) throw new Unsupported();
  return paired(and(exists, field?.present ?? FALSE), field?.input);
}

export function oldEntry({ exists, input }: OldValue, key: SmtTerm): OldValue {
  const map = input?.nonNull().value;
  return input && map?.kind === 'map'
    ? paired(and(exists, hasKey(input.query, map, key)), input.member(key))
    : NO_OLD_VALUE;
}

/** `then` for the old item that `pairs` with a new one, or for none if none does. At most one may. */
export function withOldItem(
  { exists, input }: OldValue,
  pairs: (old: Input, index: SmtTerm) => SmtTerm,
  then: (old: OldValue) => SmtTerm,
): SmtTerm {
  if (!input) return then(NO_OLD_VALUE);
  const { query, range } = input;
  const found = (more: (item: Input) => SmtTerm): SmtTerm =>
    and(
      exists,
      query.some(range, (index) => and(pairs(input.member(index).read(), index), more(input.member(index)))),
    );
  return or(
    found((item) => then(paired(TRUE, item))),
    and(not(found(() => TRUE)), then(NO_OLD_VALUE)),
  );
}

/** Where two strings, integers or booleans of one schema are equal. */
export function sameScalar(a: Input, b: Input): SmtTerm {
  const same = (aspect: 'bool' | 'int' | 'string', sort: 'Bool' | 'Int' | 'String'): SmtTerm =>
    eq(a.read().term(aspect, sort), b.read().term(aspect, sort));
  const { type } = a.schema;
  if (a.isList !== FALSE) return and(eq(a.isList, b.isList), same('string', 'String'), same('int', 'Int'));
  if (type === 'string') return same('string', 'String');
  if (type === 'integer') return same('int', 'Int');
  if (type === 'boolean') return same('bool', 'Bool');
  if (!a.schema['x-kubernetes-int-or-string']) throw new Unsupported();
  return and(eq(a.isInt, b.isInt), implies(a.isInt, same('int', 'Int')), or(a.isInt, same('string', 'String')));
}

/** Where two items of a map list have the same keys. */
export function sameKeys(list: Schema, a: Input, b: Input): SmtTerm {
  const keys = (list['x-kubernetes-list-map-keys'] ?? []).map((name) => {
    const [ours, theirs] = [a.read().field(name), b.read().field(name)];
    if (!ours.input || !theirs.input || ours.input.schema.nullable || a.schema.nullable) throw new Unsupported();
    // A list is no key.
    if (ours.input.isList !== FALSE) throw new Unsupported();
    return and(ours.present, theirs.present, sameScalar(ours.input, theirs.input));
  });
  return and(...keys);
}

export function oldSelfOf({ exists, input }: OldValue, optional: boolean | undefined): Evaluated {
  if (!input) return optional ? NONE : ERROR;
  const { ok, value } = input.nonNull();
  if (!optional) return given(value, and(exists, ok));
  if (ok !== TRUE) throw new Unsupported();
  return given({ kind: 'optional', has: exists, value: withoutSchema(value) });
}

export function ruleResult({ program, optionalOldSelf }: RunnableRule, self: Input, old: OldValue): Evaluated {
  const variable = (name: string): Evaluated => (name === 'self' ? self.nonNull() : oldSelfOf(old, optionalOldSelf));
  return translateTest(program.checked, { query: self.query, variable, mayPanic: mayPanic(self.schema) });
}

/** Where a rule is true of a value that is not null, or is not run. */
export function passes(rule: RunnableRule, self: Input, old: OldValue): SmtTerm {
  const runs = rule.needsOld ? old.exists : TRUE;
  return runs === FALSE ? TRUE : implies(runs, is(ruleResult(rule, self, old), true));
}

/** A premise that has no encoding is left out. */
export function orAssumeNothing(encode: () => SmtTerm): SmtTerm {
  return exactlyOr(encode, () => TRUE);
}

function distinct(input: Input, same: (i: SmtTerm, j: SmtTerm) => SmtTerm): SmtTerm {
  const { query, range } = input;
  return orAssumeNothing(() => query.every(range, (j) => query.every({ length: j }, (i) => not(same(i, j)))));
}

export class Validity {
  /**
   * `withRules` says at which places the CRD's rules count beside its schema. `anyText` leaves out the lengths and
   * patterns of strings, at which the solver is slowest. `isWanted` picks among the rules. `repeats` lets any list
   * have repeats.
   */
  constructor(
    private readonly withRules: (place: InputPlace) => boolean,
    private readonly options: { anyText?: boolean; isWanted?(rule: RunnableRule): boolean; repeats?: boolean } = {},
  ) {}

  /** Without `old`, transition rules are left out. */
  of(input: Input, old?: OldValue): SmtTerm {
    const { place, query } = input;
    const { required, properties, items, ...own } = input.schema;
    const rules = place.node && this.withRules(place) ? rulesRunAt(place.node) : [];
    const ruled = rules
      .filter((rule) => (old || !rule.usesOldSelf) && (this.options.isWanted?.(rule) ?? true))
      .map((rule) => passes(rule, input, old ?? NO_OLD_VALUE));
    const { minLength, maxLength, pattern, format, ...others } = own;
    const keywords = satisfies(input, this.options.anyText ? others : own);
    return query.share(and(keywords, or(input.isNull, and(this.ofType(input, old), ...ruled))), 'Bool');
  }

  private ofType(input: Input, old: OldValue | undefined): SmtTerm {
    const { schema } = input;
    if (schema.type === 'number') return implies(input.isInt, apply('is_int', input.term('real', 'Real')));
    if (schema.type === 'array') return and(atMost('0', input.range.length), this.ofItems(input, old));
    if (input.isMap) return and(atMost('0', input.range.length), this.ofEntries(input, old));
    if (schema.type === 'object') return this.ofFields(input, old);
    return input.isInt === FALSE ? TRUE : isInt64(input.term('int', 'Int'));
  }

  private ofFields(input: Input, old: OldValue | undefined): SmtTerm {
    const { place, schema } = input;
    const isRoot = place.node !== undefined && place.node.parent === undefined;
    const terms = [...place.fields].map(([name, below]) =>
      orAssumeNothing(() => {
        const field = input.field(name);
        const implied = isRoot && isResourceField(name);
        // A create drops the status after defaulting it, and a write to /status may remove it.
        const needed =
          (schema.required?.includes(name) || below.schema.default !== undefined) &&
          !(isRoot && name === 'status') &&
          !place.isMetadata;
        const valid =
          field.input && below.isRead
            ? this.of(field.input, below.node?.leadsToRules ? old && oldField(old, name) : undefined)
            : TRUE;
        return and(implied || needed ? field.present : TRUE, implies(field.present, valid));
      }),
    );
    return and(...terms);
  }

  private ofItems(input: Input, old: OldValue | undefined): SmtTerm {
    const { query, schema, place } = input;
    const items = place.readMembers;
    if (!items) return TRUE;
    const listType = schema['x-kubernetes-list-type'];
    const unique = distinct(input, (i, j) => {
      if (this.options.repeats) throw new Unsupported();
      if (listType === 'map') return sameKeys(schema, input.member(i), input.member(j));
      if (listType !== 'set' || items.schema.nullable) throw new Unsupported();
      return sameScalar(input.member(i), input.member(j));
    });
    const followsOld = old && listType === 'map' && hasTransitionRules(items);
    const valid = (item: Input): SmtTerm =>
      followsOld
        ? and(
            this.of(item),
            orAssumeNothing(() =>
              withOldItem(
                old,
                (other) => sameKeys(schema, item, other),
                (was) => this.of(item, was),
              ),
            ),
          )
        : this.of(item);
    return and(
      unique,
      query.every(input.range, (index) => valid(input.member(index))),
    );
  }

  private ofEntries(input: Input, old: OldValue | undefined): SmtTerm {
    const { query, place } = input;
    if (!place.areKeysRead) return TRUE;
    const values = place.readMembers;
    const valid = (key: SmtTerm): SmtTerm =>
      values ? this.of(input.member(key), old && hasTransitionRules(values) ? oldEntry(old, key) : undefined) : TRUE;
    return and(
      distinct(input, (i, j) => eq(input.keyAt(i), input.keyAt(j))),
      query.every(input.range, (index) => valid(input.keyAt(index))),
    );
  }
}

function hasTransitionRules({ node }: InputPlace): boolean {
  return node?.nodesWithRules().some((one) => rulesRunAt(one).some(({ usesOldSelf }) => usesOldSelf)) ?? false;
}
