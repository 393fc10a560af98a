import { describe, expect, it } from 'vitest';
import { lintCrd, lintDocuments } from '../../src/commands/lint/index.js';
import { compileCrd } from '../../src/engine/crd/index.js';
import { parseDocuments } from '../../src/sources/files/index.js';
import { array, keyedBy, object, rules, widget, widgetCrd } from '../crd/widget.js';

const text = { type: 'string', maxLength: 20 };
const int = { type: 'integer' };
const fixed = { ...text, ...rules('self == oldSelf') };
const EMBEDDED = {
  type: 'object',
  'x-kubernetes-embedded-resource': true,
  'x-kubernetes-preserve-unknown-fields': true,
};
const mode = { type: 'string', enum: ['Fast', 'Slow'] };

function findings(check, spec) {
  const all = lintCrd(widgetCrd({ spec }));
  expect(all.filter(({ severity }) => severity === 'error')).toEqual([]);
  return all.filter((finding) => finding.check === check);
}

describe('rule/unset-bypass', () => {
  const paths = (spec) => findings('rule/unset-bypass', spec).map(({ path }) => path);
  const keyed = (properties, more) =>
    array(object({ name: text, ...properties }, { required: ['name'], ...more }), { maxItems: 9, ...keyedBy('name') });

  it.each([
    ['an optional field', object({ tier: fixed }), 'spec.tier'],
    [
      'a required field that may be null',
      object({ tier: { ...fixed, nullable: true } }, { required: ['tier'] }),
      'spec.tier',
    ],
    [
      'a required field of an optional object',
      object({ a: object({ tier: fixed }, { required: ['tier'] }) }),
      'spec.a.tier',
    ],
    ['an optional field of a list item', object({ list: keyed({ tier: fixed }) }), 'spec.list[*].tier'],
    [
      'a parent rule about another field',
      object({ tier: fixed, b: text }, rules('has(self.b) == has(oldSelf.b)')),
      'spec.tier',
    ],
    [
      'a parent rule that allows absence',
      object({ tier: fixed }, rules("!has(self.tier) || self.tier != 'x'")),
      'spec.tier',
    ],
    [
      'a parent rule that another field satisfies',
      object({ tier: fixed, b: text }, rules('has(self.tier) || has(self.b)')),
      'spec.tier',
    ],
    [
      'a parent rule that compares only when both have it',
      object({ tier: fixed }, rules('!has(self.tier) || !has(oldSelf.tier) || self.tier == oldSelf.tier')),
      'spec.tier',
    ],
    [
      'optionalOldSelf that takes any first value',
      object({
        n: { ...int, ...rules({ rule: '!oldSelf.hasValue() || self >= oldSelf.value()', optionalOldSelf: true }) },
      }),
      'spec.n',
    ],
    [
      'two rules on one field, once',
      object({ n: { ...int, ...rules('self >= oldSelf', 'self <= oldSelf + 1') } }),
      'spec.n',
    ],
  ])('reports %s', (_name, spec, path) => expect(paths(spec)).toEqual([path]));

  it.each([
    'has(self.tier) == has(oldSelf.tier)',
    '!has(oldSelf.tier) || has(self.tier)',
    'has(oldSelf.tier) || !has(self.tier)',
    'has(oldSelf.tier) ? has(self.tier) : true',

    "self.?tier.orValue('') != '' || !has(oldSelf.tier)",
    'oldSelf.?tier.hasValue() == self.?tier.hasValue()',
    '!has(oldSelf.tier) || self.tier == oldSelf.tier',
    'self == oldSelf',
    'has(self.tier)',
  ])('is silent under the parent rule %s', (rule) => expect(paths(object({ tier: fixed }, rules(rule)))).toEqual([]));

  it.each([
    ['a required field', object({ tier: fixed }, { required: ['tier'] })],
    ['a field with a default', object({ tier: { ...fixed, default: 'a' } })],
    ['a rule with no oldSelf', object({ tier: { ...text, ...rules("self != 'oldSelf'") } })],
    ['a map value', object({ m: { type: 'object', maxProperties: 9, additionalProperties: fixed } })],
    ['a required field of a list item', object({ list: keyed({ tier: fixed }, { required: ['name', 'tier'] }) })],
    [
      'a rule on the list item',
      object({ list: keyed({ tier: fixed }, rules('has(self.tier) || !has(oldSelf.tier)')) }),
    ],
    [
      'a rule on the list',
      object({ list: { ...keyed({ tier: fixed }), ...rules('oldSelf.all(x, x in self)') } }, { required: ['list'] }),
    ],
    ['an escaped name', object({ 'a-b': fixed }, rules('has(self.a__dash__b) == has(oldSelf.a__dash__b)'))],
    [
      'a rule two levels up',
      object({ a: object({ tier: fixed }) }, rules('self.?a.?tier.hasValue() || !oldSelf.?a.?tier.hasValue()')),
    ],
    [
      'optionalOldSelf that limits the first value',
      object({
        n: {
          ...int,
          ...rules({ rule: 'oldSelf.hasValue() ? self >= oldSelf.value() : self == 0', optionalOldSelf: true }),
        },
      }),
    ],
  ])('is silent for %s', (_name, spec) => expect(paths(spec)).toEqual([]));

  it.each([
    ['a field', (tier) => object({ tier }), (tier) => ({ tier })],
    ['a nested field', (tier) => object({ a: object({ tier }) }), (tier) => ({ a: { tier } })],
  ])('offers a parent rule that closes the detour around %s', (_name, schemaOf, specOf) => {
    const spec = schemaOf({ ...fixed, enum: ['gold', 'tin'] });
    const allows = (schema, from, to) =>
      compileCrd(widgetCrd({ spec: schema })).admit({ oldObject: widget({ spec: from }), object: widget({ spec: to }) })
        .allowed;
    const [gold, tin] = [specOf('gold'), specOf('tin')];
    expect([allows(spec, gold, tin), allows(spec, gold, {}), allows(spec, {}, tin)]).toEqual([false, true, true]);

    const [{ message }] = findings('rule/unset-bypass', spec);
    expect(message).toContain('"gold" -> unset -> "tin"');
    const closed = { ...spec, ...rules(/add this rule to `spec`: (.*)/.exec(message)[1]) };
    expect([allows(closed, gold, {}), allows(closed, gold, gold), allows(closed, {}, tin)]).toEqual([
      false,
      true,
      true,
    ]);
    expect(paths(closed)).toEqual([]);
  });
});

const FIELDS = {
  n: int,
  s: text,
  mode,
  need: { ...int, minimum: 0, maximum: 5 },
  filled: { ...int, default: 1 },
  flag: { type: 'boolean' },
  inner: object({ n: int, need: int }, { required: ['need'] }),
  list: array(object({ n: int }), { maxItems: 5 }),
  map: { type: 'object', maxProperties: 5, additionalProperties: text },
};
const withRules = (...sources) => object(FIELDS, { required: ['need', 'mode', 'list', 'map'], ...rules(...sources) });

describe('rule/unguarded-optional', () => {
  it.each([
    ['self.n > 0', 'spec.n'],
    ['self.flag', 'spec.flag'],
    ['self.?n.value() > 0', 'spec.n'],
    [{ rule: 'self.need >= oldSelf.value().need', optionalOldSelf: true }, 'spec'],
    ['has(self.s) && self.n > 0', 'spec.n'],
    ['has(self.n) || self.n > 0', 'spec.n'],
    ['has(self.n) ? true : self.n > 0', 'spec.n'],
    ['has(self.inner.n)', 'spec.inner'],
    ['!has(self.inner) || self.inner.n > 0', 'spec.inner.n'],
    ['!has(self.n) || self.n >= oldSelf.n', 'spec.n'],
    ['self.list.all(x, x.n > 0)', 'spec.list[*].n'],
    ['self.list.map(x, x.n).sum() > 0', 'spec.list[*].n'],
    ['size(self.list) == 0 || self.list[0].n > 0', 'spec.list[*].n'],
    ["self.map['k'] != ''", 'spec.map.k'],
  ])('reports %s', (rule, field) => {
    const found = findings('rule/unguarded-optional', withRules(rule));
    expect(found.map(({ message }) => /when `(.*?)`/.exec(message)[1])).toEqual([field]);
  });

  it.each([
    'self.need > self.filled',
    { rule: '!oldSelf.hasValue() || self.need >= oldSelf.value().need', optionalOldSelf: true },
    'size(self.list) == 0 || !self.list.all(x, has(x.n)) || self.list[0].n > 0',
    '!has(self.n) || self.n > 0',
    'self.n > 0 || !has(self.n)',
    'self.n > 0 && has(self.n)',
    'has(self.n) ? self.n > 0 : true',
    '!(has(self.n) && has(self.s)) || size(self.s) > self.n',
    'has(self.n) == false || self.n > 0',
    'has(self.n) == has(self.s) && (!has(self.n) || size(self.s) > 0)',
    'self.?inner.n.orValue(0) > 0',
    '!self.?inner.?n.hasValue() || self.inner.n > 0',
    "self.?s.orValue('') == '' || self.s.startsWith('a')",
    "self.?s.orValue('').size() == 0 || self.s.startsWith('a')",
    'self.?n.orValue(0) < 1 || self.n % 2 == 0',
    '!self.?flag.orValue(false) || self.flag',
    '!has(self.inner) || self.inner.need > 0',
    'self.?inner.optMap(i, i.need > 0).orValue(true)',
    'self.list.all(x, !has(x.n) || x.n > 0)',
    'self.list.filter(x, has(x.n)).all(y, y.n > 0)',
    'self.list.map(x, has(x.n), x.n).sum() > 0',
    'self.list.all(x, has(x.n)) && self.list.exists(y, y.n > 0)',
    "!('k' in self.map) || self.map['k'] != ''",
    "!has(self.map.k) || self.map['k'] != ''",
    "self.map.all(k, self.map[k] != '')",
  ])('is silent for %s', (rule) => expect(findings('rule/unguarded-optional', withRules(rule))).toEqual([]));

  it.each([
    'has(self.s) || self.n > 0',
    "self.mode == 'Fast' ? size(self.s) > 0 : true",
    'self.list.all(x, self.need == 0 || x.n > 0)',
    'self.list.exists(x, x.n > 0)',
  ])('is silent for %s, which would refuse the object even with a guard', (rule) =>
    expect(findings('rule/unguarded-optional', withRules(rule))).toEqual([]),
  );

  it('shows an object that only the error refuses, and that the guard lets pass', () => {
    const reads = "self.mode != 'Fast' || self.n <= self.need";
    const [{ witness, message }] = findings('rule/unguarded-optional', withRules(reads));
    const admit = (rule) => compileCrd(widgetCrd({ spec: withRules(rule) })).admit({ object: witness.new });
    expect(admit(reads).causes).toMatchObject([{ message: expect.stringContaining('no such key: n') }]);
    expect(message).toContain('test has(self.n) first');
    expect(admit(`!has(self.n) || ${reads}`).allowed).toBe(true);
  });

  it('gives one finding for a chain of optional fields, with a guard that ends it', () => {
    const spec = (rule) => object({ a: object({ b: object({ n: int }) }) }, rules(rule));
    const [{ message }, ...others] = findings('rule/unguarded-optional', spec('self.a.b.n < 9'));
    const [, guard] = /test (.*) first/.exec(message);
    expect([guard, others]).toEqual(['has(self.a) && has(self.a.b) && has(self.a.b.n)', []]);
    expect(findings('rule/unguarded-optional', spec(`!(${guard}) || self.a.b.n < 9`))).toEqual([]);
  });

  it('reports a required field that may be null', () => {
    const spec = object({ n: { ...int, nullable: true } }, { required: ['n'], ...rules('self.n != 1') });
    const [{ witness, message }, ...others] = findings('rule/unguarded-optional', spec);
    expect([witness.new.spec, others]).toEqual([{ n: null }, []]);
    expect(message).toContain('is absent or null');
    expect(message).not.toContain('make the field required');
  });

  it.each([
    [
      'an object apart from its field, for another rule that reads it',
      object({ a: object({ n: int, m: int }) }, rules('self.a.n < 9', '!has(self.a.m)')),
      ['spec.a', 'spec.a.n'],
    ],
    [
      'the name of an embedded resource',
      { ...EMBEDDED, ...rules("!has(self.metadata) || self.metadata.name != 'a'") },
      ['spec.metadata.name'],
    ],
    [
      'a field that a transition rule keeps only once it is set',
      object({ n: int }, rules('self.n < 9', 'has(self.n) || !has(oldSelf.n)')),
      ['spec.n'],
    ],
  ])('reports %s', (_name, spec, fields) => {
    const found = findings('rule/unguarded-optional', spec);
    expect(found.map(({ message }) => /when `(.*?)`/.exec(message)[1])).toEqual(fields);
  });

  it('reports a fixed index of a list that may be too short', () => {
    const list = (minItems) => array(int, { minItems, maxItems: 5, ...rules('self[1] != 7') });
    expect(findings('rule/unguarded-optional', list(1))).toMatchObject([
      { message: expect.stringContaining('minItems: 2') },
    ]);
    expect(findings('rule/unguarded-optional', list(2))).toEqual([]);
  });

  it('gives one finding for the rules of a node that read the same field', () => {
    const found = findings('rule/unguarded-optional', withRules('self.n < 9', 'self.n != 4'));
    expect(found.map(({ message }) => message)).toEqual([expect.stringContaining('1 other rule here')]);
  });

  it('is silent when another rule refuses every object that lacks the field', () => {
    const reads = "self.mode != 'Fast' || self.n < 9";
    expect(findings('rule/unguarded-optional', withRules(reads, "(self.mode == 'Fast') == has(self.n)"))).toEqual([]);
    expect(findings('rule/unguarded-optional', withRules(reads, "(self.mode == 'Slow') == has(self.n)"))).toHaveLength(
      1,
    );
  });

  it.each([
    [{}, 1],
    [{ oneOf: [{ required: ['a'] }, { required: ['b'] }] }, 0],
    [{ minProperties: 1 }, 0],
  ])('knows which fields %j leaves', (more, count) => {
    const spec = object({ a: int, b: int }, { ...more, ...rules('has(self.a) || self.b < 9') });
    expect(findings('rule/unguarded-optional', spec)).toHaveLength(count);
  });

  it('judges one rule afresh wherever its fields differ', () => {
    const holder = (n, more?) => object({ n }, { ...more, ...rules('self.n > 0') });
    const spec = object({ a: holder(int, { required: ['n'] }), b: holder({ ...int, default: 1 }), c: holder(int) });
    expect(findings('rule/unguarded-optional', spec).map(({ path }) => path)).toEqual(['spec.c']);
  });

  it('knows what every object has', () => {
    const root = rules("self.metadata.name == 'a' && self.kind != ''");
    expect(lintCrd(widgetCrd({}, { root })).map(({ check }) => check)).toEqual(['rule/no-message']);
  });
});

describe('rule/constant', () => {
  it.each([
    ['true', true],
    ['1 > 2', false],
    ["self.mode == 'Turbo'", false],
    ["self.mode != 'Turbo' || has(self.n)", true],
    ["self.mode in ['Fast', 'Slow']", true],
    ["self.mode == 'Fast' && self.mode == 'Slow'", false],
    ["self.s != 'a' || self.s != 'b'", true],
    ['has(self.need)', true],
    ['!has(self.filled)', false],
    ['has(self.n) || !has(self.n)', true],
    ['self.need == self.need', true],
    ['self.need > 5', false],
    ['self.filled > 5 && self.filled < 3', false],
    ['size(self.list) >= 0', true],
    ['size(self.list) <= 5', true],
  ])('reports that %s is always %s', (rule, answer) => {
    const found = findings('rule/constant', withRules(rule));
    expect(found.map(({ message }) => /always (\w+)/.exec(message)[1])).toEqual([String(answer)]);
  });

  it.each([
    "self.mode == 'Fast'",
    "self.mode == 'Fast' || self.mode == 'Turbo'",
    "oldSelf.mode != 'Turbo' || self.mode == 'Slow'",
    'self == oldSelf',
    'self.need <= 5',
    'self.need > 4',
    'size(self.list) < 5',
    'self.list.all(x, false)',
    'self.list.exists(x, has(x.n)) && self.list.exists(x, !has(x.n))',
    'self.list.all(a, self.list.exists_one(b, a == b))',
    'size(self.list.filter(x, has(x.n))) <= 1',
    'self.map.all(a, self.map.all(b, a == b))',
  ])('is silent for %s', (rule) => expect(findings('rule/constant', withRules(rule))).toEqual([]));

  it('points out a misspelt enum value in a rule that can still go either way', () => {
    const [{ message }] = findings('rule/constant', withRules("self.mode == 'fast' ? has(self.n) : !has(self.n)"));
    expect(message).toContain('did you mean "Fast"?');
  });
});

describe('rule/runtime-cost', () => {
  const unique = rules('self.all(a, self.exists_one(b, a == b))');
  const uniqueNames = rules('self.all(a, self.exists_one(b, a.name == b.name))');

  it.each([
    ['numbers', (maxItems) => array(int, { maxItems, ...unique }), 800],
    ['numbers with a minimum', (maxItems) => array({ ...int, minimum: 1 }, { maxItems, ...unique }), 800],
    ['strings', (maxItems) => array(text, { maxItems, ...unique }), 700],
    ['objects', (maxItems) => array(object({ name: text }, { required: ['name'] }), { maxItems, ...uniqueNames }), 600],
    ['old and new items', (maxItems) => array(int, { maxItems, ...rules('oldSelf.all(x, x in self)') }), 2000],
  ])('shows a list of %s that only the limit refuses, and a bound that ends it', (_name, schemaOf, most) => {
    const [{ witness, message }] = findings('rule/runtime-cost', schemaOf(most));
    const write = { object: witness.new, oldObject: witness.old };
    expect(compileCrd(widgetCrd({ spec: schemaOf(most) })).admit(write).causes).toMatchObject([
      { message: expect.stringContaining('cost limit exceeded') },
    ]);
    expect(findings('rule/runtime-cost', schemaOf(Number(/maxItems: (\d+)/.exec(message)[1])))).toEqual([]);
  });

  it('is silent when only the estimate is above the limit', () => {
    const keys = { type: 'object', additionalProperties: int, ...rules("self.all(k, k != 'a')") };
    expect(findings('rule/runtime-cost', keys)).toEqual([]);
  });
});

describe('rule/near-budget', () => {
  const list = (maxItems) => array(int, { maxItems, ...rules('self.all(x, x >= 0)') });

  it('starts at 80% of the limit, and offers the largest bound below that', () => {
    expect(findings('rule/near-budget', list(1_599_999))).toEqual([]);
    expect(findings('rule/near-budget', list(1_600_000))[0].message).toContain('maxItems: 1599999');
  });

  it('speaks of a missing bound only in the change that brings the rule', () => {
    const spec = { type: 'object', additionalProperties: int, ...rules("self.all(x, !(x in ['a', 'b', 'c', 'd']))") };
    const [bare, ruled] = [{}, { spec }].map((fields) => parseDocuments(JSON.stringify(widgetCrd(fields))));
    const helpSince = (documents) =>
      lintDocuments(ruled, { base: documents && (() => ({ documents, expected: [] })) })
        .diagnostics.filter(({ code }) => code === 'rule/near-budget')
        .flatMap(({ help }) => help);
    expect(helpSince(bare)).toEqual([expect.stringContaining('`maxProperties: 1000`')]);
    expect([helpSince(ruled), helpSince(undefined), findings('rule/near-budget', spec)]).toEqual([[], [], []]);
  });

  it('also watches the sum for a schema', () => {
    const spec = object(Object.fromEntries(Array.from('abcdefghijkl', (name) => [name, list(1_500_000)])));
    expect(findings('rule/near-budget', spec)).toMatchObject([{ field: 'spec.validation.openAPIV3Schema' }]);
  });
});

it('takes a messageExpression for a message', () => {
  const spec = {
    ...int,
    ...rules('self > 0', { rule: 'self > 1', messageExpression: "'no'" }, { rule: 'self > 2', message: 'no' }),
  };
  expect(findings('rule/no-message', spec).map(({ field }) => field)).toEqual([
    'spec.validation.openAPIV3Schema.properties[spec].x-kubernetes-validations[0].rule',
  ]);
});
