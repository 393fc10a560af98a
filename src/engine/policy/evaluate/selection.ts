// Label selectors of a match or an override, with the meaning that they have in a webhook configuration.
import { type GroupVersionKind, type KubeObject, NAMESPACE_NAME_LABEL, stringAt } from '../../../model/index.js';
import type { CompiledPolicy } from '../compile/compiled.js';
import { NAMESPACES, objectsFor, selectedFrom } from '../compile/context.js';
import type { Context, Match, MatchSelector } from '../types.js';

function findNamespace(name: string, policy: CompiledPolicy, context: Context = []): KubeObject | undefined {
  const selector = policy.context[NAMESPACES];
  const objects = selector && objectsFor(selector, context);
  if (!selector || !objects || objects === 'unlisted') return undefined;
  return selectedFrom(objects, selector).get(`/${name}`);
}

function withNameLabel(name: string | undefined, namespace: KubeObject | undefined): KubeObject {
  const { labels } = (namespace?.metadata ?? {}) as { labels?: object };
  return { metadata: { labels: { ...labels, [NAMESPACE_NAME_LABEL]: name } } };
}

export interface Selected {
  kind: GroupVersionKind;
  object: KubeObject;
  oldObject?: KubeObject | null;
  context: Context | undefined;
}

/** Whether the selector takes the object's Namespace, or the object itself if it is one. */
export function selectsNamespace(
  selector: MatchSelector,
  policy: CompiledPolicy,
  { kind, object, context }: Selected,
): boolean | 'unknown' | 'cluster-scoped' {
  if (kind.kind === 'Namespace' && kind.group === '')
    return selector.matches(withNameLabel(stringAt(object, 'metadata', 'name'), object));
  const name = stringAt(object, 'metadata', 'namespace');
  if (!name) return 'cluster-scoped';
  const namespace = selector.readsLabels ? findNamespace(name, policy, context) : undefined;
  return selector.readsLabels && !namespace ? 'unknown' : selector.matches(withNameLabel(name, namespace));
}

/** Either object may have the labels. An object whose Namespace is not known is not let off. */
export function selects(
  { objectSelector, namespaceSelector }: Match,
  policy: CompiledPolicy,
  subject: Selected,
): boolean | 'unknown' {
  const { object, oldObject } = subject;
  if (objectSelector && !objectSelector.matches(object) && !(oldObject && objectSelector.matches(oldObject)))
    return false;
  const selected = !namespaceSelector || selectsNamespace(namespaceSelector, policy, subject);
  return selected === 'cluster-scoped' || selected;
}
