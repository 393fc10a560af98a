// Objects of built-in kinds that a server takes, between them using most of what has a default.
const labels = { app: 'a' };
const container = {
  name: 'a',
  image: 'example.com:5000/a/b:1',
  stdin: false,
  env: [
    { name: 'A', value: '' },
    { name: 'B', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
    { name: 'C', valueFrom: { secretKeyRef: { name: 's', key: 'k', optional: false } } },
    { name: 'D', valueFrom: { resourceFieldRef: { resource: 'limits.cpu' } } },
  ],
  ports: [{ containerPort: 80, name: 'http', protocol: 'TCP' }],
  resources: { limits: { cpu: 1.5, memory: '1024Mi' }, requests: { cpu: '1000m' } },
  readinessProbe: { httpGet: { port: 'http' }, initialDelaySeconds: 0, timeoutSeconds: 0 },
  livenessProbe: { grpc: { port: 81 } },
  securityContext: { privileged: false, runAsUser: 0, capabilities: { drop: ['ALL'], add: [] } },
  volumeMounts: [{ name: 'a', mountPath: '/a', readOnly: false }],
};
const pod = (more = {}) => ({
  hostPID: false,
  nodeSelector: {},
  initContainers: [{ name: 'b', image: 'b', resources: null }],
  containers: [container],
  tolerations: [{ key: 'a', operator: 'Exists', effect: 'NoSchedule' }],
  volumes: [
    { name: 'a' },
    { name: 'b', configMap: { name: 'c', items: [{ key: 'k', path: 'p' }] } },
    { name: 'c', hostPath: { path: '/c' } },
    { name: 'd', projected: { sources: [{ serviceAccountToken: { path: 't' } }] } },
    { name: 'e', secret: { secretName: 's' } },
  ],
  ...more,
});
const workload = (more = {}) => ({
  spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod() }, ...more },
});
const job = { template: { spec: pod({ restartPolicy: 'Never', serviceAccountName: 'a' }) } };
const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
const backend = { service: { name: 'a', port: { number: 80 } } };
const cpu = { name: 'cpu', target: { type: 'Utilization', averageUtilization: 50 } };
const RBAC = 'rbac.authorization.k8s.io/v1';

export const BUILT_IN_OBJECTS = [
  ['v1', 'Pod', { spec: pod({ hostNetwork: true }) }],
  ['v1', 'Pod', { spec: pod({ automountServiceAccountToken: false }) }],
  ['apps/v1', 'Deployment', workload({ paused: false })],
  ['apps/v1', 'Deployment', workload({ replicas: 0, strategy: { type: 'Recreate' } })],
  ['apps/v1', 'DaemonSet', workload()],
  ['apps/v1', 'ReplicaSet', workload()],
  ['apps/v1', 'StatefulSet', workload({ volumeClaimTemplates: [{ metadata: { name: 'v' }, spec: claim }] })],
  ['batch/v1', 'Job', { spec: job }],
  ['batch/v1', 'CronJob', { spec: { schedule: '* * * * *', concurrencyPolicy: 'Forbid', jobTemplate: { spec: job } } }],
  ['v1', 'Service', { spec: { selector: labels, ports: [{ port: 80 }] } }],
  [
    'v1',
    'Service',
    { spec: { type: 'LoadBalancer', sessionAffinity: 'ClientIP', ports: [{ port: 80, targetPort: 'a' }] } },
  ],
  ['v1', 'Service', { spec: { type: 'ExternalName', externalName: 'example.com' } }],
  ['v1', 'ConfigMap', { data: { a: '' }, binaryData: { b: 'YQ==' }, immutable: false }],
  ['v1', 'Secret', { data: { a: 'YQ==' }, stringData: { b: 'b' } }],
  ['v1', 'ServiceAccount', { automountServiceAccountToken: false }],
  ['v1', 'Namespace', {}],
  ['v1', 'PersistentVolumeClaim', { spec: claim }],
  [RBAC, 'Role', { rules: [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }] }],
  [RBAC, 'RoleBinding', { roleRef: { kind: 'Role', name: 'a' }, subjects: [{ kind: 'User', name: 'a' }] }],
  [
    'networking.k8s.io/v1',
    'Ingress',
    { spec: { rules: [{ http: { paths: [{ path: '/', pathType: 'Prefix', backend }] } }] } },
  ],
  ['networking.k8s.io/v1', 'NetworkPolicy', { spec: { podSelector: {}, egress: [{ ports: [{ port: 53 }] }] } }],
  ['policy/v1', 'PodDisruptionBudget', { spec: { maxUnavailable: 0, selector: { matchLabels: labels } } }],
  [
    'autoscaling/v2',
    'HorizontalPodAutoscaler',
    {
      spec: {
        scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'a' },
        maxReplicas: 2,
        metrics: [{ type: 'Resource', resource: cpu }],
      },
    },
  ],
  ['storage.k8s.io/v1', 'StorageClass', { provisioner: 'example.com/a', volumeBindingMode: 'Immediate' }],
  ['scheduling.k8s.io/v1', 'PriorityClass', { globalDefault: false }],
].map(([apiVersion, kind, rest], index) => ({ apiVersion, kind, metadata: { name: `a${index}`, labels }, ...rest }));
