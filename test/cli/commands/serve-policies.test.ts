import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { until } from '../../../scripts/control-plane.js';
import { WebhookProcess } from '../../../scripts/webhook-process.js';
import { compilePolicies, PolicyStore } from '../../../src/engine/policy/index.js';
import { loadPolicySet, PolicyFiles } from '../../../src/sources/load/index.js';
import { scratch, statusgate } from '../../support/cli.js';
import { reviewOf, widget, widgetPolicy } from '../../support/reviews.js';
import { writeVolume } from '../../support/volume.js';

const policy = (name, id = 'small', rule = 'self < 9') => ({
  ...widgetPolicy([{ id, path: 'status.n', rule }]),
  metadata: { name },
});
const override = (name, spec = { action: 'warn' }) => ({
  apiVersion: 'statusgate.dev/v1',
  kind: 'StatusPolicyOverride',
  metadata: { name },
  spec: { policy: name, ...spec },
});
const broken = (name) => policy(name, 'small', 'self <');
const rulesOf = ({ policies }) => policies.flatMap(({ rules }) => rules.map((r) => `${r.policy}/${r.id}=${r.action}`));

function update(store, files) {
  store.readFiles(files.read());
  return store.commit();
}

/** A function that replaces the files of one folder, and gives the rules served and the files set aside. */
function folder(settings = {}) {
  const dir = scratch();
  const [files, store] = [new PolicyFiles([dir]), new PolicyStore(settings)];
  return (contents) => {
    writeVolume(dir, Object.fromEntries(Object.entries(contents).map(([name, value]) => [`${name}.yaml`, value])));
    const { set, setAside } = update(store, files);
    const { documents, settings: inForce } = structuredClone(set.inputs);
    expect(rulesOf(compilePolicies(documents, inForce))).toEqual(rulesOf(set));
    return [rulesOf(set).join(' '), setAside.map(({ source }) => source.slice(dir.length + 1, -5)).join(' ')];
  };
}

describe('a file is set aside alone', () => {
  const [a, b] = [policy('a'), policy('b')];

  test.each([
    ['empty', ''],
    ['only comments', '# a\n---\n'],
    ['not YAML', 'a: ['],
    ['a bad rule', broken('a')],
    ['a bad shape', { ...a, spec: { rulez: [] } }],
    ['no match', { ...a, spec: { rules: a.spec.rules } }],
  ])('%s, at the start and later, and a switch to warn goes through', (_, bad) => {
    const write = folder();
    expect(write({ a: bad, b })).toEqual(['b/small=deny', 'a']);
    expect(write({ a, b })).toEqual(['a/small=deny b/small=deny', '']);
    expect(write({ a: bad, b, o: override('b') })).toEqual(['a/small=deny b/small=warn', 'a']);
    expect(write({ a: bad, b, o: override('a') })).toEqual(['a/small=warn b/small=deny', 'a']);
    expect(write({ b })).toEqual(['b/small=deny', '']);
  });

  test('one that is cut short to no policy', () => {
    const write = folder();
    expect(write({ a, b, other: 'kind: ConfigMap' })[1]).toBe('');
    expect(write({ a: 'apiVersion: statusg', b })).toEqual(['a/small=deny b/small=deny', 'a']);
  });

  test('an override waits for its policy, and the rest of its file applies', () => {
    const write = folder();
    const both = (action) => [override('a'), override('b', { action })];
    expect(write({ a: broken('a'), b, o: both('warn') })).toEqual(['b/small=warn', 'a o']);
    expect(write({ a: broken('a'), b, o: both('audit') })).toEqual(['b/small=audit', 'a o']);
    expect(write({ a, b, o: both('audit') })).toEqual(['a/small=warn b/small=audit', '']);
    expect(write({ b, o: both('audit') })).toEqual(['b/small=audit', 'o']);
  });

  test('a slip in an override keeps its last good version', () => {
    const write = folder();
    write({ a, o: override('a') });
    expect(write({ a, o: override('aa') })).toEqual(['a/small=warn', 'o']);
    expect(write({ a, o: override('a', { action: 'wran' }) })).toEqual(['a/small=warn', 'o']);
  });

  test('a rule is renamed only together with its override', () => {
    const write = folder();
    const on = (id) => override('a', { actions: { [id]: 'warn' } });
    write({ a, b, o: on('small') });
    expect(write({ a: policy('a', 'tiny'), b, o: on('small') })).toEqual(['a/small=warn b/small=deny', 'a']);
    expect(write({ a: policy('a', 'tiny'), b: broken('b'), o: on('tiny') })).toEqual(['a/tiny=warn b/small=deny', 'b']);
  });

  test('of two files with one name, the one already served wins until it goes', () => {
    const write = folder();
    expect(write({ m: a, z: policy('a', 'last') })).toEqual(['a/small=deny', 'z']);
    expect(write({ first: policy('a', 'first'), m: a })).toEqual(['a/small=deny', 'first']);
    expect(write({ first: policy('a', 'first') })).toEqual(['a/first=deny', '']);
  });

  test('the last policy is not dropped', () => {
    const write = folder();
    write({ a });
    expect(write({ b: broken('b') })).toEqual(['a/small=deny', 'b a']);
    expect(write({})[0]).toBe('a/small=deny');
  });

  test('a flag waits for a broken policy, and then holds its rule in place', () => {
    const write = folder({ actions: ['a/small=warn'] });
    expect(write({ a: '', b })).toEqual(['b/small=deny', 'a']);
    expect(write({ a, b })).toEqual(['a/small=warn b/small=deny', '']);
    expect(write({ a: policy('a', 'tiny'), b })).toEqual(['a/small=warn b/small=deny', 'a']);
  });

  test('a named file that is gone keeps its policy, and others still reload', () => {
    const dir = scratch({ a, b });
    const [files, store] = [new PolicyFiles([join(dir, 'a'), join(dir, 'b')]), new PolicyStore({})];
    update(store, files);
    rmSync(join(dir, 'a'));
    writeFileSync(join(dir, 'b'), JSON.stringify(policy('b', 'tiny')));
    const { set, setAside } = update(store, files);
    expect(rulesOf(set)).toEqual(['a/small=deny', 'b/tiny=deny']);
    expect(setAside).toEqual([{ source: join(dir, 'a'), reason: expect.stringMatching('no such file'), served: true }]);
  });

  test('a broken override voids no other in its file', () => {
    const write = folder();
    write({ a, b, o: override('a') });
    expect(write({ a, b, o: [override('a', { action: 'wran' }), override('b')] })).toEqual([
      'a/small=warn b/small=warn',
      'o',
    ]);
  });

  test('a new policy only warns while an override that came with it is broken', () => {
    const write = folder();
    const slip = override('a', { action: 'warn', actions: { smal: 'audit' } });
    for (let round = 0; round < 2; round++)
      expect(write({ a, b, o: slip })).toEqual(['a/small=warn b/small=deny', 'a o']);
    expect(write({ a, b })).toEqual(['a/small=deny b/small=deny', '']);
    expect(write({ a, b, o: slip })).toEqual(['a/small=deny b/small=deny', 'o']);
  });

  test('an override that is moved to a policy that it does not fit stays where it was', () => {
    const write = folder();
    const on = (name) => ({ ...override(name, { actions: { small: 'warn' } }), metadata: { name: 'o' } });
    write({ a, b: policy('b', 'tiny'), o: on('a') });
    expect(write({ a, b: policy('b', 'tiny'), o: on('b') })).toEqual(['a/small=warn b/tiny=deny', 'o']);
  });

  test('a policy with a slip in its name stays', () => {
    const write = folder();
    write({ a, b });
    expect(write({ a: { ...a, metadata: { nam: 'a' } }, b })).toEqual(['a/small=deny b/small=deny', 'a']);
    expect(write({ a: policy('c'), b })).toEqual(['c/small=deny b/small=deny', '']);
  });

  test('a flag that names nothing is a mistake', () => {
    const check = (settings) => () => {
      const store = new PolicyStore(settings);
      update(store, new PolicyFiles([scratch({ 'a.yaml': a })]));
      store.checkSettings();
    };
    expect(check({ actions: ['smal=warn'] })).toThrow('no loaded policy has a rule "smal"');
    expect(check({ params: { x: '1' } })).toThrow('no loaded policy has this param');
    expect(check({ actions: ['small=wran'] })).toThrow('"wran" is not an action');
  });
});

describe('files and objects in one store', () => {
  const object = (value, isGood = true) => {
    const current = { value, file: `object/${value.metadata.name}`, inCluster: true };
    return { current, lastGood: isGood ? current : undefined };
  };
  function storeWith(...objects) {
    const store = Object.assign(new PolicyStore({}), { objects });
    const read = (...values) => {
      store.readFiles([
        { source: 'f', version: JSON.stringify(values), documents: values.map((value) => ({ value, file: 'f' })) },
      ]);
      const { set, setAside, incomplete } = store.commit();
      return [rulesOf(set).join(' '), setAside.length, incomplete.length];
    };
    return { store, read };
  }
  const onSmall = override('a', { actions: { small: 'warn' } });

  test('a file may not take away the rule that an object softens', () => {
    const { read } = storeWith(object(onSmall));
    expect(read(policy('a'))).toEqual(['a/small=warn', 0, 0]);
    expect(read(policy('a', 'tiny'))).toEqual(['a/small=warn', 1, 0]);
    expect(storeWith(object(onSmall)).read(policy('a', 'tiny'))).toEqual(['a/tiny=warn', 1, 0]);
  });

  test('an object that has never loaded takes nothing from a file', () => {
    const { read } = storeWith(object(override('a', { action: 'wran' }), false), object(policy('a', 'other')));
    expect(read(policy('a'))).toEqual(['a/small=deny', 0, 0]);
  });

  test('a new process takes the last good files of another', () => {
    const [first, second] = [storeWith(), storeWith()];
    first.read(policy('a'), onSmall);
    const slips = [broken('a'), override('a', { action: 'wran' })];
    expect(second.read(...slips)).toEqual(['', 1, 1]);
    second.store.restore(first.store.goodFiles);
    expect(second.read(...slips)).toEqual(['a/small=warn', 1, 0]);
  });
});

test('serve reports a file that is set aside, until it is mended', async () => {
  const dir = writeVolume(scratch(), { 'a.yaml': '', 'b.yaml': policy('b') });
  const webhook = await WebhookProcess.start([`--policy=${dir}`]);
  onTestFinished(() => webhook.stop());
  const source = join(dir, 'a.yaml');
  const allowed = async () => (await webhook.verdict(reviewOf(widget({}), widget({ n: 9 })))).allowed;
  const state = async () => [
    await webhook.metric(`statusgate_policy_source_set_aside{source="${source}"}`),
    await webhook.metric('statusgate_last_reload_successful{source="policies"}'),
  ];
  expect(webhook.logged('set aside')).toMatchObject([{ level: 'error', source, served: false }]);
  expect([await allowed(), await state()]).toEqual([false, [1, 0]]);
  expect(await webhook.call('/readyz')).toMatchObject({ status: 503, text: `no version of ${source} has loaded\n` });

  writeVolume(dir, { 'a.yaml': '', 'b.yaml': policy('b'), 'warn.yaml': override('b') });
  await until('it only warns', allowed);
  expect(await state()).toEqual([1, 0]);

  writeVolume(dir, { 'a.yaml': policy('a'), 'b.yaml': policy('b') });
  await until('it has reloaded', () => webhook.logged('reloaded')[0]);
  expect(await state()).toEqual([undefined, 1]);

  writeVolume(dir, { 'a.yaml': policy('a'), 'b.yaml': policy('b'), 'new.yaml': '' });
  await until('it has refused the file', async () => (await state())[1] === 0);
  expect(await webhook.ready()).toBe(true);
});

test('outside serve an empty file is an error, and an empty list of objects is not', async () => {
  const cwd = scratch({ 'p/a.yaml': '\ufeff\r\n', 'p/b.yaml': policy('b'), 'new.json': widget({}) });
  const { status, stderr } = await statusgate(['check', 'new.json', '--policy=p'], { cwd });
  expect([status, stderr]).toEqual([2, expect.stringContaining('p/a.yaml: is empty')]);
  const fixtures = scratch({ 'none.json': { kind: 'List', items: [] }, 'b.yaml': policy('b') });
  expect(loadPolicySet([fixtures]).policies).toHaveLength(1);
});
