// Exemptions that a CRD cannot see in full, and leaves to the webhook.
import { describe, expect, it } from 'vitest';
import { exportCrd, omittingOptional } from '../../src/commands/export/index.js';
import { compileCrd } from '../../src/engine/crd/index.js';
import { array, keyedBy, object, rules, widgetCrd } from '../crd/widget.js';
import { compile, NOW, policyDocument, withStatus } from '../policy/widgets.js';

const integer = { type: 'integer' };
const crdOf = (list = { maxItems: 5 }, n = integer) => {
  const item = object({ k: { type: 'string' }, n, a: integer, b: integer }, { required: ['k'] });
  return widgetCrd({ status: object({ l: array(item, { ...keyedBy('k'), ...list }) }) });
};
const REPAIR = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace: 'ns', name: 'repair' } };

const policyOf = (...exemptions) =>
  policyDocument({
    context: { repair: { apiVersion: 'v1', kind: 'ConfigMap', ...REPAIR.metadata } },
    variables: [{ name: 'on', expression: 'has(context.repair)' }],
    rules: [
      {
        id: 'grows',
        path: 'status.l[k]',
        fieldPath: '.n',
        variables: [{ name: 'both', expression: 'variables.on && self.a == 1' }],
        rule: 'self.n >= oldSelf.n',
      },
    ],
    exemptions: exemptions.map((one, index) => ({
      id: `e${index}`,
      rules: ['grows'],
      reason: 'why',
      ...(typeof one === 'string' ? { when: one } : one),
    })),
  });

const run = (policy, crd = crdOf(), options = {}) =>
  exportCrd(compile([policy]).policies, crd, {
    omit: [],
    replace: [],
    leaveToWebhook: policy.spec.exemptions.map(({ id }) => id),
    ...options,
  });

const at = (item) => withStatus({ l: [{ k: 'x', ...item }] });
const WRITES = [0, 1, 2].flatMap((n) =>
  [0, 1, 2].flatMap((a) =>
    [0, 1, 2].map((b) => ({ object: at({ n, a, b }), oldObject: at({ n: 1, a: 0, b: 0 }), now: NOW })),
  ),
);

/** The CRD must pass a write exactly when the policy does with the context object, or without it. */
function expectBestVerdicts(policy, exported) {
  const set = compile([policy]);
  const crd = compileCrd(exported);
  const possible = WRITES.map((write) => [[], [REPAIR]].some((context) => set.review({ ...write, context }).allowed));
  expect(WRITES.map((write) => crd.admit(write).causes.length === 0)).toEqual(possible);
  expect(possible).toContain(false);
}

it.each([
  ['has(context.repair) && self.a == 1'],
  ['variables.both && self.b == 2'],
  ['!(!variables.on || self.a != 1)'],
  ['!variables.both && self.b == 0 && self.a == 2'],
  ['variables.on && self.a == 1 || self.b == 2'],
  ['variables.on ? self.a == 1 : self.b == 1'],
  ['self.a == 1 ? variables.on : self.b == 1'],
  ['variables.on ? self.a == 1 : false'],
  ['[self.a].all(context, context == 1) && size(object.status.l) == 1'],
  ['variables.both', '!variables.on && self.b == 1'],
  [{ when: 'self.a == 1', expires: '2031-01-01' }],
])('the CRD refuses just what no context could exempt: %j %j', (...exemptions) => {
  const policy = policyOf(...exemptions);
  expectBestVerdicts(policy, run(policy).crd);
});

describe('on a list with no bound', () => {
  const sum = (field, times) => `${Array(times).fill(`self.${field}`).join(' + ')} == ${times}`;
  const entriesOf = ({ crd }) => compileCrd(crd).rules().length;

  it('spreads the tests over entries that each fit the cost limit', () => {
    const policy = policyOf(`variables.on && ${sum('a', 6)} && ${sum('b', 6)}`, `${sum('a', 1)} && self.b == 0`);
    const exported = run(policy, crdOf({}));
    expect(entriesOf(exported)).toBeGreaterThan(1);
    expectBestVerdicts(policy, exported.crd);
    expect(run(policy, exported.crd).crd).toEqual(exported.crd);
  });

  it('leaves a test that fits no entry to the webhook, and says so', () => {
    const exported = run(policyOf(`variables.both && ${sum('b', 20)}`), crdOf({}));
    expect(exported.notes).toEqual([
      'p/e0 is left to the webhook: only the webhook checks "has(context.repair)"',
      expect.stringMatching(/^p\/grows leaves "self.b \+ .*" to the webhook too/),
    ]);
    expectBestVerdicts(policyOf('variables.both'), exported.crd);
    expect(() => run(policyOf(`variables.on && ${sum('b', 20)}`), crdOf({}))).toThrow('grows would refuse nothing');
  });
});

it.each(['variables.on', 'variables.on || self.a == 1', '!variables.both', 'variables.on ? true : self.a == 1', {}])(
  'refuses to write a rule that %j would leave with nothing to refuse',
  (exemption) => {
    const policy = policyOf(typeof exemption === 'string' ? exemption : { expires: '2031-01-01' });
    expect(() => run(policy)).toThrow('cannot express p/e0: a CRD rule can check no part of it');
  },
);

it('does not quietly leave out an optional exemption that the user asked for', () => {
  const policy = policyOf('variables.on');
  policy.metadata.annotations = { 'statusgate.dev/optional-in-export': 'e0' };
  const { policies } = compile([policy]);
  const write = (omit) => run(policy, crdOf(), { omit });
  expect(() => omittingOptional(policies, [], write, ['e0'])).toThrow('can check no part of it');
});

it("says when the CRD's own rule would still refuse the exempt write", () => {
  const crd = crdOf(undefined, { ...integer, ...rules('self >= oldSelf') });
  const stays = expect.stringContaining('own rule "self >= oldSelf" stays');
  expect(run(policyOf('variables.both'), crd).notes).toContainEqual(stays);
  expect(run(policyOf('variables.both'), crd, { replace: ['grows=self >= oldSelf'] }).notes).not.toContainEqual(stays);
});

it.each([
  [{ leaveToWebhook: [] }, '--leave-to-webhook e0, or refuse the writes that it exempts with --omit e0'],
  [{ leaveToWebhook: ['e1'] }, 'no exemption has this id'],
  [{ leaveToWebhook: ['grows'] }, 'this is a rule and not an exemption'],
  [{ omit: ['p/e0'] }, '--omit names it too'],
])('refuses %j', (options, message) => {
  expect(() => run(policyOf('variables.both'), crdOf(), options)).toThrow(message);
});
