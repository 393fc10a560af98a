import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { Cluster } from '../../src/sources/cluster/index.js';
import { scratch } from './cli.js';

/**
 * A loopback server that stands in for an API server until the test ends, for faults that a real one cannot be made
 * to show on demand. `handle(url, response, request)` answers; if it returns an object, that is sent as JSON.
 * Credentials are sent only to a server with a `keyPair`.
 */
export async function fakeApi(handle, keyPair?) {
  const answer = (request, response) => {
    const body = handle(new URL(request.url ?? '', 'http://fake'), response, request);
    if (body) response.writeHead(body.kind === 'Status' ? body.code : 200).end(JSON.stringify(body));
  };
  const server = keyPair ? createTlsServer(keyPair, answer) : createServer(answer);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  const url = `${keyPair ? 'https' : 'http'}://127.0.0.1:${server.address().port}`;
  const kubeconfig = join(scratch({ config: kubeconfigFor(url) }), 'config');
  return { url, kubeconfig, cluster: await Cluster.connect({ kubeconfig }) };
}

export function kubeconfigFor(server, user = { token: 'secret' }, name = 'fake') {
  return {
    clusters: [{ name, cluster: { server, 'insecure-skip-tls-verify': true } }],
    users: [{ name, user }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    'current-context': name,
  };
}

export const failure = (code, message) => ({ kind: 'Status', code, message });
