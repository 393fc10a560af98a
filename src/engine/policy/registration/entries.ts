// The entries of a webhook configuration that send the webhook just the writes that some policies judge.
import { canonicalJson, groupBy, type LabelSelector, sameJson } from '../../../model/index.js';
import type { CompiledPolicy } from '../compile/compiled.js';
import type { MatchSelector } from '../types.js';
import { conditionOf, type MatchCondition, notOwnWorkload, WORKLOAD_GROUPS } from './conditions.js';
import { type ResourceRule, rulesOf } from './rules.js';
import { type Target, targetsOf } from './targets.js';

/** The part of one entry of `webhooks` that says which writes it is sent. */
export interface Registration {
  /** Absent for the first entry, which has the configuration's own name for it. */
  name?: string;
  rules: ResourceRule[];
  namespaceSelector?: LabelSelector;
  objectSelector?: LabelSelector;
  matchConditions?: MatchCondition[];
}

/** Ends the name of each entry that statusgate adds to a configuration. */
export const ADDED_WEBHOOK = '.generated.statusgate.dev';

/** The API server evaluates an entry's whole condition for each write that its rules take, so an entry has few kinds. */
const MOST_RESOURCES = 32;

/** What every one of these selectors requires. The webhook itself tests the rest. */
function commonPart(selectors: readonly (MatchSelector | undefined)[]): LabelSelector | undefined {
  const [first, ...others] = selectors.map((selector) => selector?.spec ?? {});
  const labels = Object.entries(first?.matchLabels ?? {}).filter(([key, value]) =>
    others.every(({ matchLabels }) => matchLabels?.[key] === value),
  );
  const expressions = (first?.matchExpressions ?? []).filter((one) =>
    others.every(({ matchExpressions = [] }) => matchExpressions.some((other) => sameJson(other, one))),
  );
  if (labels.length + expressions.length === 0) return undefined;
  return {
    ...(labels.length > 0 && { matchLabels: Object.fromEntries(labels) }),
    ...(expressions.length > 0 && { matchExpressions: expressions }),
  };
}

function selectorsOf({ guards }: Target): Pick<Registration, 'namespaceSelector' | 'objectSelector'> {
  const namespaceSelector = commonPart(guards.map(({ match }) => match.namespaceSelector));
  const objectSelector = commonPart(guards.map(({ match }) => match.objectSelector));
  return { ...(namespaceSelector && { namespaceSelector }), ...(objectSelector && { objectSelector }) };
}

function entryOf(key: string, index: number, targets: readonly Target[]): Registration {
  const hash = process.getBuiltinModule('node:crypto').createHash('sha256').update(key).digest('hex');
  return {
    name: `${hash.slice(0, 8)}-${index}${ADDED_WEBHOOK}`,
    rules: targets.flatMap(rulesOf),
    ...selectorsOf(targets[0] as Target),
    matchConditions: [{ name: 'triggers', expression: conditionOf(targets) }],
  };
}

/**
 * An entry has one pair of selectors, and is sent a write in one version, so targets that differ in those get entries of
 * their own.
 */
export function namedRegistrations(all: readonly CompiledPolicy[]): Registration[] {
  // A policy with only overTime rules judges no write.
  const targets = targetsOf(all.filter(({ rules }) => rules.length > 0));
  // The key is JSON as Helm writes it, so that the chart gives an entry the same name.
  const alike = groupBy(targets, (target) => canonicalJson({ version: target.version, ...selectorsOf(target) }));
  return [...alike].flatMap(([key, group]) =>
    Array.from({ length: Math.ceil(group.length / MOST_RESOURCES) }, (_, index) =>
      entryOf(key, index, group.slice(index * MOST_RESOURCES, (index + 1) * MOST_RESOURCES)),
    ),
  );
}

/** For a whole configuration. There is always a first entry, even with no rules. */
export function registrations(all: readonly CompiledPolicy[]): Registration[] {
  const entries = namedRegistrations(all);
  const { name: _, ...first } = entries[0] ?? { rules: [] };
  return [first, ...entries.slice(1)];
}

/** The entry, for a webhook whose Service is in this namespace. With none, the webhook is not known to run in pods. */
export function sparingOwnWorkload(entry: Registration, namespace: string | undefined): Registration {
  const reaches = entry.rules.some(({ apiGroups: [group = ''] }) => group === '*' || WORKLOAD_GROUPS.includes(group));
  if (namespace === undefined || !reaches) return entry;
  return { ...entry, matchConditions: [...(entry.matchConditions ?? []), notOwnWorkload(namespace)] };
}
