// Recordings of `watch --lag`, made up for tests.
import { timeAt } from './history.js';

export const LAG_POLICY = {
  apiVersion: 'statusgate.dev/v1',
  kind: 'StatusPolicy',
  metadata: { name: 'widgets' },
  spec: {
    match: [{ group: 'example.com', kind: 'Widget', resource: 'widgets' }],
    rules: [{ id: 'sized', path: 'status.size', rule: 'self >= 0' }],
  },
};

export const condition = (type, status = 'True') => ({ type, status });

export const widgetAt = (version, status = undefined) => ({
  apiVersion: 'example.com/v1',
  kind: 'Widget',
  metadata: { name: 'one', namespace: 'default', uid: 'first', resourceVersion: String(version) },
  status,
});

/** A Widget that has each of these statuses in turn, from resourceVersion 1. */
export const lines = (statuses) =>
  statuses.map((status, at) => ({
    type: at ? 'MODIFIED' : 'ADDED',
    time: timeAt(at + 1),
    object: widgetAt(at + 1, status),
  }));

/** The last write is made blindly, from the first status. */
export function blindly(statuses, baseline = undefined) {
  const request = {
    client: 'controller',
    method: 'PATCH',
    path: '/widgets/one/status',
    contentType: 'application/merge-patch+json',
    view: { resourceVersion: '1', status: statuses[0] },
  };
  const all = lines(statuses);
  return [
    { type: 'BOOKMARK', time: timeAt(0), lag: { baseline } },
    ...all.with(-1, { ...all.at(-1), request }),
    { type: 'BOOKMARK', time: timeAt(all.length + 1), lag: { delayed: all.length } },
  ];
}

export const erased = (baseline = undefined) =>
  blindly([{}, { conditions: [condition('Finished')] }, { conditions: [condition('Evicted')] }], baseline);
