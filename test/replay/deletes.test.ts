// The server marks some objects as deleted with no event that shows the result.
import { expect, test } from 'vitest';
import { audited, found, MAIN, replayOf, stored, timeAt } from '../support/history.js';
import { widget, widgetPolicy } from '../support/reviews.js';

const rules = [{ id: 'rises', path: 'status.n', rule: 'self >= oldSelf' }];
const policies = [widgetPolicy(rules)];
const HELD = { finalizers: ['example.com/hold'] };
const MARKED = { ...HELD, deletionTimestamp: timeAt(3), deletionGracePeriodSeconds: 0 };
const START = [1, 2].map((n) => stored(widget({ n }), n, HELD));

/** The answer has the object as it was before. */
function deleteAll(object, more = {}) {
  const responseObject = { apiVersion: object.apiVersion, kind: `${object.kind}List`, items: [object] };
  const event = { verb: 'deletecollection', auditID: 'all', stageTimestamp: timeAt(3), responseObject, ...more };
  return audited(object, event, { ...MAIN, name: undefined });
}
/** As a server logs it at the level Metadata. */
function deleteCrd(name) {
  const crd = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', metadata: { name } };
  const event = { verb: 'delete', responseObject: undefined, stageTimestamp: timeAt(3).replace('Z', '000Z') };
  return audited(stored(crd, 3), event, MAIN);
}
const update = (n, ref = {}) =>
  audited(stored(widget({ n }), 4, MARKED), { verb: 'update' }, { resourceVersion: '3', ...ref });

test.each([
  ['a status update after a deletecollection is no gap', [deleteAll(START[1]), update(3)], 0],
  ['an update that keeps the status, after the CRD was deleted, is no gap', [update(2, MAIN)], 0],
  ['any update, after the logged deletion of its CRD, is no gap', [deleteCrd('widgets.example.com'), update(3)], 0],
  ['the deletion of another CRD explains nothing', [deleteCrd('gadgets.example.com'), update(3)], 1],
  ['any other update of a version that the log lacks is a gap', [update(3)], 1],
])('%s', async (_what, events, gaps) => {
  const result = await replayOf([...START.map((object) => audited(object)), ...events], { policies });
  expect(result.incomplete).toHaveLength(gaps);
});

test.each([
  ['stops gracefully', {}, ['rises@4']],
  ['is given no time', { requestObject: { gracePeriodSeconds: 0 } }, []],
])('a Pod keeps its history through a deletecollection only if it stays: it %s', async (_what, more, violations) => {
  const spec = { nodeName: 'a', terminationGracePeriodSeconds: 30 };
  const pod = (n, version) =>
    stored({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'p' }, spec, status: { n } }, version);
  const log = [audited(pod(1, 1)), audited(pod(2, 2)), deleteAll(pod(2, 2), more), audited(pod(1, 4))];
  const onPods = widgetPolicy(rules, { match: [{ kind: 'Pod', resource: 'pods' }] });
  expect(found(await replayOf(log, { policies: [onPods] }))).toEqual(violations);
});

test.each([
  ['widgets', []],
  ['gadgets', ['grows@2']],
])('a rule over time on Widgets, once the CRD of %s is deleted', async (resource, violations) => {
  const timed = widgetPolicy(undefined, { overTime: [{ id: 'grows', rule: 'self.status.n != 2', within: '5m' }] });
  const log = [...[1, 2].map((n) => audited(stored(widget({ n }), n))), deleteCrd(`${resource}.example.com`)];
  const result = await replayOf(log, { policies: [timed], until: Date.parse(timeAt(3600)) });
  expect([found(result), result.incomplete]).toEqual([violations, []]);
});
