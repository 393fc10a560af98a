import type { Violation } from '../../../../engine/policy/index.js';
import { groupBy, type KubeObject } from '../../../../model/index.js';
import type { ApiObject, ObjectReference } from '../../../../sources/cluster/index.js';
import { ruleOf } from '../../admission/response.js';

/** A rule that one object breaks. What a scan finds has no times. The monitor's stored state holds this shape. */
export interface MonitorFinding {
  object: ObjectReference;
  violation: Violation;
  since?: number;
  at?: number;
  afterGap?: true;
  /** The rule denies a write that was stored at `at`. */
  write?: true;
}

/** The most violations kept for one rule on one object. A report shows no more than this. */
const MOST_PER_RULE = 50;

export const uidOf = (object: KubeObject): string => (object as ApiObject).metadata.uid ?? '';
export const placeOf = ({ violation }: MonitorFinding): string => `${ruleOf(violation)}\n${violation.field}`;

export function referenceOf(object: KubeObject): ObjectReference {
  const { apiVersion = '', kind = '', metadata } = object as ApiObject;
  return { apiVersion, kind, namespace: metadata.namespace, name: metadata.name, uid: metadata.uid };
}

export function findingsOn(object: KubeObject, violations: readonly Violation[]): MonitorFinding[] {
  const reference = referenceOf(object);
  return [...groupBy(violations, ruleOf).values()]
    .flatMap((ofRule) => ofRule.slice(0, MOST_PER_RULE))
    .map((violation) => ({ object: reference, violation }));
}

/** Violations that are over as soon as they are known: the latest for each rule and field of each object. */
export class PastFindings {
  private readonly byObject = new Map<string, Map<string, MonitorFinding>>();

  constructor(findings: readonly MonitorFinding[]) {
    for (const finding of findings) this.add(finding);
  }

  add(finding: MonitorFinding): void {
    const { uid = '' } = finding.object;
    this.byObject.set(uid, (this.byObject.get(uid) ?? new Map()).set(placeOf(finding), finding));
  }

  forget(uid: string): void {
    this.byObject.delete(uid);
  }

  /** Tells whether any was dropped. */
  keepOnly(isKept: (finding: MonitorFinding) => boolean): boolean {
    let dropped = false;
    for (const [uid, findings] of this.byObject) {
      for (const [place, finding] of findings) if (!isKept(finding)) dropped = findings.delete(place);
      if (findings.size === 0) this.byObject.delete(uid);
    }
    return dropped;
  }

  all(): MonitorFinding[] {
    return [...this.byObject.values()].flatMap((findings) => [...findings.values()]);
  }
}
