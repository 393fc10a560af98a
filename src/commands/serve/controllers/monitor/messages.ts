// What the main thread and the monitor's thread say to each other.

import type { ServedPolicies } from '../../../../engine/policy/index.js';
import type { ConnectOptions, NamespacedName } from '../../../../sources/cluster/index.js';

export interface MonitorSettings {
  /** Also names the ConfigMap of the monitor's state, and starts the name of each report. */
  lease: NamespacedName;
  connect: ConnectOptions;
  scanIntervalMs: number;
  events: boolean;
}

export type ToMonitor =
  | { type: 'start'; settings: MonitorSettings; inputs: ServedPolicies['inputs'] }
  | { type: 'policies'; inputs: ServedPolicies['inputs'] }
  | { type: 'stop' };

export interface RuleCount {
  policy: string;
  rule: string;
  objects: number;
}

/** What the gauges show. */
export interface MonitorStatus {
  /** A kind that the server does not serve is left out. */
  kinds: { kind: string; up: boolean; objects: number }[];
  violations: (RuleCount & { action: string })[];
  /** The same objects, by their kind and namespace. */
  violating: (RuleCount & { action: string; kind: string; object_namespace: string })[];
  pending: RuleCount[];
  unwrittenReports: number;
}

export type FromMonitor =
  | { type: 'status'; status: MonitorStatus }
  | { type: 'log'; line: string }
  | { type: 'error'; what: string; cause: string }
  | { type: 'event'; outcome: string };
