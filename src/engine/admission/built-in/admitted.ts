// A new object of a built-in kind as admission policies see it: defaulted, and written out again from its Go struct.
import { isObject, type JsonObject, type KubeObject, own, type Profile } from '../../../model/index.js';
import type { BuiltInKind, BuiltInSchema } from '../../schema/index.js';
import { isZero } from './check.js';
import { DEFAULTED_KINDS, DEFAULTS, fill, inside, UNDEFAULTED_TYPES } from './defaults.js';
import { afterPlugins } from './plugins.js';
import { UNKNOWN } from './unknown.js';

const names = (text: string): ReadonlySet<string> => new Set(text.split(/\s+/));

/**
 * Go leaves out a zero value unless its field is a pointer, and the schema does not say which are. In the kinds that have
 * their defaults here, these are left out. Any other `false` or `0` stays, and any other empty string is unknown.
 */
const OMITTED_WHEN_ZERO = names(
  `hostNetwork hostPID hostIPC stdin stdinOnce tty readOnly paused publishNotReadyAddresses hostPort nodePort
   healthCheckNodePort minReadySeconds initialDelaySeconds timeoutSeconds periodSeconds successThreshold failureThreshold
   number namespace generateName subPath medium imagePullPolicy serviceAccountName serviceAccount priorityClassName
   nodeName clusterIP loadBalancerIP host image workingDir effect operator EnvVar.value Toleration.key Toleration.value
   Subject.apiGroup`,
);
const UNKNOWN_WHEN_ZERO = names(
  `CSIVolumeSource.readOnly GCEPersistentDiskVolumeSource.partition AWSElasticBlockStoreVolumeSource.partition
   StatefulSetOrdinals.start ClientIPConfig.timeoutSeconds`,
);

/** A server drops these unless a feature gate is on, and that differs among the releases and among clusters. */
const GATED = names(
  `resourceClaims claims hostnameOverride supplementalGroupsPolicy seLinuxChangePolicy recursiveReadOnly resizePolicy
   restartPolicyRules stopSignal fileKeyRef podCertificate clusterTrustBundle trafficDistribution managedBy successPolicy
   volumeAttributesClassName tolerance PodSpec.resources Volume.image RollingUpdateStatefulSetStrategy.maxUnavailable`,
);

/** The server writes `0.5` as `500m`, and `1024Mi` as `1Gi`. The rarer forms are left unknown. */
function canonicalQuantity(value: unknown): unknown {
  const [, whole, fraction = '', suffix = ''] = /^(\d{1,9})(?:\.(\d\d?))?([mkMGT]|[KMGT]i)?$/.exec(String(value)) ?? [];
  const isBinary = suffix.endsWith('i');
  if (whole === undefined || (fraction && (isBinary || suffix === 'm'))) return UNKNOWN;
  const [base, suffixes] = isBinary ? [1024, ['Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei']] : [1000, ['m', '', ...'kMGTPE']];
  let digits = Number(whole + (fraction ? fraction.padEnd(3, '0') : ''));
  let step = suffixes.indexOf(suffix) - (fraction ? 1 : 0);
  if (digits === 0) return '0';
  for (; digits % base === 0; step++) digits /= base;
  return `${digits}${suffixes[step]}`;
}

class BuiltInEncoder {
  constructor(private readonly profile: Profile) {}

  value(value: unknown, schema: BuiltInSchema, defaulted: boolean): unknown {
    const { items, additionalProperties: values, format } = schema;
    if (items) return (value as unknown[]).map((item) => this.value(item, items, defaulted));
    if (schema.properties) return this.struct(value as JsonObject, schema, defaulted);
    if (values) {
      const entries = Object.entries(value as JsonObject);
      return Object.fromEntries(entries.map(([key, member]) => [key, this.value(member, values, defaulted)]));
    }
    if (format === 'quantity') return canonicalQuantity(value);
    if (format === 'byte') return typeof value === 'string' ? Buffer.from(value, 'base64').toString('base64') : UNKNOWN;
    return format === 'date-time' ? UNKNOWN : value;
  }

  private struct(given: JsonObject, { title = '', properties = {} }: BuiltInSchema, inDefaulted: boolean): JsonObject {
    const defaulted = title === 'ObjectMeta' || (inDefaulted && !UNDEFAULTED_TYPES.test(title));
    const struct: JsonObject = {};
    for (const [key, schema] of Object.entries(properties)) {
      const value = this.field(given[key], `${title}.${key}`, schema, defaulted);
      if (value !== undefined) struct[key] = value;
    }
    if (title === 'ObjectMeta') struct.creationTimestamp = UNKNOWN;
    const defaults = inDefaulted ? own(DEFAULTS, title) : undefined;
    if (typeof defaults === 'function') defaults(struct);
    else if (defaults) fill(struct, defaults);
    return struct;
  }

  /** `field` is `Type.key`. */
  private field(value: unknown, field: string, schema: BuiltInSchema, defaulted: boolean): unknown {
    const key = field.slice(field.indexOf('.') + 1);
    const isIn = (set: ReadonlySet<string>): boolean => set.has(field) || set.has(key);
    const isEmptyMap = schema.additionalProperties && isObject(value) && Object.keys(value).length === 0;
    if (value === undefined || isEmptyMap || (schema.items && isZero(value))) return defaulted ? undefined : UNKNOWN;
    if (isIn(GATED) || (!this.profile.userNamespaces && (key === 'hostUsers' || key === 'procMount'))) return UNKNOWN;
    if (!isZero(value) || schema.format === 'quantity') return this.value(value, schema, defaulted);
    if (!defaulted || isIn(UNKNOWN_WHEN_ZERO)) return UNKNOWN;
    // A reference to another object is published with an empty name, which Go leaves out all the same.
    if (key === 'name' && value === '') return undefined;
    if (schema.default !== undefined) return value === '' ? schema.default : value;
    if (isIn(OMITTED_WHEN_ZERO)) return undefined;
    return value === '' && key !== 'storageClassName' ? UNKNOWN : value;
  }
}

/**
 * Each form that a decoded object may have, with `UNKNOWN` where only a cluster can tell. `limitRanges` says whether
 * a LimitRange may give containers their resources.
 */
export function admittedForms(
  decoded: KubeObject,
  { kind, schema }: BuiltInKind,
  profile: Profile,
  limitRanges: boolean,
): KubeObject[] {
  const object = new BuiltInEncoder(profile).value(decoded, schema, DEFAULTED_KINDS.has(kind)) as KubeObject;
  const setByServer = ['uid', 'generation', 'managedFields', 'resourceVersion'];
  for (const key of setByServer) inside(object, 'metadata')[key] = UNKNOWN;
  if (schema.properties?.status) object.status = UNKNOWN;
  return afterPlugins(object, limitRanges);
}
