// A stand-in server that keeps its history, and a `statusgate watch` of it.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { until } from '../../scripts/control-plane.js';
import { policyDocument } from '../policy/widgets.js';
import { BIN, scratch, statusgate } from '../support/cli.js';
import { failure, fakeApi } from '../support/fake-api.js';

export const rises = { id: 'rises', path: 'status.n', rule: 'self >= oldSelf' };
export const positive = { id: 'positive', rule: 'self.status.n > 0', within: '1h' };
const KINDS = { widgets: ['Widget', 'w'], switches: ['Switch', 'main'] };

/** The first letter of a process's state. One that has ended is `Z`, whether or not it has been reaped. */
export function stateOf(pid) {
  const stat = `/proc/${pid}/stat`;
  try {
    if (existsSync('/proc/self')) return readFileSync(stat, 'utf8').split(') ').at(-1)[0];
    return execFileSync('ps', ['-o', 'state=', '-p', String(pid)], { encoding: 'utf8' })[0];
  } catch {
    return 'Z';
  }
}

/** A server with the widget `w` and the switch `main`, and the flags that watch it with one or more policies. */
export async function cluster(specs, n = 0) {
  const state = { version: 1, oldest: 0, refusal: undefined, past: undefined, objects: {}, unserved: ['v0'] };
  const [log, streams] = [[], new Set()];
  const line = (type, object) => `${JSON.stringify({ type, object })}\n`;
  const store = (resource, fields) => {
    const [kind, name] = KINDS[resource];
    const object = { kind, metadata: { name, uid: name, resourceVersion: String(++state.version) }, ...fields };
    state.objects[resource] = object;
    log.push([resource, object]);
    for (const stream of streams) stream.send(resource, object);
  };
  const storeWidget = (value) => store('widgets', { status: { n: value } });
  storeWidget(n);
  store('switches', { on: false });
  const { kubeconfig } = await fakeApi(({ pathname, searchParams }, response) => {
    const [, , group, version, resource] = pathname.split('/');
    if (!version) return { versions: [{ version: 'v1' }] };
    if (state.unserved.includes(version)) return failure(404, 'not found');
    if (!resource) return { resources: Object.entries(KINDS).map(([name, [kind]]) => ({ name, kind })) };
    if (state.refusal) return state.refusal;
    if (searchParams.has('resourceVersionMatch')) return state.past ?? { items: [state.objects[resource]] };
    if (!searchParams.has('watch'))
      return { items: [state.objects[resource]], metadata: { resourceVersion: String(state.version) } };
    const from = Number(searchParams.get('resourceVersion'));
    if (from < state.oldest) return void response.end(line('ERROR', failure(410, 'too old resource version')));
    const send = (changed, object) =>
      changed === resource && response.write(line('MODIFIED', { apiVersion: `${group}/${version}`, ...object }));
    response.setHeader('content-type', 'application/json').flushHeaders();
    for (const [changed, object] of log) if (Number(object.metadata.resourceVersion) > from) send(changed, object);
    response.write(line('BOOKMARK', { metadata: { resourceVersion: String(state.version) } }));
    streams.add({ send, response });
  });
  const items = Array.isArray(specs)
    ? specs.map((spec, at) => ({ ...policyDocument(spec), metadata: { name: `p${at}` } }))
    : [policyDocument(specs)];
  const dir = scratch({ 'policy.json': { apiVersion: 'v1', kind: 'List', items } });
  const [policy, record] = [`--policy=${join(dir, 'policy.json')}`, join(dir, 'history.jsonl')];
  const args = ['watch', policy, `--kubeconfig=${kubeconfig}`, `--record=${record}`];
  const recorded = () => (existsSync(record) ? readFileSync(record, 'utf8').split('\n').slice(0, -1) : []);
  const has = (wanted) => recorded().map(JSON.parse).find(wanted);
  const seen = Object.assign((what, wanted) => until(what, () => has(wanted)), { has });
  return {
    ...{ state, dir, record, args, store, storeWidget, seen },
    endWatches() {
      for (const { response } of streams) response.end();
      streams.clear();
    },
    compact() {
      state.oldest = state.version;
    },
    async write(value) {
      storeWidget(value);
      await seen('the write', ({ object }) => object?.metadata?.resourceVersion === String(state.version));
    },
    /** Starts a watch with no command. `end` interrupts it, and checks that its recording gives the same result. */
    async start(...flags) {
      const child = spawn(process.execPath, [BIN, ...args, '--format=json', ...flags]);
      onTestFinished(() => void child.kill('SIGKILL'));
      let stdout = '';
      child.stdout.on('data', (text) => (stdout += text));
      const closed = once(child, 'close');
      await until('it records', () => streams.size > 0 && has(({ listed }) => listed));
      const end = async (meanwhile?) => {
        child.kill('SIGINT');
        await meanwhile?.(child);
        const [status] = await closed;
        const replayed = await statusgate(['replay', record, policy, '--format=json']);
        expect(replayed).toMatchObject({ status, stdout });
        return { status, ...JSON.parse(stdout) };
      };
      return Object.assign(end, { child });
    },
  };
}
