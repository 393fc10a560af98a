// A real Prometheus with the chart's alert rules. It scrapes the pods and the API server as often as the chart asks.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { findProgram, freePort } from '../../scripts/programs.js';
import { parseObjects } from '../../src/sources/files/index.js';
import { scratch } from '../support/cli.js';
import { CHART } from '../support/release.js';
import { succeeds } from '../support/rollout.js';
import { api } from './cluster.js';
import { helm, metricsOf, NAMESPACE } from './release.js';

export async function startPrometheus(values, pods) {
  const enabled = { prometheusRule: { enabled: true }, serviceMonitor: { enabled: true } };
  const { stdout } = await succeeds(helm('template', [CHART, '--values=-'], { ...values, ...enabled }));
  const specOf = (wanted) => parseObjects(stdout).find(({ kind }) => kind === wanted).spec;
  const [{ interval }] = specOf('ServiceMonitor').endpoints;

  // The pods' addresses are not ours to reach, so the scrapes go through the API server.
  const relay = createServer(async ({ url }, response) => {
    const { status, text } = await (url === '/' ? api('GET', '/metrics') : metricsOf(url.slice(1)));
    response.writeHead(status || 502).end(text);
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  const target = (path, labels) => ({
    targets: [`127.0.0.1:${relay.address().port}`],
    labels: { __metrics_path__: path, ...labels },
  });
  const ofPod = (pod) => target(`/${pod}`, { namespace: NAMESPACE, service: 'statusgate', pod, instance: pod });
  const config = {
    global: { scrape_interval: interval, evaluation_interval: interval },
    rule_files: ['rules.json'],
    scrape_configs: [
      { job_name: 'statusgate', static_configs: pods.map(ofPod) },
      { job_name: 'apiserver', static_configs: [target('/', {})] },
    ],
  };
  const files = { 'config.json': JSON.stringify(config), 'rules.json': JSON.stringify(specOf('PrometheusRule')) };
  const address = `127.0.0.1:${await freePort()}`;
  const flags = ['--config.file=config.json', '--storage.tsdb.path=data', `--web.listen-address=${address}`];
  const server = spawn(findProgram('prometheus'), [...flags, '--log.level=error'], {
    cwd: scratch(files),
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  const exited = once(server, 'exit');

  return {
    /** The labels of each series that the expression gives now. */
    async query(query) {
      const answer = await fetch(`http://${address}/api/v1/query?${new URLSearchParams({ query })}`).catch(() => {});
      return answer?.ok ? (await answer.json()).data.result.map(({ metric }) => metric) : [];
    },
    async stop() {
      server.kill('SIGKILL');
      await exited;
      relay.close().closeAllConnections();
    },
  };
}
