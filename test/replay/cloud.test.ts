import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { auditEventsIn } from '../../src/sources/logs/cloud.js';
import { audited, found, jsonLines, replayOf, STALE, stored } from '../support/history.js';
import { widget, widgetPolicy } from '../support/reviews.js';

const LOG = STALE.map((object) => audited(object));
const KLOG = 'I0301 10:00:00.000000      11 controller.go:615] quota admission added evaluator for: leases';
const text = JSON.stringify;
const indented = (value) => JSON.stringify(value, null, 2);
const messages = [KLOG, ...LOG.map((event) => text(event))].map((message, id) => ({ id, timestamp: id, message }));

const diagnostic = (event) => ({ category: 'kube-audit', properties: { log: text(event), stream: 'stdout' } });
const row = (write) => (event) => ({
  AuditId: event.auditID,
  Stage: event.stage,
  Verb: event.verb,
  RequestUri: event.requestURI,
  User: write(event.user),
  ObjectRef: write(event.objectRef),
  ResponseStatus: write(event.responseStatus),
  RequestObject: 'None',
  ResponseObject: write(event.responseObject),
  StageReceivedTime: event.stageTimestamp,
});
const entry = ({ auditID, user, responseObject, objectRef, stageTimestamp }) => ({
  insertId: auditID,
  operation: { id: auditID, first: true, last: true },
  protoPayload: {
    serviceName: 'k8s.io',
    methodName: `io.openshift.operator.v1.${objectRef.resource}.status.patch`,
    resourceName: `${responseObject.apiVersion}/${objectRef.resource}/${objectRef.name}/status`,
    authenticationInfo: { principalEmail: user.username },
    response: { '@type': 'operator.openshift.io/v1.KubeAPIServer', ...responseObject },
    status: {},
  },
  timestamp: stageTimestamp,
});

test.each([
  ['aws logs filter-log-events', indented({ events: messages, searchedLogStreams: [] })],
  [
    'aws logs tail',
    messages.map(({ message }) => `2026-03-01T10:00:00.000000+00:00 kube-apiserver-a ${message}\n`).join(''),
  ],
  ['an S3 export', gzipSync(messages.map(({ message }) => `2026-03-01T10:00:00.000Z ${message}\n`).join(''))],
  [
    'Firehose, which joins batches with nothing between',
    gzipSync(
      [[{ message: 'CWL CONTROL MESSAGE' }], messages.slice(0, 3), messages.slice(3)]
        .map((logEvents) => text({ logEvents }))
        .join(''),
    ),
  ],
  ['the Logs Insights console', indented(LOG.toReversed().map((event) => ({ '@timestamp': '', '@message': event })))],
  [
    'aws logs get-query-results',
    indented({ results: messages.map(({ message }) => [{ field: '@message', value: message }]) }),
  ],
  ['an Azure storage account', jsonLines(LOG.map(diagnostic))],
  ['an Azure event hub', text({ records: LOG.map(diagnostic) })],
  ['AzureDiagnostics', indented(LOG.map((event) => ({ Category: 'kube-audit', log_s: text(event) })))],
  ['AKSAudit, with columns as strings', indented(LOG.map(row(text)))],
  ['AKSAudit, with columns as objects', jsonLines(LOG.map(row((value) => value)))],
  ['gcloud logging read', indented(LOG.toReversed().map(entry))],
  ['a Cloud Logging sink', jsonLines([{ protoPayload: { serviceName: 'compute.googleapis.com' } }, ...LOG.map(entry)])],
  ["the audit webhook's EventList", text({ apiVersion: 'audit.k8s.io/v1', kind: 'EventList', items: LOG })],
])('reads the export of %s, under any name', async (_name, content) => {
  const result = await replayOf({ 'export-1': content });
  expect([found(result), result.judged, result.incomplete]).toEqual([['current-follows-target@4'], 3, []]);
  expect(result.violations[0]).toMatchObject({ user: 'operator', time: LOG[3].stageTimestamp });
});

test.each([
  ['core/v1/nodes/a/status', { apiGroup: '', resource: 'nodes', name: 'a', subresource: 'status' }],
  [
    'apps/v1/namespaces/n/deployments/status',
    { apiGroup: 'apps', namespace: 'n', resource: 'deployments', name: 'status' },
  ],
  ['core/v1/namespaces/n/pods', { apiGroup: '', namespace: 'n', resource: 'pods' }],
  ['core/v1/namespaces/n', { apiGroup: '', resource: 'namespaces', name: 'n' }],
  ['core/v1/namespaces/n/status', { apiGroup: '', resource: 'namespaces', name: 'n', subresource: 'status' }],
])("reads GKE's resourceName %s", (resourceName, objectRef) => {
  const [event] = auditEventsIn({ protoPayload: { serviceName: 'k8s.io', resourceName, status: { code: 7 } } });
  expect(event.objectRef).toEqual({ apiVersion: 'v1', ...objectRef });
  expect(event.responseStatus.code).toBe(403);
});

test.each([
  [
    'CloudWatch cut a message short',
    { events: [...messages.slice(0, 4), { message: text(LOG[3]).slice(0, 400) }] },
    /cut short/,
  ],
  [
    'Azure left a body out',
    [...LOG.slice(0, 3).map(row(text)), { ...row(text)(LOG[3]), ResponseObject: 'skipped-too-big-size-object' }],
    /no object body for 1 matching write/,
  ],
])('there is no pass if %s', async (_name, value, cause) => {
  expect(await replayOf({ 'a.json': indented(value) })).toMatchObject({
    judged: 2,
    incomplete: [expect.stringMatching(cause)],
  });
});

test("a rule on the user's groups is not judged on GKE's log, and one on the name is", async () => {
  const rules = [
    { id: 'group', rule: '"admins" in request.userInfo.groups' },
    { id: 'name', rule: 'request.userInfo.username == "admin"' },
  ];
  const log = [1, 2].map((n) => entry(audited(stored(widget({ n }), n))));
  const result = await replayOf(log, { policies: [widgetPolicy(rules)] });
  expect([found(result), result.unjudged]).toMatchObject([['name@1', 'name@2'], [{ rule: 'group' }]]);
});

test("GKE's dry run is not a stored write", async () => {
  const [first, dry, last] = [5, 50, 6].map((n, at) => entry(audited(stored(widget({ n }), at + 1))));
  const log = [first, { ...dry, labels: { 'command.gke.io/dryRun': 'All' } }, last];
  const policies = [widgetPolicy([{ id: 'rises', path: 'status.n', rule: 'self >= oldSelf' }])];
  expect(await replayOf(log, { policies })).toMatchObject({ writes: 2, violations: [], incomplete: [] });
});
