import { describe, expect, it } from 'vitest';
import { compilePolicies } from '../../src/engine/policy/index.js';
import { parseDocuments } from '../../src/sources/files/index.js';
import { compile, MATCH, NOW, policyDocument, withStatus } from './widgets.js';

const GOOD = `apiVersion: statusgate.dev/v1
kind: StatusPolicy
metadata: {name: p}
spec:
  match: [{group: example.com, kind: Widget, resource: widgets}]
  triggers: [status.items]
  params: {limit: 5}
  context:
    pods: {apiVersion: v1, kind: Pod, labelSelector: {matchLabels: {app: a}}}
  rules:
    - id: small
      path: status.items[name]
      action: warn
      variables:
        - {name: size, expression: self.size}
      rule: >-
        size(context.pods) == 0 ||
        variables.size <= params.limit
  exemptions:
    - {id: big, rules: [small], reason: why, expires: 2030-01-01}
`;

const load = (text) => compilePolicies(parseDocuments(text, 'p.yaml'));
const write = { object: withStatus({ n: 3 }), now: NOW };

describe('a mistake gives one error, with file, line and cause', () => {
  it('not for the policy that the cases start from', () => {
    expect(load(GOOD).warnings.map(({ code }) => code)).toEqual(['context-absent']);
  });

  it.each([
    ['kind: StatusPolicy', 'kind: StatusPolcy', '2:7', 'did you mean "StatusPolicy"'],
    ['dev/v1', 'dev/v2', '1:13', 'must be "statusgate.dev/v1"'],
    ['{name: p}', '{}', '3:1', '"name" is required'],
    ['{name: p}', '[p]', '3:11', 'must be a map'],
    ['triggers', 'trigers', '6:3', 'unknown key "trigers" (did you mean "triggers"?)'],
    ['rule: >', 'rlue: >', '16:7', 'unknown key "rlue" (did you mean "rule"?)'],
    ['action: warn', 'terminal: true', '13:7', 'unknown key "terminal"'],
    ['action: warn', 'action: Warn', '13:15', 'did you mean "warn"'],
    ['action: warn', 'when: true', '13:13', 'must be a string, not a boolean; put it in quotes'],
    ['action: warn', 'when: !has(self.a) && true', '13:13', 'starts with "!"'],
    ['action: warn', 'when:', '13:7', 'must be a string, not empty'],
    ['action: warn', 'path: status', '13:7', '"path" is given twice'],
    ['action: warn', 'kinds: [Widgit]', '13:15', 'did you mean "Widget"'],
    ['action: warn', 'messageExpression: size(self)', '13:26', 'must give a string, not int'],
    ['action: warn', 'fieldPath: .a[b]', '13:20', 'only field names'],
    ['group: example.com, ', '', '5:18', '"group" is required'],
    ['example.com', 'example.com/v1', '5:19', 'a version goes in "version"'],
    ['widgets', 'widgets/status', '5:56', 'name the resource alone'],
    ['[status.items]', 'status.items', '6:13', 'must be a list, not a string'],
    ['{limit: 5}', '[limit]', '7:11', 'must be a map, not a list'],
    ['matchLabels', 'matchLabel', '9:55', 'did you mean "matchLabels"'],
    ['{matchLabels: {app: a}}', 'app in a', '9:54', 'is not one of key'],
    ['items[name]', 'items[name', '12:25', 'never closed'],
    ['items[name]', 'items[0]', '12:25', 'cannot pick one item'],
    ['items[name]', 'items..name', '12:25', 'a field name must follow the dot'],
    ['self.size', 'slef.size', '15:36', 'did you mean "self"'],
    ['size <= params', 'size <= <= params', '18:27', 'Syntax error'],
    [
      'variables.size',
      'variables.sise',
      '18:9',
      'no variable "sise" is defined above this expression (did you mean "size"?)',
    ],
    ['params.limit', 'params.?limt.orValue(1)', '18:27', 'spec.params has no "limt" (did you mean "limit"?)'],
    ['context.pods', 'context.nodes', '17:14', 'spec.context has no "nodes"'],
    ['[small]', '[smal]', '20:25', 'p has no rule "smal" (did you mean "small"?)'],
    ['[small]', '[]', '20:24', 'must not be empty'],
    ['2030-01-01', '2030-02-30', '20:55', 'is not a time'],
    [
      '  exemptions:',
      "    - {id: small, rule: 'true'}\n  exemptions:",
      '19:12',
      'already a rule named "small", at p.yaml:11',
    ],
  ])('%s changed to %s', (from, to, place, cause) => {
    let message = '';
    try {
      load(GOOD.replace(from, to));
    } catch (error) {
      message = error.message;
    }
    expect(message.split('\n')).toEqual([expect.stringContaining(cause)]);
    expect(message).toMatch(new RegExp(`^p.yaml:${place}: `));
  });

  it('not for a list whose entries are all commented out', () => {
    expect(load(GOOD.replace('    - {id: big', '#')).policies[0].exemptions).toEqual([]);
  });

  it('two policies with one name', () => {
    expect(() => load(`${GOOD}---\n${GOOD}`)).toThrow(
      'p.yaml:24:18: metadata.name: there is already a policy named "p"',
    );
  });
});

describe('settings and overrides', () => {
  const params = { n: 1, text: '', on: false, names: ['a'], ports: [1], any: null };
  const base = policyDocument({ params, rules: [{ rule: 'false' }, { rule: 'false', action: 'audit' }] });
  const override = (spec) => policyDocument({ policy: 'p', ...spec }, { kind: 'StatusPolicyOverride' });
  const actions = (documents, settings?) => compile(documents, settings).policies[0].rules.map(({ action }) => action);

  it('keeps every digit of an integer in a param, at any depth', () => {
    const given = { n: '9007199254740993', ports: '[9007199254740993]', any: '{"a": -9007199254740993}' };
    expect(compile([base], { params: given }).policies[0].params).toMatchObject({
      n: 9007199254740993n,
      ports: [9007199254740993n],
      any: { a: -9007199254740993n },
    });
  });

  it('reads a param as the type of its default', () => {
    const given = { n: '2', text: '010', on: 'true', names: 'b, 7', 'p/ports': '[80,443]', any: 'x' };
    expect(compile([base], { params: given }).policies[0].params).toEqual({
      n: 2,
      text: '010',
      on: true,
      names: ['b', '7'],
      ports: [80, 443],
      any: 'x',
    });
  });

  it('lets an advisory rule deny only where it is named', () => {
    const advised = policyDocument({ rules: [{ rule: 'false' }, { rule: 'false', advisory: true }] });
    expect(actions([advised])).toEqual(['deny', 'warn']);
    for (const flag of ['deny', 'p=deny']) expect(actions([advised], { actions: [flag] })).toEqual(['deny', 'warn']);
    expect(actions([advised, override({ action: 'deny' })])).toEqual(['deny', 'warn']);
    expect(actions([advised], { actions: ['audit'] })).toEqual(['audit', 'audit']);
    expect(actions([advised], { actions: ['r1=deny'] })).toEqual(['deny', 'deny']);
    expect(actions([advised, override({ actions: { r1: 'deny' } })])).toEqual(['deny', 'deny']);
  });

  it('lets the more exact action win, and a flag win over an override', () => {
    expect(actions([base], { actions: ['r0=deny', 'warn'] })).toEqual(['deny', 'warn']);
    expect(actions([base], { actions: ['p/r0=warn', 'r0=audit', 'p=deny'] })).toEqual(['warn', 'deny']);
    expect(actions([override({ action: 'warn', actions: { r1: 'deny' } }), base])).toEqual(['warn', 'deny']);
    expect(actions([base, override({ actions: { r0: 'warn' } })], { actions: ['audit'] })).toEqual(['audit', 'audit']);
  });

  it("adds an override's exemptions and params", () => {
    const exemptions = [{ id: 'repair', rules: ['r0'], reason: 'why', when: 'self.status.n == params.n' }];
    expect(compile([base, override({ exemptions })]).review(write).allowed).toBe(false);
    expect(compile([base, override({ exemptions, params: { n: 3 } })]).review(write).allowed).toBe(true);
  });

  it('supplies a match only to a policy that has none', () => {
    const open = policyDocument({ match: undefined, rules: [{ rule: 'false' }] }, { name: 'open' });
    expect(compile([open]).warnings).toMatchObject([{ code: 'no-match' }]);
    expect(
      compile([base, open], { match: ['a.io/App/apps/', 'core/Service/services'] }).policies.map(
        ({ matches }) => matches,
      ),
    ).toMatchObject([
      [MATCH],
      [
        { group: 'a.io', subresource: '' },
        { group: '', subresource: 'status' },
      ],
    ]);
  });

  it.each([
    [[], { params: { nmaes: 'a' } }, 'params["nmaes"]: no loaded policy has this param (did you mean "names"?)'],
    [[], { params: { on: 'yes' } }, 'is a boolean, not a string'],
    [[], { actions: ['block'] }, '"block" is not an action (known: deny, warn, audit)'],
    [[], { actions: ['nothing=warn'] }, 'no loaded policy has a rule "nothing"'],
    [[], { match: ['Widget'] }, 'expected GROUP/KIND/RESOURCE'],
    [[], { kubeVersion: '1.12' }, 'kubeVersion: is not known'],
    [[override({ policy: 'other' })], {}, 'no policy named "other" is loaded'],
    [[override({ actions: { nothing: 'warn' } })], {}, 'p has no rule "nothing"'],
    [[override({ params: { n: 'x' } })], {}, 'is a number, not a string'],
  ])('refuses %j with %j', (more, settings, message) => {
    expect(() => compile([base, ...more], settings)).toThrow(message);
  });

  it('holds rules to the libraries of --kube-version', () => {
    const documents = [policyDocument({ rules: [{ rule: "isIP('::1')" }] })];
    expect(compile(documents).review(write).allowed).toBe(true);
    expect(() => compile(documents, { kubeVersion: '1.30' })).toThrow("undeclared reference to 'isIP'");
  });
});

it.each([
  [{ group: '*', kind: '*', resource: '*' }, 'a wildcard'],
  [{ kind: 'Pod', resource: 'pods' }, 'pods/status'],
  [{ group: '', kind: 'Node', resource: 'nodes' }, 'nodes/status'],
])('warns of a policy, but not of a gate, on %j', (match, text) => {
  const spec = { match: [match], rules: [{ rule: 'true' }] };
  expect(compile([policyDocument(spec)]).warnings).toMatchObject([
    { code: 'risky-match', message: expect.stringContaining(text) },
  ]);
  expect(compile([policyDocument(spec, { kind: 'StatusGate' })]).warnings).toEqual([]);
});

it('rebuilds with one expression replaced, and leaves the first set alone', () => {
  const set = compile([
    policyDocument({ rules: [{ variables: [{ name: 'n', expression: 'self.status.n' }], rule: 'variables.n == 3' }] }),
  ]);
  const [variable] = set.policies[0].expressions;
  expect(variable).toMatchObject({
    role: 'variable',
    rule: 'r0',
    origin: { path: ['spec', 'rules', 0, 'variables', 0, 'expression'] },
  });
  expect([set.withExpression(variable, '4').review(write).allowed, set.review(write).allowed]).toEqual([false, true]);
  expect(() => set.withExpression(variable, "'text'")).toThrow('no matching overload');
});
