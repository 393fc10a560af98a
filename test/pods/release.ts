// The chart's release on that cluster.
import { expect } from 'vitest';
import { CHART } from '../support/release.js';
import { CONFIGURATIONS, succeeds } from '../support/rollout.js';
import { api, eventually, get, IMAGE, run } from './cluster.js';

export const NAMESPACE = 'statusgate-test';
export const CORE = `/api/v1/namespaces/${NAMESPACE}`;
export const SERVICE = `${CORE}/services/statusgate`;
export const DEPLOYMENT = `/apis/apps/v1/namespaces/${NAMESPACE}/deployments/statusgate`;
export const CONFIGURATION = `${CONFIGURATIONS}/statusgate`;
const LEASE = `/apis/coordination.k8s.io/v1/namespaces/${NAMESPACE}/leases/statusgate-monitor`;

export const helm = (verb, args = [], values = {}) =>
  run('helm', [verb, 'statusgate', `--namespace=${NAMESPACE}`, ...args], JSON.stringify(values));
export const kubectl = (...args) => succeeds(run('kubectl', [`--namespace=${NAMESPACE}`, ...args]));

export const tryUpgrade = (values, flags = [], chart = CHART) =>
  helm('upgrade', [chart, '--install', '--wait', '--values=-', ...flags], { image: IMAGE, ...values });

export const pods = async () => (await get(`${CORE}/pods?labelSelector=app.kubernetes.io/instance=statusgate`)).items;
export const isReady = ({ status }) => status.conditions?.some((one) => one.type === 'Ready' && one.status === 'True');

/** Waits until the pods that were replaced are gone too, since they go on answering while they stop. */
export async function rolledOut() {
  await kubectl('rollout', 'status', 'deployment/statusgate', '--timeout=4m');
  const { replicas } = (await get(DEPLOYMENT)).spec;
  await eventually('only the new pods are left', async () => (await pods()).length === replicas);
}

export async function upgrade(values, chart = CHART) {
  await succeeds(tryUpgrade(values, [], chart));
  await rolledOut();
}

/** With no revision, to the one before. */
export async function rollback(...revision) {
  await succeeds(helm('rollback', [...revision, '--wait']));
  await rolledOut();
}

export async function uninstall() {
  await succeeds(helm('uninstall', ['--ignore-not-found']));
  await eventually('the pods are gone', async () => (await pods()).length === 0);
}

export const leaseHolder = async () => (await get(LEASE)).spec?.holderIdentity ?? '';

export const leader = () =>
  eventually('a pod leads', async () => {
    const holder = await leaseHolder();
    return (await pods()).find(({ metadata }) => holder.startsWith(`${metadata.name}_`))?.metadata.name;
  });

export const metricsOf = (pod) => api('GET', `${CORE}/pods/https:${pod}:8443/proxy/metrics`);

export async function expectPodsRun({ repository, tag }) {
  const found = (await pods()).map(({ spec, status }) => [spec.containers[0].image, status.containerStatuses[0]]);
  const healthy = [`${repository}:${tag}`, { ready: true, restartCount: 0 }];
  expect(found).toMatchObject([healthy, healthy]);
}
