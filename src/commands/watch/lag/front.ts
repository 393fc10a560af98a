// How a command reaches the proxy in front of a cluster. The proxy holds the user's credentials, so it listens on
// loopback only, with TLS, and uses them only for a request that has the random token from the command's kubeconfig.

import { spawn } from 'node:child_process';
import { randomBytes, timingSafeEqual } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { issueForLocalhost } from '../../../sources/certs/index.js';
import type { Cluster } from '../../../sources/cluster/index.js';
import type { ProxyOptions } from './proxy.js';

export type ProxyFront = Omit<ProxyOptions, 'tap'>;

/** Its input closes when this process dies, even of SIGKILL. */
const GUARD = 'read -r line; rm -rf -- "$1"';

/** A folder that only this user can read. It is removed when the process ends, if not before. */
export function privateScratch(): { path: string; remove(): void } {
  const path = mkdtempSync(join(tmpdir(), 'statusgate-'));
  const guard = spawn('/bin/sh', ['-c', GUARD, 'statusgate-guard', path], {
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  guard.on('error', () => {}).unref();
  const remove = (): void => {
    process.off('exit', remove);
    rmSync(path, { recursive: true, force: true });
    guard.stdin?.destroy();
  };
  process.on('exit', remove);
  return { path, remove };
}

export const base64 = (text: string): string => Buffer.from(text).toString('base64');

export function writeKubeconfig(
  file: string,
  {
    name = 'statusgate',
    namespace,
    cluster,
    user,
  }: { name?: string; namespace?: string; cluster: object; user: object },
): string {
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster }],
    users: [{ name, user }],
    contexts: [{ name, context: { cluster: name, user: name, namespace } }],
    'current-context': name,
  };
  writeFileSync(file, JSON.stringify(config, null, 2), { mode: 0o600 });
  return file;
}

/** `kubeconfigAt` writes the command's kubeconfig into a folder, once the proxy's port is known. */
export async function clusterFront({
  connection,
}: Cluster): Promise<ProxyFront & { kubeconfigAt(folder: string, port: number): string }> {
  const [{ ca, ...tls }, anonymous] = await Promise.all([issueForLocalhost(), connection.anonymous()]);
  const token = randomBytes(32).toString('base64url');
  const expected = Buffer.from(`Bearer ${token}`);
  return {
    tls,
    async authenticate({ headers: { authorization } }) {
      if (!authorization) return undefined;
      const given = Buffer.from(authorization);
      const ownToken = given.length === expected.length && timingSafeEqual(given, expected);
      return { credential: authorization, connection: ownToken ? connection : anonymous, ownToken };
    },
    kubeconfigAt: (folder, port) =>
      writeKubeconfig(join(folder, 'kubeconfig'), {
        // A script may name the context.
        name: connection.contextName,
        namespace: connection.namespace,
        cluster: { server: `https://127.0.0.1:${port}`, 'certificate-authority-data': base64(ca) },
        user: { token },
      }),
  };
}
