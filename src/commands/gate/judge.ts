import {
  describeNearMiss,
  type GateVerdict,
  type GateViolation,
  gateViolation,
  type PolicySet,
  type Snapshot,
} from '../../engine/policy/index.js';
import {
  coversKind,
  groupBy,
  inScope,
  type KubeObject,
  kindOf,
  type ObjectScope,
  objectName,
  qualifiedKind,
  stringAt,
} from '../../model/index.js';
import type { ListTarget } from '../../sources/cluster/index.js';

export interface GateScope extends ObjectScope {
  /** Exactly these objects and kinds, each of which must exist. Without it, all that the gates match. */
  targets?: readonly ListTarget[];
}

/** A named object that no gate matches would pass unjudged. */
export function requireGateFor({ gates }: PolicySet, target: ListTarget): void {
  const covered = gates.some(({ matches }) =>
    matches.some((match) => coversKind(match, target.version === '*' ? { ...target, version: match.version } : target)),
  );
  if (!covered) throw new Error(`no gate matches ${qualifiedKind(target)}; add --policy ready, which takes any kind`);
}

export function selectInScope(
  all: readonly KubeObject[],
  scope: GateScope,
): { found: KubeObject[]; missing: GateViolation[] } {
  const objects = all.filter((object) => inScope(scope, object));
  if (!scope.targets) return { found: objects, missing: [] };
  const byKind = groupBy(objects, (object) => qualifiedKind(kindOf(object)));
  const byName = groupBy(objects, (object) => stringAt(object, 'metadata', 'name') ?? '');
  const found = new Set<KubeObject>();
  const missing = new Map<string, GateViolation>();
  for (const target of scope.targets) {
    const { kind, name, namespace } = target;
    const selected = (name ? byName.get(name) : byKind.get(qualifiedKind(target)))?.filter(
      (object) => qualifiedKind(kindOf(object)) === qualifiedKind(target) && inScope({ namespace }, object),
    );
    for (const object of selected ?? []) found.add(object);
    const label = objectName({ kind, metadata: { namespace, name } });
    if (!selected?.length)
      missing.set(label, gateViolation('gate', 'exists', name ? 'not found' : 'none found', label));
  }
  return { found: [...found], missing: [...missing.values()] };
}

export function judgeObjects(
  set: PolicySet,
  objects: readonly KubeObject[],
  scope: GateScope,
  given: Pick<Snapshot, 'context' | 'kindsWithoutStatus' | 'among'>,
): GateVerdict {
  for (const object of objects) {
    const misspelt = describeNearMiss(set.gates, object);
    if (misspelt) throw new Error(`${objectName(object)}: ${misspelt}`);
  }
  const { found, missing } = selectInScope(objects, scope);
  if (scope.targets) for (const object of found) requireGateFor(set, kindOf(object));
  const whole = given.among;
  const among = whole && (() => selectInScope(whole(), scope).found);
  const verdict = set.judgeSnapshot({ ...given, objects: found, among, now: Date.now() });
  if (among || missing.length === 0) return verdict;
  return { ...verdict, ready: false, violations: [...missing, ...(found.length > 0 ? verdict.violations : [])] };
}
