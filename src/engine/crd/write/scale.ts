// The scale subresource: the checks that it adds to every write, and a write through it.

import { isObject, type JsonObject, own, setOwn } from '../../../model/index.js';
import type { Value } from '../../cel/index.js';
import { goNativeType } from '../../schema/index.js';
import type { ScalePaths } from '../definition/definition.js';
import { at, type FieldFault, invalid, showNumber } from '../faults.js';

const MAX_REPLICAS = 2 ** 31 - 1;

const goType = (value: unknown): string => (value === null ? '<nil>' : goNativeType(value as Value));

/** Go's `%v`. */
function goText(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(goText).join(' ')}]`;
  if (typeof value === 'number') return showNumber(value);
  if (!isObject(value)) return String(value ?? '<nil>');
  const entries = Object.keys(value).sort();
  return `map[${entries.map((key) => `${key}:${goText(value[key])}`).join(' ')}]`;
}

function lookUp(object: JsonObject, path: string, type: 'int64' | 'string'): { value?: unknown; problem?: string } {
  let value: unknown = object;
  let walked = '';
  const misfit = (expected: string): { problem: string } => ({
    problem: `${walked} accessor error: ${goText(value)} is of the type ${goType(value)}, expected ${expected}`,
  });
  for (const key of path.slice(1).split('.')) {
    if (value === null || value === undefined) return {};
    walked += `.${key}`;
    if (!isObject(value)) return misfit('map[string]interface{}');
    value = own(value, key);
  }
  return value === undefined || goType(value) === type ? { value } : misfit(type);
}

export function checkReplicas(object: JsonObject, path: string): FieldFault[] {
  const { value = 0, problem } = lookUp(object, path, 'int64');
  if (problem) return [at(path, invalid(0, problem))];
  if (Number(value) < 0) return [at(path, invalid(value, 'should be a non-negative integer'))];
  return Number(value) > MAX_REPLICAS
    ? [at(path, invalid(value, `should be less than or equal to ${MAX_REPLICAS}`))]
    : [];
}

export function checkScaleStatus(
  object: JsonObject,
  { statusReplicasPath, labelSelectorPath }: ScalePaths,
): FieldFault[] {
  const faults = checkReplicas(object, statusReplicasPath);
  const problem = labelSelectorPath && lookUp(object, labelSelectorPath, 'string').problem;
  if (problem) faults.push(at(labelSelectorPath, invalid('', problem)));
  return faults;
}

/** Copies the replicas of a `Scale` into `object`. Returns what is wrong if it cannot. */
export function applyScale(scale: JsonObject, object: JsonObject, paths: ScalePaths): string | undefined {
  if (scale.kind !== 'Scale') return `a write to /scale takes an autoscaling/v1 Scale, not ${goText(scale.kind)}`;
  const { value: replicas = 0, problem } = lookUp(scale, '.spec.replicas', 'int64');
  if (problem) return problem;
  if (Math.abs(Number(replicas)) > MAX_REPLICAS) return `spec.replicas is ${replicas}, which does not fit an int32`;
  const keys = paths.specReplicasPath.slice(1).split('.');
  let parent = object;
  for (const [index, key] of keys.slice(0, -1).entries()) {
    if (!Object.hasOwn(parent, key)) setOwn(parent, key, {});
    const child = parent[key];
    if (!isObject(child)) {
      return `value cannot be set because .${keys.slice(0, index + 1).join('.')} is not a map[string]interface{}`;
    }
    parent = child;
  }
  setOwn(parent, keys.at(-1) ?? '', replicas);
  return undefined;
}
