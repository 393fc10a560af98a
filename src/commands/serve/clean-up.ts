// Takes back what a release has said in objects that outlive it. The chart runs this after an uninstall, and the
// leader a part of it when policy objects are turned off.
import { API_VERSION, OWN_KINDS } from '../../engine/policy/index.js';
import {
  type ApiObject,
  type ApiResource,
  type Cluster,
  collectionPath,
  ignoreNotFound,
  listPages,
  type Selection,
} from '../../sources/cluster/index.js';
import { REPORT_RESOURCES, reportsOf } from './controllers/monitor/report-writer.js';
import { notReady } from './controllers/policies/readiness.js';
import { conditionsOf, conditionsWith } from './controllers/policies/status.js';

/** Deleting thousands of reports in one call takes a while. */
const DELETE_TIMEOUT_MS = 120_000;

/** A kind that is not served has no objects. */
async function forEach(
  cluster: Cluster,
  resource: ApiResource,
  selection: Selection,
  visit: (object: ApiObject) => unknown,
): Promise<void> {
  try {
    for await (const { items } of listPages(cluster, resource, selection, { mixSnapshots: true }))
      for (const item of items) await visit(item);
  } catch (error) {
    ignoreNotFound(error);
  }
}

export async function deleteReports(cluster: Cluster, monitorName: string): Promise<void> {
  const query = { labelSelector: reportsOf(monitorName) };
  for (const resource of REPORT_RESOURCES) {
    const paths = new Set<string>();
    await forEach(cluster, resource, query, ({ metadata }) => paths.add(collectionPath(resource, metadata.namespace)));
    for (const path of paths) await cluster.request('DELETE', path, { query, timeoutMs: DELETE_TIMEOUT_MS });
  }
}

const UNSERVED = {
  Uninstalled: 'statusgate was uninstalled, so this is not in force',
  Disabled: 'clusterPolicies.enabled is false, so this is not in force',
};

/** The rest of each status stays, so that a later release finds the last good version. */
export async function markPoliciesUnserved(cluster: Cluster, reason: keyof typeof UNSERVED): Promise<void> {
  for (const { group, kind, resource: plural } of OWN_KINDS) {
    if (!API_VERSION.startsWith(`${group}/`)) continue;
    const resource = { apiVersion: API_VERSION, kind, plural, namespaced: false };
    await forEach(cluster, resource, {}, (object) => {
      if (conditionsOf(object).some((one) => one.type === 'Ready' && one.reason === reason)) return undefined;
      const readiness = notReady(reason, UNSERVED[reason]);
      const path = `${collectionPath(resource)}/${object.metadata.name}/status`;
      return cluster.merge(path, { status: { conditions: conditionsWith(object, readiness) } }).catch(ignoreNotFound);
    });
  }
}
