// Finds, merges and reads kubeconfig files as kubectl does.
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import * as v from 'valibot';
import { checkShape, DiagnosticError, suggestOrList } from '../../model/index.js';
import { readDocuments } from '../files/index.js';

export interface ConnectOptions {
  /** The only file to read, as kubectl's `--kubeconfig`. */
  kubeconfig?: string;
  /** Replaces `current-context`, as kubectl's `--context`. */
  context?: string;
  /** Uses the pod's service account and looks for no file. */
  inPod?: boolean;
}

// kubectl writes null for an empty list, and takes null or "" for any field that is not set.
const text = v.pipe(
  v.nullish(v.string(), ''),
  v.transform((value) => value || undefined),
);
const flag = v.nullish(v.boolean(), false);
const listOf = <S extends v.GenericSchema>(item: S) => v.nullish(v.array(item), []);

const clusterSchema = v.object({
  server: text,
  'certificate-authority': text,
  'certificate-authority-data': text,
  'insecure-skip-tls-verify': flag,
  'tls-server-name': text,
  'proxy-url': text,
  'disable-compression': flag,
  extensions: listOf(v.object({ name: text, extension: v.optional(v.unknown()) })),
});

const execSchema = v.object({
  apiVersion: text,
  command: text,
  args: listOf(v.string()),
  env: listOf(v.object({ name: text, value: text })),
  installHint: text,
  interactiveMode: text,
  provideClusterInfo: flag,
});

const userSchema = v.object({
  'client-certificate': text,
  'client-certificate-data': text,
  'client-key': text,
  'client-key-data': text,
  token: text,
  tokenFile: text,
  /** The client library's spelling, which kubectl does not know. */
  'token-file': text,
  username: text,
  password: text,
  as: text,
  'as-uid': text,
  'as-groups': listOf(v.string()),
  'as-user-extra': v.nullish(v.record(v.string(), listOf(v.string())), {}),
  'auth-provider': v.nullish(v.unknown()),
  exec: v.nullish(execSchema),
});

const contextSchema = v.object({ cluster: text, user: text, namespace: text });

const fileSchema = v.object({
  'current-context': text,
  clusters: listOf(v.object({ name: text, cluster: v.nullish(clusterSchema, {}) })),
  users: listOf(v.object({ name: text, user: v.nullish(userSchema, {}) })),
  contexts: listOf(v.object({ name: text, context: v.nullish(contextSchema, {}) })),
});

type KubeconfigFile = v.InferOutput<typeof fileSchema>;
export type ClusterEntry = v.InferOutput<typeof clusterSchema> & { server: string };
export type UserEntry = v.InferOutput<typeof userSchema>;
export type ExecEntry = v.InferOutput<typeof execSchema>;

/** The context in use, with what it names. Every path is absolute. */
export interface KubeContext {
  name?: string;
  cluster: ClusterEntry;
  user?: UserEntry;
  namespace?: string;
  inPod?: true;
}

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

export function runsInPod(): boolean {
  return Boolean(process.env.KUBERNETES_SERVICE_HOST) && existsSync(`${SERVICE_ACCOUNT}/token`);
}

function podContext(): KubeContext {
  const { KUBERNETES_SERVICE_HOST: host = '', KUBERNETES_SERVICE_PORT: port = '443' } = process.env;
  const cluster = v.parse(clusterSchema, { 'certificate-authority': `${SERVICE_ACCOUNT}/ca.crt` });
  const namespace = `${SERVICE_ACCOUNT}/namespace`;
  return {
    cluster: { ...cluster, server: `https://${host.includes(':') ? `[${host}]` : host}:${port}` },
    user: v.parse(userSchema, { tokenFile: `${SERVICE_ACCOUNT}/token` }),
    namespace: existsSync(namespace) ? readFileSync(namespace, 'utf8').trim() : undefined,
    inPod: true,
  };
}

function candidateFiles({ kubeconfig, inPod }: ConnectOptions): string[] {
  if (kubeconfig) return [kubeconfig];
  if (inPod) return [];
  const listed = (process.env.KUBECONFIG ?? '').split(delimiter).filter(Boolean);
  return (listed.length > 0 ? listed : [join(homedir(), '.kube', 'config')]).filter((file) => existsSync(file));
}

function readFile(file: string): KubeconfigFile {
  try {
    const [document = { value: {} }] = readDocuments(file);
    const checked = checkShape(fileSchema, { ...document, syntaxWarnings: [] });
    if (checked.problems) throw new DiagnosticError(checked.problems);
    return withAbsolutePaths(checked.value, dirname(file));
  } catch (error) {
    throw new Error(`cannot read kubeconfig: ${(error as Error).message}`);
  }
}

/** A path is relative to the file that holds it. */
function withAbsolutePaths(config: KubeconfigFile, folder: string): KubeconfigFile {
  for (const { cluster } of config.clusters)
    cluster['certificate-authority'] &&= resolve(folder, cluster['certificate-authority']);
  for (const { user } of config.users) {
    for (const key of ['client-certificate', 'client-key', 'tokenFile'] as const)
      user[key] &&= resolve(folder, user[key]);
    if (user.exec?.command?.includes('/')) user.exec.command = resolve(folder, user.exec.command);
  }
  return config;
}

/** Two settings that kubectl refuses together, since it cannot tell which is meant. */
function conflictIn(cluster: object, user: object | undefined, isTls: boolean): string[] | undefined {
  const settings: Record<string, unknown> = { ...cluster, ...user };
  const pairs = [
    ...['certificate-authority', 'client-certificate', 'client-key'].map((file) => [file, `${file}-data`]),
    ...['username', 'password'].map((basic) => ['token', basic]),
    ['exec', 'auth-provider'],
    ...(isTls ? ['certificate-authority', 'certificate-authority-data'] : []).map((ca) => [
      ca,
      'insecure-skip-tls-verify',
    ]),
  ];
  return pairs.find((pair) => pair.every((key) => settings[key]));
}

/**
 * Reads `--kubeconfig`, else `KUBECONFIG`, else `~/.kube/config`. The first file to define a name wins, and only the
 * entries in use need be complete. With no context, a pod uses its service account.
 */
export function loadKubeContext(options: ConnectOptions): KubeContext {
  const paths = candidateFiles(options);
  const files = paths.map(readFile);
  const source = `kubeconfig ${paths.join(', ')}`;
  const name = options.context || files.find((file) => file['current-context'])?.['current-context'];
  if (!name && runsInPod()) return podContext();
  if (paths.length === 0)
    throw new Error('no cluster is configured: give --kubeconfig, set KUBECONFIG or write ~/.kube/config');
  if (!name) throw new Error(`${source} has no current-context`);

  const contexts = files.flatMap((file) => file.contexts);
  const context = contexts.find((entry) => entry.name === name)?.context;
  if (!context) {
    const known = contexts.flatMap((entry) => entry.name ?? []);
    throw new Error(`${source} has no context named ${name}${suggestOrList(name, known)}`);
  }
  const cluster = files.flatMap((file) => file.clusters).find((entry) => entry.name === context.cluster)?.cluster;
  if (!cluster) throw new Error(`${source} lacks the cluster that context ${name} names`);
  if (!cluster.server) throw new Error(`${source} gives no server for the cluster ${context.cluster}`);
  const server = (cluster.server.includes('://') ? cluster.server : `http://${cluster.server}`).replace(/\/+$/, '');
  if (!URL.canParse(server)) throw new Error(`${source}: the server of the cluster ${context.cluster} is not a URL`);
  const user = files.flatMap((file) => file.users).find((entry) => entry.name === context.user)?.user;
  const conflict = conflictIn(cluster, user, new URL(server).protocol === 'https:');
  if (conflict) throw new Error(`${source}: the context ${name} has both ${conflict.join(' and ')}; remove one`);
  return { name, cluster: { ...cluster, server }, user, namespace: context.namespace };
}
