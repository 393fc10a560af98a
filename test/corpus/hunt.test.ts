// The built-in and learned rules, on recordings of real controllers and of reported bugs.
import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { sharedPath } from '../../scripts/shared.js';
import { scratch, statusgate } from '../support/cli.js';

const hunt = (name) => sharedPath('cases', 'hunt', name);
const run = (name) => sharedPath('corpus', 'runs', `${name}.jsonl.gz`);
const CALM = ['workloads-a-calm', 'workloads-a-calm-again', 'workloads-b-calm', 'kueue-a-calm', 'kueue-c-calm'];

/** The rules that fire. Time runs on after the recording, so that nothing is left pending. */
async function fired(file, ...flags) {
  const { stdout } = await statusgate(['replay', file, '--until=2027-06-01T00:00:00Z', '--format=json', ...flags]);
  const { violations, incomplete } = JSON.parse(stdout);
  expect([incomplete, violations.filter(({ error }) => error)]).toEqual([[], []]);
  return violations.map(({ policy, rule }) => (policy.endsWith('-learned') ? `${policy}/${rule}` : rule));
}
const builtIns = (file) => fired(file, '--match=*/*/*');

test.each([
  ['final-phase/run.jsonl', { 'final-phase-stays': 1 }],
  ['generation-back/run.jsonl', { 'ready-is-current': 1, 'status-observed-not-back': 1 }],
  ['hot-loop/run.jsonl', { 'no-hot-loop': 3 }],
  ['kueue-finished-erased/lagged.jsonl.gz', { 'final-condition-stays': 1, 'time-follows-status': 4 }],
  ['kueue-inactive-admitted/calm2.jsonl.gz', { 'time-follows-status': 2 }],
  ['miss-dead-at-end/run.jsonl', { 'generation-catches-up': 1 }],
  ['miss-observed-falls/run.jsonl', { 'status-observed-not-back': 1 }],
  ['miss-old-condition-restored/run.jsonl', { 'time-not-back': 1 }],
  ['miss-stuck-deleting/run.jsonl', { 'finalizers-finish': 1 }],
  ['nested-conditions/run.jsonl', { 'entries-stay': 1, 'generation-catches-up': 1, 'parent-time-follows-status': 3 }],
  ['observed-generation-back/lagged.jsonl.gz', { 'status-observed-not-back': 3 }],
])('the built-in policies flag %s', async (name, expected) => {
  const counts = {};
  for (const rule of await builtIns(hunt(name))) counts[rule] = (counts[rule] ?? 0) + 1;
  expect(counts).toEqual(expected);
});

test.each([
  ...CALM.map(run),
  ...['false-finished-catch-up', 'false-pdb-flapping', 'kueue-finished-erased'].map((name) =>
    hunt(`${name}/calm.jsonl.gz`),
  ),
])('the built-in policies raise nothing on %s', async (file) => {
  expect(await builtIns(file)).toEqual([]);
});

async function learn(file) {
  const folder = scratch();
  const { status, stdout } = await statusgate(['init', '--from', file, '--output', folder]);
  expect([status, readdirSync(folder).length > 0]).toEqual([0, true]);
  return { folder, rules: [...stdout.matchAll(/^rules: (.*)/gm)].flatMap(([, ids]) => ids.split(', ')) };
}

test.each(CALM)('few of the rules learned from %s fire on another calm run', async (name) => {
  const { folder, rules } = await learn(run(name));
  expect((await statusgate(['test', folder, '--min-coverage=100'])).status).toBe(0);
  expect(await fired(run(name), '--policy', folder)).toEqual([]);
  const wrong = new Set();
  for (const other of CALM.filter((one) => one !== name))
    for (const rule of await fired(run(other), '--policy', folder)) wrong.add(rule);
  expect(wrong.size, [...wrong].join()).toBeLessThanOrEqual(Math.min(2, 0.05 * rules.length));
});

test.each([
  ['job-over-completions', 'job-learned/succeeded-within-completions'],
  ['kueue-finished-erased', 'workload-learned/finished-stays-true'],
  ['statefulset-revision-back', 'statefulset-learned/current-revision-follows-update-revision'],
  ['observed-generation-back', 'replicaset-learned/generation-only-rises'],
])('rules learned from the calm run of %s catch the lagged one', async (name, rule) => {
  const { folder } = await learn(hunt(`${name}/calm.jsonl.gz`));
  expect(await fired(hunt(`${name}/lagged.jsonl.gz`), '--policy', folder)).toContain(rule);
});
