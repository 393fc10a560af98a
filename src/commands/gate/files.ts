// A gate's verdict on saved objects.
import { inOtherVersions, keyOf, matchesKind } from '../../engine/history/index.js';
import { type CompiledPolicy, needsContext, type PolicySet, verdictReads } from '../../engine/policy/index.js';
import { ContextStore, describeAmbiguousContext, NewestCopies, oneOfEachName } from '../../engine/store/index.js';
import {
  distinctBy,
  groupBy,
  type KubeObject,
  kindOf,
  objectName,
  stringAt,
  stringifyJson,
} from '../../model/index.js';
import { readTypedObjects } from '../../sources/load/index.js';
import { type GateScope, judgeObjects, selectInScope } from './judge.js';
import { definedWithoutStatus } from './no-status.js';
import { kindsAmong, misnamedKinds, type ResourceArgument, resolveAmong } from './targets.js';
import type { GateResult } from './wait.js';

/** A cluster holds one object of a name. Each of several can be judged alone, but not in one list. */
function countedTwice(gate: CompiledPolicy, objects: readonly KubeObject[]): string[] {
  const rule = gate.rules.find((one) => one.action === 'deny' && verdictReads(one)('objects'));
  if (!rule) return [];
  const named = objects.filter((object) => matchesKind(gate, object) && stringAt(object.metadata, 'name'));
  return [...groupBy(named, keyOf).values()]
    .flatMap((copies) => copies.slice(1))
    .map(
      (object) =>
        `${gate.name}/${rule.id} reads objects, and the files hold ${objectName(object)} more than once, with no copy known to replace the others; keep one`,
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
  const { contextSelectors } = set;
  const newest = new NewestCopies<KubeObject>();
  for (const object of readTypedObjects(paths, 'an object', contextSelectors, { isDump: true }))
    newest.add(object, object);
  const objects = [...newest.values()].flatMap((ties) =>
    ties.length > 1 ? distinctBy(ties, (one) => stringifyJson(one)) : ties,
  );
  const all = [...objects, ...(context ?? [])];
  const kinds = kindsAmong(all);
  const named = resources.map((resource) => resolveAmong(kinds, resource));
  const targets = named.length > 0 ? [...(scope.targets ?? []), ...named] : scope.targets;
  const given = { context: oneOfEachName(objects, context ?? []), kindsWithoutStatus: definedWithoutStatus(all) };
  const verdict = { ...judgeObjects(set, objects, { ...scope, targets }, given), attempts: 1 };
  if (!verdict.ready) return verdict;
  const wanted = selectInScope(objects, { ...scope, targets }).found;
  const namesakes = newest.namesakes(context).flat();
  const ambiguous = namesakes.find((object) => contextSelectors.some(({ selects }) => selects(object)));
  const [error = ambiguous && describeAmbiguousContext(ambiguous)] = set.gates.flatMap((gate) => [
    ...(targets ? [] : misnamedKinds(gate, kinds)),
    ...unconverted(gate, wanted),
    ...countedTwice(gate, wanted),
    ...(context ? [] : unknownContext(gate, objects)),
  ]);
  return error === undefined ? verdict : { ...verdict, ready: false, error };
}
