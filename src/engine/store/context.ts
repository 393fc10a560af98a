import { cached, type KubeObject, kindOf, namespacedName, ObjectCache } from '../../model/index.js';
import {
  type CompiledPolicy,
  type CompiledRule,
  type ContextSelector,
  type Violation,
  verdictReads,
} from '../policy/index.js';

const NARROWED_BY = ['namespace', 'name', 'labelSelector'] as const;

/** The objects of a kind that have each of these. */
export type KindPart = Pick<ContextSelector, (typeof NARROWED_BY)[number]>;

/** The objects that rules read as `context`, with one cache for each selector. */
export class ContextStore {
  /** What a rule asked for while it was unknown, by the selector's key. */
  readonly missed: Map<string, ContextSelector> = new Map();
  /** For each selector whose kind the server does not serve, by its key: what the server said. */
  readonly unserved: Map<string, string> = new Map();
  private readonly caches = new Map<string, ObjectCache>();
  /** The keys of the selectors that reach past the parts in which their kind is shown. */
  private readonly wider = new Set<string>();

  constructor(
    readonly selectors: readonly ContextSelector[],
    given: readonly KubeObject[] = [],
  ) {
    for (const object of given) this.set(object);
  }

  /** The user's `--context` files say what there is: of any kind that they do not show, there is nothing more. */
  give(objects: readonly KubeObject[]): void {
    for (const selector of this.selectors) this.markListed({ ...selector });
    for (const object of objects) this.set(object);
  }

  readonly lookup = (selector: ContextSelector): readonly KubeObject[] | undefined => {
    const cache = this.cacheOf(selector);
    if (cache.state === 'unknown') this.missed.set(selector.key, selector);
    // Of several objects with one name, the last to arrive counts.
    return selector.name === undefined ? cache.sorted() : cache.snapshot();
  };

  cacheOf({ key }: ContextSelector): ObjectCache {
    return cached(this.caches, key, () => new ObjectCache());
  }

  /** Reads a selector from a cache that a watch keeps up to date. */
  attach({ key }: ContextSelector, cache: ObjectCache): void {
    this.caches.set(key, cache);
  }

  knows(selector: ContextSelector): boolean {
    return this.cacheOf(selector).state !== 'unknown';
  }

  /** The entries that decide a rule's verdict, and are not known. */
  unknownTo({ context }: CompiledPolicy, rule: CompiledRule): [name: string, selector: ContextSelector][] {
    return Object.entries(context).filter(([name, one]) => !this.knows(one) && verdictReads(rule)(`context.${name}`));
  }

  /** Every object of this kind, or `only` of some parts, has been shown or is about to be, so one that is absent does not exist. */
  markListed(type: KubeObject, only?: readonly KindPart[], unservedVersions?: readonly string[]): void {
    for (const selector of this.selectors) {
      if (!isKindOf(selector, type) || this.knows(selector)) continue;
      const isWithin = (part: KindPart): boolean =>
        NARROWED_BY.every((key) => !part[key] || part[key] === selector[key]);
      if (unservedVersions?.includes(kindOf({ ...selector }).version))
        this.unserved.set(selector.key, `the server does not serve ${selector.kind} in ${selector.apiVersion}`);
      else if (only?.some(isWithin) ?? true) this.cacheOf(selector).replace(new Map());
      else if (selector.name === undefined) this.wider.add(selector.key);
    }
  }

  wants(object: KubeObject): boolean {
    return this.selectors.some((selector) => isKindOf(selector, object));
  }

  /** Any object of a kind makes its lists known, unless only parts of it are shown. A named object is known only once it is shown. */
  set(object: KubeObject): void {
    for (const selector of this.selectors) {
      if ((this.wider.has(selector.key) || this.unserved.has(selector.key)) && !this.knows(selector)) continue;
      const selected = selector.selects(object);
      if (selected || (selector.name === undefined && isKindOf(selector, object)))
        this.cacheOf(selector).set(namespacedName(object), selected ? object : undefined);
    }
  }

  holds(object: KubeObject): boolean {
    return this.holding(object).length > 0;
  }

  delete(object: KubeObject): void {
    for (const selector of this.holding(object)) this.cacheOf(selector).set(namespacedName(object), undefined);
  }

  /** If a rule ended in an error and reads context that is not served, it gave no verdict. This says why. */
  whyUnjudged(policy: CompiledPolicy, violation: Violation): string | undefined {
    const rule = violation.error !== undefined && policy.rules.find(({ id }) => id === violation.rule);
    for (const [name, { key }] of rule ? this.unknownTo(policy, rule) : []) {
      const cause = this.unserved.get(key);
      if (cause) return `${policy.name}/${violation.rule} was not judged: it reads context.${name}, and ${cause}`;
    }
    return undefined;
  }

  private holding(object: KubeObject): ContextSelector[] {
    return this.selectors.filter(
      (selector) => isKindOf(selector, object) && this.cacheOf(selector).get(namespacedName(object)),
    );
  }
}

function isKindOf(selector: ContextSelector, object: KubeObject): boolean {
  return selector.kind === object.kind && kindOf({ apiVersion: selector.apiVersion }).group === kindOf(object).group;
}
