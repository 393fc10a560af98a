// The commands that the tests of `watch --lag` run: `node lag-command.mjs NAME OPTIONS-AS-JSON`.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { clientFromKubeconfig, clientOf, runController, WIDGET_CRD } from './blind-controller.mjs';

async function until(probe) {
  while (!(await probe().catch(() => false))) await sleep(100);
}

/** A real Job controller and a stand-in kubelet. The fault needs pods that end while it is behind, so their times vary. */
async function job({ manager, name }) {
  const { call } = clientFromKubeconfig();
  const flags = ['--secure-port=0', '--leader-elect=false', '--controllers=job', '--use-service-account-credentials'];
  const child = spawn(manager, [`--kubeconfig=${process.env.KUBECONFIG}`, ...flags], { stdio: 'ignore' });
  const [jobs, pods] = ['/apis/batch/v1/namespaces/default/jobs', '/api/v1/namespaces/default/pods'];
  const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'work', image: 'work' }] } };
  const statusOf = async (job) => (await call('GET', `${jobs}/${job}`)).status;
  // Once this one has a condition, the controller is running.
  await call('POST', jobs, { metadata: { name: `${name}-idle` }, spec: { suspend: true, template } });
  await until(async () => (await statusOf(`${name}-idle`)).conditions);
  const runJob = async (podMs) => {
    const job = `${name}-${podMs}`;
    await call('POST', jobs, { metadata: { name: job }, spec: { completions: 4, parallelism: 2, template } });
    const startedAt = new Map();
    await until(async () => {
      for (const { metadata, status } of (await call('GET', `${pods}?labelSelector=job-name=${job}`)).items) {
        if (!startedAt.has(metadata.name)) startedAt.set(metadata.name, Date.now());
        const phase = Date.now() - startedAt.get(metadata.name) < podMs ? 'Running' : 'Succeeded';
        if (status.phase !== phase) await call('PATCH', `${pods}/${metadata.name}/status`, { status: { phase } });
      }
      return (await statusOf(job)).completionTime;
    });
  };
  await Promise.all([500, 800, 1000, 1300, 1600, 2000, 2400].map(runJob));
  child.kill('SIGKILL');
}

/** Starts, uses and stops an API server as controller-runtime's envtest does, with its assets named only in code. */
async function envtest({ assets, dir, ports: [etcdPort, peerPort, port], ...options }) {
  const etcdUrl = `http://127.0.0.1:${etcdPort}`;
  const etcdFlags = {
    'data-dir': join(dir, 'etcd'),
    'listen-client-urls': etcdUrl,
    'advertise-client-urls': etcdUrl,
    'listen-peer-urls': `http://127.0.0.1:${peerPort}`,
    'unsafe-no-fsync': true,
  };
  const flagsOf = (flags) => Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
  const etcd = spawn(join(assets, 'etcd'), flagsOf(etcdFlags), { stdio: 'ignore' });
  const program = process.env.TEST_ASSET_KUBE_APISERVER;
  if (!String(execFileSync(program, ['--help'])).includes('--secure-port')) throw new Error('the help is wrong');
  const serverFlags = {
    'etcd-servers': etcdUrl,
    'cert-dir': dir,
    'secure-port': port,
    'bind-address': '127.0.0.1',
    'advertise-address': '127.0.0.1',
    'endpoint-reconciler-type': 'none',
    'client-ca-file': join(dir, 'client-ca.crt'),
    'authorization-mode': 'RBAC',
    'service-cluster-ip-range': '10.0.0.0/24',
    'service-account-issuer': 'https://127.0.0.1',
    'service-account-key-file': join(dir, 'apiserver.crt'),
    'service-account-signing-key-file': join(dir, 'apiserver.key'),
  };
  const server = spawn(program, flagsOf(serverFlags), { stdio: 'ignore', detached: true });
  const read = (name) => readFileSync(join(dir, name));
  const clientWith = (tls) => clientOf(`https://127.0.0.1:${port}`, { ca: read('ca.crt'), ...tls });
  const client = clientWith({ cert: read('client.crt'), key: read('client.key') });
  await until(async () => (await clientWith({}).open('GET', '/healthz')).resume().statusCode === 200);
  const review = await client.call('POST', '/apis/authentication.k8s.io/v1/selfsubjectreviews', {});
  console.error(`I am ${review.status.userInfo.username} of ${review.status.userInfo.groups}`);
  if (options.name) {
    await client.call('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', WIDGET_CRD);
    await until(async () => (await client.call('GET', '/apis/example.com/v1')).resources);
    await runController(client, options);
  }
  process.kill(-server.pid, 'SIGTERM');
  await once(server, 'exit');
  etcd.kill('SIGKILL');
}

const COMMANDS = {
  widget: (options) => runController(clientFromKubeconfig(), options),
  job,
  envtest: (packages) => Promise.all(packages.map(envtest)),
};
await COMMANDS[process.argv[2]](JSON.parse(process.argv[3]));
