// Keeps the cluster's policy reports equal to the desired ones: one for each object that breaks a rule.
import { setTimeout as sleep } from 'node:timers/promises';
import { stringAt } from '../../../../model/index.js';
import {
  type ApiObject,
  type ApiResource,
  type Cluster,
  collectionPath,
  hasStatus,
  ignoreNotFound,
  type ObjectReference,
  Watch,
} from '../../../../sources/cluster/index.js';
import type { DesiredReport } from './report.js';

/** Policy Reporter reads both APIs. The first that is served is written: OpenReports is the successor of the other. */
export const REPORT_RESOURCES: readonly ApiResource[] = [
  { apiVersion: 'openreports.io/v1alpha1', kind: 'Report', plural: 'reports', namespaced: true },
  { apiVersion: 'openreports.io/v1alpha1', kind: 'ClusterReport', plural: 'clusterreports', namespaced: false },
  { apiVersion: 'wgpolicyk8s.io/v1alpha2', kind: 'PolicyReport', plural: 'policyreports', namespaced: true },
  {
    apiVersion: 'wgpolicyk8s.io/v1alpha2',
    kind: 'ClusterPolicyReport',
    plural: 'clusterpolicyreports',
    namespaced: false,
  },
];

const MONITOR_LABEL = 'statusgate.dev/monitor';
const DIGEST = 'statusgate.dev/digest';
/** At most 20 writes a second. */
const WRITE_PAUSE_MS = 50;
/** A write is not repeated this soon: its watch event may be on its way, or the server has refused it. */
const REPEAT_AFTER_MS = 15_000;
const RETRY_LIST_MS = 10_000;

interface ReportWrite {
  resource: ApiResource;
  path: string;
  /** Without it, the report is deleted. */
  report?: DesiredReport;
}

/** The label selector of a monitor's reports. */
export const reportsOf = (monitorName: string): string => `${MONITOR_LABEL}=${monitorName}`;

const intentOf = ({ report }: ReportWrite): string => report?.digest ?? 'delete';

function summarise(report: ApiObject): ApiObject {
  const { name, namespace, uid } = report.metadata;
  const digest = stringAt(report, 'metadata', 'annotations', DIGEST);
  return { metadata: { name, namespace, uid }, scope: report.scope, digest };
}

export class ReportWriter {
  /** Set when `reconcile` may have new work. */
  changed = false;
  /** How many reports are missing, out of date or no longer wanted. */
  unwritten = 0;
  private readonly apis: { resource: ApiResource; watch: Watch }[];
  private queue: ReportWrite[] = [];
  private writing = false;
  /** By path. */
  private readonly attempted = new Map<string, { intent: string; at: number }>();

  constructor(
    private readonly cluster: Cluster,
    private readonly monitorName: string,
    private readonly onError: (error: Error) => void,
  ) {
    const onChange = (): void => {
      this.changed = true;
    };
    const onTrouble = (error?: Error): void => {
      if (error && !hasStatus(error, 404)) onError(error);
      onChange();
    };
    this.apis = REPORT_RESOURCES.map((resource) => {
      const target = { ...resource, labelSelector: reportsOf(monitorName) };
      const handlers = { transform: summarise, onChange, onTrouble };
      return { resource, watch: new Watch(cluster, target, handlers, { retryMs: RETRY_LIST_MS }) };
    });
  }

  /** Resolves with whether the server has either API. */
  async isServed(): Promise<boolean> {
    await Promise.all(this.apis.map(({ watch }) => watch.tried));
    return this.apis.some(({ watch }) => !hasStatus(watch.error, 404));
  }

  /** A report about an object that `isKnown` does not vouch for is left as it is. */
  reconcile(desired: readonly DesiredReport[], isKnown: (scope: ObjectReference) => boolean): void {
    const served = this.apis.filter(({ watch }) => !hasStatus(watch.error, 404));
    const writes: ReportWrite[] = [];
    let unlisted = 0;
    for (const { resource, watch } of served) {
      const isPreferred = served.find((api) => api.resource.namespaced === resource.namespaced)?.watch === watch;
      const wanted = isPreferred ? desired.filter(({ scope }) => Boolean(scope.namespace) === resource.namespaced) : [];
      if (!watch.healthy) {
        unlisted += wanted.length;
        continue;
      }
      const pathOf = (name: string, namespace?: string): string => `${collectionPath(resource, namespace)}/${name}`;
      const existing = new Map(watch.objects?.map((one) => [pathOf(one.metadata.name, one.metadata.namespace), one]));
      const updates = wanted.flatMap((report) => {
        const path = pathOf(this.nameOf(report), report.scope.namespace);
        const found = existing.get(path);
        existing.delete(path);
        return (!found || found.digest !== report.digest) && isKnown(report.scope) ? { resource, path, report } : [];
      });
      for (const [path, { scope }] of existing)
        if (!scope || isKnown(scope as ObjectReference)) writes.push({ resource, path });
      for (const update of updates) writes.push(update);
    }
    this.unwritten = writes.length + unlisted;
    this.enqueue(writes);
  }

  private enqueue(writes: readonly ReportWrite[]): void {
    const outstanding = new Set(writes.map(({ path }) => path));
    for (const path of this.attempted.keys()) if (!outstanding.has(path)) this.attempted.delete(path);
    const lastTried = ({ path }: ReportWrite): number => this.attempted.get(path)?.at ?? 0;
    const isRepeat = (write: ReportWrite): boolean =>
      this.attempted.get(write.path)?.intent === intentOf(write) && Date.now() - lastTried(write) < REPEAT_AFTER_MS;
    // Those that keep failing, as in a namespace that is being deleted, must not hold up the others.
    this.queue = writes.filter((write) => !isRepeat(write)).sort((a, b) => lastTried(a) - lastTried(b));
    this.changed = writes.length > 0;
    if (!this.writing) void this.drain();
  }

  private nameOf({ scope }: DesiredReport): string {
    return `${this.monitorName}-${scope.uid}`;
  }

  private async drain(): Promise<void> {
    this.writing = true;
    for (let write = this.queue.shift(); write; write = this.queue.shift()) {
      this.attempted.set(write.path, { intent: intentOf(write), at: Date.now() });
      await Promise.all([this.send(write).catch(this.onError), sleep(WRITE_PAUSE_MS)]);
    }
    this.writing = false;
  }

  private send({ resource, path, report }: ReportWrite): Promise<unknown> {
    if (!report) return this.cluster.request('DELETE', path).catch(ignoreNotFound);
    const { namespace, ...owner } = report.scope;
    const metadata = {
      name: this.nameOf(report),
      namespace,
      labels: { 'app.kubernetes.io/managed-by': 'statusgate', [MONITOR_LABEL]: this.monitorName },
      annotations: { [DIGEST]: report.digest },
      // So that it goes with its object even when no monitor runs.
      ownerReferences: [owner],
    };
    const { apiVersion, kind } = resource;
    return this.cluster.apply(path, { apiVersion, kind, metadata, ...report.body(Date.now()) });
  }
}
