import { describe, expect, it } from 'vitest';
import { exportVap } from '../../src/commands/export/index.js';
import { compileVaps } from '../../src/engine/vap/index.js';
import { compile, policyDocument } from '../policy/widgets.js';

const map = (name?) => ({ apiVersion: 'v1', kind: 'ConfigMap', namespace: 'ns', name });
const context = { first: map('a'), second: map('b'), all: map() };
const run = (spec, omit = []) =>
  exportVap(compile([policyDocument({ context, ...spec })]).policies, { omit, missingContext: 'allow' }).objects;

it('gives each action its own policy, with a parameter only where a rule reads one', () => {
  const objects = run({ rules: [{ rule: 'true' }, { rule: 'has(context.second)', action: 'warn' }] });
  expect(objects.map(({ metadata, spec }) => [metadata.name, spec.validationActions, spec.paramRef?.name])).toEqual([
    ['p', undefined, undefined],
    ['p', ['Deny'], undefined],
    ['p-warn', undefined, undefined],
    ['p-warn', ['Warn'], 'b'],
  ]);
});

it.each([
  [{ rules: [{ rule: 'true' }, { id: 'odd', rule: 'now > now' }] }, 'there is no clock'],
  [{ rules: [{ rule: 'true' }, { id: 'odd', rule: 'size(context.all) == 0' }] }, 'context.all is a list'],
  [
    { rules: [{ rule: 'has(context.first)' }, { id: 'odd', rule: 'has(context.second)' }] },
    'the one parameter is context.first',
  ],
  [
    { rules: [{ rule: 'true' }], exemptions: [{ id: 'odd', rules: ['r0'], reason: 'why', expires: '2030-01-01' }] },
    'it expires',
  ],
])('refuses %j by name, unless it is left out', (spec, why) => {
  expect(() => run(spec)).toThrow(new RegExp(`cannot express p/odd: .*${why}.*--omit odd`));
  expect(run(spec, ['p/odd'])[0].spec.validations).toHaveLength(1);
});

it.each(["m['a.b/c']", "m['a-b'].c", 'm.namespace', "m['a-b'][*]", "m['a-b'][k]", "l[k]['a-b']", "m[*]['a.b']"])(
  'types the value at %s as dyn',
  (path) => {
    const rules = ["self != 'x'", 'self > oldSelf', 'self.n == 1'].map((rule) => ({ path: `status.${path}`, rule }));
    expect(compileVaps(run({ rules }).map((value) => ({ value }))).policies).toHaveLength(1);
  },
);

it('refuses a rule that the API server would not compile, by name', () => {
  const rules = [{ rule: 'true' }, { id: 'odd', path: 'status.l', rule: 'self.all(i, v, v > i)' }];
  const { policies } = compile([policyDocument({ rules })]);
  const exported = (omit) => exportVap(policies, { omit, kubeVersion: '1.30' });
  expect(() => exported([])).toThrow(/cannot express p\/odd: the API server would say .*--omit odd/);
  expect(exported(['odd']).objects[0].spec.validations).toHaveLength(1);
});

describe('while the context object is absent', () => {
  const ON = "context.?first.?data.?on.orValue('') == 'yes'";
  const PLAIN = { id: 'plain', path: 'status.n', rule: 'self < 9' };
  const GROWS = { id: 'grows', path: 'status.n', rule: 'self >= oldSelf' };
  const exempting = (when) => ({
    rules: [PLAIN, GROWS],
    variables: [{ name: 'on', expression: ON }],
    exemptions: [{ id: 'repair', rules: ['grows'], reason: 'why', when }],
  });
  const exported = (spec, missingContext?) =>
    exportVap(compile([policyDocument({ context, ...spec })]).policies, { omit: [], missingContext });
  /** Each policy's name and rules, and what its binding does with no parameter. */
  const layout = ({ objects }) =>
    objects.flatMap(({ metadata, spec }, index) =>
      spec.validations
        ? [
            [
              metadata.name,
              metadata.annotations['statusgate.dev/rules'],
              objects[index + 1].spec.paramRef?.parameterNotFoundAction,
            ],
          ]
        : [],
    );

  it.each([
    exempting('variables.on'),
    { rules: [{ id: 'grows', rule: 'has(context.first)' }] },
    { rules: [{ id: 'grows', rule: "context.first.data.on == 'yes'", action: 'warn' }] },
    { rules: [{ ...GROWS, when: '!has(context.first)' }] },
  ])('a rule that could be broken needs --missing-context: %j', (spec) => {
    expect(() => exported(spec)).toThrow(
      /cannot judge p\/grows while the ConfigMap ns\/a does not exist.*--missing-context/,
    );
  });

  it.each([
    { rules: [PLAIN, { ...GROWS, when: 'has(context.first)' }] },
    { rules: [PLAIN, { ...GROWS, rule: `!(${ON}) || self >= oldSelf` }] },
    exempting('!variables.on'),
  ])('a rule that is sure to pass needs no choice: %j', (spec) => {
    const result = exported(spec);
    expect(layout(result)).toEqual([
      ['p', 'plain', undefined],
      ['p-context', 'grows', 'Allow'],
    ]);
    expect(result.notes).toEqual([]);
  });

  it('the rules that do not read it still run', () => {
    const result = exported(exempting('variables.on'), 'allow');
    expect(layout(result)).toEqual([
      ['p', 'plain', undefined],
      ['p-context', 'grows', 'Allow'],
    ]);
    expect(result.notes).toEqual(['while the ConfigMap ns/a does not exist, p/grows does not run']);
    expect(layout(exported(exempting('variables.on'), 'deny'))[1]).toEqual(['p-context', 'grows', 'Deny']);
  });

  it('a rule still refuses what the object could not exempt', () => {
    const result = exported(exempting('variables.on && self == 0'), 'allow');
    expect(layout(result)[0]).toEqual(['p', 'plain,grows', undefined]);
    expect(JSON.stringify(result.objects[0])).not.toMatch(/params|context/);
    expect(result.notes).toEqual([expect.stringContaining('p/grows passes each write that the object could exempt')]);
  });

  it('a message that reads it does not tie its rule to it', () => {
    const result = exported({ rules: [{ ...PLAIN, messageExpression: 'string(context.first.data.on)' }] });
    expect(layout(result)).toEqual([['p', 'plain', undefined]]);
  });
});

it('refuses two policies whose exports would have one name', () => {
  const { policies } = compile([
    policyDocument({ rules: [{ rule: 'true', action: 'warn' }] }),
    policyDocument({ rules: [{ rule: 'true' }] }, { name: 'p-warn' }),
  ]);
  expect(() => exportVap(policies, { omit: [] })).toThrow('p and p-warn would both be exported as p-warn');
});
