import { expect, it } from 'vitest';
import { exportCrd } from '../../src/commands/export/index.js';
import { compileCrd } from '../../src/engine/crd/index.js';
import { renderLines } from '../../src/report/lines.js';
import { parseYaml, stringifyYaml } from '../../src/sources/files/index.js';
import { array, keyedBy, object, rules, widgetCrd } from '../crd/widget.js';
import { compile, NOW, policyDocument, rulesOf, withStatus } from '../policy/widgets.js';
import { LIST_STATUSES, LISTS, LOCAL_POLICY, REPAIRED_RULES, rulesNamed, sampleCrd, statuses } from './sample.js';

const run = (document, crd, options = {}) =>
  exportCrd(compile([document]).policies, crd, { omit: [], replace: [], ...options });

it('gives the verdicts of the policy', () => {
  const set = compile([LOCAL_POLICY]);
  const crd = compileCrd(run(LOCAL_POLICY, sampleCrd()).crd);
  const objects = statuses(1000, true).map((status) => withStatus(status));
  const seen = new Set();
  objects.slice(1).forEach((object, index) => {
    const write = { object, oldObject: objects[index], subresource: 'status', now: NOW };
    const expected = [...new Set(rulesOf(set.review(write)))];
    expect(rulesNamed(crd.admit(write).causes.map(({ message }) => message)), JSON.stringify(write)).toEqual(expected);
    for (const id of expected) seen.add(id);
  });
  expect(seen.size).toBe(6);
});

it('changes nothing when run again, and says which messages it simplified', () => {
  const first = run(LOCAL_POLICY, sampleCrd());
  expect(run(LOCAL_POLICY, first.crd).crd).toEqual(first.crd);
  expect(first.notes).toEqual([expect.stringContaining('p/grows has its plain message')]);
});

it.each(REPAIRED_RULES)('ratchets $path as the policy does, though the schema pairs otherwise', (rule) => {
  const policy = policyDocument({ rules: [rule] });
  const set = compile([policy]);
  const exported = run(policy, widgetCrd({ status: LISTS }, { version: { subresources: { status: {} } } }));
  expect(exported.notes).toEqual([expect.stringContaining('is written on the list')]);
  const crd = compileCrd(exported.crd);
  for (const old of LIST_STATUSES)
    for (const status of LIST_STATUSES) {
      const write = { object: withStatus(status), oldObject: withStatus(old), subresource: 'status', now: NOW };
      expect(crd.admit(write).allowed, JSON.stringify({ old, status })).toBe(set.review(write).allowed);
    }
});

it.each([
  ['keyed[k].atomic[*]', /^$/],
  ['keyed[k,j?]', /^$/],
  ['atomic[*].keyed[*]', /^$/],
  ['keyed[k].atomic[k]', /is written on the list/],
  ['keyed[*].atomic[k]', /forgives some unchanged values .* status.keyed by \[k\]/],
  ['keyed[j]', /forgives some unchanged values/],
  ['keyed[k,j].at', /forgives some unchanged values/],
  ['keyed[j].at', /cannot express .* would refuse an unchanged value/],
  ['atomic[k].keyed[k]', /cannot express .* status.atomic by nothing, so it would refuse an unchanged value/],
  ['atomic[k]', /cannot express .* by nothing, and in a rule on the list .* has format date-time/],
])('says how the ratcheting of %s differs', (path, expected) => {
  const text = { type: 'string', maxLength: 40 };
  const entry = object(
    { k: text, j: text, at: { ...text, format: 'date-time' }, ...LISTS.properties },
    { required: ['k'] },
  );
  const status = object({
    atomic: array(entry, { maxItems: 5 }),
    keyed: array(entry, { maxItems: 5, ...keyedBy('k') }),
  });
  const said = () => {
    try {
      return run(
        policyDocument({ rules: [{ path: `status.${path}`, rule: 'false' }] }),
        widgetCrd({ status }),
      ).notes.join();
    } catch (error) {
      return error.message;
    }
  };
  expect(said()).toMatch(expected);
});

const monotonic = { type: 'integer', ...rules('self >= oldSelf') };
const item = object({ k: { type: 'string' }, n: monotonic }, { required: ['k'] });
const CRD = widgetCrd({
  status: object({
    'a-b': { type: 'integer' },
    latest: monotonic,
    l: array(item, keyedBy('k')),
    plain: array({ type: 'string' }),
  }),
});
const STEP = { id: 'step', path: 'status.l[k]', fieldPath: '.n', rule: 'self.n == oldSelf.n + 1' };

it('swaps out a rule only on the field that the new one guards', () => {
  const policy = policyDocument({ rules: [STEP] });
  const { crd } = run(policy, CRD, { replace: ['step=self>=oldSelf'] });
  expect(
    compileCrd(crd)
      .rules()
      .map(({ field, entry }) => `${field}: ${entry.rule}`)
      .sort(),
  ).toEqual(['status.l[*]: self.n == oldSelf.n + 1', 'status.latest: self >= oldSelf']);
  expect(compileCrd(CRD).rules()).toHaveLength(2);
  expect(() => run(policy, CRD, { replace: ['step=self > 0'] })).toThrow('it has "self >= oldSelf"');
  expect(() => run(policy, CRD, { replace: ['stop=self >= oldSelf'] })).toThrow('did you mean "step"');
  expect(() => run(policy, CRD, { replace: ['self >= oldSelf'] })).toThrow('expected ID=CEL');
});

it("swaps out an item's rule for one that is written on the list", () => {
  const policy = policyDocument({ rules: [{ id: 'low', path: 'status.l[*].n', rule: 'self < 5' }] });
  const { crd } = run(policy, CRD, { replace: ['low=self >= oldSelf'] });
  expect(
    compileCrd(crd)
      .rules()
      .map(({ field }) => field)
      .sort(),
  ).toEqual(['status.l', 'status.latest']);
});

it.each([
  [{ rule: 'size(context) == 0' }, 'it reads context'],
  [{ path: 'status', rule: 'object.kind != ""' }, 'it reads object'],
  [{ path: 'status', optionalOldSelf: true, rule: 'oldSelf.?a__dash__b.hasValue()' }, 'cannot read an escaped name'],
  [{ rule: 'true', action: 'warn' }, 'a CRD rule can only deny'],
  [{ path: 'status.absent', rule: 'true' }, 'no schema at status.absent'],
  [{ path: 'status.l[n]', rule: 'self == oldSelf' }, 'the CRD pairs these items by [k]'],
  [{ path: 'status.latest', rule: 'self > 0', ratchet: false }, 'does not ratchet'],
  [{ path: 'status.plain', rule: 'self.all(a, self.all(b, a == b))' }, 'exceeds budget'],
])('refuses %j by name, unless it is left out', (rule, why) => {
  const policy = policyDocument({ rules: [{ id: 'odd', ...rule }, STEP] });
  expect(() => run(policy, CRD)).toThrow(why);
  expect(() => run(policy, CRD)).toThrow(/cannot express p\/odd: .*--omit odd/);
  expect(compileCrd(run(policy, CRD, { omit: ['odd'] }).crd).rules()).toHaveLength(3);
});

it('is printed as YAML that is safe in a log and reads back the same', () => {
  const value = { a: 'loopback is\n  ::1\n', b: 'x ##[error] \u202e', '::c': 'tab\there\nand more', d: 'two\nlines' };
  const printed = renderLines(stringifyYaml(value).split('\n'));
  expect(parseYaml(printed)).toEqual(value);
  expect(printed).toContain('d: |-');
});
