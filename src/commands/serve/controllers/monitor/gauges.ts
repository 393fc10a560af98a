import type { Gauge } from 'prom-client';
import type { MonitorStatus } from './messages.js';

export class MonitorGauges {
  private readonly gauges: Record<
    'leader' | 'up' | 'objects' | 'violations' | 'violating' | 'pending' | 'unwritten',
    Gauge
  >;

  constructor(gauge: (name: string, help: string, labelNames: string[]) => Gauge) {
    this.gauges = {
      leader: gauge('monitor_leader', '1 on the replica whose monitor is at work, 0 on the others.', []),
      up: gauge('monitor_up', '1 while the monitor is up to date with a kind that the server serves.', ['kind']),
      objects: gauge('monitor_objects', 'Objects that the monitor follows.', ['kind']),
      violations: gauge('violations', 'Objects that break a rule now, or have a forbidden write in their report.', [
        'policy',
        'rule',
        'action',
      ]),
      violating: gauge('violating_objects', 'Objects that break a rule, by kind and by up to 20 namespaces.', [
        'policy',
        'rule',
        'action',
        'kind',
        'object_namespace',
      ]),
      pending: gauge('pending_violations', 'Objects that fail an overTime rule whose time is not up.', [
        'policy',
        'rule',
      ]),
      unwritten: gauge('monitor_reports_unwritten', 'Reports that are still to be written or deleted.', []),
    };
    for (const one of Object.values(this.gauges)) one.remove({});
  }

  /** With no status, this replica is not the leader, and says nothing of the cluster. */
  show(status: MonitorStatus | undefined): void {
    const { leader, up, objects, violations, violating, pending, unwritten } = this.gauges;
    for (const one of Object.values(this.gauges)) one.reset();
    leader.set(status ? 1 : 0);
    unwritten.set(status?.unwrittenReports ?? 0);
    for (const { kind, ...of } of status?.kinds ?? []) {
      up.set({ kind }, Number(of.up));
      objects.set({ kind }, of.objects);
    }
    for (const { objects: count, ...labels } of status?.violations ?? []) violations.set(labels, count);
    for (const { objects: count, ...labels } of status?.violating ?? []) violating.set(labels, count);
    for (const { policy, rule, objects: count } of status?.pending ?? []) pending.set({ policy, rule }, count);
  }
}
