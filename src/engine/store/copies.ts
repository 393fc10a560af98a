import { cached, fieldOf, groupBy, type KubeObject, kindOf, objectName, stringAt } from '../../model/index.js';

const nameOf = (object: KubeObject): string => `${kindOf(object).group}/${objectName(object)}`;

/** NaN for a manifest that was never stored. */
const versionOf = (object: KubeObject): number => Number(fieldOf(object.metadata, 'resourceVersion') ?? Number.NaN);

/**
 * What one cluster holds, which is one object of each name. Within a source, that is the last copy that has the highest
 * resourceVersion or none. A later source goes over an earlier one.
 */
export function oneOfEachName(...sources: (readonly KubeObject[])[]): KubeObject[] {
  const current = new Map<string, KubeObject>();
  for (const [name, copies] of sources.flatMap((objects) => [...groupBy(objects, nameOf)])) {
    const highest = copies.reduce((most, one) => Math.max(most, versionOf(one) || 0), 0);
    current.delete(name);
    for (const one of copies) if (!(versionOf(one) < highest)) current.set(name, one);
  }
  return [...current.values()];
}

interface Copies<T> {
  name: string;
  version: number;
  newest: T[];
  unversioned: T[];
}

/**
 * A must-gather holds many objects twice, as do dumps that were joined. Of the copies of an object, this keeps those
 * that no other is known to have replaced: the ones with the highest resourceVersion, and those with none. One with
 * another uid is kept too, since it may be from another cluster, whose versions do not compare.
 */
export class NewestCopies<T> {
  private readonly byObject = new Map<string, Copies<T>>();

  /** `value` is what to keep of this copy. */
  add(object: KubeObject, value: T): void {
    const [name, version] = [nameOf(object), versionOf(object)];
    const key = [name, stringAt(object.metadata, 'uid')].join('/');
    const copies = cached(this.byObject, key, () => ({ name, version: 0, newest: [], unversioned: [] }));
    if (Number.isNaN(version)) copies.unversioned.push(value);
    else if (version === copies.version) copies.newest.push(value);
    else if (version > copies.version) [copies.version, copies.newest] = [version, [value]];
  }

  /** For each object, what was kept of its newest copies. */
  *values(): Generator<T[]> {
    for (const { newest, unversioned } of this.byObject.values()) yield [...newest, ...unversioned];
  }

  /** For each name that was stored under several uids, and is not among `except`, what was kept of them all. */
  namesakes(except: readonly KubeObject[] = []): T[][] {
    const stored = [...this.byObject.values()].filter(({ newest }) => newest.length > 0);
    const byName = groupBy(stored, ({ name }) => name);
    for (const object of except) byName.delete(nameOf(object));
    return [...byName.values()].filter((all) => all.length > 1).map((all) => all.flatMap(({ newest }) => newest));
  }
}

export function describeNamesakes(name: string): string {
  return `the files hold ${name} under several uids, so it was created again or they are from several clusters`;
}

export function describeAmbiguousContext(object: KubeObject): string {
  return `${describeNamesakes(objectName(object))}; give the one that rules should read with --context`;
}
