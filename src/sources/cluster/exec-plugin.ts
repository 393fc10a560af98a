// A credential plugin. The client library's gets no KUBERNETES_EXEC_INFO and no terminal, and runs again for each request
// unless its credential has an expiry time.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import * as v from 'valibot';
import { oneLine } from '../../model/index.js';
import type { ClusterEntry, ExecEntry } from './kubeconfig.js';

const optional = v.nullish(v.string(), '');
const outputSchema = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    status: v.object({
      token: optional,
      clientCertificateData: optional,
      clientKeyData: optional,
      expirationTimestamp: optional,
    }),
  }),
  v.check(({ status }) => Boolean(status.token || (status.clientCertificateData && status.clientKeyData))),
);

type ExecCredential = v.InferOutput<typeof outputSchema>['status'];

function clusterInfo(cluster: ClusterEntry): object {
  const caFile = cluster['certificate-authority'];
  return {
    server: cluster.server,
    'tls-server-name': cluster['tls-server-name'],
    'insecure-skip-tls-verify': cluster['insecure-skip-tls-verify'] || undefined,
    'certificate-authority-data': caFile ? readFileSync(caFile, 'base64') : cluster['certificate-authority-data'],
    'proxy-url': cluster['proxy-url'],
    'disable-compression': cluster['disable-compression'] || undefined,
    config: cluster.extensions.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension ?? null,
  };
}

export class ExecPlugin {
  /** Requests made while the plugin runs all wait for that one run. */
  private latest: Promise<ExecCredential> | undefined;
  private expiresAt = Number.POSITIVE_INFINITY;

  constructor(
    private readonly exec: ExecEntry,
    private readonly cluster: ClusterEntry,
  ) {}

  credential(): Promise<ExecCredential> {
    if (this.latest && Date.now() < this.expiresAt) return this.latest;
    this.expiresAt = Number.POSITIVE_INFINITY;
    this.latest = this.run().then(
      (credential) => {
        this.expiresAt = Date.parse(credential.expirationTimestamp) || Number.MAX_SAFE_INTEGER;
        return credential;
      },
      (error: Error) => {
        this.latest = undefined;
        throw new Error(`the credential plugin ${this.exec.command} ${error.message}`);
      },
    );
    return this.latest;
  }

  /** Forgets a credential that the server has refused. A run under way is left to end. */
  expire(): void {
    if (Number.isFinite(this.expiresAt)) this.expiresAt = 0;
  }

  private async run(): Promise<ExecCredential> {
    const { apiVersion, command = '', args, env, installHint, interactiveMode, provideClusterInfo } = this.exec;
    const interactive = interactiveMode !== 'Never' && isatty(0);
    if (interactiveMode === 'Always' && !interactive) throw new Error('needs a terminal (interactiveMode: Always)');
    const spec = { cluster: provideClusterInfo ? clusterInfo(this.cluster) : undefined, interactive };
    const child = spawn(command, args, {
      env: {
        ...process.env,
        ...Object.fromEntries(env.map(({ name, value = '' }) => [name, value])),
        KUBERNETES_EXEC_INFO: JSON.stringify({ kind: 'ExecCredential', apiVersion, spec }),
      },
      // Its standard error is how it asks the user to log in.
      stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
    });
    // A plugin that hangs must neither keep this process alive nor outlive it.
    const kill = (): void => void child.kill();
    process.on('exit', kill);
    child.unref();
    (child.stdout as Socket).unref();
    const [[status, signal], output] = await Promise.all([once(child, 'close'), text(child.stdout)])
      .catch(({ code }: NodeJS.ErrnoException) => {
        throw new Error(`cannot be started (${code})${installHint ? `: ${oneLine(installHint)}` : ''}`);
      })
      .finally(() => process.off('exit', kill));
    if (status !== 0) throw new Error(`failed with ${signal ?? `exit status ${status}`}`);
    // The output may hold a secret, so no error quotes it.
    const parsed = v.safeParse(outputSchema, output);
    if (!parsed.success) throw new Error('printed no ExecCredential with a token, or a certificate and its key');
    return parsed.output.status;
  }
}
