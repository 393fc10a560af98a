// How many objects break each rule, as the gauges show it.

import { groupBy, kindOf, qualifiedKind } from '../../../../model/index.js';
import type { ObjectReference } from '../../../../sources/cluster/index.js';
import { ruleOf } from '../../admission/response.js';
import type { MonitorFinding } from './finding.js';
import type { MonitorStatus } from './messages.js';

export type Counts = Pick<MonitorStatus, 'violations' | 'violating' | 'pending'>;

/** For each rule and kind. They are the first by name, so that a series does not come and go as the counts change. */
const MOST_NAMESPACES = 20;
/** No namespace can have this name. */
const OTHER_NAMESPACES = '(other)';

export const groupKindOf = ({ apiVersion, kind }: Pick<ObjectReference, 'apiVersion' | 'kind'>): string =>
  qualifiedKind(kindOf({ apiVersion, kind }));

const namespaceOf = ({ object }: MonitorFinding): string => object.namespace ?? '';

function byRule(findings: readonly MonitorFinding[]): MonitorFinding[][] {
  return [...groupBy(findings, ({ violation }) => `${ruleOf(violation)}/${violation.action}`).values()];
}

function countOf(ofRule: readonly MonitorFinding[]): Counts['violations'][number] {
  const { policy, rule, action } = (ofRule[0] as MonitorFinding).violation;
  return { policy, rule, action, objects: new Set(ofRule.map(({ object }) => object.uid)).size };
}

function countByPlace(ofRule: readonly MonitorFinding[]): Counts['violating'] {
  return [...groupBy(ofRule, ({ object }) => groupKindOf(object))].flatMap(([kind, ofKind]) => {
    const named = new Set([...new Set(ofKind.map(namespaceOf))].sort().slice(0, MOST_NAMESPACES));
    const groups = groupBy(ofKind, (finding) =>
      named.has(namespaceOf(finding)) ? namespaceOf(finding) : OTHER_NAMESPACES,
    );
    return Array.from(groups, ([namespace, all]) => ({ ...countOf(all), kind, object_namespace: namespace }));
  });
}

export function countAll(violations: readonly MonitorFinding[], pending: readonly MonitorFinding[]): Counts {
  const broken = byRule(violations);
  return {
    violations: broken.map(countOf),
    violating: broken.flatMap(countByPlace),
    pending: byRule(pending).map(countOf),
  };
}
