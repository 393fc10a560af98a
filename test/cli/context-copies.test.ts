// Which copy of an object the offline commands read, and what they do when the files cannot say.
import { describe, expect, test } from 'vitest';
import { policyDocument } from '../policy/widgets.js';
import { policy, scan, widget } from '../scan/widgets.js';
import { scratch, statusgate } from '../support/cli.js';

const MAP = { apiVersion: 'v1', kind: 'ConfigMap' };
const freeze = (on, metadata) => ({
  ...MAP,
  metadata: { name: 'freeze', namespace: 'a', labels: on ? { on: '' } : {}, ...metadata },
});
const stored = (on, resourceVersion, uid = 'u') => freeze(on, { resourceVersion, uid });
const notFrozen = (type = MAP) => ({
  context: { on: { ...type, namespace: 'a', labelSelector: 'on' } },
  rules: [{ rule: 'size(context.?on.orValue([])) == 0' }],
});
const folder = (objects) => scratch(Object.fromEntries(objects.map((object, index) => [`${index}.json`, object])));
const exits = (status, text = '') => [status, expect.stringContaining(text)];

/** Judges the widget `w`, or for `gate` and `scan`, the objects of `from`. */
async function run(command, { spec = notFrozen(), from = [], context }) {
  const input = folder([widget('w', 1), ...from]);
  const document = command === 'gate' ? policyDocument(spec, { kind: 'StatusGate' }) : policy(spec);
  const { status, stdout, stderr } = await statusgate([
    command,
    ...(command === 'check' ? [`${input}/0.json`] : ['--from', input]),
    ...['--policy', folder([document])],
    ...(context ? ['--context', folder(context)] : []),
  ]);
  return [status, stdout + stderr];
}

describe.each(['check', 'gate', 'scan'])('%s --context', (command) => {
  test.each([
    ['the newest copy', [stored(true, '10'), stored(false, '9')], 1],
    ['the newest copy, which is no longer selected', [stored(false, '10'), stored(true, '9')], 0],
    ['an object that was created again', [stored(true, '10', 'new'), stored(false, '9')], 1],
    ['the later of two manifests', [freeze(true), freeze(false)], 0],
    ['a manifest after a stored copy', [stored(false, '10'), freeze(true), stored(false, '9')], 1],
  ])('reads %s', async (_what, context, status) => {
    expect(await run(command, { context })).toEqual(exits(status));
  });

  test('refuses a manifest with no namespace only if an entry might read it', async () => {
    const namespace = undefined;
    expect(await run(command, { context: [freeze(true, { namespace })] })).toEqual(
      exits(2, '0.json:1:1: ConfigMap/freeze has no namespace'),
    );
    expect(await run(command, { context: [freeze(false, { namespace })] })).toEqual(exits(0));
    for (const [type, resourceVersion, status] of [
      [{ apiVersion: 'v1', kind: 'Node' }, undefined, 0],
      [{ apiVersion: 'example.com/v1', kind: 'Lock' }, '1', 0],
      [{ apiVersion: 'example.com/v1', kind: 'Lock' }, undefined, 2],
    ]) {
      const context = [{ ...freeze(true, { namespace, resourceVersion }), ...type }];
      expect(await run(command, { spec: notFrozen(type), context })).toEqual(exits(status));
    }
  });
});

test.each([
  ['replay', '0.json'],
  ['watch', '--kubeconfig', 'none'],
])('%s refuses context with no namespace before it reads anything else', async (...command) => {
  const [policies, context] = [policy(notFrozen()), freeze(true, { namespace: undefined })].map((one) => folder([one]));
  const cwd = folder([widget('w', 1)]);
  const { status, stderr } = await statusgate([...command, '--policy', policies, '--context', context], { cwd });
  expect([status, stderr]).toEqual(exits(2, '0.json:1:1: ConfigMap/freeze has no namespace'));
});

describe.each(['gate', 'scan'])('%s --from', (command) => {
  test('is under --context, whatever the versions', async () => {
    expect(await run(command, { from: [stored(false, '10')], context: [stored(true, '9')] })).toEqual(exits(1));
    expect(await run(command, { from: [stored(true, '10')], context: [stored(false, '9')] })).toEqual(exits(0));
  });

  test('cannot pass on context with no namespace', async () => {
    const from = [freeze(true, { namespace: undefined })];
    expect(await run(command, { from })).toEqual(exits(2, '1.json:1:1: ConfigMap/freeze has no namespace'));
  });

  test('cannot pass on context with two uids, until --context picks one', async () => {
    const spec = {
      context: { freeze: { ...MAP, namespace: 'a', name: 'freeze' } },
      rules: [{ rule: '!has(context.freeze.metadata.labels.on)' }],
    };
    const from = [stored(true, '9'), stored(false, '10', 'other')];
    expect(await run(command, { spec, from })).toEqual(exits(2, 'ConfigMap/a/freeze under several uids'));
    expect(await run(command, { spec, from, context: [from[1]] })).toEqual(exits(0));
  });
});

test('a gate does not count one name twice', async () => {
  const spec = { rules: [{ scope: 'set', rule: 'size(objects) >= 2' }] };
  const again = widget('w', 1, { uid: 'other', resourceVersion: '2' });
  for (const copy of [again, widget('w', 1, { uid: undefined, resourceVersion: undefined })])
    expect(await run('gate', { spec, from: [copy] })).toEqual(exits(2, 'Widget/a/w more than once'));
  expect(await run('gate', { spec, from: [widget('x', 1)] })).toEqual(exits(0));
  expect(await run('gate', { spec: { rules: [{ rule: 'self.status.n == 1' }] }, from: [again] })).toEqual(exits(0));
});

test('scan keeps the violation of a namesake, and says that it is one', async () => {
  const from = folder([widget('w', 9), widget('w', 1, { uid: 'other', resourceVersion: '2' })]);
  expect(await scan({}, '--from', from)).toMatchObject({
    status: 1,
    found: ['small Widget/a/w'],
    warnings: [expect.stringContaining('Widget/a/w under several uids')],
  });
});
