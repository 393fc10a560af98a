import { expect, test } from 'vitest';
import { judgeMoment } from '../../src/engine/policy/index.js';
import { scratch, statusgate } from '../support/cli.js';
import { compile, judge, MATCH, NOW, policyDocument, withStatus } from './widgets.js';

const VALUE = 'bWFkZS11cA';
const HIDDEN = '(from a Secret)';
const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 's' }, data: { k: VALUE } };
const plain = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'c' }, data: { k: 'open' } };
const SECRETS = { group: '', kind: 'Secret', resource: 'secrets' };
const shared = {
  params: { entry: 'one' },
  context: {
    one: { apiVersion: 'v1', kind: 'Secret', name: 's' },
    all: { apiVersion: 'v1', kind: 'Secret' },
    map: { apiVersion: 'v1', kind: 'ConfigMap', name: 'c' },
  },
  variables: [
    { name: 'whole', expression: 'context' },
    { name: 'first', expression: 'context.one.data' },
    { name: 'second', expression: 'variables.first.k' },
    { name: 'open', expression: 'context.map.data.k' },
  ],
};
const ROUTES = [
  'context.one.data.k',
  '.context.one.data.k',
  "context['one'].data.k",
  "context.?one.?data.?k.orValue('')",
  'context[params.entry].data.k',
  "context['o' + 'ne'].data.k",
  'context.all[0].data.k',
  'context.all.map(s, s.data.k)[0]',
  '[context].map(context, context.one.data.k)[0]',
  "context.filter(k, k == 'one').map(k, context[k].data.k)[0]",
  'optional.of(context).optMap(c, c.one.data.k).value()',
  '(true ? context : context).one.data.k',
  'dyn(context).one.data.k',
  'variables.second',
  '.variables.second',
  'variables.whole.one.data.k',
];

/** The verdict, and everything that an observer is shown on the way. */
function shown(rule, more = {}) {
  const seen = [];
  const options = { explain: true, observe: (one) => seen.push(one.values()) };
  const spec = { ...shared, rules: [{ message: 'plain', ...rule }], ...more };
  const verdict = judge(spec, {}, { n: 1 }, { context: [secret, plain] }, options);
  expect(JSON.stringify([verdict, seen])).not.toContain(VALUE);
  return verdict.violations[0];
}

test.each(ROUTES)('%s decides the verdict, and is in no message, error or explained value', (read) => {
  const rule = `size(${read}) != ${VALUE.length}`;
  expect(shown({ rule, messageExpression: `'is ' + ${read}` }).message).toBe('plain');
  const erring = `{'a': true}[${read}]`;
  const variables = [{ name: 'own', expression: erring }];
  for (const violation of [
    shown({ rule: erring }),
    shown({ rule: 'true', when: erring }),
    shown({ rule: 'true' }, { when: erring }),
    shown({ rule: 'variables.own', variables }),
  ])
    expect(violation.error).toContain('may quote a Secret');
  const exemptions = [{ id: 'e', rules: ['r0'], reason: 'why', when: erring }];
  expect(shown({ rule: 'false' }, { exemptions }).message).toBe('plain');
});

test('what reads no Secret is shown as ever, beside what does', () => {
  const rule = 'context.one.data.k == context.map.data.k || variables.second == variables.open';
  expect(shown({ rule, messageExpression: "'not ' + variables.open" })).toMatchObject({
    message: 'not open',
    saw: { 'context.one.data.k': HIDDEN, 'context.map.data.k': 'open', 'variables.second': HIDDEN },
  });
  expect(shown({ rule: "{'a': true}[variables.open]" }).error).toBe('no such key: open');
});

test('a rule over time, which the monitor reports, shows none', () => {
  const overTime = [
    { id: 'a', within: '1m', rule: 'false', message: 'plain', messageExpression: 'variables.second' },
    { id: 'b', within: '1m', rule: "{'a': true}[variables.second]" },
  ];
  const [policy] = compile([policyDocument({ ...shared, overTime })]).policies;
  const { items } = judgeMoment(policy, { object: withStatus({}), context: [secret], now: NOW }, false);
  expect(items.map(({ violation }) => violation.error ?? violation.message)).toEqual([
    'plain',
    expect.stringContaining('may quote a Secret'),
  ]);
});

test('nor is a Secret shown when it is the object, though other objects of the policy are', () => {
  const rules = [
    { path: 'data.k', rule: "self == ''", message: 'plain', messageExpression: 'self' },
    { rule: "{'a': true}[object.data.k]" },
  ];
  const set = compile([policyDocument({ match: [{ group: '', kind: '*', resource: '*' }], rules })]);
  const on = (object) => set.review({ object, now: NOW }, { explain: true }).violations;
  expect(on(secret)).toMatchObject([{ message: 'plain', saw: { self: HIDDEN } }, { saw: { 'object.data.k': HIDDEN } }]);
  expect(JSON.stringify(on(secret))).not.toContain(VALUE);
  expect(on(plain)).toMatchObject([{ message: 'open' }, { error: 'no such key: open' }]);
});

test.each([
  ['variables.second', MATCH, 'StatusPolicy', 1],
  ['variables.open', MATCH, 'StatusPolicy', 0],
  ['object.data.k', SECRETS, 'StatusPolicy', 1],
  ['objects[0].data.k', SECRETS, 'StatusGate', 1],
  ['objects[0].data.k', MATCH, 'StatusGate', 0],
])('lint on the message %s for %j in a %s', async (messageExpression, match, kind, count) => {
  const spec = { ...shared, match: [match], rules: [{ rule: 'false', messageExpression }] };
  const cwd = scratch({ 'p.json': policyDocument(spec, { kind }) });
  const { findings } = JSON.parse((await statusgate(['lint', 'p.json', '--format=json'], { cwd })).stdout);
  expect(JSON.stringify(findings)).not.toContain('policy/invalid');
  expect(findings.filter((one) => JSON.stringify(one).includes('policy/secret-in-message'))).toHaveLength(count);
});
