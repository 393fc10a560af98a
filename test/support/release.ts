// The chart on a control plane with no nodes: this plays the kubelet and kube-proxy, and processes play the pods.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { until } from '../../scripts/control-plane.js';
import { WebhookProcess } from '../../scripts/webhook-process.js';
import { ROOT } from './cli.js';
import { CONFIGURATIONS, MERGE, succeeds } from './rollout.js';
import { writeVolume } from './volume.js';

export const CHART = join(ROOT, 'charts/statusgate');
export const NAMESPACE = 'guard';
export const CORE = `/api/v1/namespaces/${NAMESPACE}`;
export const CONFIGURATION = `${CONFIGURATIONS}/statusgate`;

export const decode = (data = {}) =>
  Object.fromEntries(Object.entries(data).map(([key, value]) => [key, Buffer.from(value, 'base64').toString()]));

export class Release {
  pods = [];
  /** The pods that get new connections. */
  endpoints = [];
  private sockets = new Set();
  private turn = 0;
  private isCutOff = false;
  private service = createServer((client) => this.forward(client));

  constructor(private plane) {}

  /** Installs a chart into a namespace that enforces the `restricted` Pod Security level. */
  async install(chart, values = {}) {
    await once(this.service.listen(0, '127.0.0.1'), 'listening');
    const metadata = { name: NAMESPACE, labels: { 'pod-security.kubernetes.io/enforce': 'restricted' } };
    await succeeds(this.plane.api('POST', '/api/v1/namespaces', { metadata }));
    await this.helm('install', chart, values);
    // The API server then dials this name on the Service's port, and still checks the Service's name.
    const spec = { type: 'ExternalName', externalName: 'localhost' };
    await succeeds(this.plane.api('PATCH', `${CORE}/services/statusgate`, { spec }, MERGE));
  }

  async upgrade(values, chart = CHART) {
    await this.helm('upgrade', chart, values);
    await this.mountVolumes();
  }

  /** To the revision before. */
  async rollback() {
    await succeeds(this.plane.run('helm', ['rollback', 'statusgate', `--namespace=${NAMESPACE}`]));
    await this.mountVolumes();
  }

  /** Replaces the pods one by one, as the Deployment does. */
  async rollPods(program?) {
    for (const old of [...this.pods]) {
      await this.startPods(1, program);
      const status = await this.terminate(old);
      if (status !== 0) throw new Error(`a pod exited with ${status}`);
    }
  }

  async podTemplate() {
    return (await this.plane.api('GET', `/apis/apps/v1/namespaces/${NAMESPACE}/deployments/statusgate`)).body.spec
      .template;
  }

  async caBundle() {
    const { caBundle = '' } = (await this.plane.api('GET', CONFIGURATION)).body.webhooks[0].clientConfig;
    return Buffer.from(caBundle, 'base64').toString();
  }

  /** Starts pods at the same moment, with the Deployment's arguments and its ServiceAccount's token. */
  async startPods(count, program?, moreFlags = []) {
    const { serviceAccountName, containers } = (await this.podTemplate()).spec;
    const { body } = await succeeds(this.plane.api('POST', `${CORE}/serviceaccounts/${serviceAccountName}/token`, {}));
    const kubeconfig = this.plane.writeKubeconfig(join(this.plane.dir, 'pod.kubeconfig'), body.status.token, NAMESPACE);
    await this.mountVolumes();
    const [{ args, volumeMounts }] = containers;
    const mounted = (arg) =>
      volumeMounts.reduce((text, { name, mountPath }) => text.replace(mountPath, this.volume(name)), arg);
    const flags = [...args.slice(1).map(mounted), '--port=0', `--kubeconfig=${kubeconfig}`, ...moreFlags];
    const start = async () => {
      const pod = await WebhookProcess.start(flags, program);
      this.pods.push(pod);
      await until('the pod is ready', () => pod.ready());
      this.endpoints.push(pod);
      return pod;
    };
    return Promise.all(Array.from({ length: count }, start));
  }

  /** Sends SIGTERM. As in a cluster, the pod gets new connections until it is seen not to be ready. */
  async terminate(pod) {
    const exited = pod.stop('SIGTERM');
    await until('the pod is not ready', async () => !(await pod.ready()));
    this.endpoints = this.endpoints.filter((other) => other !== pod);
    this.pods = this.pods.filter((other) => other !== pod);
    return exited;
  }

  /** Keeps the API server from the Service, while the pods go on running. */
  cutOff(isCutOff) {
    this.isCutOff = isCutOff;
    for (const socket of isCutOff ? this.sockets : []) socket.destroy();
  }

  async killPods() {
    this.endpoints = [];
    await Promise.all(this.pods.splice(0).map((pod) => pod.stop()));
  }

  async stop() {
    await this.killPods();
    this.service.close();
    for (const socket of this.sockets) socket.destroy();
  }

  private volume(name) {
    return join(this.plane.dir, 'volumes', name);
  }

  private async mountVolumes() {
    for (const { name, configMap, secret } of (await this.podTemplate()).spec.volumes) {
      const path = configMap ? `configmaps/${configMap.name}` : `secrets/${secret.secretName}`;
      const { data = {} } = (await succeeds(this.plane.api('GET', `${CORE}/${path}`))).body;
      writeVolume(this.volume(name), configMap ? data : decode(data));
    }
  }

  private helm(verb, chart, values) {
    const file = join(this.plane.dir, 'values.json');
    writeFileSync(file, JSON.stringify({ service: { port: this.service.address().port }, ...values }));
    return succeeds(
      this.plane.run('helm', [verb, 'statusgate', chart, `--namespace=${NAMESPACE}`, `--values=${file}`]),
    );
  }

  private forward(client) {
    const pod = this.endpoints[this.turn++ % this.endpoints.length];
    if (!pod || this.isCutOff) return client.destroy();
    const upstream = connect(pod.port, '127.0.0.1');
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
      this.sockets.add(from);
      from
        .setNoDelay()
        .on('error', () => to.destroy())
        .on('close', () => this.sockets.delete(from))
        .pipe(to);
    }
  }
}
