// Plants violations while a real API server, its connections and `statusgate watch` itself suffer faults. The server's
// audit log says what really happened. FAULT_ROUNDS adds rounds that mix the faults, and FAULT_SEED
// picks other ones.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { ControlPlane, CRDS, until } from '../../scripts/control-plane.js';
import { policyDocument } from '../policy/widgets.js';
import { BIN, scratch } from '../support/cli.js';
import { MERGE, succeeds } from '../support/rollout.js';
import { widgetCrd } from '../support/suites.js';

const SEED = Number(process.env.FAULT_SEED ?? 1);
const MIXED_ROUNDS = Number(process.env.FAULT_ROUNDS ?? 0);
const WIDGETS = '/apis/example.com/v1/namespaces/default/widgets';
const WITHIN_MS = 2500;
/** A busy server takes time to send an event, so a stretch this close to its limit may get either verdict. */
const MARGIN_MS = 2000;
const POLICY = policyDocument({
  rules: [{ id: 'rises', path: 'status.n', rule: 'self >= oldSelf' }],
  overTime: [{ id: 'heals', rule: '!self.?status.?sick.orValue(false)', within: `${WITHIN_MS}ms` }],
});
const AUDIT_POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['RequestReceived'],
  rules: [{ level: 'RequestResponse', verbs: ['patch'], resources: [{ group: 'example.com' }] }],
};

let plane: ControlPlane;
/** Stands between `watch` and the server. */
const wire = { isCut: false, sockets: new Set(), kubeconfig: '' };
const relay = createServer((client) => {
  if (wire.isCut) return void client.destroy();
  const server = connect(Number(new URL(plane.url).port), '127.0.0.1');
  for (const socket of [client, server]) {
    wire.sockets.add(socket);
    socket
      .on('error', () => [client, server].map((one) => one.destroy()))
      .on('close', () => wire.sockets.delete(socket));
  }
  client.pipe(server).pipe(client);
});

beforeAll(async () => {
  plane = await ControlPlane.start({
    flags(dir) {
      writeFileSync(join(dir, 'audit.json'), JSON.stringify(AUDIT_POLICY));
      return [`--audit-policy-file=${join(dir, 'audit.json')}`, `--audit-log-path=${join(dir, 'audit.log')}`];
    },
  });
  const properties = { n: { type: 'integer' }, sick: { type: 'boolean' } };
  await plane.installCrd(widgetCrd({ status: { type: 'object', properties } }));
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  wire.kubeconfig = join(plane.dir, 'relayed.kubeconfig');
  const url = `https://127.0.0.1:${relay.address().port}`;
  writeFileSync(wire.kubeconfig, readFileSync(plane.kubeconfig, 'utf8').replace(plane.url, url));
});
afterAll(() => {
  relay.close();
  return plane?.stop();
});

const linesOf = (file) => (existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1).map(JSON.parse) : []);

/** What the audit log shows of one object: its writes, those that lowered `n`, and how long it was sick. */
function truthOf(name) {
  const writes = linesOf(join(plane.dir, 'audit.log'))
    .filter(({ objectRef, responseStatus }) => objectRef.name === name && responseStatus.code === 200)
    .map(({ responseObject: { metadata, status }, requestReceivedTimestamp, stageTimestamp }) => ({
      ...{ ...status, version: metadata.resourceVersion },
      ...{ from: Date.parse(requestReceivedTimestamp), to: Date.parse(stageTimestamp) },
    }))
    .sort((a, b) => a.version - b.version);
  const falls = writes.filter(({ n }, at) => n < writes[at - 1]?.n).map(({ version }) => version);
  const [sick, healed] = [writes.find(({ sick }) => sick), writes.find(({ sick }) => sick === false)];
  const sickFor = healed ? { least: healed.from - sick.to, most: healed.to - sick.from } : { least: 0, most: 0 };
  return { writes, falls, sickFor };
}

/** One object with a `watch` of its own, so that one violation that is found cannot cover for one that is missed. */
async function subject(name) {
  const metadata = { name, labels: { name } };
  await until('it is created', async () => {
    const { ok, status } = await plane.api('POST', WIDGETS, { apiVersion: 'example.com/v1', kind: 'Widget', metadata });
    return ok || status === 409;
  });
  const dir = scratch({ 'policy.json': POLICY });
  const record = join(dir, 'run.jsonl');
  const flags = [`--policy=${join(dir, 'policy.json')}`, `--kubeconfig=${wire.kubeconfig}`, `--record=${record}`];
  const child = spawn(process.execPath, [BIN, 'watch', ...flags, '-l', `name=${name}`, '--format=json']);
  onTestFinished(() => void child.kill('SIGKILL'));
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr']) child[stream].on('data', (text) => (output[stream] += text));
  const closed = once(child, 'close');
  await until('it records', () => linesOf(record).some(({ listed }) => listed));
  let [n, version] = [0, ''];
  const logged = () => until('the log has its writes', () => truthOf(name).writes.at(-1)?.version === version);
  return {
    child,
    logged,
    seen: () =>
      until('it is seen', () => linesOf(record).some(({ object }) => object?.metadata?.resourceVersion === version)),
    /** A server that is loading a CRD again may refuse a write for a moment. */
    async write(step, more = {}) {
      n += step;
      const patch = () => plane.api('PATCH', `${WIDGETS}/${name}/status`, { status: { n, ...more } }, MERGE);
      const { body } = await until('it is written', () =>
        patch().then(
          (answer) => answer.ok && answer,
          () => false,
        ),
      );
      version = body.metadata.resourceVersion;
    },
    async end() {
      child.kill('SIGINT');
      const [[status]] = await Promise.all([closed, logged()]);
      expect(output.stdout, output.stderr).not.toBe('');
      const wasBehind = linesOf(record).some(({ notBefore }) => notBefore);
      return { name, status, wasBehind, ...JSON.parse(output.stdout), ...truthOf(name) };
    },
  };
}

let edits = 0;
/** `begin` comes before the writes that are planted in a fault, and `end` after them. */
const FAULTS = {
  'a CRD edit': {
    async begin(_subjects, delayMs) {
      const edit = { spec: { names: { shortNames: [`w${++edits}`] } } };
      await succeeds(plane.api('PATCH', `${CRDS}/widgets.example.com`, edit, MERGE));
      // The server ends the old watches about a second later.
      await sleep(delayMs);
    },
  },
  compaction: {
    async end() {
      const revision = (
        await succeeds(plane.api('POST', '/api/v1/namespaces/default/configmaps', { metadata: { generateName: 'c' } }))
      ).body.metadata.resourceVersion;
      const answer = await fetch(`${plane.etcdUrl}/v3/kv/compaction`, {
        method: 'POST',
        body: JSON.stringify({ revision }),
      });
      expect(answer.status, await answer.text()).toBe(200);
    },
  },
  'a restart': {
    async end(subjects) {
      await Promise.all(subjects.map(({ logged }) => logged()));
      await plane.stopApiServer();
      await plane.startApiServer();
    },
  },
  'cut connections': {
    begin() {
      wire.isCut = true;
      for (const socket of wire.sockets) socket.destroy();
    },
    end() {
      wire.isCut = false;
    },
  },
  'a pause': {
    begin: (subjects) => subjects.map(({ child }) => child.kill('SIGSTOP')),
    end: (subjects) => subjects.map(({ child }) => child.kill('SIGCONT')),
  },
};

const planOf = (faults) =>
  fc.record({
    faults,
    delayMs: fc.integer({ min: 700, max: 1300 }),
    before: fc.integer({ min: 0, max: 5 }),
    after: fc.integer({ min: 0, max: 5 }),
    sickensEarly: fc.boolean(),
  });
const ROUNDS = [
  ...[[], ['a pause'], ['cut connections'], ['a CRD edit'], ['compaction', 'a restart', 'cut connections']].flatMap(
    (faults, at) => fc.sample(planOf(fc.constant(faults)), { seed: SEED + at, numRuns: 1 }),
  ),
  ...fc.sample(planOf(fc.subarray(Object.keys(FAULTS), { minLength: 1 })), { seed: SEED, numRuns: MIXED_ROUNDS }),
];

test.each(ROUNDS.map((plan, round) => [plan.faults.join(', ') || 'no fault', round, plan]))(
  'with %s (round %i), watch passes no violation and invents none',
  async (_faults, round, { faults, delayMs, before, after, sickensEarly }) => {
    const subjects = await Promise.all(['innocent', 'falls', 'lingers'].map((role) => subject(`${role}-${round}`)));
    const [innocent, falls, lingers] = subjects;
    const rise = async (times) => {
      for (let at = 0; at < times; at++) await Promise.all(subjects.map(({ write }) => write(10)));
    };
    await rise(1 + before);
    if (sickensEarly) await lingers.write(1, { sick: true });
    await Promise.all(subjects.map(({ seen }) => seen()));
    if (!faults.includes('a CRD edit')) await innocent.write(1, { sick: true }).then(innocent.seen);

    for (const fault of faults) await FAULTS[fault].begin?.(subjects, delayMs);
    if (faults.includes('a CRD edit')) await innocent.write(1, { sick: true });
    await innocent.write(1, { sick: false });
    await lingers.write(1, { sick: true });
    const lingering = sleep(WITHIN_MS + MARGIN_MS + 50);
    // Each fall is made good at once, so that no later state shows it.
    for (let at = 0; at < 3; at++) for (const step of [-1, 2]) await falls.write(step).then(() => sleep(100));
    await lingering;
    await lingers.write(1, { sick: false });
    for (const fault of faults) await FAULTS[fault].end?.(subjects);
    await rise(after);

    const results = await Promise.all(subjects.map(({ end }) => end()));
    for (const result of results) {
      const { status, violations, falls, sickFor, gaps, wasBehind } = result;
      const what = `seed ${SEED}: ${JSON.stringify(result)}`;
      const blamed = violations.flatMap(({ rule, resourceVersion }) => (rule === 'rises' ? resourceVersion : []));
      const isCalledSick = violations.some(({ rule }) => rule === 'heals');
      const wasSick = sickFor.least >= WITHIN_MS + MARGIN_MS;
      if (falls.length > 0 || wasSick) expect([1, 2], what).toContain(status);
      expect(falls, what).toEqual(expect.arrayContaining(blamed));
      if (isCalledSick) expect(sickFor.most, what).toBeGreaterThan(WITHIN_MS - MARGIN_MS);
      if (gaps.length === 0) expect(blamed, what).toEqual(falls);
      if (faults.every((fault) => fault === 'a pause' || fault === 'cut connections')) expect(gaps, what).toEqual([]);
      // A machine that starves the process is a fault too.
      if (!wasBehind) expect([status, isCalledSick || !wasSick], what).toEqual([violations.length > 0 ? 1 : 0, true]);
    }
    expect([results[1].falls.length, results[2].sickFor.least >= WITHIN_MS + MARGIN_MS]).toEqual([3, true]);
  },
);
