// Generated inputs that more than one benchmark reads.
import { closeSync, fsyncSync, openSync, writeFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { sharedPath } from '../scripts/shared.js';

export const ROUTE_CRD: string = sharedPath('corpus/crds/gateway-api/gateway.networking.k8s.io_httproutes.yaml');
export const ROUTE_NAMESPACES: readonly string[] = Array.from({ length: 50 }, (_, index) => `team-${index}`);

/** Two rules, a header match, a filter and three backends. One in ten breaks a CEL rule. */
function route(index: number): string {
  return `apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: route-${index}
  namespace: ${ROUTE_NAMESPACES[index % ROUTE_NAMESPACES.length]}
  labels:
    app: shop-${index}
spec:
  parentRefs:
  - name: edge
    namespace: infra
  hostnames:
  - shop-${index}.example.com
  rules:
  - matches:
    - path:
        type: PathPrefix
        value: ${index % 10 === 9 ? '' : '/'}api/v${index}
      headers:
      - name: x-canary
        value: "${index}"
    filters:
    - type: RequestHeaderModifier
      requestHeaderModifier:
        add:
        - name: x-route
          value: route-${index}
    backendRefs:
    - name: api-${index}
      port: 8080
      weight: 90
    - name: canary-${index}
      port: 8080
      weight: 10
  - backendRefs:
    - name: web-${index}
      port: 80
`;
}

/** Gives the path of the file. */
export function writeRoutes(folder: string, count: number, asList = false): string {
  const file = join(folder, `${count}${asList ? '-list' : ''}.yaml`);
  const all = Array.from({ length: count }, (_, index) => route(index));
  const items = (): string => all.map((text) => `- ${text.replace(/\n(?!$)/g, '\n  ')}`).join('');
  writeFileSync(file, asList ? `apiVersion: v1\nitems:\n${items()}kind: List\n` : all.join('---\n'));
  return file;
}

/** One of these is relevant. It is larger than most, so that makes about 4% of the bytes. */
const EVENTS_PER_WRITE = 100;
const START = Date.parse('2026-03-01T00:00:00Z');
const NODES = ['master-0', 'master-1', 'master-2'];
/** The write that takes a node back a revision, as a stale cache does. */
const STALE_WRITE = 20;
const OTHER_RESOURCES = ['pods', 'leases', 'configmaps', 'secrets', 'events', 'endpointslices', 'nodes'];

function event(index: number, verb: string, objectRef: Record<string, string>, body?: object): string {
  const time = new Date(START + index * 5).toISOString().replace('Z', '000Z');
  return JSON.stringify({
    kind: 'Event',
    apiVersion: 'audit.k8s.io/v1',
    level: body ? 'RequestResponse' : 'Metadata',
    auditID: `00000000-0000-4000-8000-${String(index).padStart(12, '0')}`,
    stage: 'ResponseComplete',
    requestURI: `/apis/${Object.values(objectRef).join('/')}?timeout=10s`,
    verb,
    user: {
      username: 'system:serviceaccount:openshift-infra:controller',
      uid: '5b0f6c1e-7a52-4c1b-9d0e-3f6a8b2c4d71',
      groups: ['system:serviceaccounts', 'system:serviceaccounts:openshift-infra', 'system:authenticated'],
    },
    sourceIPs: ['192.0.2.10'],
    userAgent: 'controller/v0.0.0 (linux/amd64) kubernetes/0000000',
    objectRef,
    responseStatus: { metadata: {}, code: 200 },
    requestObject: body,
    responseObject: body,
    requestReceivedTimestamp: time,
    stageTimestamp: time,
    annotations: {
      'authorization.k8s.io/decision': 'allow',
      'authorization.k8s.io/reason': 'RBAC: allowed by ClusterRoleBinding "controller" of ClusterRole "controller"',
    },
  });
}

function conditions(count: number): object[] {
  return Array.from({ length: count }, (_, index) => ({
    type: `Controller${index}Degraded`,
    status: 'False',
    reason: 'AsExpected',
    lastTransitionTime: '2026-02-01T00:00:00Z',
  }));
}

/** Each node takes two writes to reach a revision: one sets its target, and one clears it. */
function rolloutWrite(index: number, write: number): string {
  const revision = 2 + Math.floor(write / (2 * NODES.length));
  const phase = write % (2 * NODES.length);
  const nodeStatuses = NODES.map((nodeName, node) => ({
    nodeName,
    currentRevision: phase > 2 * node && !(write === STALE_WRITE && node === 0) ? revision : revision - 1,
    targetRevision: phase === 2 * node ? revision : 0,
  }));
  const ref = { resource: 'kubeapiservers', name: 'cluster', apiGroup: 'operator.openshift.io', subresource: 'status' };
  return event(index, 'update', ref, {
    apiVersion: 'operator.openshift.io/v1',
    kind: 'KubeAPIServer',
    metadata: { name: 'cluster', uid: 'one', resourceVersion: String(index + 1) },
    status: { conditions: conditions(24), latestAvailableRevision: revision, nodeStatuses },
  });
}

/** One event in five has bodies, as under a policy that logs those of writes. */
function otherEvent(index: number): string {
  const resource = OTHER_RESOURCES[index % OTHER_RESOURCES.length] ?? '';
  const metadata = { namespace: `team-${index % 97}`, name: `object-${index % 1009}` };
  const ref = { resource, ...metadata, apiVersion: 'v1' };
  if (index % 5 !== 0) return event(index, 'get', ref);
  return event(index, 'update', ref, {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata,
    status: { conditions: conditions(12) },
  });
}

/** Gives the number of relevant writes. */
export function writeAuditLog(path: string, megabytes: number): number {
  const file = openSync(path, 'w');
  let writes = 0;
  for (let bytes = 0, index = 0; bytes < megabytes * 1e6; writes++) {
    let text = `${rolloutWrite(index++, writes)}\n`;
    while (index % EVENTS_PER_WRITE !== 0) text += `${otherEvent(index++)}\n`;
    bytes += writeSync(file, text);
  }
  // Else the kernel would be writing it out during the first runs.
  fsyncSync(file);
  closeSync(file);
  return writes;
}
