import {
  appendField,
  fieldOf,
  isObject,
  jsonTypeOf,
  type KubeObject,
  type PathStep,
  sameJson,
  truncate,
} from '../../../model/index.js';
import { keyText, pairItems } from './pairing.js';

/** How much of a key goes into a field's path. Any Kubernetes name, or key of a label, fits. */
const LONGEST_KEY = 320;

/** A value that a path reaches, with the value that it had. */
export class Item {
  /** Set where the object does not have the shape that the path describes. A rule can only fail on such an item. */
  problem: string | undefined = undefined;
  private path: string | undefined = undefined;
  private same: boolean | undefined = undefined;

  /** `key` is the index in a list or the key in a map. */
  constructor(
    readonly value: unknown,
    readonly old: unknown,
    private readonly parent?: Item,
    private readonly step?: PathStep,
    private readonly key?: string | number,
  ) {}

  /** As in a CRD, a value in a list with no pairing is unchanged only if the whole list is. */
  isUnchanged(): boolean {
    if (!this.parent)
      this.same ??= this.old !== undefined && sameJson(withoutServerFields(this.value), withoutServerFields(this.old));
    else if (this.old !== undefined) this.same ??= sameJson(this.value, this.old);
    else this.same ??= this.parent.parent !== undefined && this.parent.isUnchanged();
    return this.same;
  }

  /** Such as `status.nodeStatuses[nodeName=master-1]`. */
  field(): string {
    this.path ??= this.describe();
    return this.path;
  }

  /** The values of the optional keys on the way here, which `field` leaves out. An absent one is null, and a list or a map is text. */
  optionalKeys(): unknown[] {
    const keys = this.step?.kind === 'keyed' ? this.step.keys.filter(({ optional }) => optional) : [];
    const own = keys
      .map(({ name }) => fieldOf(this.value, name) ?? null)
      .map((key) => (typeof key === 'object' && key !== null ? keyText(key) : key));
    return this.parent ? [...this.parent.optionalKeys(), ...own] : own;
  }

  private describe(): string {
    const { parent, step, key } = this;
    if (!parent || !step) return '';
    if (step.kind === 'field') return appendField(parent.field(), step.name);
    const keys = step.kind === 'keyed' ? step.keys : [];
    const hasRequired = keys.some(({ optional }) => !optional);
    let named = '';
    for (const { name, optional } of keys) {
      const value = optional && hasRequired ? undefined : fieldOf(this.value, name);
      if (value !== undefined && value !== null)
        named += `${named && ','}${name}=${truncate(keyText(value), LONGEST_KEY)}`;
    }
    return `${parent.field()}[${named || truncate(String(key), LONGEST_KEY)}]`;
  }
}

// The server rewrites these on every write, whatever the writer changed.
function withoutServerFields(object: unknown): unknown {
  if (!isObject(object) || !isObject(object.metadata)) return object;
  return { ...object, metadata: { ...object.metadata, resourceVersion: null, managedFields: null } };
}

/** The items at a path. A null counts as absent, and an absent field gives no item unless it is `required`. */
export function itemsAt(
  steps: readonly PathStep[],
  object: KubeObject,
  old: KubeObject | undefined,
  required: boolean,
): Item[] {
  let items = [new Item(object, old)];
  for (const step of steps) {
    const next: Item[] = [];
    for (const item of items) descend(item, step, required, next);
    items = next;
  }
  return items;
}

function descend(item: Item, step: PathStep, required: boolean, into: Item[]): void {
  const { value, old } = item;
  if (item.problem !== undefined) {
    into.push(item);
  } else if (step.kind === 'field' && isObject(value)) {
    const child = new Item(fieldOf(value, step.name) ?? undefined, fieldOf(old, step.name) ?? undefined, item, step);
    if (child.value === undefined && required) child.problem = `${child.field()} is not set`;
    if (child.value !== undefined || required) into.push(child);
  } else if (step.kind !== 'field' && Array.isArray(value)) {
    const olds = step.kind === 'keyed' && Array.isArray(old) ? pairItems(value, old, step.keys) : [];
    for (let index = 0; index < value.length; index++) {
      if (value[index] !== null) into.push(new Item(value[index], olds[index] ?? undefined, item, step, index));
    }
  } else if (step.kind === 'each' && isObject(value)) {
    for (const key of Object.keys(value)) {
      if (value[key] !== null) into.push(new Item(value[key], fieldOf(old, key) ?? undefined, item, step, key));
    }
  } else if (!item.isUnchanged()) {
    const wanted = { field: 'a map', keyed: 'a list', each: 'a list or a map' }[step.kind];
    item.problem = `${item.field()} is ${jsonTypeOf(value)}, not ${wanted}`;
    into.push(item);
  }
}
