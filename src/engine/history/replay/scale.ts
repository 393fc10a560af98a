import { fieldOf, isObject } from '../../../model/index.js';
import type { Observation } from './types.js';

/**
 * A write to `/scale` as the state that it stored, since its response has only the replicas and the version. It is
 * `hidden` if the object has its replicas somewhere other than `spec.replicas`, which only its CRD could tell.
 */
export function afterScaling(scaled: Observation, { object }: Observation): Observation {
  const { metadata, spec } = object;
  if (!isObject(metadata) || !isObject(spec) || typeof spec.replicas !== 'number')
    return { ...scaled, type: 'hidden', subresource: '' };
  const replicas = fieldOf(scaled.object.spec, 'replicas') ?? 0;
  const resourceVersion = fieldOf(scaled.object.metadata, 'resourceVersion');
  const { generation } = metadata;
  const counted = replicas !== spec.replicas && typeof generation === 'number' && { generation: generation + 1 };
  const stored = { ...object, metadata: { ...metadata, resourceVersion, ...counted }, spec: { ...spec, replicas } };
  return { ...scaled, type: 'updated', object: stored };
}
