import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratch, statusgate } from '../../support/cli.js';

const [integer, string] = [{ type: 'integer' }, { type: 'string' }];
const time = { type: 'string', format: 'date-time' };
const object = (properties, rest = {}) => ({ type: 'object', properties, ...rest });

function crd(kind, status, { subresources = { status: {} }, scope = 'Namespaced' } = {}) {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: object(status ? { status } : {}) };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.example.com` },
    spec: {
      group: 'example.com',
      scope,
      names: { kind, plural },
      versions: [{ name: 'v1', served: true, storage: true, subresources, schema }],
    },
  };
}

const RICH = object({
  observedGeneration: integer,
  phase: { type: 'string', enum: ['Pending', 'Running', 'Succeeded', 'Failed'] },
  replicas: integer,
  readyReplicas: integer,
  startTime: time,
  completionTime: time,
  conditions: {
    type: 'array',
    items: object({ type: string, status: string, lastTransitionTime: time }, { required: ['type', 'status'] }),
  },
});

test.each([
  [
    'every convention',
    crd('Backup', RICH),
    'status-stays, generation-exists, generation-only-rises, transition-time-follows-status, phase-is-final, ready-replicas-within-replicas, ends-after-start',
  ],
  [
    'a service, which may recover',
    crd('Cache', object({ phase: { ...string, enum: ['Ready', 'Failed'] } })),
    'status-stays',
  ],
  [
    'no status subresource',
    crd('Zone', object({ observedGeneration: integer }), { subresources: {}, scope: 'Cluster' }),
    'status-stays, generation-exists, generation-only-rises',
  ],
])('with %s, the suite covers the policy and both lint clean', async (_name, definition, rules) => {
  const cwd = scratch({ 'crd.json': definition });
  const init = await statusgate(['init', 'crd.json'], { cwd });
  expect([init.status, init.stdout.split('\n')[2]]).toEqual([0, `rules: ${rules}`]);
  for (const args of [
    ['test', '--min-coverage=100'],
    ['lint', '--strict', '.'],
  ]) {
    const { status, stdout, stderr } = await statusgate(args, { cwd });
    expect([status, stderr], stdout).toEqual([0, '']);
  }
});

test('nothing is written over a file, or when there is no status', async () => {
  const cwd = scratch({ 'a.json': crd('Backup', RICH), 'b.json': crd('Note'), 'backup.test.yaml': 'mine' });
  expect(await statusgate(['init', 'a.json'], { cwd })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('backup.test.yaml: exists'),
  });
  expect((await statusgate(['init', 'b.json'], { cwd })).stderr).toMatch(/b\.json:1:1: .* no `status`/);
  expect(readdirSync(cwd)).toHaveLength(3);
  expect(readFileSync(join(cwd, 'backup.test.yaml'), 'utf8')).toBe('mine');
});

test('--kind chooses among several CRDs', async () => {
  const cwd = scratch({ 'crds/a.json': crd('Backup', RICH), 'crds/b.json': crd('Restore', RICH) });
  const init = (...args) => statusgate(['init', 'crds', ...args], { cwd });
  expect((await init()).stderr).toContain('choose one with --kind (known: Backup, Restore)');
  expect((await init('--kind=Restor')).stderr).toContain('did you mean "Restore"');
  await init('--kind=Restore', '--output=out');
  expect(readdirSync(join(cwd, 'out'))).toEqual(['restore.policy.yaml', 'restore.test.yaml']);
});

test.each([
  ['an enum', { ...string, enum: ['New', 'Completed', 'Deleting'] }, 'Completed'],
  ['no enum', string, 'completed'],
])('a final phase with %s may become Deleting, and nothing else', async (_name, phase, done) => {
  const at = (value) => ({
    apiVersion: 'example.com/v1',
    kind: 'Backup',
    metadata: { name: 'b' },
    status: { phase: value },
  });
  const cwd = scratch({
    'crd.json': crd('Backup', object({ phase })),
    done: at(done),
    New: at('New'),
    Deleting: at('Deleting'),
  });
  await statusgate(['init', 'crd.json', '-o', 'out'], { cwd });
  const check = async (file) =>
    (await statusgate(['check', file, '--old', 'done', '--policy', 'out', '--action', 'deny'], { cwd })).status;
  expect([await check('Deleting'), await check('New')]).toEqual([0, 1]);
  expect((await statusgate(['test', 'out', '--min-coverage=100'], { cwd })).status).toBe(0);
});

const TOKEN = 'hunter2-s3cret';
const condition = (type, status = 'True') => ({ type, status, message: TOKEN });

/** The statuses of one backup of `volumes` volumes, from start to end. */
function life(volumes) {
  const base = { observedGeneration: 1, token: TOKEN, phase: 'Running', conditions: [condition('Ready')] };
  const node = (currentRevision, targetRevision) => ({ nodes: [{ name: TOKEN, currentRevision, targetRevision }] });
  const end = { phase: 'Completed', conditions: [condition('Ready', 'False'), condition('Finished')] };
  return [
    undefined,
    { ...base, ...node(1, 1) },
    { ...base, ...node(1, 2), copiedVolumes: 1 },
    { ...base, ...node(2, 2), copiedVolumes: volumes },
    { ...base, ...node(2, 2), copiedVolumes: volumes, ...end },
  ];
}

function recording(lives, kind = 'Backup') {
  let version = 0;
  const events = lives.flatMap(([volumes, statuses], index) =>
    statuses.map((status, step) => ({
      type: step === 0 ? 'ADDED' : 'MODIFIED',
      time: new Date(1e12 + 1000 * version++).toISOString(),
      object: {
        apiVersion: 'example.com/v1',
        kind,
        metadata: { name: `b${index}`, generation: 1, resourceVersion: String(version), annotations: { a: TOKEN } },
        spec: { volumes, retries: 9, password: TOKEN },
        status,
      },
    })),
  );
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 's' }, data: { key: TOKEN } };
  return [...events, { ...events.at(-1), type: 'ADDED', object: secret }]
    .map((one) => `${JSON.stringify(one)}\n`)
    .join('');
}

const CALM = [2, 3].map((volumes) => [volumes, life(volumes)]);
const LEARNED = [
  'finished-stays-true',
  'ready-stays',
  'phase-is-final',
  'token-is-set-once',
  'nodes-current-revision-follows-target-revision',
  'copied-volumes-within-volumes',
  'generation-only-rises',
];
const rulesIn = (stdout) => [...stdout.matchAll(/^rules: (.*)/gm)].flatMap(([, ids]) => ids.split(', '));
const last = life(2).at(-1);
const BAD_WRITES = [
  { conditions: [condition('Ready')] },
  { conditions: [condition('Finished')] },
  { phase: 'Running' },
  { token: undefined },
  { nodes: [{ name: TOKEN, currentRevision: 1, targetRevision: 2 }] },
  { copiedVolumes: 3 },
  { observedGeneration: 0 },
];
const BUGGY = BAD_WRITES.map((fields) => [2, [...life(2), { ...last, ...fields }]]);

test('--from learns a rule of each shape, and each catches its own bug and no other', async () => {
  const cwd = scratch({ 'calm.jsonl': recording(CALM), 'bugs.jsonl': recording(BUGGY) });
  const init = await statusgate(['init', '--from', 'calm.jsonl', '--output', 'out'], { cwd });
  expect([init.status, init.stderr, rulesIn(init.stdout)]).toEqual([0, '', LEARNED]);
  const [policy, suite] = readdirSync(join(cwd, 'out')).map((name) => readFileSync(join(cwd, 'out', name), 'utf8'));
  expect(policy).toContain(
    '# status.copiedVolumes rose 4 times, reached spec.volumes on 2 objects, and never passed it.',
  );
  expect(suite).toContain('as written to Backup/b0 at resourceVersion 5');
  expect(policy + suite).not.toContain(TOKEN);
  for (const args of [
    ['test', 'out', '--min-coverage=100'],
    ['lint', '--strict', 'out'],
    ['replay', 'calm.jsonl', '--policy', 'out'],
  ]) {
    const { status, stdout, stderr } = await statusgate(args, { cwd });
    expect([status, stderr], stdout).toEqual([0, '']);
  }
  const { stdout } = await statusgate(['replay', 'bugs.jsonl', '--policy', 'out', '--format', 'json'], { cwd });
  expect(JSON.parse(stdout).violations.map(({ rule, error }) => error ?? rule)).toEqual(LEARNED);
});

test('one write against a rule is enough to leave it out', async () => {
  const cwd = scratch({ 'run.jsonl': recording([...CALM, ...BUGGY]) });
  expect(await statusgate(['init', '--from', 'run.jsonl'], { cwd })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('no rule was learned'),
  });
  expect(readdirSync(cwd)).toEqual(['run.jsonl']);
});

test("with a CRD, the schema's rules that the run breaks are left out, and no rule is written twice", async () => {
  const reopened = [2, [...life(2), { ...last, phase: 'Running' }]];
  const cwd = scratch({
    'crd.json': crd('Backup', RICH),
    'run.jsonl': recording([...CALM, [2, [...life(2), { ...last, observedGeneration: 5 }]], reopened]),
  });
  const { status, stdout, stderr } = await statusgate(['init', 'crd.json', '--from', 'run.jsonl', '-o', 'out'], {
    cwd,
  });
  expect([status, stderr]).toEqual([0, expect.stringContaining('generation-exists, but the run breaks it')]);
  const rules = rulesIn(stdout);
  expect(rules).toEqual([...new Set(rules)]);
  expect(rules).toEqual(expect.arrayContaining(['status-stays', 'generation-only-rises', 'ready-stays']));
  expect(rules).not.toContain('generation-exists');
  expect((await statusgate(['test', 'out', '--min-coverage=100'], { cwd })).status).toBe(0);
});

test('an audit log teaches the same rules, and --match names the resource', async () => {
  const events = recording(CALM)
    .trim()
    .split('\n')
    .slice(0, -1)
    .map((line, index) => {
      const { type, time, object } = JSON.parse(line);
      const subresource = type === 'ADDED' ? undefined : 'status';
      return JSON.stringify({
        kind: 'Event',
        apiVersion: 'audit.k8s.io/v1',
        level: 'RequestResponse',
        auditID: String(index),
        stage: 'ResponseComplete',
        verb: subresource ? 'update' : 'create',
        objectRef: {
          resource: 'backupz',
          apiGroup: 'example.com',
          apiVersion: 'v1',
          name: object.metadata.name,
          subresource,
        },
        responseStatus: { code: 200 },
        responseObject: object,
        stageTimestamp: time,
      });
    });
  const cwd = scratch({ 'audit.log': events.join('\n') });
  const { stdout } = await statusgate(['init', '--from', 'audit.log', '--match', 'example.com/Backup/backupz'], {
    cwd,
  });
  expect(rulesIn(stdout)).toEqual(LEARNED);
  expect(readFileSync(join(cwd, 'backup-learned.policy.yaml'), 'utf8')).toContain('resource: backupz');
});

test('a recording with a hole gives its rules, and exit status 2', async () => {
  const hole = {
    type: 'BOOKMARK',
    time: new Date(2e12).toISOString(),
    object: {},
    incomplete: 'the watch never caught up',
  };
  const cwd = scratch({ 'run.jsonl': `${recording(CALM)}${JSON.stringify(hole)}\n` });
  const { status, stdout, stderr } = await statusgate(['init', '--from', 'run.jsonl'], { cwd });
  expect([status, rulesIn(stdout), stderr]).toEqual([2, LEARNED, expect.stringContaining('never caught up')]);
});

test.each([
  [[], 'give a CRD, or a recording with --from'],
  [['--from', 'odd.jsonl'], 'which no server takes'],
  [['--from', 'still.jsonl'], 'nothing to'],
])('init %j writes nothing', async (args, message) => {
  const cwd = scratch({ 'odd.jsonl': recording(CALM, '../Backup'), 'still.jsonl': recording([[2, [undefined]]]) });
  expect(await statusgate(['init', ...args], { cwd })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(message),
  });
  expect(readdirSync(cwd)).toHaveLength(2);
});
