// A stale overwrite: a write with no precondition that takes part of `status` back to what its writer had last seen.

import { type KubeObject, kindOf, qualifiedKind, sameJson, stringifyJson, truncate } from '../../../model/index.js';
import type { Violation } from '../../policy/index.js';
import { type StatusChange, type StatusEdit, statusEdits } from './status-changes.js';
import type { BlindRequest, StaleOverwrite } from './types.js';

const LONGEST_VALUE = 80;

const shapeOf = (object: KubeObject, { shape }: StatusEdit): string => `${qualifiedKind(kindOf(object))} ${shape}`;
const shown = (value: unknown): string =>
  value === undefined ? 'unset' : truncate(stringifyJson(value), LONGEST_VALUE);

/** What a baseline keeps of one write. */
export function shapesOfWrite(old: KubeObject, object: KubeObject): string[] {
  return statusEdits(old.status, object.status).map((edit) => shapeOf(object, edit));
}

function remedyFor({ method, contentType }: Omit<BlindRequest, 'view'>): string {
  const aim = 'so that the server refuses the write when the cache is behind';
  if (contentType.includes('json-patch')) return `begin the patch with a "test" of /metadata/resourceVersion, ${aim}`;
  if (method === 'PUT') return `keep metadata.resourceVersion in the object that is updated, ${aim}`;
  if (contentType.includes('apply-patch')) return `set metadata.resourceVersion in the applied configuration, ${aim}`;
  return `put metadata.resourceVersion in the patch (in controller-runtime, client.MergeFromWithOptimisticLock), ${aim}`;
}

function describe(edit: StatusEdit, undone: readonly StatusChange[]): { field: string; what: string } {
  const [first] = undone as [StatusChange];
  const isItem = edit.changes.some(({ field }) => field !== edit.field);
  if (isItem && edit.whole)
    return { field: edit.field, what: edit.whole === 'removed' ? 'was erased' : 'was put back' };
  const back = (change: StatusChange): string => `from ${shown(change.old)} to ${shown(change.new)}`;
  if (undone.length === 1) return { field: first.field, what: `was set back ${back(first)}` };
  const parts = undone.map((change) => `${change.field.slice(edit.field.length + 1)} ${back(change)}`);
  return { field: edit.field, what: `was set back (${truncate(parts.join(', '), 3 * LONGEST_VALUE)})` };
}

/** One finding for each list item or top-level field. It is a violation, and denied, if the baseline lacks its shape. */
export function staleOverwrites(
  old: KubeObject,
  object: KubeObject,
  { view, ...request }: BlindRequest,
  baseline: ReadonlySet<string> | undefined,
): (Violation & { stale: StaleOverwrite })[] {
  const storedVersion = String((old.metadata as KubeObject | undefined)?.resourceVersion ?? '');
  return statusEdits(old.status, object.status, view.status).flatMap((edit) => {
    const undone = edit.changes.filter((change) => sameJson(change.new, change.seen));
    if (undone.length === 0) return [];
    const { field, what } = describe(edit, undone);
    const shape = shapeOf(object, edit);
    const inBaseline = baseline?.has(shape);
    return {
      policy: 'lag',
      rule: 'stale-overwrite',
      action: inBaseline === false ? 'deny' : 'warn',
      field,
      message: `${what} by a write that had no precondition and was made from an older version`,
      reason: 'FieldValueForbidden',
      stale: {
        request,
        seenVersion: view.resourceVersion,
        storedVersion,
        undid: undone.map((change) => ({ field: change.field, stored: change.old, seen: change.seen })),
        ...(edit.whole === 'removed' && !edit.isSeen && { unseen: true as const }),
        shape,
        ...(baseline && { inBaseline }),
        remedy: remedyFor(request),
      },
    };
  });
}
