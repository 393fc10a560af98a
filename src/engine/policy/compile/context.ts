import {
  below,
  cached,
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

export function compileContextSelector(spec: ContextSpec, origin: Origin, problems: Diagnostic[]): ContextSelector {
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

/** Of two copies the later counts, as it does of two objects that have the selector's name. */
function select(selector: ContextSelector, objects: readonly KubeObject[]): ObjectCache {
  const found = objects.filter(selector.selects).slice(selector.name === undefined ? 0 : -1);
  const cache = new ObjectCache();
  cache.replace(new Map(found.map((object) => [namespacedName(object), object])));
  return cache;
}

/** What each selector takes from a frozen array, by the selector's key. */
const selections = new WeakMap<readonly KubeObject[], Map<string, ObjectCache>>();

/** The objects that a selector takes. Those that come from its own cache need no search and no sort. */
export function selectedFrom(objects: readonly KubeObject[], selector: ContextSelector): ObjectCache {
  const cache = selector.name === undefined ? ObjectCache.behind(objects) : undefined;
  // A watch of a cluster-scoped kind ignores the selector's namespace.
  if (cache && (selector.namespace === undefined || objects.slice(0, 1).every(selector.selects))) return cache;
  if (!Object.isFrozen(objects)) return select(selector, objects);
  const bySelector = cached(selections, objects, () => new Map<string, ObjectCache>());
  return cached(bySelector, selector.key, () => select(selector, objects));
}

export function objectsFor(selector: ContextSelector, context: Context = []): ContextObjects {
  return typeof context === 'function' ? context(selector) : context;
}

export interface ResolvedContext {
  /** The value of `context`. */
  value: KubeObject;
  /** The names that it lacks only because their first list is not in. */
  unlisted: string[];
}

export function resolveContext(
  selectors: Readonly<Record<string, ContextSelector>>,
  context?: Context,
): ResolvedContext {
  const resolved: ResolvedContext = { value: {}, unlisted: [] };
  for (const [name, selector] of Object.entries(selectors)) {
    if (name === NAMESPACES) continue;
    const objects = objectsFor(selector, context);
    if (objects === 'unlisted') {
      resolved.unlisted.push(name);
      continue;
    }
    // Sorted by namespace and name, so that they read the same from any source.
    const selected = objects && selectedFrom(objects, selector).sorted();
    const value = selector.name === undefined ? selected : selected?.[0];
    if (value) resolved.value[name] = value;
  }
  return resolved;
}
