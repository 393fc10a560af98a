// A gate's verdict on saved objects.
import { inOtherVersions, keyOf, matchesKind } from '../../engine/history/index.js';
import { type CompiledPolicy, needsContext, type PolicySet } from '../../engine/policy/index.js';
import { ContextStore, NewestCopies } from '../../engine/store/index.js';
import { distinctBy, type KubeObject, kindOf, objectName, stringifyJson } from '../../model/index.js';
import { readTypedObjects } from '../../sources/load/index.js';
import { type GateScope, judgeObjects, selectInScope } from './judge.js';
import { definedWithoutStatus } from './no-status.js';
import { kindsAmong, misnamedKinds, type ResourceArgument, resolveAmong } from './targets.js';
import type { GateResult } from './wait.js';

function newestCopies(objects: readonly KubeObject[]): KubeObject[] {
  const newest = new NewestCopies<KubeObject>();
  for (const object of objects) newest.add(object, object);
  return [...newest.values()].flatMap((ties) =>
    ties.length > 1 ? distinctBy(ties, (one) => stringifyJson(one)) : ties,
  );
}

/** A server would convert these objects for the gate. */
function unconverted(gate: CompiledPolicy, objects: readonly KubeObject[]): string[] {
  const matched = new Set(objects.filter((object) => matchesKind(gate, object)).map(keyOf));
  return objects.flatMap((object) =>
    (matched.has(keyOf(object)) ? [] : inOtherVersions([gate], object)).map(
      ({ matches }) =>
        `${gate.name} did not judge ${objectName(object)} in version ${kindOf(object).version}: it matches ${matches[0].version}`,
    ),
  );
}

/** Files that show no object of a kind do not say that there is none. */
function unknownContext(gate: CompiledPolicy, objects: readonly KubeObject[]): string[] {
  const store = new ContextStore(Object.values(gate.context));
  for (const object of objects) store.markListed(object);
  return gate.rules
    .filter(({ action }) => action === 'deny')
    .flatMap((rule) =>
      store.unknownTo(gate, rule).map(([, selector]) => `${gate.name}/${rule.id} ${needsContext(selector)}`),
    );
}

export function judgeFiles(
  set: PolicySet,
  paths: readonly string[],
  scope: GateScope,
  resources: readonly ResourceArgument[],
  context: readonly KubeObject[] | undefined,
): GateResult {
  const objects = newestCopies(readTypedObjects(paths, 'an object', { isDump: true }));
  const all = [...objects, ...(context ?? [])];
  const kinds = kindsAmong(all);
  const named = resources.map((resource) => resolveAmong(kinds, resource));
  const targets = named.length > 0 ? [...(scope.targets ?? []), ...named] : scope.targets;
  const given = { context: all, kindsWithoutStatus: definedWithoutStatus(all) };
  const verdict = { ...judgeObjects(set, objects, { ...scope, targets }, given), attempts: 1 };
  if (!verdict.ready) return verdict;
  const wanted = selectInScope(objects, { ...scope, targets }).found;
  const [error] = set.gates.flatMap((gate) => [
    ...(targets ? [] : misnamedKinds(gate, kinds)),
    ...unconverted(gate, wanted),
    ...(context ? [] : unknownContext(gate, objects)),
  ]);
  return error === undefined ? verdict : { ...verdict, ready: false, error };
}
