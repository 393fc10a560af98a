import { expect, it } from 'vitest';
import { readCrd } from '../../src/engine/crd/index.js';
import { compilePolicies, typecheck } from '../../src/engine/policy/index.js';
import { builtinNames, readPolicyDocuments } from '../../src/sources/load/index.js';
import { array, keyedBy, object, widgetCrd } from '../crd/widget.js';
import { compile, judge, MATCH, policyDocument } from './widgets.js';

const text = { type: 'string' };
const item = object({ name: text, size: { type: 'integer' }, 'a-b': text, inner: object({}) }, { required: ['name'] });
const status = object({
  items: array(item, keyedBy('name')),
  time: { type: 'string', format: 'date-time' },
  ratio: { type: 'number' },
  phase: { type: 'string', enum: ['Pending', 'Running'] },
  counts: { type: 'object', additionalProperties: { type: 'integer' } },
  free: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
});
const CRD = widgetCrd({ status }, { version: { subresources: { status: {} } } });

const findings = (spec, crds = [CRD]) =>
  typecheck(compile([policyDocument(spec)]), { models: crds.flatMap((crd) => readCrd(crd).versions) });
const problems = (rule, spec = {}, crd = CRD) =>
  findings({ rules: [{ rule: 'true', action: 'warn', ...rule }], ...spec }, [crd]).map(({ message }) => message);
const codes = (spec, crds?) => findings(spec, crds).map(({ code }) => code);

it.each([
  {
    path: 'status.items[name]',
    rule: "self.size > oldSelf.size && self.a__dash__b != '' && self != oldSelf",
    fieldPath: '.size',
  },
  { path: 'status', rule: "timestamp(self.time) < now && self.time != '' && self.ratio == 1 && self.time != null" },
  { path: 'status.items[inner]', rule: 'self.size >= oldSelf.size' },
  { path: 'status.counts[*]', rule: "self > 0 && object.metadata.labels['a'] == ''" },
  { path: 'status.items[name]', rule: "size([self.name, self.size]) == size({'a': self.size, 'b': self.name})" },
  { path: 'status.free.any[thing]', rule: 'self.at.all' },
  { optionalOldSelf: true, rule: "oldSelf.?status.orValue({}).?free.?x.hasValue() && 'time' in self.status" },
  { path: 'status', rule: 'double(self.ratio) * 2.0 > 1 && self.?time.orValue(null) != null && size(self) > 0' },
  { path: 'status', rule: "self.?phase.orValue('unset') in ['unset', 'Running'] && self.phase != ''" },
  { path: 'status', rule: '(self.ratio > 0 ? self.items : self.counts) != null && dyn(self.time) > 3' },
  { path: 'status', rule: 'self.counts.all(key, count, key.size() < count) && self.items.all(i, x, i < x.size)' },
  { path: 'status', messageExpression: "'%s'.format([self.?ratio.orValue('unset')])" },
  { rule: 'object.?status.?items.orValue([]).all(i, i.size > 0) && oldObject != null' },
])('accepts %j', (rule) => {
  expect(problems(rule)).toEqual([]);
});

it.each([
  [{ path: 'status.itmes[name]' }, 'no field "itmes" here (did you mean "items"?)'],
  [{ path: 'status.items[nmae]' }, 'no field "nmae"'],
  [{ path: 'status.items.size' }, 'put [key] or [*] before it'],
  [{ path: 'status.time[*]' }, 'not a list'],
  [{ path: 'status', fieldPath: '.tiem' }, 'no field "tiem"'],
  [{ path: 'status.items[*]', rule: 'self.?sise.orValue(0) == 0' }, 'no field "sise" here (did you mean "size"?)'],
  [{ path: 'status.items[*]', rule: "self.size == '3'" }, "no matching overload for '_==_' applied to '(int, string)'"],
  [{ path: 'status.time', rule: 'self' }, 'must give a bool, not string'],
  [{ path: 'status', rule: 'self.counts > 3' }, "applied to '(map(string, int), int)'"],
  [{ path: 'status.items[*]', rule: "self.inner.startsWith('a')" }, "applied to 'object.(string)'"],
  [{ path: 'status', rule: "self.ratio.startsWith('a')" }, "applied to 'number.(string)'"],
  [{ path: 'status', rule: '1.5 + self.phase > 0.0' }, "applied to '(double, string)'"],
  [{ path: 'status', rule: 'self.ratio * 2.0 > 1.0' }, "applied to '(number, double)'"],
  [{ path: 'status', rule: 'self.time < now' }, "applied to '(string, timestamp)'"],
  [{ path: 'status', rule: 'self.time.all(c, true)' }, 'needs a list or a map, not string'],
  [{ path: 'status', rule: 'self.items.exists(i, i.name)' }, "expected type 'bool' but found 'string'"],
  [{ path: 'status', rule: "self.items.name == ''" }, 'does not support field selection'],
  [{ path: 'status', rule: "self['tiem'] == ''" }, 'no field "tiem"'],
  [{ path: 'status', rule: "'tiem' in self" }, 'no field "tiem"'],
  [{ rule: 'object.?status.orValue({}).?items.orValue([]).filter(i, true)[0].sise > 0' }, 'no field "sise"'],
  [{ variables: [{ name: 'v', expression: "{'s': object.status}" }], rule: "variables.v.s.tiem == ''" }, '"tiem"'],
  [{ rule: "request.userInfo.userName == ''" }, 'request has no field "userName" here (did you mean "username"?)'],
  [{ rule: "request.operation == 'Update'" }, 'request.operation is never "Update" (did you mean "UPDATE"?)'],
  [{ rule: "object.metadata.generation == '1'" }, "applied to '(int, string)'"],
  [{ path: 'metadata.lables[*]' }, 'metadata has no field "lables"'],
  [{ path: 'status.phase', rule: "oldSelf != 'Runing'" }, 'status.phase is never "Runing" (did you mean "Running"?)'],
  [{ path: 'status', rule: "self.?phase.orValue('') in ['Running', 'Done']" }, 'is never "Done"'],
  [{ path: 'status.phase', rule: "{'Pendnig': 1}[self] > 0" }, 'is never "Pendnig"'],
])('reports %j', (rule, message) => {
  expect(problems(rule)).toEqual([expect.stringContaining(message)]);
});

it('reports a trigger or match that can never fire', () => {
  expect(problems({}, { triggers: ['status.item'] })).toEqual([expect.stringContaining('no field "item"')]);
  expect(problems({}, { match: [{ ...MATCH, resource: 'widget' }] })).toEqual([
    expect.stringContaining('is "widgets"'),
  ]);
  expect(problems({}, {}, widgetCrd({ status }))).toEqual([]);
  expect(problems({}, {}, widgetCrd({}))).toContainEqual(expect.stringContaining('has no status, so'));
  expect(problems({ path: 'status' }, { match: [{ ...MATCH, subresource: '' }] })).toEqual([
    expect.stringContaining('only through /status'),
  ]);
});

it('reports a rule that only a change of the spec can break, unless such a write is matched', () => {
  const size = object({ size: { type: 'integer' } });
  const crd = widgetCrd({ spec: size, status: size }, { version: { subresources: { status: {} } } });
  const mistakes = (rule, spec = {}) => problems({ path: 'spec.size', rule }, spec, crd).join();
  for (const rule of ['self == oldSelf', 'self >= oldSelf']) {
    expect(mistakes(rule)).toContain('fails only if the spec of Widget changes');
    expect(mistakes(rule, { match: [MATCH, { ...MATCH, subresource: '' }] })).not.toContain('fails only');
  }
  for (const rule of ['self >= object.status.size', 'self > 0', 'true'])
    expect(mistakes(rule)).not.toContain('fails only');
});

it('passes over policies and rules for other kinds', () => {
  const gadget = { ...MATCH, kind: 'Gadget', resource: 'gadgets' };
  expect(problems({ path: 'other' }, { match: [gadget] })).toEqual([]);
  expect(problems({ path: 'other', kinds: ['Gadget'], rule: 'object.other == 1' }, { match: [MATCH, gadget] })).toEqual(
    [],
  );
});

it('finds enum values in params, where they are written', () => {
  const params = { next: { Pending: ['Runing'], Runnin: [] } };
  const rules = [{ path: 'status.phase', action: 'warn', rule: 'self in params.next[oldSelf]' }];
  expect(findings({ params, rules }).map(({ at }) => at.path.join('.'))).toEqual([
    'spec.params.next.Runnin',
    'spec.params.next.Pending.0',
  ]);
});

it('types context by its own CRD', () => {
  const context = { others: { apiVersion: 'example.com/v1', kind: 'Widget' } };
  const rule = (body) => ({ rule: `context.?others.orValue([]).all(w, ${body})` });
  expect(problems(rule("w.status.phase == 'Running'"), { context })).toEqual([]);
  expect(problems(rule("w.status.phse == ''"), { context })).toEqual([expect.stringContaining('Widget has no field')]);
});

it.each([
  [{ ...MATCH, kind: 'Widgit' }, 'did you mean "Widget"?'],
  [{ ...MATCH, kind: 'Widgit', resource: 'widgits' }, 'did you mean "Widget"?'],
  [{ ...MATCH, group: 'exmaple.com' }, 'did you mean the group "example.com"?'],
  [{ ...MATCH, version: 'v2' }, 'has no version v2, only v1'],
  [{ group: 'apps', kind: 'Deploymnet', resource: 'deployments' }, 'did you mean "Deployment"?'],
  [{ group: 'app', kind: 'Deployment', resource: 'deployments' }, 'did you mean the group "apps"?'],
  [{ group: 'batch', kind: 'Deployment', resource: 'deployments' }, 'did you mean the group "apps"?'],
  [{ group: 'apps', kind: 'Deployment', resource: 'deployment' }, 'is "deployments"'],
  [{ group: 'rbac.authorization.k8s.io', kind: 'Rol', resource: 'rols' }, 'did you mean "Role"?'],
  [{ group: 'resource.k8s.io', kind: 'ResourceClaim', resource: 'claims' }, 'is "resourceclaims"'],
  [{ group: 'resource.k8s.io', version: 'v9', kind: 'ResourceClaim', resource: 'resourceclaims' }, undefined],
  [{ group: 'serving.knative.dev', kind: 'Service', resource: 'services' }, undefined],
])('judges the match %j', (match, message) => {
  expect(problems({}, { match: [match] })).toEqual(message ? [expect.stringContaining(message)] : []);
});

it.each([
  [['status.items'], { path: 'status.ratio', rule: 'self < 1' }, true],
  [['status.items'], { path: 'status.items[name]', rule: 'self.size < object.status.ratio' }, true],
  [['status.phase'], { path: 'status', rule: 'self == oldSelf' }, true],
  [['status.items'], { path: 'status.items[name]', rule: "object.spec == null && oldObject.status.time != ''" }, false],
  [['status.phase'], { rule: "!has(self.status) || self.status.phase != ''" }, false],
  [['status'], { path: 'status.phase', rule: 'object.status.ratio > 0' }, false],
  [['status.phase'], { path: 'status.phase', rule: 'self == oldSelf || object.status.ratio > 0' }, false],
])('triggers %j with %j leave a gap: %s', (triggers, rule, gap) => {
  expect(codes({ triggers, rules: [rule] }, [])).toEqual(gap ? ['trigger-gap'] : []);
});

it.each([
  [{ rule: 'size(context.pods) > 0' }, true],
  [{ rule: 'context.?pods.value() != []' }, true],
  [{ rule: 'has(context.node) && context.pods == []' }, true],
  [{ when: "context['pods'] != []", rule: 'false' }, true],
  [{ rule: 'object.status.items.all(i, i in variables.pods)' }, true],
  [{ rule: '!has(context.pods) || size(variables.pods) > 0' }, false],
  [{ rule: "'pods' in context ? context.pods == [] : true" }, false],
  [{ when: 'context.?pods.orValue([])[?0].hasValue()', rule: 'context.pods[0] != object' }, false],
  [{ when: 'variables.count > 0', rule: 'context.pods[0] != object' }, false],
  [{ rule: 'context.?pods.orValue([]).all(p, p != object && size(context.pods) > 0)' }, false],
])('with no context, %j errs: %s', (rule, errs) => {
  const spec = {
    context: { pods: { apiVersion: 'v1', kind: 'Pod' }, node: { apiVersion: 'v1', kind: 'Node', name: 'n' } },
    variables: [
      { name: 'pods', expression: 'context.pods' },
      { name: 'count', expression: 'size(context.?pods.orValue([]))' },
    ],
    rules: [rule],
  };
  expect(codes(spec, [])).toEqual(errs ? ['context-absent'] : []);
  const context = ({ name }) => (name ? [{ apiVersion: 'v1', kind: 'Node', metadata: { name } }] : undefined);
  expect(judge(spec, {}, { items: [1] }, { context }).violations.some(({ error }) => error)).toBe(errs);
});

it('finds the unset detour, and takes the rule that it suggests as closing it', () => {
  const fixed = { path: 'status.phase', rule: 'self == oldSelf' };
  const [found] = findings({ rules: [fixed] });
  expect(found.code).toBe('unset-bypass');
  const [, path, rule] = /path: (\S+): (.*)/.exec(found.help[0]);
  expect(judge({ rules: [fixed] }, { phase: 'Pending' }, {}).allowed).toBe(true);
  expect(judge({ rules: [fixed, { path, rule }] }, { phase: 'Pending' }, {}).allowed).toBe(false);
  expect(codes({ rules: [fixed, { path, rule }] })).toEqual([]);
  expect(codes({ rules: [fixed, { path, rule: 'has(self.phase)' }] })).toEqual([]);
  expect(codes({ rules: [fixed, { path, rule: "!has(self.phase) || self.phase != 'Pending'" }] })).toHaveLength(1);
  const optional = { path: 'status.phase', optionalOldSelf: true };
  expect(codes({ rules: [{ ...optional, rule: "self == oldSelf.orValue('Pending')" }] })).toEqual([]);
  expect(codes({ rules: [{ ...optional, rule: '!oldSelf.hasValue() || self == oldSelf.value()' }] })).toHaveLength(1);
  expect(codes({ rules: [fixed, { ...optional, rule: 'oldSelf.hasValue()' }] })).toEqual([]);
  expect(codes({ rules: [fixed, { ...optional, rule: "oldSelf.hasValue() || self == 'Pending'" }] })).toHaveLength(1);
  expect(codes({ rules: [{ path: 'status.items[name].name', rule: 'self == oldSelf' }] })).toEqual([]);
});

it.each([
  ['!has(oldSelf.phase) || has(self.phase)', []],
  ['!has(oldSelf.phase) || !has(self.phase) || size(self.phase) >= size(oldSelf.phase)', ['unset-bypass']],
])("with the CRD's rule %s above it, a policy's transition rule draws %j", (rule, expected) => {
  const guarded = { ...status, 'x-kubernetes-validations': [{ rule }] };
  const crd = widgetCrd({ status: guarded }, { version: { subresources: { status: {} } } });
  expect(codes({ rules: [{ path: 'status.phase', rule: 'self == oldSelf' }] }, [crd])).toEqual(expected);
});

it.each([
  ['self.?status.?phase == oldSelf.?status.?phase', []],
  ['variables.was == object.status.phase', []],
  ["self.status.phase + 'oldSelf' == oldSelf.status.phase + 'self'", ['trigger-gap']],
])('with its trigger unchanged, %s leaves %j', (same, expected) => {
  const variables = [{ name: 'was', expression: 'oldObject.status.phase' }];
  const rules = [{ rule: `${same} || self.status.ratio > 0` }];
  expect(codes({ triggers: ['status.phase'], variables, rules }, [])).toEqual(expected);
});

it('warns at load of what needs no CRD, and leaves the verdict as it is', () => {
  const spec = { rules: [{ rule: "!has(request.user) && object.metadata.?lables.orValue('') == ''" }] };
  expect(compile([policyDocument(spec)]).warnings.map(({ code }) => code)).toEqual(['field', 'field']);
  expect(judge(spec, {}, { a: 1 }).allowed).toBe(true);
});

it('finds nothing in the built-ins', () => {
  const set = compilePolicies(readPolicyDocuments(builtinNames()), { match: ['example.com/Widget/widgets'] });
  expect(set.warnings).toEqual([]);
});
