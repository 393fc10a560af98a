// One write, as policies see it: which of them match it, and the values that their expressions read.
import {
  coversKind,
  fieldOf,
  type GroupVersionKind,
  type KubeObject,
  kindOf,
  sameJson,
  valueAt,
} from '../../../model/index.js';
import type { CompiledPolicy } from '../compile/compiled.js';
import { guardedStatus, isApproval, mainMayWriteStatus } from '../compile/guarded-status.js';
import { isOwnKind } from '../compile/own-kinds.js';
import type { Context, Match, Write } from '../types.js';
import { Budget, type CostLimits, type Subject } from './scope.js';
import { selects } from './selection.js';

/** The API server's limits for one rule, and for all the rules on one object. */
const LIMITS: CostLimits = { expression: 1_000_000, total: 10_000_000 };
const NO_OBJECTS: readonly KubeObject[] = [];
const NO_NAMES: readonly string[] = [];

export function defaultSubresource(policies: readonly CompiledPolicy[], kind: GroupVersionKind): string {
  const takesStatus = (match: Match): boolean => match.subresource === 'status' && coversKind(match, kind);
  return policies.some(({ matches }) => matches.some(takesStatus)) ? 'status' : '';
}

export class WriteSubject implements Subject {
  readonly object: KubeObject;
  readonly oldObject: KubeObject | null;
  readonly objects: readonly KubeObject[] = NO_OBJECTS;
  readonly context: Context | undefined;
  readonly now: number;
  readonly unknownInRequest: readonly string[] | undefined;
  readonly budget: Budget = new Budget(LIMITS);
  readonly kind: GroupVersionKind;
  readonly subresource: string;
  /** The policies that were taken to match because the object's Namespace is not known. */
  assumed: readonly string[] = NO_NAMES;
  private resource = '';
  private requestValue: KubeObject | undefined = undefined;

  constructor(
    policies: readonly CompiledPolicy[],
    private readonly write: Write,
    private readonly routeCreates = false,
  ) {
    this.object = write.object;
    this.oldObject = write.oldObject ?? null;
    this.context = write.context;
    this.now = write.now;
    this.unknownInRequest = write.unknownInRequest;
    this.kind = write.kind ?? kindOf(write.object);
    this.subresource = write.subresource ?? (this.oldObject ? defaultSubresource(policies, this.kind) : '');
  }

  /** Whether it matters which subresource the write goes to. */
  get routed(): boolean {
    return this.oldObject !== null || this.routeCreates;
  }

  /** A match on `/status` also takes a write to the main resource that changes the status that the policy guards. */
  private reaches({ subresource }: Match, policy: CompiledPolicy, unread: boolean): boolean {
    if (!this.routed || subresource === this.subresource) return true;
    if (isApproval(this.kind, this.subresource)) return subresource === 'status';
    if (this.subresource !== '' || this.write.hasStatus || !mainMayWriteStatus(this.kind, !this.oldObject))
      return false;
    return unread || this.changes(guardedStatus(policy));
  }

  private changes(paths: CompiledPolicy['triggers']): boolean {
    return paths.some((fields) => !sameJson(valueAt(this.object, fields), valueAt(this.oldObject, fields)));
  }

  /** With `unread`, the object is not known, so any objectSelector may take it, and its status may have changed. */
  matches(policy: CompiledPolicy, unread = false): boolean {
    for (const match of policy.matches) {
      if (!coversKind(match, this.kind) || !this.reaches(match, policy, unread)) continue;
      if (policy.definition.inCluster && isOwnKind(this.kind)) return false;
      const selected = selects(unread ? { ...match, objectSelector: undefined } : match, policy, this);
      if (!selected) continue;
      if (selected === 'unknown') this.assumed = [...this.assumed, policy.name];
      if (match.resource !== '*') this.resource = match.resource;
      return true;
    }
    return false;
  }

  triggers({ triggers }: CompiledPolicy): boolean {
    return !this.oldObject || triggers.length === 0 || this.changes(triggers);
  }

  // Only what is known offline too, so that a rule cannot tell the webhook from a test.
  request(): KubeObject {
    const { group, version, kind } = this.kind;
    this.requestValue ??= {
      operation: this.oldObject ? 'UPDATE' : 'CREATE',
      kind: { group, version, kind },
      resource: { group, version, resource: this.resource },
      subResource: this.subresource,
      name: fieldOf(this.object.metadata, 'name') ?? '',
      namespace: fieldOf(this.object.metadata, 'namespace') ?? '',
      userInfo: { username: '', uid: '', groups: [], extra: {}, ...this.write.userInfo },
      dryRun: this.write.dryRun ?? false,
    };
    return this.requestValue;
  }
}
