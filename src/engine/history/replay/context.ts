import { type KubeObject, kindOf } from '../../../model/index.js';
import type { ContextSelector } from '../../policy/index.js';
import { identify } from './observation.js';

/** The objects that rules read as `context`, as they stand at the current point of the stream. */
export class StreamContext {
  /** What a rule asked for before the input had shown it, by the need's key. */
  readonly missed: Map<string, ContextSelector> = new Map();
  /** By the need's key. A need has no entry until the input shows its kind: till then, not even a list is known. */
  private readonly known = new Map<string, Map<string, KubeObject>>();
  /** Frozen, so that a policy sorts each only once. */
  private readonly lists = new Map<string, readonly KubeObject[]>();

  constructor(
    private readonly needs: readonly ContextSelector[],
    given: readonly KubeObject[],
  ) {
    for (const object of given) this.set(identify(object).key, object);
  }

  readonly lookup = (need: ContextSelector): readonly KubeObject[] | undefined => {
    const objects = this.known.get(need.key);
    if (!objects) this.missed.set(need.key, need);
    else if (!this.lists.has(need.key)) this.lists.set(need.key, Object.freeze([...objects.values()]));
    return this.lists.get(need.key);
  };

  knows(need: ContextSelector): boolean {
    return this.known.has(need.key);
  }

  /** Every object of this kind has been shown, or is about to be, so one that is absent does not exist. */
  markListed(type: KubeObject): void {
    for (const need of this.needs) if (isKindOf(need, type) && !this.knows(need)) this.known.set(need.key, new Map());
  }

  wants(object: KubeObject): boolean {
    return this.needs.some((need) => isKindOf(need, object));
  }

  set(key: string, object: KubeObject): void {
    for (const need of this.needs) {
      const selected = need.selects(object);
      if (!selected && (need.name !== undefined || !isKindOf(need, object))) continue;
      const objects = this.known.get(need.key) ?? new Map<string, KubeObject>();
      this.known.set(need.key, objects);
      this.lists.delete(need.key);
      if (selected) objects.set(key, object);
      else objects.delete(key);
    }
  }

  holds(key: string): boolean {
    return [...this.known.values()].some((objects) => objects.has(key));
  }

  delete(key: string): void {
    for (const [need, objects] of this.known) if (objects.delete(key)) this.lists.delete(need);
  }
}

function isKindOf(need: ContextSelector, object: KubeObject): boolean {
  return need.kind === object.kind && kindOf({ apiVersion: need.apiVersion }).group === kindOf(object).group;
}
