// What the admission plugins that are on by default do to a new object, before any ValidatingAdmissionPolicy sees it.
import { fieldOf, isObject, type JsonObject, type KubeObject, listAt } from '../../../model/index.js';
import { fill, inside, structsIn } from './defaults.js';
import { UNKNOWN } from './unknown.js';

const TOKEN_PATH = '/var/run/secrets/kubernetes.io/serviceaccount';
/** The server picks the last five characters at random. */
const TOKEN_VOLUME = 'kube-api-access-xxxxx';

function containersOf(spec: JsonObject): JsonObject[] {
  return [...structsIn(spec, 'initContainers'), ...structsIn(spec, 'containers')];
}

function addTolerations(spec: JsonObject): void {
  const given = structsIn(spec, 'tolerations');
  const added = ['not-ready', 'unreachable']
    .map((name) => `node.kubernetes.io/${name}`)
    .filter((taint) => !given.some(({ key = taint, effect = 'NoExecute' }) => key === taint && effect === 'NoExecute'))
    .map((key) => ({ key, operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 300 }));
  spec.tolerations = [...given, ...added];
}

function withToken(pod: KubeObject): KubeObject {
  const spec = { ...inside(pod, 'spec') };
  const lacks = (container: JsonObject): boolean =>
    !structsIn(container, 'volumeMounts').some(({ mountPath }) => mountPath === TOKEN_PATH);
  if (!containersOf(spec).some(lacks)) return pod;
  const mount = { name: TOKEN_VOLUME, readOnly: true, mountPath: TOKEN_PATH };
  for (const key of ['initContainers', 'containers'].filter((list) => spec[list])) {
    spec[key] = structsIn(spec, key).map((container) =>
      lacks(container) ? { ...container, volumeMounts: [...listAt(container, 'volumeMounts'), mount] } : container,
    );
  }
  spec.volumes = [
    ...listAt(spec, 'volumes'),
    { name: TOKEN_VOLUME, projected: { defaultMode: 0o644, sources: UNKNOWN } },
  ];
  return { ...pod, spec };
}

function pods(pod: KubeObject, limitRanges: boolean): KubeObject[] {
  const [metadata, spec] = [inside(pod, 'metadata'), inside(pod, 'spec')];
  const text = JSON.stringify(pod, (_key, value) => (typeof value === 'bigint' ? 0 : value));
  for (const container of containersOf(spec)) {
    const resources = inside(container, 'resources');
    if (isObject(resources.limits)) fill(inside(resources, 'requests'), resources.limits);
    for (const side of limitRanges ? ['limits', 'requests'] : []) {
      if (resources[side] === undefined) resources[side] = UNKNOWN;
      else fill(inside(resources, side), { cpu: UNKNOWN, memory: UNKNOWN, 'ephemeral-storage': UNKNOWN });
    }
    for (const port of spec.hostNetwork ? structsIn(container, 'ports') : []) port.hostPort ??= port.containerPort;
    // The server copies an AppArmor profile between the annotation and the field.
    if (!text.includes('"container.apparmor.')) continue;
    if (container.securityContext === undefined) container.securityContext = UNKNOWN;
    else fill(inside(container, 'securityContext'), { appArmorProfile: UNKNOWN });
  }
  if (text.includes('"appArmorProfile"')) metadata.annotations = UNKNOWN;
  if (/"(?:mis)?matchLabelKeys"/.test(text))
    Object.assign(spec, { affinity: UNKNOWN, topologySpreadConstraints: UNKNOWN });
  fill(spec, { enableServiceLinks: true, serviceAccountName: 'default', serviceAccount: 'default' });
  // These come from the ServiceAccount, the PriorityClass and the RuntimeClass.
  fill(spec, { imagePullSecrets: UNKNOWN, priority: UNKNOWN, priorityClassName: UNKNOWN, preemptionPolicy: UNKNOWN });
  addTolerations(spec);
  if (spec.runtimeClassName) Object.assign(spec, { overhead: UNKNOWN, nodeSelector: UNKNOWN, tolerations: UNKNOWN });
  // Where the Pod does not say whether it gets a token, its ServiceAccount does.
  const mounts = fieldOf(spec, 'automountServiceAccountToken');
  return [...(mounts === false ? [] : [withToken(pod)]), ...(mounts === true ? [] : [pod])];
}

/** Changes the object, and gives each form that it may then have. */
export function afterPlugins(object: KubeObject, limitRanges: boolean): KubeObject[] {
  if (object.kind === 'Pod') return pods(object, limitRanges);
  if (object.kind === 'Ingress') fill(inside(object, 'spec'), { ingressClassName: UNKNOWN });
  if (object.kind === 'PersistentVolumeClaim') {
    const spec = inside(object, 'spec');
    fill(spec, { storageClassName: UNKNOWN });
    if (spec.dataSource ?? spec.dataSourceRef) Object.assign(spec, { dataSource: UNKNOWN, dataSourceRef: UNKNOWN });
  }
  if (/^(?:PersistentVolume(?:Claim)?|VolumeAttributesClass)$/.test(String(object.kind)))
    inside(object, 'metadata').finalizers = UNKNOWN;
  if (object.kind === 'Node') inside(object, 'spec').taints = UNKNOWN;
  return [object];
}
