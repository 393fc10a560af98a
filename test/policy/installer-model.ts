// A model of the controllers that write a static-pod operator's status, and the invariants in plain code.
import { isDeepStrictEqual } from 'node:util';

export function seeded(seed: number): (below: number) => number {
  let state = seed;
  return (below) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * below);
  };
}

function recordFailure(node, reason, counter, revision) {
  if (node.lastFailedRevision !== revision) Object.assign(node, { lastFailedCount: 0, lastFallbackCount: 0 });
  Object.assign(node, { lastFailedReason: reason, lastFailedRevision: revision, [counter]: (node[counter] ?? 0) + 1 });
}

/** Each changes a status in place, as one write, or returns false if it has nothing to do. */
const WRITERS = {
  revision(status, random) {
    status.latestAvailableRevision = (status.latestAvailableRevision ?? 0) + 1 + random(2);
  },
  // The revision controller finds that the newest revision-status ConfigMap is gone.
  revisionDeleted(status, random) {
    return random(3) === 0 && status.latestAvailableRevision > 1 && status.latestAvailableRevision--;
  },
  addNode({ nodeStatuses }, random, size) {
    const nodeName = `master-${random(size)}`;
    if (nodeStatuses.some((node) => node.nodeName === nodeName)) return false;
    nodeStatuses.splice(random(nodeStatuses.length + 1), 0, {
      nodeName,
      ...(random(3) && { nodeUID: `uid-${random(1e9)}` }),
    });
  },
  fillUid({ nodeStatuses }, random) {
    const node = nodeStatuses.find(({ nodeUID }) => !nodeUID);
    return node && Object.assign(node, { nodeUID: `uid-${random(1e9)}` });
  },
  removeNode({ nodeStatuses }, random) {
    return random(3) === 0 && nodeStatuses.splice(random(nodeStatuses.length), 1).length > 0;
  },
  start({ nodeStatuses, latestAvailableRevision: latest = 0 }, random) {
    const node = nodeStatuses.find(({ currentRevision = 0 }) => currentRevision < latest);
    if (!node || nodeStatuses.some(({ targetRevision }) => targetRevision)) return false;
    const previous = nodeStatuses[nodeStatuses.indexOf(node) - 1]?.currentRevision ?? 0;
    // The installer would follow a node that is ahead of a deleted revision too. That is refused until it is made again.
    const follows = previous > (node.currentRevision ?? 0) && previous <= latest;
    node.targetRevision = follows && random(2) ? previous : latest;
  },
  // The installer sends a node to the latest revision even if that has fallen below the node's own.
  startBelow({ nodeStatuses, latestAvailableRevision: latest = 0 }) {
    const node = nodeStatuses.find(({ currentRevision }) => currentRevision > latest);
    if (!node || nodeStatuses.some(({ targetRevision }) => targetRevision)) return false;
    node.targetRevision = latest;
  },
  typedUpdate({ nodeStatuses }) {
    for (const node of nodeStatuses) for (const key of Object.keys(node)) if (node[key] === 0) delete node[key];
  },
  installerApply({ nodeStatuses }) {
    nodeStatuses.sort((a, b) => a.nodeName.localeCompare(b.nodeName));
    for (const node of nodeStatuses) Object.assign(node, { currentRevision: 0, targetRevision: 0, ...node });
  },
};

/** These act on the node that is rolling. */
const OUTCOMES = {
  finish: (node) => Object.assign(node, { currentRevision: node.targetRevision, targetRevision: 0 }),
  supersede: (node, { latestAvailableRevision: latest }) =>
    latest > node.targetRevision && Object.assign(node, { targetRevision: latest }),
  // An administrator lowers a target whose revision is gone.
  repair: (node, { latestAvailableRevision: latest }) =>
    latest < node.targetRevision && Object.assign(node, { targetRevision: latest }),
  installerFailed: (node) => recordFailure(node, 'InstallerFailed', 'lastFailedCount', node.targetRevision),
  operandFailed(node) {
    recordFailure(node, 'OperandFailed', 'lastFailedCount', node.targetRevision);
    node.targetRevision = 0;
  },
  // A retry still sees the pod that failed, so it counts no new failure.
  operandStillFailed: (node) =>
    node.lastFailedRevision === node.targetRevision &&
    Object.assign(node, { lastFailedReason: 'OperandFailed', targetRevision: 0 }),
  fallbackSeen: (node) => recordFailure(node, 'OperandFailedFallback', 'lastFallbackCount', node.targetRevision),
  fallBack(node, _status, size) {
    if (size !== 1 || !(node.currentRevision > 1)) return false;
    recordFailure(
      node,
      'OperandFailedFallback',
      'lastFallbackCount',
      Math.max(node.currentRevision, node.targetRevision),
    );
    node.currentRevision--;
  },
};

export const MOVES = [...Object.keys(WRITERS), ...Object.keys(OUTCOMES)];
const WEIGHTED = [...MOVES, 'addNode', 'start', 'start', 'start', 'finish', 'finish', 'finish'];

export function copy(status) {
  return { ...status, nodeStatuses: status.nodeStatuses.map((node) => ({ ...node })) };
}

/** The status after one write that a controller with a fresh cache could make. */
export function advance(before, random, size) {
  for (;;) {
    const move = WEIGHTED[random(WEIGHTED.length)];
    const status = copy(before);
    const rolling = status.nodeStatuses.find(({ targetRevision }) => targetRevision);
    if (move in OUTCOMES && !rolling) continue;
    if ((move in OUTCOMES ? OUTCOMES[move](rolling, status, size) : WRITERS[move](status, random, size)) !== false)
      return { move, status };
  }
}

function isFallback(was, node) {
  const failing = Math.max(was.currentRevision ?? 0, was.targetRevision ?? 0);
  const count = was.lastFailedRevision === failing ? (was.lastFallbackCount ?? 0) + 1 : 1;
  const lower = node.currentRevision > 0 && node.currentRevision < was.currentRevision;
  return (
    lower &&
    node.lastFailedReason === 'OperandFailedFallback' &&
    node.lastFailedRevision === failing &&
    node.lastFallbackCount === count
  );
}

function isAbandoned(was, node) {
  const target = was.targetRevision ?? 0;
  if ((node.targetRevision ?? 0) >= target || (node.currentRevision ?? 0) >= target) return false;
  if (node.lastFailedRevision !== target) return true;
  const recorded = was.lastFailedRevision !== target || (node.lastFailedCount ?? 0) > (was.lastFailedCount ?? 0);
  return !recorded && node.lastFailedReason !== 'OperandFailed';
}

const isSameNode = (a, b) => a.nodeName === b.nodeName && !(a.nodeUID && b.nodeUID && a.nodeUID !== b.nodeUID);

/** The ids of the invariants that a write breaks, sorted. */
export function broken(old, status, singleReplica): string[] {
  const ids = new Set<string>();
  const rolling = status.nodeStatuses.filter(({ targetRevision }) => targetRevision).length;
  const alone = singleReplica && old.nodeStatuses.length === 1 && status.nodeStatuses.length === 1;
  for (const node of status.nodeStatuses) {
    const was = old.nodeStatuses.find((other) => isSameNode(other, node));
    const current = node.currentRevision ?? 0;
    if (rolling > 1 && node.targetRevision && !was?.targetRevision) ids.add('single-target');
    const heals = was?.targetRevision > (old.latestAvailableRevision ?? 0) && node.targetRevision;
    if (was && isAbandoned(was, node) && !heals) ids.add('target-not-abandoned');
    if (node.targetRevision && node.targetRevision !== was?.targetRevision && node.targetRevision <= current)
      ids.add('target-above-current');
    if (current > (status.latestAvailableRevision ?? 0)) ids.add('current-within-latest');
    if (node.targetRevision > (status.latestAvailableRevision ?? 0) && node.targetRevision !== was?.targetRevision)
      ids.add('target-within-latest');
    if (!was && (current || node.targetRevision)) ids.add('new-node-starts-empty');
    if (was?.currentRevision && !('currentRevision' in node)) ids.add('current-not-unset');
    const changed = was && current !== (was.currentRevision ?? 0);
    if (changed && !(current && current === was.targetRevision) && !(alone && isFallback(was, node)))
      ids.add('current-follows-target');
  }
  if ((status.latestAvailableRevision ?? 0) < (old.latestAvailableRevision ?? 0)) ids.add('latest-available-monotonic');
  if (old.nodeStatuses.some((was) => was.targetRevision && !status.nodeStatuses.some((node) => isSameNode(was, node))))
    ids.add('rolling-entry-stays');
  // A write that changes nothing is not judged.
  return ids.size > 0 && isDeepStrictEqual(old, status) ? [] : [...ids].sort();
}
