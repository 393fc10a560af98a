// A policy that uses every feature an export must carry, and random statuses to try it on.
import fc from 'fast-check';
import { array, keyedBy, object, widgetCrd } from '../crd/widget.js';
import { policyDocument } from '../policy/widgets.js';

/** These fit in a CRD too. */
const LOCAL_RULES = [
  {
    id: 'grows',
    path: 'status.items[name,uid?]',
    rule: 'self.n >= oldSelf.n',
    fieldPath: '.n',
    messageExpression: "'%d is less than %d'.format([self.n, oldSelf.n])",
  },
  {
    id: 'starts-low',
    path: 'status.items[name,uid?]',
    optionalOldSelf: true,
    rule: 'oldSelf.hasValue() || self.n < 2',
  },
  {
    id: 'small',
    path: 'status.items[name]',
    variables: [{ name: 'twice', expression: 'self.n * 2' }],
    rule: 'variables.twice <= variables.most // twice',
  },
  { id: 'counts-grow', path: 'status.counts[*]', when: 'self != 0', rule: 'self > oldSelf', ratchet: true },
  {
    id: 'tags',
    path: 'status.tags[*]',
    rule: 'self in params.tags && has(params.most) && !has(params.unset) && params.?mixed.hasValue()',
  },
  {
    id: 'odd-name',
    path: 'status',
    rule: 'has(self.a__dash__b) ? self.a__dash__b > 0 : oldSelf.?a__dash__b.orValue(0) != 3',
  },
  { id: 'other-kind', kinds: ['Gadget'], rule: 'false' },
];

const WIDER_RULES = [
  { id: 'nested', path: 'status.items[name].parts[id]', rule: "self.v == oldSelf.v || request.name == 'other'" },
  { id: 'nested-small', path: 'status.items[*].parts[id].v', rule: 'self < 3' },
  {
    id: 'by-whom',
    rule: "request.subResource == 'status' && 'system:masters' in request.userInfo.groups && size(object.status.?tags.orValue([])) < 2",
  },
];

function sample(rules) {
  return policyDocument({
    match: ['Widget', 'Gadget'].map((kind) => ({ group: 'example.com', kind, resource: `${kind.toLowerCase()}s` })),
    when: 'params.most > 0',
    params: { most: 2, unset: null, tags: ['a', 'b"\n'], mixed: { list: [1, 'a', 0.5, null], on: true } },
    variables: [{ name: 'most', expression: 'params.most * 2' }],
    rules,
    exemptions: [{ id: 'reset', rules: ['grows'], reason: 'zero starts over', when: 'self.n == 0' }],
  });
}

export const LOCAL_POLICY = sample(LOCAL_RULES);
export const WIDE_POLICY = sample([...LOCAL_RULES, ...WIDER_RULES]);

const integer = { type: 'integer' };
const short = { type: 'string', maxLength: 8 };
const item = object(
  { name: short, uid: short, n: integer, parts: array(object({ id: short, v: integer })) },
  { required: ['name', 'n'] },
);

export function sampleCrd(list = keyedBy('name')) {
  const status = object({
    items: array(item, { maxItems: 10, ...list }),
    counts: { type: 'object', additionalProperties: integer, maxProperties: 10 },
    tags: array(short, { maxItems: 10 }),
    'a-b': integer,
  });
  return widgetCrd({ status }, { version: { subresources: { status: {} } } });
}

/** Each status keeps some fields of the one before, so that ratcheting has unchanged values to spare. */
export function statuses(count: number, uniqueNames: boolean) {
  const name = fc.constantFrom('a', 'b', 'c');
  const parts = fc.array(fc.record({ id: name, v: fc.nat(3) }), { maxLength: 2 });
  const entry = fc.record(
    { name, n: fc.nat(3), uid: fc.constantFrom('1', '2'), parts },
    { requiredKeys: ['name', 'n'] },
  );
  const status = fc.record(
    {
      items: fc.uniqueArray(entry, { maxLength: 3, selector: (value) => (uniqueNames ? value.name : value) }),
      counts: fc.dictionary(name, fc.nat(3)),
      tags: fc.array(name, { maxLength: 2 }),
      'a-b': fc.nat(3),
    },
    { requiredKeys: [] },
  );
  let last = {};
  return fc.sample(status, { seed: 7, numRuns: count }).map((next, index) => {
    last = JSON.parse(JSON.stringify(index % 3 === 0 ? next : { ...last, ...next }));
    return last;
  });
}

const flat = { k: short, j: short, v: integer };
const pairs = (list = {}) => array(object(flat, { required: ['k'] }), { maxItems: 10, ...list });
export const LISTS = object({ atomic: pairs(), keyed: pairs(keyedBy('k')) });

/** Rules whose paths pair the items of `LISTS` in another way than the schema does. */
export const REPAIRED_RULES = [
  { id: 'atomic-item', path: 'status.atomic[k]', rule: 'self.?v.orValue(0) < 5' },
  { id: 'atomic-optional', path: 'status.atomic[k,j?]', rule: 'self.?v.orValue(0) < 5' },
  { id: 'atomic-field', path: 'status.atomic[j].v', rule: 'self < 5' },
  { id: 'keyed-item', path: 'status.keyed[*]', rule: 'self.?v.orValue(0) < 5' },
  { id: 'keyed-field', path: 'status.keyed[*].v', rule: 'self < 5' },
];

const [bad, good] = [
  { k: 'a', v: 9 },
  { k: 'b', j: 'x', v: 1 },
];
export const LIST_STATUSES = [
  {},
  ...[[bad], [bad, good], [{ ...bad, j: 'y' }, good], [{ ...bad, v: 8 }], [{ k: 'a' }]].map((list) => ({
    atomic: list,
    keyed: list,
  })),
  ...[
    [good, bad],
    [bad, bad],
    [bad, bad, good],
    [
      { ...bad, j: 'y' },
      { ...good, k: 'a' },
    ],
  ].map((atomic) => ({ atomic })),
];

/** The sorted ids of the rules that these messages name. */
export function rulesNamed(messages: string[]): string[] {
  return [
    ...new Set(
      messages.flatMap((text) => Array.from(text.matchAll(/\((?:p|static-pod-rollout)\/([\w-]+)\)/g), ([, id]) => id)),
    ),
  ].sort();
}
