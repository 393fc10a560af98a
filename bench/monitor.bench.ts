// The monitor's cost for each object as their number grows. Then, on 10,000 Nodes that are all stuck: its peak memory
// against the chart's limit, what a new leader resumes, and what it does to reviews. It reads /proc, so needs Linux.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import type { RequestListener } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../scripts/control-plane.js';
import { WebhookProcess } from '../scripts/webhook-process.js';
import { cpuTime, median, residentMiB, target, useChartMemory } from './measure.js';
import { NodeServer } from './node-server.js';
import { WidgetServer } from './widget-server.js';

const COUNT = 10_000;
const PATIENCE_MS = 600_000;
const { limitMiB } = useChartMemory();
const dir = mkdtempSync(join(tmpdir(), 'statusgate-monitor-'));
process.on('exit', () => rmSync(dir, { recursive: true }));

const DRAINED = "self.status.conditions.exists(c, c.type == 'Drained')";
// An object whose rule reads the time must be held whole, to be judged again.
const RULES = { 'their status': DRAINED, 'the time too': `now < timestamp('2000-01-01T00:00:00Z') || ${DRAINED}` };
const object = { apiVersion: 'v1', kind: 'Node', metadata: { name: 'one' }, status: { conditions: [] } };
const REVIEW = JSON.stringify({
  apiVersion: 'admission.k8s.io/v1',
  kind: 'AdmissionReview',
  request: {
    uid: 'u',
    kind: { group: '', version: 'v1', kind: 'Node' },
    operation: 'UPDATE',
    subResource: 'status',
    object,
    oldObject: object,
  },
});

/** Keeps the Lease and the state. Reports are taken and never listed, so all stay queued. */
function restOfTheServer(): RequestListener {
  const stored = new Map<string, string>();
  return async (request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? '', 'http://nodes');
    const body = await text(request);
    if (body && /leases|configmaps/.test(pathname)) stored.set(pathname, body);
    const answer = body || stored.get(pathname);
    if (answer) response.end(answer);
    else if (pathname === '/apis/openreports.io/v1alpha1')
      response.end(JSON.stringify({ resources: [{ name: 'clusterreports', kind: 'ClusterReport' }] }));
    else if (!pathname.endsWith('/clusterreports')) response.writeHead(404).end('{}');
    else if (searchParams.has('watch')) response.setTimeout(15_000, () => response.end()).flushHeaders();
    else response.end(JSON.stringify({ metadata: {}, items: [] }));
  };
}

function serve(rule: string, nodes: NodeServer, ...flags: string[]): Promise<WebhookProcess> {
  const spec = {
    match: [{ version: 'v1', kind: 'Node', resource: 'nodes' }],
    rules: [{ id: 'drained', path: 'status.conditions[type]', rule: "self.type != 'Ready'", action: 'audit' }],
    overTime: [{ id: 'drains', rule, within: '1s', action: 'audit' }],
  };
  return servePolicy('nodes', spec, nodes.kubeconfig, flags);
}

function servePolicy(name: string, spec: object, kubeconfig: object, flags: string[]): Promise<WebhookProcess> {
  const policy = { apiVersion: 'statusgate.dev/v1', kind: 'StatusPolicy', metadata: { name }, spec };
  writeFileSync(join(dir, 'policy.json'), JSON.stringify(policy));
  writeFileSync(join(dir, 'kubeconfig'), JSON.stringify(kubeconfig));
  const files = [`--policy=${join(dir, 'policy.json')}`, `--kubeconfig=${join(dir, 'kubeconfig')}`];
  return WebhookProcess.start([...files, '--shutdown-delay=0', ...flags]);
}

function caughtUp(webhook: WebhookProcess): Promise<boolean> {
  const hasAll = async (): Promise<boolean> => {
    const [failure] = webhook.logged('the monitor failed');
    if (failure) throw new Error(`the monitor failed: ${failure.cause}`);
    const violations = await webhook.metric('statusgate_violations{policy="nodes",rule="drains",action="audit"}');
    return violations === COUNT && (await webhook.metric('statusgate_monitor_up{kind="Node"}')) === 1;
  };
  return until('it reports every Node', hasAll, PATIENCE_MS);
}

/** The median time of a review on each, asked in turns. */
async function reviewTimes(webhooks: readonly WebhookProcess[]): Promise<number[]> {
  const times = webhooks.map((): number[] => []);
  for (let round = 0; round < 1000; round++) {
    for (const [index, webhook] of webhooks.entries()) {
      const startedAt = performance.now();
      await webhook.review(REVIEW);
      times[index]?.push(performance.now() - startedAt);
      await sleep(2);
    }
  }
  return times.map(median);
}

/** The CPU time for each object, from listing them until each has broken two rules at once. A lost violation fails it. */
async function burstCost(count: number): Promise<number> {
  const widgets = await WidgetServer.start(count, { running: true }, restOfTheServer());
  const spec = {
    match: [{ group: 'example.com', version: 'v1', kind: 'Widget', resource: 'widgets' }],
    rules: [{ id: 'keeps-running', path: 'status.running', rule: 'self || !oldSelf' }],
    overTime: [{ id: 'ends-well', when: 'self.status.running', rule: 'has(self.status.done)', eventually: true }],
  };
  const webhook = await servePolicy('widgets', spec, widgets.kubeconfig, ['--monitor=guard/monitor', '--no-events']);
  const before = cpuTime(webhook.child);
  // Each look costs the process a little, so it looks seldom.
  const reaches = (series: string, value: number): Promise<boolean> =>
    until(
      `${series} is ${value}`,
      () => sleep(500).then(async () => (await webhook.metric(series)) === value),
      PATIENCE_MS,
    );
  await reaches('statusgate_monitor_up{kind="Widget.example.com"}', 1);
  widgets.setAll({ running: false });
  for (const rule of ['keeps-running', 'ends-well'])
    await reaches(`statusgate_violations{policy="widgets",rule="${rule}",action="deny"}`, count);
  const cost = cpuTime(webhook.child) - before;
  console.log(
    `${count} Widgets: ${cost} ms of CPU, and ${residentMiB(webhook.child, 'peak').toFixed(0)} MiB at the peak`,
  );
  await webhook.stop();
  widgets.close();
  return cost / count;
}

const few = await burstCost(12_500);
target('the cost of an object among 50,000, over that among 12,500', (await burstCost(50_000)) / few, 'at most', 1.25);

for (const [what, rule] of Object.entries(RULES)) {
  console.log(`10,000 stuck Nodes, for a rule that reads ${what}`);
  const nodes = await NodeServer.start(COUNT);
  nodes.others = restOfTheServer();
  const leader = await serve(rule, nodes, '--monitor=guard/monitor', '--scan-interval=1s');
  await caughtUp(leader);
  for (let relists = 0; relists < 2; relists++) {
    nodes.expire();
    await until('it has listed again', () => nodes.watching, PATIENCE_MS);
    await sleep(2000);
    await caughtUp(leader);
  }

  const plain = await serve(rule, nodes);
  const [busy = 0, idle = 0] = await reviewTimes([leader, plain]);
  const times = `a review during scans (${busy.toFixed(2)} ms) over one with no monitor (${idle.toFixed(2)} ms)`;
  target(times, busy / idle, 'at most', 1.25);
  const peak = residentMiB(leader.child, 'peak');
  target(`${peak.toFixed(0)} MiB at the peak, over the limit of ${limitMiB} MiB`, peak / limitMiB, 'at most', 1);
  await Promise.all([plain.stop(), leader.stop('SIGTERM')]);

  const next = await serve(rule, nodes, '--monitor=guard/monitor');
  await caughtUp(next);
  target('the share of violations that a new leader finds anew', next.logged('violated').length / COUNT, 'at most', 0);
  await next.stop();
  nodes.close();
}
