// What the main thread and a worker say to each other.

import type { ContextObjects, ServedPolicies, VersionGap } from '../../../../engine/policy/index.js';
import type { GroupKind, GroupVersionKind, KubeObject } from '../../../../model/index.js';
import type { SchemaReading } from '../../controllers/policies/files-review.js';
import type { Answer } from '../answer.js';
import type { HttpErrorCause } from '../http-error.js';
import type { Body } from '../receive.js';

/** Milliseconds on the monotonic clock. Unlike `performance.now()`, it has one origin for all threads. */
export function monotonicNow(): number {
  return Number(process.hrtime.bigint()) / 1e6;
}

/** Milliseconds of CPU time that all threads have had. */
export function cpuTime(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

export interface Job {
  body: Body;
  /** The kind that is written, if the main thread could read it. */
  kind: GroupKind | undefined;
  gaps?: readonly VersionGap[] | undefined;
  /** Set once the worker has asked for them. */
  schemas?: SchemaReading;
  /** Whether the verdict waits on a rule that denies. */
  canDeny: boolean;
  /** When the answer must be ready, by `monotonicNow`. */
  due: number;
  /** The most time that the rules get, in milliseconds. */
  slice: number;
}

export type ToWorker =
  /** The policies for one kind, to compile and keep as `set`. The worker replies `ready`. */
  | { type: 'policies'; set: string; inputs: ServedPolicies['inputs'] }
  | { type: 'forget'; sets: string[]; contextKeys: string[] }
  /** Some of the new objects for the next `context` message. */
  | { type: 'objects'; objects: KubeObject[] }
  /** Each place is an index into the selector's last list, or -1 for the next new object. Without a list, it is what the context gave. */
  | { type: 'context'; key: string; places: number[] | Exclude<ContextObjects, readonly KubeObject[]> }
  | { type: 'job'; job: Job; set: string };

export type JobResult =
  | { type: 'answer'; answer: Answer }
  | { type: 'refusal'; cause: HttpErrorCause; message: string }
  /** The review is of policy files. The thread is free for other jobs while the schemas of these kinds are read. */
  | { type: 'schemas'; kinds: GroupVersionKind[] };

export type FromWorker =
  | JobResult
  | { type: 'ready' }
  /** For a job that came with no kind. The worker is then given it again, with that kind's policies. */
  | { type: 'kind'; kind: GroupKind }
  /** A worker asks for context when a rule first reads it, and is then given the job again. */
  | { type: 'needs'; key: string };
