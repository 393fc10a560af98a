// Audit logs and watch streams, made up for tests.
import { join } from 'node:path';
import { runReplay } from '../../src/commands/replay/index.js';
import { loadPolicySet } from '../../src/sources/load/index.js';
import { findLogs } from '../../src/sources/logs/index.js';
import { scratch } from './cli.js';
import { node, operator } from './reviews.js';

export const timeAt = (seconds) => new Date(Date.parse('2026-03-01T10:00:00Z') + seconds * 1000).toISOString();

/** The object as stored at a resourceVersion. */
export function stored(object, version, metadata = {}) {
  return { ...object, metadata: { uid: 'first', ...object.metadata, resourceVersion: String(version), ...metadata } };
}

/** A KubeAPIServer whose one node has these revisions. */
export const state = (version, current, target = 0, metadata = {}) =>
  stored(operator([node('master-0', current, target)], {}, Math.max(7, current, target)), version, metadata);

/** The audit event of a status patch that stored this object, as many seconds in as its resourceVersion. */
export function audited(object, more = {}, ref = {}) {
  const { name, namespace, resourceVersion } = object.metadata;
  const [apiVersion, apiGroup] = object.apiVersion.split('/').reverse();
  const resource = `${object.kind.toLowerCase()}s`;
  return {
    kind: 'Event',
    apiVersion: 'audit.k8s.io/v1',
    level: 'RequestResponse',
    auditID: `id-${resourceVersion}`,
    stage: 'ResponseComplete',
    requestURI: `/apis/${object.apiVersion}/${resource}/${name}/status?fieldManager=installer`,
    verb: 'patch',
    user: { username: 'operator' },
    objectRef: { resource, namespace, name, apiGroup, apiVersion, subresource: 'status', ...ref },
    responseStatus: { code: 200 },
    responseObject: object,
    stageTimestamp: timeAt(Number(resourceVersion)),
    ...more,
  };
}

export const MAIN = { subresource: undefined };

export const jsonLines = (values) => values.map((value) => `${JSON.stringify(value)}\n`).join('');

export const watched = (objects) => objects.map((object, index) => ({ type: index ? 'MODIFIED' : 'ADDED', object }));

/** A rollout from 6 to 7, then a stale write back to 6 at resourceVersion 4. */
export const STALE = [state(1, 6), state(2, 6, 7), state(3, 7), state(4, 6, 7)];

/** Replays a list of records, or a folder of these files. */
export async function replayOf(input, { policies = [], settings = {}, ...options } = {}) {
  const files = Array.isArray(input) ? { 'audit.log': jsonLines(input) } : input;
  const paths = policies.map((policy) =>
    typeof policy === 'string' ? policy : join(scratch({ 'p.json': policy }), 'p.json'),
  );
  return (await runReplay(loadPolicySet(paths, settings), findLogs([scratch(files)]), options)).result;
}

/** Each violation as `rule@resourceVersion`. */
export const found = ({ violations }) => violations.map(({ rule, resourceVersion }) => `${rule}@${resourceVersion}`);
