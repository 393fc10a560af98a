// A real etcd and kube-apiserver on loopback, for the end-to-end tests and the benchmarks.
import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, existsSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { findProgram, freePort } from './programs.js';

export interface Answer {
  status: number;
  ok: boolean;
  text: string;
  /** The parsed body. An integer past 2^53 is exact only in `text`. */
  body: unknown;
  warnings: string[];
}

export interface Finished {
  status: number | null;
  stdout: string;
  stderr: string;
}

export interface ControlPlaneOptions {
  /** More kube-apiserver flags, given the control plane's scratch folder. */
  flags?: (dir: string) => string[];
  /** Where to look for the programs before PATH. */
  assets?: string;
}

export interface CrdLike {
  spec: { group: string; scope: string; names: { plural: string }; versions: { name: string; served: boolean }[] };
}

export const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';

/** Polls until `probe` gives something truthy, and returns it. */
export async function until<T>(what: string, probe: () => T | Promise<T>, timeoutMs = 90_000): Promise<NonNullable<T>> {
  for (const end = Date.now() + timeoutMs; Date.now() < end; await sleep(50)) {
    const found = await probe();
    if (found) return found;
  }
  throw new Error(`timed out waiting until ${what}`);
}

/** The URL path of a CRD's objects, in the namespace `default` if they have one. */
export function collectionOf({ spec }: CrdLike, version = spec.versions.find((v) => v.served)?.name): string {
  return `/apis/${spec.group}/${version}${spec.scope === 'Namespaced' ? '/namespaces/default' : ''}/${spec.names.plural}`;
}

async function kill(child: ChildProcess | undefined): Promise<void> {
  if (!child || child.exitCode !== null || child.signalCode !== null) return;
  child.kill('SIGKILL');
  await once(child, 'exit');
}

export class ControlPlane {
  readonly dir: string = mkdtempSync(join(tmpdir(), 'statusgate-control-plane-'));
  readonly token: string = randomUUID();
  readonly caFile: string = join(this.dir, 'certs', 'apiserver.crt');
  readonly kubeconfig: string = join(this.dir, 'admin.kubeconfig');
  url = '';
  etcdUrl = '';
  private etcd: ChildProcess | undefined;
  private apiServer: ChildProcess | undefined;
  private agent: Agent | undefined;
  private readonly killOnExit = (): void => {
    for (const child of [this.apiServer, this.etcd]) child?.kill('SIGKILL');
  };

  private constructor(private readonly options: ControlPlaneOptions) {}

  static async start(options: ControlPlaneOptions = {}): Promise<ControlPlane> {
    const plane = new ControlPlane(options);
    process.on('exit', plane.killOnExit);
    try {
      await plane.boot();
    } catch (error) {
      await plane.stop();
      throw error;
    }
    return plane;
  }

  private async boot(): Promise<void> {
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    writeFileSync(join(this.dir, 'sa.key'), privateKey.export({ type: 'sec1', format: 'pem' }));
    writeFileSync(join(this.dir, 'tokens.csv'), `${this.token},admin,admin,system:masters\n`);
    this.etcdUrl = `http://127.0.0.1:${await freePort()}`;
    const peer = `http://127.0.0.1:${await freePort()}`;
    this.etcd = this.launch('etcd', [
      `--data-dir=${join(this.dir, 'etcd')}`,
      `--listen-client-urls=${this.etcdUrl}`,
      `--advertise-client-urls=${this.etcdUrl}`,
      `--listen-peer-urls=${peer}`,
      `--initial-advertise-peer-urls=${peer}`,
      `--initial-cluster=default=${peer}`,
      '--unsafe-no-fsync',
    ]);
    this.url = `https://127.0.0.1:${await freePort()}`;
    await this.startApiServer();
    this.writeKubeconfig(this.kubeconfig, this.token);
  }

  private launch(name: string, args: string[]): ChildProcess {
    const program = findProgram(name, this.options.assets);
    const log = openSync(join(this.dir, `${name}.log`), 'a');
    const child = spawn(program, args, { stdio: ['ignore', log, log] });
    closeSync(log);
    return child;
  }

  /** Starts the API server, again after `stopApiServer`, on the same port and data. */
  async startApiServer(): Promise<void> {
    const server = this.launch('kube-apiserver', [
      `--etcd-servers=${this.etcdUrl}`,
      `--cert-dir=${join(this.dir, 'certs')}`,
      `--secure-port=${new URL(this.url).port}`,
      '--bind-address=127.0.0.1',
      '--advertise-address=127.0.0.1',
      '--endpoint-reconciler-type=none',
      `--token-auth-file=${join(this.dir, 'tokens.csv')}`,
      '--authorization-mode=RBAC',
      `--service-account-key-file=${join(this.dir, 'sa.key')}`,
      `--service-account-signing-key-file=${join(this.dir, 'sa.key')}`,
      `--service-account-issuer=${this.url}`,
      '--service-cluster-ip-range=10.0.0.0/24',
      ...(this.options.flags?.(this.dir) ?? []),
    ]);
    this.apiServer = server;
    const answers = (path: string): Promise<boolean> =>
      this.api('GET', path).then(
        ({ ok }) => ok,
        () => false,
      );
    await until('kube-apiserver is ready', async () => {
      if (server.exitCode !== null) {
        throw new Error(
          `kube-apiserver exited:\n${readFileSync(join(this.dir, 'kube-apiserver.log'), 'utf8').slice(-2000)}`,
        );
      }
      if (!existsSync(join(this.dir, 'certs', 'apiserver.key'))) return false;
      this.agent ??= new Agent({ keepAlive: true, ca: readFileSync(this.caFile) });
      return (await answers('/readyz')) && answers('/api/v1/namespaces/default');
    });
  }

  async stopApiServer(): Promise<void> {
    await kill(this.apiServer);
  }

  async stop(): Promise<void> {
    this.agent?.destroy();
    await Promise.all([kill(this.apiServer), kill(this.etcd)]);
    process.off('exit', this.killOnExit);
    rmSync(this.dir, { recursive: true, force: true });
  }

  writeKubeconfig(path: string, token: string, namespace = 'default'): string {
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name: 'local', cluster: { server: this.url, 'certificate-authority': this.caFile } }],
      users: [{ name: 'user', user: { token } }],
      contexts: [{ name: 'local', context: { cluster: 'local', user: 'user', namespace } }],
      'current-context': 'local',
    };
    writeFileSync(path, JSON.stringify(config), { mode: 0o600 });
    return path;
  }

  /** One request as the administrator. A string body is sent as it is; any other as JSON. */
  api(method: string, path: string, body?: unknown, contentType = 'application/json'): Promise<Answer> {
    const headers = { authorization: `Bearer ${this.token}`, 'content-type': contentType };
    return new Promise((resolve, reject) => {
      const call = request(this.url + path, { method, headers, agent: this.agent }, (response) => {
        const chunks: Buffer[] = [];
        response.on('data', (chunk: Buffer) => chunks.push(chunk)).on('error', reject);
        response.on('end', () => {
          const text = Buffer.concat(chunks).toString();
          const status = response.statusCode ?? 0;
          const parsed: unknown = text.startsWith('{') ? JSON.parse(text) : { message: text };
          resolve({ status, ok: status < 300, text, body: parsed, warnings: response.headersDistinct.warning ?? [] });
        });
      });
      call.on('error', reject).end(typeof body === 'string' || body === undefined ? body : JSON.stringify(body));
    });
  }

  /** Creates a CRD, waits until it is served, and returns the URL path of its objects. */
  async installCrd(crd: CrdLike): Promise<string> {
    const answer = await this.api('POST', CRDS, crd);
    if (!answer.ok) throw new Error(`the server refused the CRD: ${answer.text}`);
    const collection = collectionOf(crd);
    await until(`${collection} is served`, async () => (await this.api('GET', collection)).ok);
    return collection;
  }

  /** Runs kubectl or helm against this control plane. */
  run(program: string, args: string[], input = ''): Promise<Finished> {
    const env = { ...process.env, KUBECONFIG: this.kubeconfig, KUBECACHEDIR: join(this.dir, 'cache') };
    return new Promise((resolve) => {
      const child = execFile(
        findProgram(program, this.options.assets),
        args,
        { env, maxBuffer: 1 << 28 },
        (_error, stdout, stderr) => resolve({ status: child.exitCode, stdout, stderr }),
      );
      child.stdin?.on('error', () => {}).end(input);
    });
  }
}
