// What a user can see of a built package. record.ts keeps what the release shows, and the tests ask today's build.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { request } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { until } from '../../scripts/control-plane.js';

const cwd = fileURLToPath(new URL('fixtures/v1', import.meta.url));
const env = { ...process.env, KUBERNETES_SERVICE_HOST: '' };
const manifestOf = (root) => JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const binOf = (root) => join(root, manifestOf(root).bin.statusgate);
const libraryOf = (root) => import(pathToFileURL(join(root, manifestOf(root).exports['.'].default)).href);
const fixture = (name) => readFileSync(join(cwd, name), 'utf8');

function run(root, command) {
  return spawnSync(process.execPath, [binOf(root), ...command.split(' ')], { cwd, env, encoding: 'utf8' });
}

/** By each spelling of a flag: whether it takes a value, and its choices and default where the help lists them. */
function help(root, command) {
  const { status, stdout } = run(root, `${command} --help`.trim());
  const entries = stdout.replace(/\n {3,}/g, ' ').matchAll(/^ {2}(-\S.*?) {2,}(.*)$/gm);
  const flags = [...entries].flatMap(([, usage, about]) => {
    const choices = /choices: ((?:"[^"]*"(?:, )?)+)/.exec(about)?.[1].match(/(?<=")\w+(?=")/g);
    const fallback = /default: "?([\w./:-]+)"?\)/.exec(about)?.[1];
    const flag = { takesValue: usage.includes('<'), repeatable: about.includes('repeatable') || undefined };
    return usage.match(/(?<=^| )--?[\w-]+/g).map((name) => [name, { ...flag, choices, default: fallback }]);
  });
  return { status, flags: Object.fromEntries(flags) };
}

function json(root, command) {
  const { status, stdout } = run(root, `${command} --format json`);
  return { status, output: stdout ? JSON.parse(stdout) : undefined };
}

async function library(root) {
  const lib = await libraryOf(root);
  const [crd, stricter, oldObject, object, invalid] = ['crd', 'crd-stricter', 'old', 'new', 'invalid'].map(
    (name) => lib.parseObjects(fixture(`${name}.yaml`))[0],
  );
  const thrown = async (name, call) => {
    try {
      return { returned: await call() };
    } catch (error) {
      return { ...error, name: error.name, message: error.message, isInstance: error instanceof lib[name] };
    }
  };
  const policies = await lib.loadPolicies(join(cwd, 'policy.yaml'), { params: { maxRetries: 1 } });
  return {
    exports: Object.fromEntries(Object.entries(lib).map(([name, value]) => [name, typeof value])),
    subpaths: Object.keys(manifestOf(root).exports),
    evaluate: lib.evaluate('[self.n + 1]', { self: { n: 2 } }, { kubeVersion: '1.30' }),
    admit: lib.compileCrd(crd).admit({ object: invalid, oldObject, subresource: 'status' }),
    lintCrd: lib.lintCrd(stricter),
    review: policies.review({ object, oldObject, explain: true }),
    errors: {
      compile: await thrown('CelError', () => lib.evaluate('1 +')),
      runtime: await thrown('CelError', () => lib.evaluate('1 / 0')),
      input: await thrown('InputError', () => lib.parseObjects('a: [')),
      crd: await thrown('CrdError', () => lib.compileCrd({ ...crd, metadata: { name: 'other' } })),
      policy: await thrown('PolicyError', () => lib.loadPolicies(join(cwd, 'override.yaml'))),
    },
  };
}

async function call(port, path, body?) {
  const options = { host: '127.0.0.1', port, path, rejectUnauthorized: false, agent: false };
  const sent = request({ ...options, method: body ? 'POST' : 'GET', headers: { 'content-type': 'application/json' } });
  const [response] = await once(sent.end(body), 'response');
  return { status: response.statusCode, text: await text(response) };
}

/** By name, each metric's type and series. */
function metricsIn(page) {
  const metrics = [...page.matchAll(/^# TYPE (statusgate_\w+) (\w+)$/gm)].map(([, name, type]) => {
    const series = page.match(new RegExp(`^${name}(_bucket|_sum|_count)?(\\{.*\\})?(?= )`, 'gm')) ?? [];
    return [name, { type, series }];
  });
  return Object.fromEntries(metrics);
}

/** An API server on loopback that forbids everything, which is enough for the metrics of context and Events to show. */
async function forbiddingCluster() {
  const server = createServer((_, response) => {
    response.writeHead(403, { 'content-type': 'application/json' }).end('{"kind":"Status","code":403}');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const cluster = { server: `http://127.0.0.1:${server.address().port}`, 'insecure-skip-tls-verify': true };
  const dir = mkdtempSync(join(tmpdir(), 'statusgate-'));
  const kubeconfig = join(dir, 'kubeconfig');
  const config = {
    clusters: [{ name: 'a', cluster }],
    users: [{ name: 'a', user: {} }],
    contexts: [{ name: 'a', context: { cluster: 'a', user: 'a' } }],
    'current-context': 'a',
  };
  writeFileSync(kubeconfig, JSON.stringify(config));
  const close = () => {
    server.close();
    rmSync(dir, { recursive: true });
  };
  return { kubeconfig, close };
}

async function serve(root) {
  const cluster = await forbiddingCluster();
  const { parseObjects } = await libraryOf(root);
  const flags = ['--port=0', '--policy=policy.yaml', '--shutdown-delay=1ms', `--kubeconfig=${cluster.kubeconfig}`];
  const child = spawn(process.execPath, [binOf(root), 'serve', ...flags], {
    cwd,
    env,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const closed = once(child, 'close');
  const log = {};
  try {
    const port = await new Promise((resolve, reject) => {
      closed.then(() => reject(new Error(`serve exited: ${JSON.stringify(log)}`)));
      createInterface(child.stderr).on('line', (line) => {
        const entry = JSON.parse(line);
        log[entry.msg] = entry;
        if (entry.msg === 'listening') resolve(entry.port);
      });
    });
    const review = {
      uid: '1',
      operation: 'UPDATE',
      kind: { group: 'example.com', version: 'v1', kind: 'Backup' },
      resource: { group: 'example.com', version: 'v1', resource: 'backups' },
      subResource: 'status',
      name: 'nightly',
      namespace: 'backups',
      userInfo: { username: 'operator' },
      object: parseObjects(fixture('new.yaml'))[0],
      oldObject: parseObjects(fixture('old.yaml'))[0],
    };
    const body = JSON.stringify({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', request: review });
    const seen = {
      validate: JSON.parse((await call(port, '/validate?timeout=30s', body)).text),
      malformed: (await call(port, '/validate', '{')).status,
      healthz: (await call(port, '/healthz')).status,
      readyz: (await call(port, '/readyz')).status,
      metrics: await until('the Event has failed', async () => {
        const page = (await call(port, '/metrics')).text;
        return /outcome="failed"\} [1-9]/.test(page) && metricsIn(page);
      }),
    };
    child.kill('SIGTERM');
    const [status] = await closed;
    return { ...seen, status, log: { denied: log.denied, warned: log.warned, exempted: log.exempted } };
  } finally {
    child.kill('SIGKILL');
    cluster.close();
  }
}

const COMMANDS = ['', 'serve', 'check', 'test', 'lint', 'replay', 'gate', 'export webhook', 'export vap', 'export crd'];
const OVERRIDDEN = 'check new.yaml --old old.yaml --policy policy.yaml --policy override.yaml --group admins';
const RUNS = [
  'check done.yaml --old old.yaml --policy policy.yaml',
  'check new.yaml --old old.yaml --policy policy.yaml',
  `${OVERRIDDEN} --now 2026-01-01T00:00:00Z`,
  `${OVERRIDDEN} --now 2026-03-01T00:00:00Z`,
  'check invalid.yaml --old old.yaml --policy policy.yaml --crd crd.yaml',
  'check old.yaml --old old.yaml --policy policy.yaml',
  'check missing.yaml --policy policy.yaml',
  'lint crd.yaml --cost',
  'lint crd-stricter.yaml',
  'lint crd-stricter.yaml --strict',
  'lint crd-stricter.yaml --base crd.yaml',
  'lint policy.yaml override.yaml gate.yaml',
  'lint missing.yaml',
  'test passing.yaml --coverage',
  'test failing.yaml',
  'test weak.yaml --mutate',
  'test missing.yaml',
  'replay audit.jsonl --policy policy.yaml',
  'replay audit.jsonl --policy simple.yaml',
  'replay missing.jsonl --policy policy.yaml',
  'gate --policy gate.yaml --from done.yaml',
  'gate --policy gate.yaml --from old.yaml',
  'gate --policy gate.yaml --from failed.yaml',
  'gate --policy gate.yaml --from missing.yaml',
  'export webhook --policy simple.yaml',
  'export vap --policy simple.yaml',
  'export crd crd.yaml --policy simple.yaml',
  'export crd crd.yaml --policy policy.yaml',
  'check --no-such-flag',
];

/** By name, a function from the root of a built package to what it shows. */
export const OBSERVATIONS = Object.fromEntries([
  ...COMMANDS.map((command) => [`${command} --help`.trim(), (root) => help(root, command)]),
  ...RUNS.map((command) => [command, (root) => json(root, command)]),
  ['the library', library],
  ['serve', serve],
]);
