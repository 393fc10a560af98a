// The required fields, enums and rules on metadata that a server enforces, but leaves out of the schemas it publishes.
import {
  type JsonObject,
  type KeyPath,
  type KubeObject,
  listAt,
  type Profile,
  stringAt,
  valueAt,
} from '../../../model/index.js';
import {
  checkMetadata,
  type FieldFault,
  faultAt,
  invalidValue,
  type ObjectMeta,
  requiredValue,
  unsupportedValue,
} from '../../crd/index.js';
import type { BuiltInKind, BuiltInSchema } from '../../schema/index.js';

const SELECTOR_OPERATORS = ['DoesNotExist', 'Exists', 'In', 'NotIn'];
const METRIC_TYPES = ['ContainerResource', 'External', 'Object', 'Pods', 'Resource'];
/** The fields that are a MicroTime, which is published as any other time is. */
const MICRO_TIMES: Readonly<Record<string, string[]>> = {
  Event: ['eventTime'],
  EventSeries: ['lastObservedTime'],
  LeaseSpec: ['acquireTime', 'renewTime'],
  LeaseCandidateSpec: ['pingTime', 'renewTime'],
};
const STANDARD_FINALIZERS = ['kubernetes', 'orphan', 'foregroundDeletion'];
/** The kinds of these groups, but for Event, take no other finalizer that lacks a domain. */
const STRICT_FINALIZER_GROUPS = ['', 'apps', 'batch', 'networking.k8s.io', 'rbac.authorization.k8s.io'];

function templateFaults({ labels, annotations }: ObjectMeta, keys: KeyPath, profile: Profile): FieldFault[] {
  return Object.entries({ labels, annotations }).flatMap(([key, map]) => {
    const faults = checkMetadata({ name: 'template', [key]: map }, () => [], profile);
    return faults.map((fault) => faultAt([...keys, 'metadata', key], fault));
  });
}

/**
 * The faults of one decoded struct. A server does not validate a struct in every place where it may stand, so a rule
 * holds only where the schema shows that the server was seen to check another part of the struct.
 */
export function structFaults(struct: JsonObject, schema: BuiltInSchema, keys: KeyPath, profile: Profile): FieldFault[] {
  const needs = (...path: string[]): FieldFault[] => {
    const value = valueAt(struct, path);
    const isSet = Array.isArray(value) ? value.length > 0 : value !== undefined && value !== '';
    return isSet ? [] : [faultAt([...keys, ...path], requiredValue())];
  };
  const oneOf = (key: string, words: string[]): FieldFault[] => {
    const word = stringAt(struct, key);
    if (!word || words.includes(word) || !schema.required?.includes(key)) return [];
    return [faultAt([...keys, key], unsupportedValue(word, words))];
  };
  switch (schema.title) {
    case 'Container':
      return schema.required?.includes('name') ? needs('image') : [];
    case 'PersistentVolumeClaimSpec':
      return schema.properties?.accessModes?.items?.closed
        ? [...needs('accessModes'), ...needs('resources', 'requests', 'storage')]
        : [];
    case 'ServiceSpec': {
      const isHeadless = (struct.clusterIP || listAt(struct, 'clusterIPs')[0]) === 'None';
      return isHeadless || struct.type === 'ExternalName' ? [] : needs('ports');
    }
    case 'LabelSelectorRequirement':
      return oneOf('operator', SELECTOR_OPERATORS);
    case 'MetricSpec':
      return oneOf('type', METRIC_TYPES);
    case 'PodTemplateSpec':
      return templateFaults(struct.metadata ?? {}, keys, profile);
    default:
      return (MICRO_TIMES[schema.title ?? ''] ?? []).flatMap((key) => {
        const time = stringAt(struct, key);
        if (!time || /[.,]\d{6}\D/.test(time)) return [];
        return [faultAt([...keys, key], invalidValue(time, 'must have six decimals'))];
      });
  }
}

/** A Job's name becomes the value of a label, and a CronJob adds 11 characters to its own name to make a Job's. */
function longestName(object: KubeObject, { group, kind }: BuiltInKind): number {
  if (group === 'batch' && kind === 'CronJob') return 52;
  return group === 'batch' && !valueAt(object, ['spec', 'manualSelector']) ? 63 : Number.POSITIVE_INFINITY;
}

/** What only some kinds ask of their metadata. `name` is the object's own, or one made from its `generateName`. */
export function kindMetadataFaults(object: KubeObject, name: string, kind: BuiltInKind): FieldFault[] {
  const faults: FieldFault[] = [];
  const add = (keys: KeyPath, value: string, detail: string): number =>
    faults.push(faultAt(keys, invalidValue(value, detail)));
  const longest = longestName(object, kind);
  if (name.length > longest) add(['metadata', 'name'], name, `must be no more than ${longest} characters`);
  if (!STRICT_FINALIZER_GROUPS.includes(kind.group) || kind.kind === 'Event') return faults;
  const { finalizers = [] }: ObjectMeta = object.metadata ?? {};
  for (const [index, finalizer] of finalizers.entries()) {
    if (finalizer.includes('/') || STANDARD_FINALIZERS.includes(finalizer)) continue;
    const detail = 'name is neither a standard finalizer name nor is it fully qualified';
    add(['metadata', 'finalizers', index], finalizer, detail);
  }
  return faults;
}
