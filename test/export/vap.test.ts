import { expect, it } from 'vitest';
import { exportVap } from '../../src/export/index.js';
import { compile, policyDocument } from '../policy/widgets.js';

const map = (name?) => ({ apiVersion: 'v1', kind: 'ConfigMap', namespace: 'ns', name });
const context = { first: map('a'), second: map('b'), all: map() };
const run = (spec, omit = []) =>
  exportVap(compile([policyDocument({ context, ...spec })]).policies, { omit, missingContext: 'allow' });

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
