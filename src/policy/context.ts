import { below, problemAt } from './problems.js';
import type { ContextSpec } from './schema.js';
import { parseSelector } from './selector.js';
import type { Context, ContextNeed, KubeObject, Origin, Problem } from './types.js';
import { fieldOf, kindOf } from './values.js';

function pluralOf(kind: string): string {
  const word = kind.toLowerCase();
  if (word === 'endpoints') return word;
  if (/(?:[sxz]|ch|sh)$/.test(word)) return `${word}es`;
  return /[^aeiou]y$/.test(word) ? `${word.slice(0, -1)}ies` : `${word}s`;
}

export function compileNeed(spec: ContextSpec, origin: Origin, problems: Problem[]): ContextNeed {
  const { apiVersion, kind, name, namespace } = spec;
  const complain = (key: string, message: string): void =>
    void problems.push(problemAt('context', below(origin, key), message));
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

function keyOf({ metadata }: KubeObject): string {
  return `${fieldOf(metadata, 'namespace') ?? ''}/${fieldOf(metadata, 'name') ?? ''}`;
}

/** The value of `context`. A list is sorted by namespace and name, so that it reads the same from any source. */
export function resolveContext(needs: Readonly<Record<string, ContextNeed>>, context: Context = []): KubeObject {
  const resolved: KubeObject = {};
  for (const [name, need] of Object.entries(needs)) {
    const found = (typeof context === 'function' ? context(need) : context)?.filter(need.selects);
    if (!found) continue;
    if (need.name === undefined) {
      // Of two copies of one object, the later counts.
      const byKey = new Map(found.map((object) => [keyOf(object), object]));
      resolved[name] = [...byKey.keys()].sort().map((key) => byKey.get(key));
    } else if (found.length > 0) {
      resolved[name] = found.at(-1);
    }
  }
  return resolved;
}
