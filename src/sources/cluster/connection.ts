// How requests reach one API server, as kubectl's would. The client library supplies proxy agents and auth providers.
import { readFileSync } from 'node:fs';
import type { OutgoingHttpHeaders } from 'node:http';
import type { RequestOptions } from 'node:https';
import {
  checkServerIdentity,
  createSecureContext,
  type PeerCertificate,
  type SecureContext,
  type SecureContextOptions,
} from 'node:tls';
import { urlToHttpOptions } from 'node:url';
import type { KubeConfig } from '@kubernetes/client-node';
import { ExecPlugin } from './exec-plugin.js';
import type { ClusterEntry, KubeContext, UserEntry } from './kubeconfig.js';
import { proxyFromEnvironment } from './proxy.js';
import { systemCas } from './system-cas.js';

export interface ServerConnection {
  server: string;
  /** The namespace of the kubeconfig context or of the pod. */
  namespace: string;
  /** The agent, TLS settings and credentials for one request. */
  requestOptions(): Promise<RequestOptions & { headers: OutgoingHttpHeaders }>;
  /** Call it on a 401. */
  expireCredential(): void;
  /** The name of the kubeconfig context. A pod has none. */
  contextName: string | undefined;
  /** The same route to the server, with none of the user's credentials. */
  anonymous(): Promise<ServerConnection>;
}

/** Loading the library takes most of a second and 70 MB, so a connection that needs neither does without it. */
async function libraryFor(server: string, proxy?: string, authProvider?: unknown): Promise<KubeConfig | undefined> {
  if (!proxy && !authProvider) return undefined;
  const config = new (await import('@kubernetes/client-node')).KubeConfig();
  // Go leaves it to a SOCKS proxy to resolve the server's name.
  const proxyUrl = proxy?.replace(/^socks5:/, 'socks5h:');
  // The library takes plain HTTP, such as `kubectl proxy` serves, only with `skipTLSVerify`.
  const skipTLSVerify = server.startsWith('http:');
  config.loadFromClusterAndUser({ name: 'cluster', server, proxyUrl, skipTLSVerify }, { name: 'user', authProvider });
  return config;
}

/** A certificate or a key. One in a file rotates, so each request reads it. */
function pemOf(file: string | undefined, data: string | undefined): Buffer | undefined {
  if (file) return readFileSync(file);
  return data ? Buffer.from(data, 'base64') : undefined;
}

function impersonationHeaders(user: UserEntry | undefined): OutgoingHttpHeaders {
  if (!user?.as) return {};
  const extras = Object.entries(user['as-user-extra']).map(([key, values]) => [
    `impersonate-extra-${encodeURIComponent(key)}`,
    values,
  ]);
  return {
    'impersonate-user': user.as,
    'impersonate-group': user['as-groups'],
    ...(user['as-uid'] && { 'impersonate-uid': user['as-uid'] }),
    ...Object.fromEntries(extras),
  };
}

/** A token in a file rotates, so each request reads it. `token` stands in while the file cannot be read. */
function tokenOf({ token, tokenFile, 'token-file': otherSpelling }: UserEntry): string | undefined {
  const file = tokenFile ?? otherSpelling;
  try {
    return file ? readFileSync(file, 'utf8').trim() : token;
  } catch (error) {
    if (!token) throw error;
    return token;
  }
}

/** As with kubectl, any other credential is used in place of the plugin. */
function pluginOf(user: UserEntry | undefined, cluster: ClusterEntry): ExecPlugin | undefined {
  const others = ['token', 'tokenFile', 'username', 'client-certificate', 'client-certificate-data'] as const;
  return user?.exec && !others.some((key) => user[key]) ? new ExecPlugin(user.exec, cluster) : undefined;
}

/** Parsing the system's CAs takes tens of milliseconds, so that is done again only for a new client certificate. */
function trusting(ca: string[]): (options: SecureContextOptions) => SecureContext {
  let last: { identity: string; context: SecureContext } | undefined;
  return (options) => {
    const identity = `${options.cert}${options.key}`;
    if (last?.identity !== identity) last = { identity, context: createSecureContext({ ...options, ca }) };
    return last.context;
  };
}

export async function connectTo(context: KubeContext): Promise<ServerConnection> {
  const { cluster, namespace = 'default' } = context;
  const { server, 'insecure-skip-tls-verify': insecure, 'tls-server-name': servername } = cluster;
  // As with kubectl, no credential goes over plain HTTP.
  const url = new URL(server);
  const isTls = url.protocol === 'https:';
  const user = isTls ? context.user : undefined;
  const plugin = pluginOf(user, cluster);
  const proxy = context.inPod ? undefined : (cluster['proxy-url'] ?? proxyFromEnvironment(url));
  const library = await libraryFor(server, proxy, user?.['auth-provider']);
  const expectedName = servername ?? urlToHttpOptions(url).hostname ?? '';
  const hasCa = cluster['certificate-authority'] ?? cluster['certificate-authority-data'];
  const system = isTls && !insecure && !hasCa ? trusting(systemCas()) : undefined;
  return {
    server,
    namespace,
    async requestOptions() {
      const credential = await plugin?.credential();
      const token = credential?.token || (user && tokenOf(user));
      const request = {
        headers: { ...impersonationHeaders(context.user), ...(token && { authorization: `Bearer ${token}` }) },
        auth: user?.username && `${user.username}:${user.password ?? ''}`,
        agent: false,
        ca: pemOf(cluster['certificate-authority'], cluster['certificate-authority-data']),
        cert:
          credential?.clientCertificateData || pemOf(user?.['client-certificate'], user?.['client-certificate-data']),
        key: credential?.clientKeyData || pemOf(user?.['client-key'], user?.['client-key-data']),
        // Left unset, NODE_TLS_REJECT_UNAUTHORIZED would decide.
        rejectUnauthorized: !insecure,
        ...(servername && { servername }),
        // Go trusts any certificate in the bundle, and not only a root.
        allowPartialTrustChain: true,
        // The library's SOCKS agent would check a server that has only an IP address against `localhost`.
        checkServerIdentity: (_host: string, peer: PeerCertificate) => checkServerIdentity(expectedName, peer),
      };
      await library?.applyToHTTPSOptions(request);
      return system ? { ...request, secureContext: system(request) } : request;
    },
    expireCredential: () => plugin?.expire(),
    contextName: context.name,
    anonymous: () => connectTo({ ...context, user: undefined }),
  };
}
