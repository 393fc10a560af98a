// Every state of a small model of the installer, with the real policy judging each write. latestAvailableRevision
// never falls in it, and no entry is removed.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { loadPolicySet } from '../../src/sources/load/index.js';
import { ROOT, scratch } from '../support/cli.js';

/** What the installer may write for one node, going by this view of the status and by the node's real operand. */
function* changes(view, node, operand, failures) {
  const { currentRevision: current, targetRevision: target } = node;
  if (!target) {
    if (view.nodeStatuses.some(({ targetRevision }) => targetRevision)) return;
    const revisions = new Set([
      view.latestAvailableRevision,
      ...view.nodeStatuses.map((other) => other.currentRevision),
    ]);
    for (const targetRevision of revisions) if (targetRevision > current) yield { targetRevision };
    return;
  }
  if (view.latestAvailableRevision > target) yield { targetRevision: view.latestAvailableRevision };
  const phase = operand.revision === target ? operand.phase : 'waiting';
  if (phase === 'ready') yield { currentRevision: target, targetRevision: 0 };
  const count = node.lastFailedRevision === target ? node.lastFailedCount : 0;
  const failure = (lastFailedReason, lastFailedCount) => ({
    lastFailedRevision: target,
    lastFailedReason,
    lastFailedCount,
  });
  if (['waiting', 'failed'].includes(phase) && count < failures) yield failure('InstallerFailed', count + 1);
  if (phase !== 'failed') return;
  if (count < failures) yield { ...failure('OperandFailed', count + 1), targetRevision: 0 };
  // A retry that still sees the pod that failed counts no new failure.
  if (count > 0) yield { ...failure('OperandFailed', count), targetRevision: 0 };
}

/** What may become of an operand. It is `leaving` from when a newer revision stops it until that one is ready or fails. */
function* fates({ revision, phase }, { targetRevision }, failures) {
  if (targetRevision > revision) yield { revision: targetRevision, phase: 'leaving' };
  if (phase !== 'ready') yield { revision, phase: 'ready' };
  if (phase === 'leaving' && failures > 0) yield { revision, phase: 'failed' };
}

function memoized(compute) {
  const results = new Map();
  return (key, ...args) => results.get(key) ?? results.set(key, compute(...args)).get(key);
}

/**
 * One installer reads `stored`. Another reads `cached`, which stays as it is for any length of time. `failures` has one
 * number for each node: how many failures of one revision it may count.
 */
function explore(policy, failures, lastRevision) {
  const set = loadPolicySet([policy]);
  const wrap = (status) => ({ apiVersion: 'operator.openshift.io/v1', kind: 'KubeAPIServer', status });
  const denials = memoized((old, status) =>
    set
      .review({ object: wrap(status), oldObject: wrap(old), now: 0 })
      .violations.flatMap(({ action, rule, error }) => error ?? (action === 'deny' ? rule : [])),
  );
  // Equal lists become one object with a number, so that a state and a write have short keys.
  let lists = 0;
  const numbered = memoized((list) => Object.assign(list, { id: lists++ }));
  const intern = (list) => numbered(JSON.stringify(list), list);
  const keyOf = (status) => `${status.latestAvailableRevision} ${status.nodeStatuses.id}`;
  // An apply sends every entry as the view has it, with one change or none.
  const applies = memoized((view, operands) => [
    view.nodeStatuses,
    ...view.nodeStatuses.flatMap((node, at) =>
      Array.from(changes(view, node, operands[at], failures[at]), (change) =>
        intern(view.nodeStatuses.with(at, { ...node, ...change })),
      ),
    ),
  ]);
  const outcomes = memoized((view, operands) =>
    view.nodeStatuses.flatMap((node, at) =>
      Array.from(fates(operands[at], node, failures[at]), (fate) => intern(operands.with(at, fate))),
    ),
  );

  const states = new Map();
  const reach = (stored, cached, operands) =>
    states.set(`${keyOf(stored)} ${keyOf(cached)} ${operands.id}`, { stored, cached, operands });
  const found = { currentDenied: new Set(), staleDenied: new Set(), twoLeave: false, finishes: false };
  const nodeStatuses = intern(failures.map((_, at) => ({ nodeName: `n${at}`, currentRevision: 1, targetRevision: 0 })));
  const first = { latestAvailableRevision: 1, nodeStatuses };
  reach(first, first, intern(failures.map(() => ({ revision: 1, phase: 'ready' }))));

  for (const { stored, cached, operands } of states.values()) {
    const write = (change, view) => {
      const status = { ...stored, ...change };
      const rules = denials(`${keyOf(stored)} ${keyOf(status)}`, stored, status);
      if (rules.length === 0) reach(status, cached, operands);
      for (const rule of rules) (view === stored ? found.currentDenied : found.staleDenied).add(rule);
    };
    found.finishes ||= stored.nodeStatuses.every(({ currentRevision }) => currentRevision === lastRevision);
    found.twoLeave = operands.filter(({ phase }) => phase === 'leaving').length > 1;
    if (found.twoLeave || found.currentDenied.size > 0) break;

    reach(stored, stored, operands);
    if (stored.latestAvailableRevision < lastRevision)
      write({ latestAvailableRevision: stored.latestAvailableRevision + 1 }, stored);
    for (const view of [stored, cached]) {
      const key = `${keyOf(view)} ${operands.id}`;
      for (const nodeStatuses of applies(key, view, operands)) write({ nodeStatuses }, view);
      for (const next of outcomes(key, view, operands)) reach(stored, cached, next);
    }
  }
  return { ...found, currentDenied: [...found.currentDenied], staleDenied: [...found.staleDenied].sort() };
}

function edited(from, to) {
  const text = readFileSync(join(ROOT, 'policies/static-pod-rollout/policy.yaml'), 'utf8');
  expect(text).toContain(from);
  return join(scratch({ 'policy.yaml': text.replace(from, to) }), 'policy.yaml');
}

it.each([
  [[2, 2], 2],
  [[1, 0, 0], 2],
  [[0, 0, 0], 3],
  [[1, 0], 3],
])(
  'with failures %j and %i revisions, no current write is denied and no two nodes leave at once',
  (failures, revisions) => {
    expect(explore('static-pod-rollout', failures, revisions)).toEqual({
      currentDenied: [],
      staleDenied: ['current-follows-target', 'target-not-abandoned'],
      twoLeave: false,
      finishes: true,
    });
  },
);

it('finds a current write denied, if only a failure that is counted anew may clear a target', () => {
  const policy = edited("self.?lastFailedReason.orValue('') == 'OperandFailed')", 'false)');
  expect(explore(policy, [2, 2], 2).currentDenied).toEqual(['target-not-abandoned']);
});

it('finds two nodes leaving at once, if any write may clear a target', () => {
  expect(explore(edited('when: has(oldSelf.targetRevision)', 'when: "false"'), [2, 2], 2).twoLeave).toBe(true);
});
