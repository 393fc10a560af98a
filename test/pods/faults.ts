// Ways to break the release. They use only the Kubernetes API and statusgate's own image, so they work on any cluster.
import { readFileSync } from 'node:fs';
import { succeeds } from '../support/rollout.js';
import { api, apply, eventually, get, jsonPatch, patch } from './cluster.js';
import { CONFIGURATION, CORE, DEPLOYMENT, kubectl, NAMESPACE, rolledOut, SERVICE } from './release.js';

const POD = '/spec/template/spec';
const SIDECAR = readFileSync(new URL('sidecar.cjs', import.meta.url), 'utf8');
const KUBECONFIG = JSON.stringify({
  'current-context': 'sidecar',
  contexts: [{ name: 'sidecar', context: { cluster: 'sidecar', namespace: NAMESPACE } }],
  clusters: [{ name: 'sidecar', cluster: { server: 'http://127.0.0.1:8001' } }],
});

/** Has each replica reach the API server through a sidecar. */
export async function addSidecars() {
  const metadata = { name: 'sidecar' };
  await apply(`${CORE}/configmaps/sidecar`, { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { KUBECONFIG } });
  const [{ image, securityContext }] = (await get(DEPLOYMENT)).spec.template.spec.containers;
  const startupProbe = { tcpSocket: { port: 8002 }, periodSeconds: 1, failureThreshold: 90 };
  const command = ['node', '--input-type=commonjs', '--eval', SIDECAR];
  const additions = {
    // A container's first process cannot be killed from within.
    shareProcessNamespace: true,
    initContainers: [{ name: 'sidecar', restartPolicy: 'Always', image, command, securityContext, startupProbe }],
    'volumes/-': { name: 'sidecar', configMap: metadata },
    'containers/0/volumeMounts/-': { name: 'sidecar', mountPath: '/etc/sidecar' },
    'containers/0/args/1': '--kubeconfig=/etc/sidecar/KUBECONFIG',
  };
  const steps = Object.entries(additions).map(([path, value]) => ({ op: 'add', path: `${POD}/${path}`, value }));
  await jsonPatch(DEPLOYMENT, steps);
  await rolledOut();
}

export async function leaveOnePodWithNoSidecar() {
  await jsonPatch(DEPLOYMENT, [
    { op: 'replace', path: '/spec/replicas', value: 1 },
    { op: 'remove', path: `${POD}/initContainers` },
    { op: 'remove', path: `${POD}/containers/0/args/1` },
  ]);
  await rolledOut();
}

/** The modes are those of sidecar.cjs. */
export const setLag = (pod, mode) => succeeds(api('GET', `${CORE}/pods/${pod}:8002/proxy/${mode}`));

/** Has the Service send new connections to this pod alone. With no pod, to all of them again. */
export async function sendTrafficTo(pod?) {
  if (pod) await patch(`${CORE}/pods/${pod}`, { metadata: { labels: { chosen: pod } } });
  await patch(SERVICE, { spec: { selector: { chosen: pod ?? null } } });
  const slices = `/apis/discovery.k8s.io/v1/namespaces/${NAMESPACE}/endpointslices`;
  await eventually('the endpoints follow', async () => {
    const endpoints = (await get(slices)).items.flatMap((slice) => slice.endpoints ?? []);
    return endpoints.length === (pod ? 1 : 2);
  });
}

/** With SIGKILL, so that the replica neither hands on the Lease nor finishes a review. The kubelet starts it again. */
export function kill(pod) {
  const script = `const fs = require('fs');
    const isReplica = (pid) => fs.readFileSync('/proc/' + pid + '/cmdline', 'utf8').split('\\0')[2] === 'serve';
    process.kill(Number(fs.readdirSync('/proc').filter(Number).find(isReplica)), 'SIGKILL');`;
  // The end of the container may end this command too, so the container's state tells whether it worked.
  return kubectl('exec', pod, '--container=statusgate', '--', 'node', '--input-type=commonjs', '--eval', script).catch(
    () => {},
  );
}

/**
 * Makes the Service lead nowhere, and leaves the pods alone. The API server would go on using its open connections, so
 * the webhook's port changes too.
 */
export async function cutOffService() {
  const port = 444;
  await patch(SERVICE, { spec: { ports: [{ name: 'nowhere', port, targetPort: 9 }] } });
  const { webhooks } = await get(CONFIGURATION);
  const path = (at) => `/webhooks/${at}/clientConfig/service/port`;
  await jsonPatch(
    CONFIGURATION,
    webhooks.map((_, at) => ({ op: 'replace', path: path(at), value: port })),
  );
}
