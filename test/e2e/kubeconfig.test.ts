// Each row's kubeconfig is given to kubectl and to our client, and a loopback server must see the same request from both.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import { connect, createServer as createTcpServer } from 'node:net';
import { delimiter, join } from 'node:path';
import { afterAll, afterEach, expect, test, vi } from 'vitest';
import { stringify } from 'yaml';
import { findProgram } from '../../scripts/programs.js';
import { DAY_MS, issueCa, issueLeaf } from '../../src/sources/certs/index.js';
import { Cluster } from '../../src/sources/cluster/index.js';
import { scratch } from '../support/cli.js';

const ca = await issueCa(Date.now());
const otherCa = await issueCa(Date.now());
const serving = await issueLeaf(ca, ['127.0.0.1', '0.0.0.0', 'api.test'], Date.now(), DAY_MS);
const client = await issueLeaf(ca, ['client.test'], Date.now(), DAY_MS);
const base64 = (text) => Buffer.from(text).toString('base64');

let seen = {};
let throttled = 0;
function answer({ url, headersDistinct, socket }, response) {
  if (url.startsWith('/busy') && throttled++ === 0) return response.writeHead(429, { 'retry-after': '1' }).end();
  const identity = Object.entries(headersDistinct).filter(([name]) => /^(authorization|impersonate-)/.test(name));
  Object.assign(seen, Object.fromEntries(identity.map(([name, values]) => [name, values.join()])));
  seen.path = url.split('?')[0];
  if (socket.getPeerX509Certificate?.()) seen.certificate = socket.getPeerX509Certificate().subjectAltName;
  if (socket.servername === 'api.test') seen.serverName = socket.servername;
  response.writeHead(200, { 'content-type': 'application/json' }).end('{"gitVersion":"v1.34.3"}');
}

const servers = [];
async function listen(server) {
  servers.push(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}
const tls = await listen(createHttpsServer({ ...serving, requestCert: true, rejectUnauthorized: false }, answer));
const plain = await listen(createHttpServer(answer));

/** Whatever a proxy is asked for, it leads to the TLS server above. */
function tunnel(socket) {
  const upstream = connect(tls, '127.0.0.1');
  socket.pipe(upstream).pipe(socket);
  for (const end of [socket, upstream]) end.on('error', () => {});
}
const httpProxy = await listen(
  createHttpServer().on('connect', ({ headers }, socket) => {
    seen.proxy = headers['proxy-authorization'] ?? 'http';
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    tunnel(socket);
  }),
);
const socksProxy = await listen(
  createTcpServer(async (socket) => {
    await once(socket, 'data');
    socket.write(Buffer.from([5, 0]));
    await once(socket, 'data');
    seen.proxy = 'socks';
    socket.write(Buffer.from([5, 0, 0, 1, 127, 0, 0, 1, 0, 0]));
    tunnel(socket);
  }),
);
afterAll(() => {
  for (const server of servers) server.close();
});
afterEach(() => {
  vi.unstubAllEnvs();
});

const SERVER = `https://127.0.0.1:${tls}`;
/** The same server. Go never proxies a loopback address, and does not count this as one. */
const PROXIABLE = { server: `https://0.0.0.0:${tls}` };
const PROXY = `http://127.0.0.1:${httpProxy}`;
const NO_CA = { 'certificate-authority-data': undefined };
const TOKEN = { authorization: 'Bearer t' };
const V1 = 'client.authentication.k8s.io/v1';

function config({ cluster = {}, user = { token: 't' }, name = 'main', ...more } = {}) {
  return {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster: { server: SERVER, 'certificate-authority-data': base64(ca.cert), ...cluster } }],
    users: [{ name, user }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    'current-context': name,
    ...more,
  };
}

/** Keeps what it is told, and prints the status in its first argument. */
const PLUGIN = `#!/bin/sh
printf %s "$KUBERNETES_EXEC_INFO" > "$HOME/exec-info"
[ "$1" = fail ] && exit 3
printf '{"apiVersion":"%s","kind":"ExecCredential","status":%s}' "\${VERSION:-${V1}}" "$1"
`;
const exec = (status, more = {}) => ({
  apiVersion: V1,
  command: './plugin',
  args: [typeof status === 'string' ? status : JSON.stringify(status)],
  interactiveMode: 'IfAvailable',
  ...more,
});
const execInfo = (spec = {}, apiVersion = V1) => ({
  execInfo: { apiVersion, kind: 'ExecCredential', spec: { interactive: false, ...spec } },
});

const FILES = {
  'ca.crt': ca.cert,
  'client.crt': client.cert,
  'client.key': client.key,
  token: 'from-file\n',
  plugin: PLUGIN,
};
const CERTIFICATE = { certificate: 'DNS:client.test' };
const CERTIFICATE_FILES = { 'client-certificate': 'client.crt', 'client-key': 'client.key' };
const main = config();
const second = config({ name: 'second', user: { token: 'second' } });
const SECOND = { authorization: 'Bearer second' };

// `files` are KUBECONFIG, in order. With no `sees`, both must fail.
const ROWS = {
  'a token': { sees: TOKEN },
  'unused entries that are incomplete': {
    files: [
      {
        ...main,
        contexts: [{ name: 'half', context: { namespace: 'a' } }, { name: 'bare' }, ...main.contexts],
        clusters: [{ name: 'half', cluster: { server: '' } }, { name: 'bare', cluster: null }, ...main.clusters],
        users: [{ name: 'half', user: { tokenFile: 'gone', 'token-file': 'gone' } }, { name: 'bare' }, ...main.users],
      },
    ],
    sees: TOKEN,
  },
  'unknown fields': { cluster: { colour: 'blue' }, preferences: { colors: true }, sees: TOKEN },
  'YAML with a BOM and CRLF': { files: [`\ufeff${stringify(main).replaceAll('\n', '\r\n')}`], sees: TOKEN },
  'YAML in UTF-16': { files: [Buffer.from(`\ufeff${stringify(main)}`, 'utf16le')], sees: TOKEN },
  'a repeated key': { files: [`current-context: old\n${stringify(main)}`], sees: TOKEN },

  'the first current-context': { files: [second, main], sees: SECOND },
  'the first entry of a name': { files: [main, config({ user: { token: 'later', as: 'bob' } })], sees: TOKEN },
  'entries spread over files': {
    files: ['', { 'current-context': 'main', users: null }, { users: main.users }, { ...main, users: [] }],
    sees: TOKEN,
  },
  '--context': { files: [main, second], context: 'second', sees: SECOND },
  '--kubeconfig before KUBECONFIG': { flagFile: second, sees: SECOND },
  'KUBECONFIG before ~/.kube/config': { homeFile: second, sees: TOKEN },
  '~/.kube/config': { files: [], homeFile: second, sees: SECOND },
  'a context that is not there': { context: 'typo' },

  'a CA file': { cluster: { ...NO_CA, 'certificate-authority': 'ca.crt' }, sees: TOKEN },
  'a bundle of CAs': { cluster: { 'certificate-authority-data': base64(otherCa.cert + ca.cert) }, sees: TOKEN },
  "the server's own certificate as the CA": {
    cluster: { 'certificate-authority-data': base64(serving.cert) },
    sees: TOKEN,
  },
  'the wrong CA': { cluster: { 'certificate-authority-data': base64(otherCa.cert) } },
  'no CA': { cluster: NO_CA },
  'insecure-skip-tls-verify': { cluster: { ...NO_CA, 'insecure-skip-tls-verify': true }, sees: TOKEN },
  'insecure-skip-tls-verify with a CA': { cluster: { 'insecure-skip-tls-verify': true } },
  'a CA as a file and as data': { cluster: { 'certificate-authority': 'ca.crt' } },
  'a token and a password': { user: { token: 't', username: 'ann', password: 'p' } },
  'a key as a file and as data': { user: { ...CERTIFICATE_FILES, 'client-key-data': base64(client.key) } },
  'the wrong CA and NODE_TLS_REJECT_UNAUTHORIZED': {
    cluster: { 'certificate-authority-data': base64(otherCa.cert) },
    env: { NODE_TLS_REJECT_UNAUTHORIZED: '0' },
  },
  'the wrong CA and NODE_TLS_REJECT_UNAUTHORIZED, through a proxy': {
    cluster: { 'certificate-authority-data': base64(otherCa.cert), 'proxy-url': PROXY },
    env: { NODE_TLS_REJECT_UNAUTHORIZED: '0' },
  },
  SSL_CERT_FILE: { cluster: NO_CA, env: { SSL_CERT_FILE: '$HOME/ca.crt' }, sees: TOKEN },
  SSL_CERT_DIR: {
    cluster: NO_CA,
    user: CERTIFICATE_FILES,
    env: { SSL_CERT_DIR: '/gone:$HOME' },
    sees: CERTIFICATE,
  },
  'SSL_CERT_FILE, through a proxy': {
    cluster: { ...NO_CA, 'proxy-url': PROXY },
    env: { SSL_CERT_FILE: '$HOME/ca.crt' },
    sees: { ...TOKEN, proxy: 'http' },
  },
  'SSL_CERT_FILE beside the wrong CA': {
    cluster: { 'certificate-authority-data': base64(otherCa.cert) },
    env: { SSL_CERT_FILE: '$HOME/ca.crt' },
  },
  ...Object.fromEntries(
    ['http://', ''].map((scheme) => [
      `insecure-skip-tls-verify sends no credential to "${scheme}"`,
      { cluster: { ...NO_CA, server: `${scheme}127.0.0.1:${plain}`, 'insecure-skip-tls-verify': true }, sees: {} },
    ]),
  ),
  'tls-server-name': { cluster: { 'tls-server-name': 'api.test' }, sees: { ...TOKEN, serverName: 'api.test' } },
  'the wrong tls-server-name': { cluster: { 'tls-server-name': 'other.test' } },
  'a server with a path': { cluster: { server: `${SERVER}/k8s/c-1/` }, sees: { ...TOKEN, path: '/k8s/c-1/version' } },
  'kubectl proxy, which is sent no credential': {
    cluster: { ...NO_CA, server: `http://127.0.0.1:${plain}` },
    sees: {},
  },
  'kubectl proxy with no user': { cluster: { ...NO_CA, server: `http://127.0.0.1:${plain}` }, users: null, sees: {} },
  'a server with no scheme': { cluster: { ...NO_CA, server: `127.0.0.1:${plain}` }, sees: {} },
  'a 429 with Retry-After': { cluster: { server: `${SERVER}/busy` }, sees: { ...TOKEN, path: '/busy/version' } },

  tokenFile: { user: { tokenFile: 'token' }, sees: { authorization: 'Bearer from-file' } },
  'tokenFile before token': { user: { token: 't', tokenFile: 'token' }, sees: { authorization: 'Bearer from-file' } },
  'token for a tokenFile that is gone': { user: { token: 't', tokenFile: 'gone' }, sees: TOKEN },
  'only a tokenFile that is gone': { user: { tokenFile: 'gone' } },
  'a password': { user: { username: 'ann', password: 'p:w' }, sees: { authorization: `Basic ${base64('ann:p:w')}` } },
  'certificate files': { user: CERTIFICATE_FILES, sees: CERTIFICATE },
  'certificate data and a token': {
    user: { token: 't', 'client-certificate-data': base64(client.cert), 'client-key-data': base64(client.key) },
    sees: { ...TOKEN, ...CERTIFICATE },
  },
  impersonation: {
    user: { token: 't', as: 'bob', 'as-uid': '7', 'as-groups': ['a', 'b'], 'as-user-extra': { 'x.io/y': ['1', '2'] } },
    sees: {
      ...TOKEN,
      'impersonate-user': 'bob',
      'impersonate-uid': '7',
      'impersonate-group': 'a,b',
      'impersonate-extra-x.io%2fy': '1,2',
    },
  },
  'an OIDC token that is still good': (() => {
    const token = ['{"alg":"none"}', '{"exp":4102444800}', 'x'].map((part) => Buffer.from(part).toString('base64url'));
    const settings = { 'client-id': 'c', 'idp-issuer-url': SERVER, 'id-token': token.join('.') };
    return {
      user: { 'auth-provider': { name: 'oidc', config: settings } },
      sees: { authorization: `Bearer ${token.join('.')}` },
    };
  })(),

  'a plugin': { user: { exec: exec({ token: 't' }) }, sees: { ...TOKEN, ...execInfo() } },
  'a v1beta1 plugin with env': {
    user: {
      exec: exec(
        { token: 't' },
        { apiVersion: `${V1}beta1`, interactiveMode: undefined, env: [{ name: 'VERSION', value: `${V1}beta1` }] },
      ),
    },
    sees: { ...TOKEN, ...execInfo({}, `${V1}beta1`) },
  },
  'a plugin that asks about the cluster': {
    cluster: {
      ...NO_CA,
      'certificate-authority': 'ca.crt',
      extensions: [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'x' } }],
    },
    user: { exec: exec({ token: 't' }, { provideClusterInfo: true, env: null }) },
    sees: {
      ...TOKEN,
      ...execInfo({
        cluster: { server: SERVER, 'certificate-authority-data': base64(ca.cert), config: { audience: 'x' } },
      }),
    },
  },
  'a plugin that gives a certificate': {
    user: { exec: exec({ clientCertificateData: client.cert, clientKeyData: client.key }) },
    sees: { ...CERTIFICATE, ...execInfo() },
  },
  'a token before a plugin': { user: { token: 't', exec: exec('fail') }, sees: TOKEN },
  'a certificate before a plugin': { user: { ...CERTIFICATE_FILES, exec: exec('fail') }, sees: CERTIFICATE },
  'a plugin that fails': { user: { exec: exec('fail') } },
  'a plugin that gives nothing': { user: { exec: exec({}) } },
  'a plugin that is not installed': { user: { exec: exec({}, { command: './gone' }) } },
  'a plugin that needs a terminal': { user: { exec: exec({ token: 't' }, { interactiveMode: 'Always' }) } },

  'proxy-url': { cluster: { 'proxy-url': PROXY }, sees: { ...TOKEN, proxy: 'http' } },
  'proxy-url with a password': {
    cluster: { 'proxy-url': PROXY.replace('//', '//ann:p%40ss@') },
    sees: { ...TOKEN, proxy: `Basic ${base64('ann:p@ss')}` },
  },
  'a SOCKS proxy-url': {
    cluster: { 'proxy-url': `socks5://127.0.0.1:${socksProxy}` },
    user: CERTIFICATE_FILES,
    sees: { ...CERTIFICATE, proxy: 'socks' },
  },
  'proxy-url before the variables': {
    cluster: { ...PROXIABLE, 'proxy-url': `socks5://127.0.0.1:${socksProxy}` },
    env: { HTTPS_PROXY: PROXY, NO_PROXY: '*' },
    sees: { ...TOKEN, proxy: 'socks' },
  },
  ...Object.fromEntries(
    [
      [{ HTTPS_PROXY: PROXY }, 'http'],
      [{ https_proxy: `127.0.0.1:${httpProxy}` }, 'http'],
      [{ HTTPS_PROXY: `socks5://127.0.0.1:${socksProxy}`, https_proxy: PROXY }, 'socks'],
      [{ HTTP_PROXY: PROXY, ALL_PROXY: PROXY }, undefined],
      [{ HTTPS_PROXY: PROXY, NO_PROXY: '*' }, undefined],
      [{ HTTPS_PROXY: PROXY, no_proxy: 'a.test, 0.0.0.0/8' }, undefined],
      [{ HTTPS_PROXY: PROXY, NO_PROXY: `0.0.0.0:${tls}` }, undefined],
      [{ HTTPS_PROXY: PROXY, NO_PROXY: '0.0.0.0:1,10.0.0.0/8,.0' }, 'http'],
    ].map(([env, proxy], index) => [
      `proxy variables ${index}: ${Object.keys(env)}`,
      { cluster: PROXIABLE, env, sees: { ...TOKEN, proxy } },
    ]),
  ),
  'no proxy for loopback': { env: { HTTPS_PROXY: PROXY }, sees: TOKEN },
};

test.each(Object.entries(ROWS))('%s', async (_name, { files, flagFile, homeFile, context, env, sees, ...parts }) => {
  const configs = Object.fromEntries((files ?? [config(parts)]).map((file, index) => [`config-${index}`, file]));
  const dir = scratch({ ...FILES, ...configs, flag: flagFile ?? '', '.kube/config': homeFile ?? main });
  chmodSync(join(dir, 'plugin'), 0o755);
  const paths = Object.keys(configs).map((name) => join(dir, name));
  for (const name of Object.keys(process.env)) if (/_proxy$|^KUBERNETES_/i.test(name)) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries({ HOME: dir, KUBECONFIG: paths.join(delimiter), ...env }))
    vi.stubEnv(name, value.replace('$HOME', dir));
  const kubeconfig = flagFile && join(dir, 'flag');

  async function observe(call) {
    [seen, throttled] = [{}, 0];
    const info = join(dir, 'exec-info');
    rmSync(info, { force: true });
    const error = await call();
    if (error) return { error: String(error) };
    return { ...seen, execInfo: existsSync(info) ? JSON.parse(readFileSync(info, 'utf8')) : undefined };
  }
  const flags = Object.entries({ kubeconfig, context }).flatMap(([name, value]) => (value ? `--${name}=${value}` : []));
  const expected = sees ? { path: '/version', ...sees } : { error: expect.any(String) };
  const kubectl = () => new Promise((resolve) => execFile(findProgram('kubectl'), ['version', ...flags], resolve));
  expect(await observe(kubectl), 'kubectl').toEqual(expected);
  const ours = () =>
    Cluster.connect({ kubeconfig, context })
      .then((cluster) => cluster.request('GET', '/version'))
      .then(
        () => undefined,
        (error) => error,
      );
  expect(await observe(ours), 'statusgate').toEqual(expected);
});
