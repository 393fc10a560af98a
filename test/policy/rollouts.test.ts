import { expect, it } from 'vitest';
import { loadPolicySet } from '../../src/sources/load/index.js';
import { advance, broken, copy, MOVES, seeded } from './installer-model.js';

const ROLLOUTS = 10_000;
const WRITES = 20;
const WARNINGS = ['current-within-latest', 'latest-available-monotonic', 'rolling-entry-stays', 'target-above-current'];
const warns = (id) => WARNINGS.includes(id);

/** A forced apply from an old cache: all of it, or one node of it over the present status. */
function staleWrite(history, random) {
  const stale = history[random(history.length)];
  const node = stale.nodeStatuses[random(stale.nodeStatuses.length)];
  if (!node || random(2)) return stale;
  const status = copy(history.at(-1));
  status.nodeStatuses = [...status.nodeStatuses.filter(({ nodeName }) => nodeName !== node.nodeName), node];
  return status;
}

it('passes 10,000 random rollouts, and refuses exactly the stale writes that break an invariant', () => {
  const set = loadPolicySet(['static-pod-rollout']);
  const random = seeded(2123);
  const counts = new Map();
  const count = (name) => counts.set(name, (counts.get(name) ?? 0) + 1);
  const wrap = (status) => ({ apiVersion: 'operator.openshift.io/v1', kind: 'KubeAPIServer', status });

  for (let rollout = 0; rollout < ROLLOUTS; rollout++) {
    const size = [1, 1, 2, 3, 3, 5][random(6)];
    const controlPlaneTopology = size === 1 ? 'SingleReplica' : 'HighlyAvailable';
    const context = [
      {
        apiVersion: 'config.openshift.io/v1',
        kind: 'Infrastructure',
        metadata: { name: 'cluster' },
        status: { controlPlaneTopology },
      },
    ];
    const history = [{ nodeStatuses: [] }];
    const check = (move, status, expected) => {
      const old = history.at(-1);
      const verdict = set.review({ object: wrap(status), oldObject: wrap(old), context, now: 0 });
      const rules = [...new Set(verdict.violations.map(({ rule, error }) => error ?? rule))];
      // Building an assertion for each write would take most of the time.
      if (String(rules) !== String(expected) || verdict.allowed !== expected.every(warns)) {
        expect.fail(JSON.stringify({ rollout, move, old, status, expected, verdict }, undefined, 2));
      }
      for (const name of [move, ...rules, ...verdict.exemptions.map(({ exemption }) => exemption)]) count(name);
    };
    for (let step = 0; step < WRITES; step++) {
      const { move, status } = advance(history.at(-1), random, size);
      check(move, status, broken(history.at(-1), status, size === 1).filter(warns));
      history.push(status);
      if (random(3) > 0) continue;
      const stale = staleWrite(history, random);
      check('stale', stale, broken(status, stale, size === 1));
    }
  }

  const wanted = [...MOVES, ...set.policies[0].rules.map(({ id }) => id), 'sno-fallback', 'target-above-latest'];
  expect(wanted.filter((name) => !(counts.get(name) >= 100))).toEqual([]);
});
