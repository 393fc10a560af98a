// For each rule that a server's published schemas leave out: its cause, an object that breaks it, and one that does not.
const of = (apiVersion, kind, spec, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name: 'a', ...metadata },
  spec,
});
const template = (metadata = {}, container = {}, spec = {}) => ({
  metadata: { labels: { app: 'a' }, ...metadata },
  spec: { containers: [{ name: 'a', image: 'a:1', ...container }], ...spec },
});
const deployment = (pods, operator = 'Exists') =>
  of('apps/v1', 'Deployment', { selector: { matchExpressions: [{ key: 'app', operator }] }, template: pods });
const once = { template: template({}, {}, { restartPolicy: 'Never' }) };
const job = (length, spec = {}) => of('batch/v1', 'Job', { ...once, ...spec }, { name: 'a'.repeat(length) });
const cronJob = (length) =>
  of('batch/v1', 'CronJob', { schedule: '@daily', jobTemplate: { spec: once } }, { name: 'a'.repeat(length) });
const service = (spec) => of('v1', 'Service', spec);
const claim = (spec) =>
  of('v1', 'PersistentVolumeClaim', {
    accessModes: ['ReadWriteOnce'],
    resources: { requests: { storage: '1Gi' } },
    ...spec,
  });
const autoscaler = (type) =>
  of('autoscaling/v2', 'HorizontalPodAutoscaler', {
    maxReplicas: 2,
    scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'a' },
    metrics: [{ type, resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: 50 } } }],
  });
const finalized = (...finalizers) => of('v1', 'ConfigMap', undefined, { finalizers });
const SOUND = deployment(template());

const lease = (renewTime) => of('coordination.k8s.io/v1', 'Lease', { renewTime });

export const UNPUBLISHED_RULES = [
  ['containers[0].image: Required value', deployment(template({}, { image: '' })), SOUND],
  ['spec.template.metadata.labels: Invalid value', deployment(template({ labels: { app: 'a b' } })), SOUND],
  ['spec.template.metadata.annotations: Invalid value', deployment(template({ annotations: { 'a b': '' } })), SOUND],
  ['operator: Unsupported value: "exists"', deployment(template(), 'exists'), SOUND],
  ['type: Unsupported value: "resource"', autoscaler('resource'), autoscaler('Resource')],
  ['spec.ports: Required value', service({ ports: [] }), service({ clusterIP: 'None' })],
  ['spec.ports: Required value', service(undefined), service({ type: 'ExternalName', externalName: 'example.com' })],
  ['spec.accessModes: Required value', claim({ accessModes: [] }), claim({})],
  ['requests.storage: Required value', claim({ resources: {} }), claim({})],
  ['no more than 52 characters', cronJob(53), cronJob(52)],
  ['no more than 63 characters', job(64), job(63)],
  ['no more than 63 characters', job(64), job(64, { manualSelector: true, selector: { matchLabels: { app: 'a' } } })],
  ['neither a standard finalizer name', finalized('bare'), finalized('orphan', 'example.com/a')],
  ['must have six decimals', lease('2030-01-01T00:00:00Z'), lease('2030-01-01T00:00:00.000000Z')],
];
