// What the server fills in, by Go type. It publishes few of its defaults, so test/e2e/validate-built-in.test.ts holds
// these to a real one.
import { fieldOf, isObject, type JsonObject, listAt, NAMESPACE_NAME_LABEL } from '../../../model/index.js';
import { RBAC_GROUP } from '../../vap/index.js';
import { UNKNOWN } from './unknown.js';

/** The kinds whose defaults are all here. In any other, each absent field is unknown. */
export const DEFAULTED_KINDS: ReadonlySet<string> = new Set(
  `Pod PodTemplate Service ConfigMap Secret ServiceAccount Namespace PersistentVolumeClaim Deployment DaemonSet
   StatefulSet ReplicaSet Job CronJob Role ClusterRole RoleBinding ClusterRoleBinding Ingress NetworkPolicy
   PodDisruptionBudget`.split(/\s+/),
);

/** Within those kinds, the types whose defaults are not here. */
export const UNDEFAULTED_TYPES: RegExp = /^(?:ISCSI|RBD|AzureDisk|ScaleIO)VolumeSource$/;

/** Sets the fields that are absent or an empty string. */
export function fill(struct: JsonObject, defaults: JsonObject): void {
  for (const [key, value] of Object.entries(defaults)) {
    if (value !== undefined && (struct[key] === undefined || struct[key] === '')) struct[key] = value;
  }
}

/** The struct in a field, which is made if it is absent. Changes to an unknown one go nowhere. */
export function inside(struct: JsonObject, key: string): JsonObject {
  struct[key] ??= {};
  const inner = struct[key];
  return isObject(inner) ? inner : {};
}

export function structsIn(struct: JsonObject, key: string): JsonObject[] {
  return listAt(struct, key).filter(isObject);
}

function pullPolicy(image: unknown): unknown {
  const reference = /^(?:[a-z0-9.-]+(?::\d+)?\/)?[a-z0-9][a-z0-9._/-]*(?::(\w[\w.-]*))?(@sha256:[0-9a-f]{64})?$/;
  const [whole, tag, digest] = (typeof image === 'string' && reference.exec(image)) || [];
  if (!whole) return UNKNOWN;
  return tag === 'latest' || (!tag && !digest) ? 'Always' : 'IfNotPresent';
}

function rolling(strategy: JsonObject, limits: JsonObject): void {
  fill(strategy, { type: 'RollingUpdate' });
  if (strategy.type === 'RollingUpdate') fill(inside(strategy, 'rollingUpdate'), limits);
}

function job(object: JsonObject): void {
  const spec = inside(object, 'spec');
  fill(spec, {
    completions: spec.parallelism === undefined ? 1 : undefined,
    parallelism: 1,
    backoffLimit: spec.backoffLimitPerIndex === undefined ? 6 : 2 ** 31 - 1,
    completionMode: 'NonIndexed',
    suspend: false,
    manualSelector: false,
    podReplacementPolicy: spec.podFailurePolicy ? 'Failed' : 'TerminatingOrFailed',
  });
  // A Job with no labels takes those of its template, where the server puts the Job's UID.
  fill(inside(object, 'metadata'), { labels: UNKNOWN });
  if (spec.manualSelector === true) return;
  spec.selector = UNKNOWN;
  inside(inside(spec, 'template'), 'metadata').labels = UNKNOWN;
}

function serviceSpec(spec: JsonObject): void {
  fill(spec, { type: 'ClusterIP', sessionAffinity: 'None' });
  const isBalanced = spec.type === 'LoadBalancer';
  const hasNodePorts = isBalanced || spec.type === 'NodePort';
  if (spec.sessionAffinity === 'None') delete spec.sessionAffinityConfig;
  else fill(inside(inside(spec, 'sessionAffinityConfig'), 'clientIP'), { timeoutSeconds: 10_800 });
  for (const port of structsIn(spec, 'ports')) {
    port.targetPort ||= port.port;
    if (hasNodePorts) fill(port, { nodePort: UNKNOWN });
  }
  if (spec.type === 'ExternalName') return;
  fill(spec, { clusterIP: UNKNOWN, clusterIPs: UNKNOWN, ipFamilyPolicy: UNKNOWN, internalTrafficPolicy: 'Cluster' });
  spec.ipFamilies = UNKNOWN;
  if (hasNodePorts || spec.externalIPs) fill(spec, { externalTrafficPolicy: 'Cluster' });
  if (isBalanced) fill(spec, { allocateLoadBalancerNodePorts: true });
  if (isBalanced && spec.externalTrafficPolicy === 'Local') fill(spec, { healthCheckNodePort: UNKNOWN });
}

function container(struct: JsonObject): void {
  fill(struct, {
    imagePullPolicy: pullPolicy(struct.image),
    terminationMessagePath: '/dev/termination-log',
    terminationMessagePolicy: 'File',
  });
}

/** Each is the values to fill in, or a function that changes the struct. Inner structs are done first. */
export const DEFAULTS: Readonly<Record<string, JsonObject | ((struct: JsonObject) => void)>> = {
  Container: container,
  EphemeralContainer: container,
  Probe: { timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3 },
  HTTPGetAction: { path: '/', scheme: 'HTTP' },
  ObjectFieldSelector: { apiVersion: 'v1' },
  ResourceFieldSelector: { divisor: '0' },
  SecretVolumeSource: { defaultMode: 0o644 },
  ConfigMapVolumeSource: { defaultMode: 0o644 },
  DownwardAPIVolumeSource: { defaultMode: 0o644 },
  ProjectedVolumeSource: { defaultMode: 0o644, sources: UNKNOWN },
  ServiceAccountTokenProjection: { expirationSeconds: 3600 },
  HostPathVolumeSource: { type: '' },
  Volume: (volume) => fill(volume, Object.keys(volume).length === 1 ? { emptyDir: {} } : {}),
  PodSpec(spec) {
    const account = spec.serviceAccountName ?? spec.serviceAccount;
    if (account) Object.assign(spec, { serviceAccountName: account, serviceAccount: account });
    fill(spec, {
      dnsPolicy: 'ClusterFirst',
      restartPolicy: 'Always',
      schedulerName: 'default-scheduler',
      securityContext: {},
      terminationGracePeriodSeconds: 30,
    });
  },
  DeploymentSpec(spec) {
    fill(spec, { replicas: 1, revisionHistoryLimit: 10, progressDeadlineSeconds: 600 });
    rolling(inside(spec, 'strategy'), { maxUnavailable: '25%', maxSurge: '25%' });
  },
  DaemonSet: (object) =>
    fill(inside(inside(object, 'metadata'), 'annotations'), { 'deprecated.daemonset.template.generation': '1' }),
  DaemonSetSpec(spec) {
    fill(spec, { revisionHistoryLimit: 10 });
    rolling(inside(spec, 'updateStrategy'), { maxUnavailable: 1, maxSurge: 0 });
  },
  StatefulSetSpec(spec) {
    fill(spec, { replicas: 1, revisionHistoryLimit: 10, podManagementPolicy: 'OrderedReady' });
    fill(inside(spec, 'persistentVolumeClaimRetentionPolicy'), { whenDeleted: 'Retain', whenScaled: 'Retain' });
    const strategy = inside(spec, 'updateStrategy');
    if (!strategy.type || strategy.rollingUpdate) rolling(strategy, { partition: 0, maxUnavailable: UNKNOWN });
    for (const claim of structsIn(spec, 'volumeClaimTemplates'))
      Object.assign(claim, { apiVersion: UNKNOWN, kind: UNKNOWN, status: UNKNOWN });
  },
  ReplicaSetSpec: { replicas: 1 },
  Job: job,
  PodFailurePolicyOnPodConditionsPattern: { status: UNKNOWN },
  CronJobSpec: { concurrencyPolicy: 'Allow', suspend: false, successfulJobsHistoryLimit: 3, failedJobsHistoryLimit: 1 },
  PersistentVolumeClaimSpec: { volumeMode: 'Filesystem' },
  ServiceSpec: serviceSpec,
  Secret(secret) {
    fill(secret, { type: 'Opaque' });
    const written = Object.entries(isObject(secret.stringData) ? secret.stringData : {});
    const encoded = written.map(([key, text]) => [key, Buffer.from(String(text)).toString('base64')]);
    if (encoded.length > 0) secret.data = { ...inside(secret, 'data'), ...Object.fromEntries(encoded) };
    delete secret.stringData;
  },
  Namespace(namespace) {
    const metadata = inside(namespace, 'metadata');
    inside(metadata, 'labels')[NAMESPACE_NAME_LABEL] = metadata.name ?? UNKNOWN;
    const spec = inside(namespace, 'spec');
    spec.finalizers = [...new Set([...listAt(spec, 'finalizers'), 'kubernetes'])];
  },
  Role: { rules: UNKNOWN },
  ClusterRole: { rules: UNKNOWN },
  RoleRef: { apiGroup: RBAC_GROUP },
  Subject: (subject) => fill(subject, { apiGroup: subject.kind === 'ServiceAccount' ? undefined : RBAC_GROUP }),
  NetworkPolicyPort: { protocol: 'TCP' },
  NetworkPolicySpec: (spec) =>
    fill(spec, { policyTypes: fieldOf(spec, 'egress') ? ['Ingress', 'Egress'] : ['Ingress'] }),
};
