// Puts the proxy where a test expects its API server: on its port, with its certificate. The server moves to another
// port, and trusts one more CA, from which the proxy gets a twin of each client certificate that it is shown.

import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer, isIPv6 } from 'node:net';
import { join, resolve } from 'node:path';
import type { TLSSocket } from 'node:tls';
import { cached } from '../../../model/index.js';
import { issueCa, issueForUser, type KeyPair } from '../../../sources/certs/index.js';
import { Cluster } from '../../../sources/cluster/index.js';
import { base64, type ProxyFront, writeKubeconfig } from '../lag/front.js';

export interface EnvtestFront {
  /** Where the test expects the server. */
  host: string;
  port: number;
  /** The flags for the real server. */
  args: string[];
  /** The real server, as an administrator. Its certificate may not exist until it has started. */
  connect(): Promise<Cluster>;
  proxyFront(): Promise<ProxyFront>;
}

/** As in Go, the last one counts. */
function flagValue(args: readonly string[], name: string): string | undefined {
  const at = args.findLastIndex((arg) => arg === `--${name}` || arg.startsWith(`--${name}=`));
  return args[at] === `--${name}` ? args[at + 1] : args[at]?.slice(name.length + 3);
}

async function freePort(host: string): Promise<number> {
  const server = createServer().listen(0, host);
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** `folder` is for this server's files. */
export async function envtestFront(args: readonly string[], cwd: string, folder: string): Promise<EnvtestFront> {
  const flag = (name: string): string | undefined => flagValue(args, name) || undefined;
  const read = (file: string): string => readFileSync(resolve(cwd, file), 'utf8');
  const port = Number(flag('secure-port'));
  const certDir = flag('cert-dir');
  const certFile = flag('tls-cert-file') ?? (certDir && join(certDir, 'apiserver.crt'));
  const keyFile = flag('tls-private-key-file') ?? (certDir && join(certDir, 'apiserver.key'));
  if (!port || !certFile || !keyFile) throw new Error('it was not given --secure-port and --cert-dir, as envtest does');
  const bound = flag('bind-address') ?? '0.0.0.0';
  const host = ['0.0.0.0', '::'].includes(bound) ? '127.0.0.1' : bound;

  const [ca, realPort] = await Promise.all([issueCa(Date.now()), freePort(host)]);
  const clientCaFile = flag('client-ca-file');
  const clientCa = clientCaFile ? read(clientCaFile) : '';
  const bothCas = join(folder, 'client-ca.crt');
  writeFileSync(bothCas, `${clientCa}\n${ca.cert}`);

  let kubeconfigs = 0;
  const connectWith = (pair?: KeyPair): Promise<Cluster> => {
    const cluster = {
      server: `https://${isIPv6(host) ? `[${host}]` : host}:${realPort}`,
      'certificate-authority': resolve(cwd, certFile),
    };
    const user = pair ? { 'client-certificate-data': base64(pair.cert), 'client-key-data': base64(pair.key) } : {};
    return Cluster.connect({
      kubeconfig: writeKubeconfig(join(folder, `kubeconfig-${++kubeconfigs}`), { cluster, user }),
    });
  };
  const connectAs = async (user: string, groups: readonly string[]): Promise<Cluster> =>
    connectWith(await issueForUser(ca, user, groups, Date.now()));

  return {
    host,
    port,
    args: [...args, `--secure-port=${realPort}`, `--client-ca-file=${bothCas}`],
    connect: () => connectAs('statusgate', ['system:masters']),
    async proxyFront() {
      const anonymous = await connectWith();
      const twins = new Map<string, Promise<Cluster>>();
      const subjects = new WeakMap<TLSSocket, { CN?: string; O?: string | string[] } | undefined>();
      return {
        // With no CA of its own, Node would trust the system's.
        tls: {
          cert: read(certFile),
          key: read(keyFile),
          ca: clientCa || ca.cert,
          requestCert: true,
          rejectUnauthorized: false,
        },
        async authenticate(request) {
          const socket = request.socket as TLSSocket;
          if (!subjects.has(socket)) subjects.set(socket, socket.getPeerCertificate().subject as { CN?: string });
          const subject = subjects.get(socket);
          const { authorization = '' } = request.headers;
          if (!subject?.CN || !socket.authorized)
            return subject && !authorization
              ? undefined
              : { credential: authorization, connection: anonymous.connection };
          const [user, groups] = [subject.CN, [subject.O ?? []].flat()];
          const credential = JSON.stringify([user, groups]);
          return {
            credential,
            connection: (await cached(twins, credential, () => connectAs(user, groups))).connection,
          };
        },
      };
    },
  };
}
