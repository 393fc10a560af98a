import {
  below,
  type Diagnostic,
  diagnosticAt,
  fieldOf,
  type KubeObject,
  kindOf,
  namespacedName,
  ObjectCache,
  type Origin,
  parseSelector,
  pluralOf,
} from '../../../model/index.js';
import type { ContextSpec } from '../format/schema.js';
import type { Context, ContextObjects, ContextSelector } from '../types.js';

/** The entry that a policy gets if a selector reads the labels of Namespaces. It is no CEL name, and rules do not see it. */
export const NAMESPACES = '(namespaces)';

export function compileNeed(spec: ContextSpec, origin: Origin, problems: Diagnostic[]): ContextSelector {
  const { apiVersion, kind, name, namespace } = spec;
  const complain = (key: string, message: string): void =>
    void problems.push(diagnosticAt('context', below(origin, key), message));
  if (!/^(?:[a-z0-9.-]+\/)?[a-z][a-z0-9-]*$/.test(apiVersion)) complain('apiVersion', 'must be GROUP/VERSION, or v1');
  const parsed = parseSelector(spec.labelSelector ?? '');
  if (typeof parsed === 'string') complain('labelSelector', parsed);
  const selector = typeof parsed === 'string' || parsed.text === '' ? undefined : parsed;
  if (selector && name !== undefined) complain('labelSelector', 'selects from a list, so it cannot go with a name');
  const { group } = kindOf({ apiVersion });
  return {
    key: [apiVersion, kind, namespace, name, selector?.text].join('|'),
    apiVersion,
    kind,
    resource: spec.resource ?? pluralOf(kind),
    name,
    namespace,
    labelSelector: selector?.text,
    selects: (object) =>
      object.kind === kind &&
      kindOf(object).group === group &&
      (name === undefined || fieldOf(object.metadata, 'name') === name) &&
      (namespace === undefined || fieldOf(object.metadata, 'namespace') === namespace) &&
      (selector?.matches(object) ?? true),
  };
}

/** Sorted by namespace and name, so that they read the same from any source. Of two copies, the later counts. */
function select(need: ContextSelector, objects: readonly KubeObject[]): KubeObject[] {
  const found = objects.filter(need.selects);
  if (need.name !== undefined) return found.slice(-1);
  const byKey = new Map(found.map((object) => [namespacedName(object), object]));
  return [...byKey.keys()].sort().map((key) => byKey.get(key) as KubeObject);
}

/** What each need selects from a frozen array, by the need's key. */
const selections = new WeakMap<readonly KubeObject[], Map<string, KubeObject[]>>();

function selectOnce(need: ContextSelector, objects: readonly KubeObject[]): readonly KubeObject[] {
  // A cache holds only what its selector selects, already sorted.
  if (ObjectCache.behind(objects)) return objects;
  if (!Object.isFrozen(objects)) return select(need, objects);
  const byNeed = selections.get(objects) ?? new Map<string, KubeObject[]>();
  const selected = byNeed.get(need.key) ?? select(need, objects);
  selections.set(objects, byNeed.set(need.key, selected));
  return selected;
}

export function objectsFor(need: ContextSelector, context: Context = []): ContextObjects {
  return typeof context === 'function' ? context(need) : context;
}

export interface ResolvedContext {
  /** The value of `context`. */
  value: KubeObject;
  /** The names that it lacks only because their first list is not in. */
  unlisted: string[];
}

export function resolveContext(needs: Readonly<Record<string, ContextSelector>>, context?: Context): ResolvedContext {
  const resolved: ResolvedContext = { value: {}, unlisted: [] };
  for (const [name, need] of Object.entries(needs)) {
    if (name === NAMESPACES) continue;
    const objects = objectsFor(need, context);
    if (objects === 'unlisted') {
      resolved.unlisted.push(name);
      continue;
    }
    const selected = objects && selectOnce(need, objects);
    const value = need.name === undefined ? selected : selected?.[0];
    if (value) resolved.value[name] = value;
  }
  return resolved;
}
