// Tells when a write did not replace the state that the input shows before it, as after a restore of etcd.
import { diffJson, fieldOf, isObject, pairByIndex, sameJson, valueAt } from '../../../model/index.js';
import { precedes, textAt } from './observation.js';
import type { Observation, PatchScope } from './types.js';

/** Which fields of `status` a patch names. Undefined if it may have changed any. */
export function scopeOf(patch: unknown): PatchScope | undefined {
  if (Array.isArray(patch)) {
    const paths = patch.flatMap((step) => [fieldOf(step, 'path'), fieldOf(step, 'from') ?? []].flat()).map(String);
    if (paths.length === 0 || paths.some((path) => path === '' || path === '/status')) return undefined;
    const names = paths.flatMap((path) => /^\/status\/([^/]*)/.exec(path)?.[1] ?? []);
    return { fields: names.map((name) => name.replaceAll('~1', '/').replaceAll('~0', '~')), applies: false };
  }
  if (!isObject(patch) || Object.keys(patch).length === 0) return undefined;
  // The log does not name a patch's type, but only server-side apply needs a kind.
  const applies = 'kind' in patch;
  if (!('status' in patch)) return { fields: [], applies };
  // A strategic merge patch writes `$setElementOrder/conditions`, and `$patch` for the whole.
  const fields = isObject(patch.status) ? Object.keys(patch.status).map((key) => key.replace(/^\$\w+\//, '')) : [];
  return fields.length === 0 || fields.some((key) => key.startsWith('$')) ? undefined : { fields, applies };
}

function applierOf({ manager, subresource }: Observation): string {
  return `${manager}/${subresource}`;
}

/** What each manager last applied to an object, once this write is counted. */
export function appliedAfter(next: Observation, old: Observation | undefined): Observation['applied'] {
  return next.patch?.applies ? { ...old?.applied, [applierOf(next)]: next.patch.fields } : old?.applied;
}

/** Why `next` cannot have been written over `old`, if it cannot. */
export function whyNotSuccessor(next: Observation, old: Observation): string | undefined {
  if (precedes(next, old)) return `the resourceVersion went back from ${old.version}`;
  if (
    next.basedOn !== undefined &&
    old.version !== undefined &&
    next.basedOn < old.version &&
    old.version !== next.version
  )
    return `it replaced resourceVersion ${next.basedOn}, not ${old.version}`;
  const [was, is] = [old, next].map(({ object }) => valueAt(object, ['metadata', 'generation']));
  if (typeof was === 'number' && typeof is === 'number' && is < was && next.uid !== undefined)
    return `the generation went back from ${was} to ${is}`;
  const field = unpatchedChange(next, old);
  return field && `status.${field} changed, which the patch did not name`;
}

function unpatchedChange(next: Observation, old: Observation): string | undefined {
  const { patch, object } = next;
  const before = old.object.status;
  if (!patch || !isObject(before) || textAt(object, 'apiVersion') !== textAt(old.object, 'apiVersion'))
    return undefined;
  const applied = fieldOf(old.applied, applierOf(next)) as string[] | undefined;
  return Object.keys(before).find((field) => {
    const value = fieldOf(object.status, field);
    if (patch.fields.includes(field) || sameJson(before[field], value)) return false;
    // An apply also removes what its manager applied before, and a default may then fill the place.
    return !patch.applies || (applied ? !applied.includes(field) : setsInnerValue(before[field], value));
  });
}

/** Whether a value inside a map or a list has become something other than unset, zero or empty. */
function setsInnerValue(old: unknown, value: unknown): boolean {
  const pairItems = (a: readonly unknown[], b: readonly unknown[]) =>
    a.length === b.length ? pairByIndex(a, b) : undefined;
  return diffJson(old, value, { pairItems, maxDepth: 8 }).some(
    (change) => change.field !== '' && typeof change.new !== 'object' && Boolean(change.new),
  );
}

/** Whether the input lacks the version that an update says it replaced. */
export function followsMissingWrite({ basedOn, version }: Observation, old: Observation): boolean {
  return basedOn !== undefined && basedOn !== version && old.version !== undefined && basedOn > old.version;
}

/** The server logs nothing when it marks the objects of a deleted CRD as deleted. That leaves their spec and status alone. */
export function wasOnlyMarkedDeleted({ object }: Observation, { object: old }: Observation): boolean {
  const isMarked =
    textAt(object, 'metadata', 'deletionTimestamp') !== '' && !textAt(old, 'metadata', 'deletionTimestamp');
  return isMarked && sameJson(object.spec, old.spec) && sameJson(object.status, old.status);
}
