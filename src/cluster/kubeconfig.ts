import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import type { KubeConfig } from '@kubernetes/client-node';
import { parseObjects } from '../input/index.js';

export interface ConnectOptions {
  /** The only file to read, as kubectl's `--kubeconfig`. */
  kubeconfig?: string;
  /** Replaces `current-context`, as kubectl's `--context`. */
  context?: string;
  /** Uses the pod's service account and looks for no file. */
  inPod?: boolean;
}

const SERVICE_ACCOUNT_TOKEN = '/var/run/secrets/kubernetes.io/serviceaccount/token';

export function runsInPod(): boolean {
  return Boolean(process.env.KUBERNETES_SERVICE_HOST) && existsSync(SERVICE_ACCOUNT_TOKEN);
}

function candidateFiles({ kubeconfig, inPod }: ConnectOptions): string[] {
  if (kubeconfig) return [kubeconfig];
  if (inPod) return [];
  const listed = (process.env.KUBECONFIG ?? '').split(delimiter).filter(Boolean);
  return (listed.length > 0 ? listed : [join(homedir(), '.kube', 'config')]).filter((file) => existsSync(file));
}

function addMissing<T extends { name: string }>(merged: T[], entries: T[]): T[] {
  const added = entries.filter(({ name }) => !merged.some((known) => known.name === name));
  merged.push(...added);
  return added;
}

/**
 * Merges one file as kubectl does, where the first to define a name wins. The library's own merge
 * throws on a repeated name and lets the last `current-context` win.
 */
function mergeFile(merged: KubeConfig, part: KubeConfig, file: string, tokenFiles: Map<string, string>): void {
  const [document] = parseObjects(readFileSync(file, 'utf8'));
  if (!document) return;
  part.loadFromFile(file);
  addMissing(merged.clusters, part.clusters);
  addMissing(merged.contexts, part.contexts);
  merged.currentContext ||= part.currentContext;
  const { users } = document as { users?: { name: string; user?: { tokenFile?: string } }[] };
  for (const { name, exec } of addMissing(merged.users, part.users)) {
    const tokenFile = users?.find((entry) => entry.name === name)?.user?.tokenFile;
    if (tokenFile) tokenFiles.set(name, resolve(dirname(file), tokenFile));
    if (exec?.command?.includes('/')) exec.command = resolve(dirname(file), exec.command);
  }
}

/** Finds the cluster as kubectl does: `--kubeconfig`, `KUBECONFIG`, `~/.kube/config`, then the pod's service account. */
export async function loadKubeConfig(options: ConnectOptions): Promise<KubeConfig> {
  const files = candidateFiles(options);
  if (files.length === 0 && !runsInPod()) {
    throw new Error('no cluster is configured: give --kubeconfig, set KUBECONFIG or write ~/.kube/config');
  }
  // This import takes most of a second, so it waits until a cluster is wanted.
  const { KubeConfig } = await import('@kubernetes/client-node');
  const config = new KubeConfig();
  if (files.length === 0) config.loadFromCluster();

  // The library does not know kubectl's `tokenFile`. Such tokens rotate, so each request reads it.
  const tokenFiles = new Map<string, string>();
  config.addAuthenticator({
    isAuthProvider: ({ name }) => tokenFiles.has(name),
    applyAuthentication: async ({ name }, request) => {
      const token = readFileSync(tokenFiles.get(name) ?? '', 'utf8').trim();
      Object.assign(request.headers ?? {}, { Authorization: `Bearer ${token}` });
    },
  });
  for (const file of files) {
    try {
      mergeFile(config, new KubeConfig(), file, tokenFiles);
    } catch (error) {
      throw new Error(`cannot read kubeconfig ${file}: ${(error as Error).message}`);
    }
  }

  const name = options.context ?? config.currentContext;
  const source = `kubeconfig ${files.join(', ')}`;
  if (!name) throw new Error(`${source} has no current-context`);
  if (!config.getContextObject(name)) throw new Error(`${source} has no context named ${name}`);
  config.setCurrentContext(name);
  if (!config.getCurrentCluster()) throw new Error(`${source} lacks the cluster that context ${name} names`);
  // The library applies a cluster's CA only when the context has a user.
  if (!config.getCurrentUser()) config.getCurrentUser = () => ({ name: 'anonymous' });
  return config;
}
