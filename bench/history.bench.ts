// Rules over time at scale: the peak memory of following 100,000 objects, and an event's cost among many deadlines.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { OverTimeTracker } from '../src/engine/history/index.js';
import type { KubeObject } from '../src/model/index.js';
import { loadPolicySet } from '../src/sources/load/index.js';
import { BIN, median, REPORT_PEAK, target } from './measure.js';

const OBJECTS = 100_000;
const MATCH = 'example.com/Widget/widgets';

/** About 1.5 kB of JSON. Unless it is `caughtUp`, it has an open deadline. */
function widget(index: number, caughtUp = false): KubeObject {
  const [name, time] = [`widget-${index}`, '2026-03-01T00:00:00Z'];
  const managedFields = ['kubectl', 'widget-controller'].map((manager) => ({
    manager,
    operation: 'Update',
    apiVersion: 'example.com/v1',
    time,
    fieldsType: 'FieldsV1',
    fieldsV1: { 'f:spec': { '.': {}, 'f:image': {}, 'f:replicas': {} }, 'f:status': { '.': {}, 'f:conditions': {} } },
  }));
  const conditions = ['Ready', 'Synced', 'Healthy'].map((type) => ({
    type,
    status: 'True',
    reason: 'AsExpected',
    message: `${name} is as it should be`,
    lastTransitionTime: time,
  }));
  const uid = `00000000-0000-4000-8000-${String(index).padStart(12, '0')}`;
  const labels = { 'app.kubernetes.io/name': 'widget', 'app.kubernetes.io/instance': name };
  return {
    apiVersion: 'example.com/v1',
    kind: 'Widget',
    metadata: {
      name,
      namespace: `team-${index % 97}`,
      uid,
      resourceVersion: String(index + 1),
      generation: 2,
      creationTimestamp: time,
      labels,
      managedFields,
    },
    spec: { image: `registry.example.com/widget:${index}`, replicas: 3 },
    status: { observedGeneration: caughtUp ? 2 : 1, conditions },
  };
}

/** Gives a function that times events, in microseconds of CPU each. They end and begin stretches all over the queue. */
function eventTimer(open: number): () => number {
  const monitor = new OverTimeTracker(
    loadPolicySet(['controller-health'], { match: [MATCH], params: { catchUpWithin: '100h' } }).policies,
  );
  let at = 0;
  for (let index = 0; index < open; index++) monitor.observe({ type: 'ADDED', object: widget(index), at: at++ });
  let round = 0;
  return () => {
    const pairs = Array.from({ length: 2000 }, (_, index) => ((round * 2000 + index) * 7919) % open).map(
      (index) => [widget(index), widget(index, true)] as const,
    );
    round++;
    const start = process.cpuUsage();
    for (const [behind, caughtUp] of pairs) {
      monitor.observe({ type: 'MODIFIED', object: caughtUp, oldObject: behind, at: at++ });
      monitor.observe({ type: 'MODIFIED', object: behind, oldObject: caughtUp, at: at++ });
    }
    const { user, system } = process.cpuUsage(start);
    if (round === 1 && monitor.pending().length !== open) throw new Error('some deadlines were lost');
    return (user + system) / (2 * pairs.length);
  };
}

function compareEventCosts(): void {
  const timers = [100, OBJECTS].map(eventTimer);
  const rounds = Array.from({ length: 15 }, () => timers.map((time) => time()));
  const [few = 0, many = 0] = [0, 1].map((which) => median(rounds.map((round) => round[which] as number)));
  target(
    `an event among 100,000 deadlines (${many.toFixed(1)} µs) over one among 100 (${few.toFixed(1)} µs)`,
    many / few,
    'at most',
    1.5,
  );
}

/** A stand-in API server with these widgets, on which nothing changes. */
const server = createServer((request, response) => {
  const { pathname, searchParams } = new URL(request.url ?? '', 'http://localhost');
  const send = (body: object): void => void response.end(JSON.stringify(body));
  if (pathname === '/apis/example.com') return send({ versions: [{ version: 'v1' }] });
  if (pathname === '/apis/example.com/v1')
    return send({ resources: [{ name: 'widgets', kind: 'Widget', namespaced: true }] });
  if (searchParams.has('watch'))
    return response.setTimeout(1000 * Number(searchParams.get('timeoutSeconds')), () => response.end()).flushHeaders();
  const from = Number(searchParams.get('continue'));
  const to = Math.min(from + Number(searchParams.get('limit')), OBJECTS);
  const items = Array.from({ length: to - from }, (_, index) => widget(from + index));
  send({ items, metadata: { resourceVersion: String(OBJECTS), continue: to < OBJECTS ? String(to) : undefined } });
});

async function measurePeak(command: string, ...args: string[]): Promise<void> {
  const flags = ['--policy=controller-health', `--match=${MATCH}`, '--param=catchUpWithin=1h', '--format=json'];
  const child = spawn(process.execPath, ['--import', REPORT_PEAK, BIN, command, ...flags, ...args]);
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr)]);
  if ((JSON.parse(stdout || '{}') as { pending?: unknown[] }).pending?.length !== OBJECTS)
    throw new Error(`${command} did not follow every object:\n${stderr}`);
  target(
    `${command} of 100,000 objects, each with a deadline: peak MiB`,
    Number(/^peak (\d+)$/m.exec(stderr)?.[1]) / 1024,
    'at most',
    300,
  );
}

const dir = mkdtempSync(join(tmpdir(), 'statusgate-history-bench-'));
try {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const [kubeconfig, record] = [join(dir, 'kubeconfig'), join(dir, 'history.jsonl')];
  const cluster = {
    server: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    'insecure-skip-tls-verify': true,
  };
  const contexts = [{ name: 'bench', context: { cluster: 'bench' } }];
  writeFileSync(
    kubeconfig,
    JSON.stringify({ clusters: [{ name: 'bench', cluster }], contexts, 'current-context': 'bench' }),
  );
  await measurePeak('watch', `--kubeconfig=${kubeconfig}`, `--record=${record}`, '--for=1s');
  await measurePeak('replay', record);
  compareEventCosts();
} finally {
  server.close().closeAllConnections();
  rmSync(dir, { recursive: true });
}
