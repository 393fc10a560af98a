// review() must be linear in the number of list items: 1,000 nodes may cost at most 12 times what 100 do.

import type { Write } from '../src/engine/policy/index.js';
import type { KubeObject } from '../src/model/index.js';
import { loadPolicySet } from '../src/sources/load/index.js';
import { median, target } from './measure.js';

const ROUNDS = 15;
const NODES_PER_BATCH = 60_000;

type Revisions = (index: number, count: number) => [current: number, target: number];

const midRollout: Revisions = (index, count) => [6, index === count - 1 ? 7 : 0];
const CASES: Record<string, { after: Revisions; allowed: boolean }> = {
  'the last node finishes': { after: (index, count) => [index === count - 1 ? 7 : 6, 0], allowed: true },
  'every node breaks a rule': { after: () => [6, 8], allowed: false },
};

function apiServer(count: number, revisions: Revisions): KubeObject {
  const nodeStatuses = Array.from({ length: count }, (_, index) => {
    const [currentRevision, targetRevision] = revisions(index, count);
    const nodeUID = `5f0c1a00-7b3e-4c19-9d42-${String(index).padStart(12, '0')}`;
    return { nodeName: `master-${index}`, nodeUID, currentRevision, targetRevision };
  });
  const status = { latestAvailableRevision: 8, nodeStatuses };
  // Parsed, as a request is, so that the two objects share no string.
  return JSON.parse(
    JSON.stringify({
      apiVersion: 'operator.openshift.io/v1',
      kind: 'KubeAPIServer',
      metadata: { name: 'cluster' },
      status,
    }),
  );
}

const set = loadPolicySet(['static-pod-rollout']);

/** CPU microseconds for one review. */
function cost(write: Write, count: number, allowed: boolean): number {
  const reviews = NODES_PER_BATCH / count;
  const start = process.cpuUsage();
  for (let done = 0; done < reviews; done++) {
    if (set.review(write).allowed !== allowed) throw new Error(`wrong verdict for ${count} nodes`);
  }
  const { user, system } = process.cpuUsage(start);
  return (user + system) / reviews;
}

for (const [name, { after, allowed }] of Object.entries(CASES)) {
  const sizes = [3, 100, 1000].map((count) => {
    const write = {
      object: apiServer(count, after),
      oldObject: apiServer(count, midRollout),
      subresource: 'status',
      now: 0,
    };
    return { count, write, costs: [] as number[] };
  });
  for (let round = 0; round < ROUNDS; round++) {
    for (const { count, write, costs } of sizes) costs.push(cost(write, count, allowed));
  }
  for (const { count, costs } of sizes) console.log(`${name}, ${count} nodes: ${median(costs).toFixed(1)} µs`);
  const [, hundred = 0, thousand = 0] = sizes.map(({ costs }) => median(costs));
  target(`${name}, 1,000 nodes against 100`, thousand / hundred, 'at most', 12);
}
