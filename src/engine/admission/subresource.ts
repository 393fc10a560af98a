// Which subresource an update goes to, when the caller does not say.
import { coversKind, fieldOf, type KubeObject, kindOf, sameJson } from '../../model/index.js';
import type { Pipeline } from './admit.js';
import { hasStatusSubresource } from './served-kind.js';
import { vapsCover } from './vap-stage.js';

/** What only a write to the main resource can change. */
function mainPart({ status: _status, metadata, ...rest }: KubeObject): unknown[] {
  return [
    rest,
    ...['labels', 'annotations', 'finalizers', 'ownerReferences'].map((key) => fieldOf(metadata, key) ?? null),
  ];
}

/** Whether an update changes more than the status, and something would judge that on the main resource. */
export function isJudgedOnMain(pipeline: Pipeline, old: KubeObject, object: KubeObject): boolean {
  if (sameJson(mainPart(old), mainPart(object))) return false;
  const kind = kindOf(object);
  const matches = pipeline.policies?.policies.flatMap((policy) => policy.matches) ?? [];
  return (
    pipeline.crds?.(kind) !== undefined ||
    vapsTakeMain(pipeline, object) ||
    matches.some((match) => match.subresource === '' && coversKind(match, kind))
  );
}

/** An exported policy takes the main resource too, but only for a status that is written there. */
function vapsTakeMain(pipeline: Pipeline, object: KubeObject): boolean {
  return !pipeline.vaps?.policies.every(({ exportOf }) => exportOf) && vapsCover(pipeline, object, '');
}

/**
 * An update goes to `status`, if that is where a policy looks. But there the
 * server would drop every change outside the status, so an update that has only those goes where they are judged.
 */
export function defaultSubresource(pipeline: Pipeline, old: KubeObject, object: KubeObject): string {
  if (hasStatusSubresource(pipeline.crds?.(kindOf(object)), object) === false) return '';
  if (sameJson(old.status, object.status) && isJudgedOnMain(pipeline, old, object)) return '';
  const onlyStatus = vapsCover(pipeline, object, 'status') && !vapsTakeMain(pipeline, object);
  return onlyStatus ? 'status' : (pipeline.policies?.defaultSubresource(object) ?? '');
}
