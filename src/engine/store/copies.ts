import { cached, fieldOf, type KubeObject, kindOf, objectName, stringAt } from '../../model/index.js';

/**
 * A must-gather holds many objects twice, as do dumps that were joined. Of the copies of an object, this keeps those
 * that no other is known to have replaced: the ones with the highest resourceVersion, and those with none.
 */
export class NewestCopies<T> {
  private readonly byObject = new Map<string, { version: number; newest: T[]; unversioned: T[] }>();

  /** `value` is what to keep of this copy. */
  add(object: KubeObject, value: T): void {
    const key = [kindOf(object).group, objectName(object), stringAt(object.metadata, 'uid')].join('/');
    const version = Number(fieldOf(object.metadata, 'resourceVersion'));
    const copies = cached(this.byObject, key, () => ({ version: 0, newest: [], unversioned: [] }));
    if (Number.isNaN(version)) copies.unversioned.push(value);
    else if (version === copies.version) copies.newest.push(value);
    else if (version > copies.version) [copies.version, copies.newest] = [version, [value]];
  }

  /** For each object, what was kept of its newest copies. */
  *values(): Generator<T[]> {
    for (const { newest, unversioned } of this.byObject.values()) yield [...newest, ...unversioned];
  }
}
