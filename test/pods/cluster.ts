// The cluster that the tests are pointed at, and the images that its nodes can run.
import { execFile } from 'node:child_process';
import { Agent, request } from 'node:https';
import { KubeConfig } from '@kubernetes/client-node';
import { expect } from 'vitest';
import { CRDS, collectionOf, until } from '../../scripts/control-plane.js';
import { findProgram } from '../../scripts/programs.js';
import { MERGE, succeeds } from '../support/rollout.js';

const { KUBECONFIG, PODS_IMAGE, PODS_RELEASED_IMAGE, PODS_RELEASED_CHART, PODS_RESTART_API_SERVER } = process.env;
if (!KUBECONFIG || !PODS_IMAGE)
  throw new Error(
    'test:pods installs and removes statusgate with its CRDs, and may restart the API server. Set KUBECONFIG to that of ' +
      'a cluster that you can throw away, and PODS_IMAGE to the REPOSITORY:TAG of this checkout. See docs/testing.md.',
  );
if (Boolean(PODS_RELEASED_IMAGE) !== Boolean(PODS_RELEASED_CHART))
  throw new Error('Set both PODS_RELEASED_IMAGE and PODS_RELEASED_CHART, or neither.');

function imageValues(name) {
  const [, repository, tag] = /^([^@]+):([\w.-]+)$/.exec(name) ?? [];
  if (!tag) throw new Error(`the image ${name} is not named REPOSITORY:TAG`);
  return { repository, tag };
}

export const IMAGE = imageValues(PODS_IMAGE);
export const RELEASED = PODS_RELEASED_IMAGE && { image: imageValues(PODS_RELEASED_IMAGE), chart: PODS_RELEASED_CHART };
export const RESTART_API_SERVER = PODS_RESTART_API_SERVER;

const config = new KubeConfig();
config.loadFromFile(KUBECONFIG);
const credentials = {};
await config.applyToHTTPSOptions(credentials);
const { ca, cert, key, servername, rejectUnauthorized } = credentials;
const agent = new Agent({ ca, cert, key, servername, rejectUnauthorized, keepAlive: true });

/** One request. If the server does not answer, the status is 0. */
export function api(method, path, body?, contentType = method === 'PATCH' ? MERGE : 'application/json') {
  const headers = { ...credentials.headers, 'content-type': contentType };
  const options = { method, headers, agent, signal: AbortSignal.timeout(60_000) };
  return new Promise((resolve) => {
    const fail = ({ message }) => resolve({ status: 0, ok: false, text: message, body: {} });
    const call = request(config.getCurrentCluster().server + path, options, (response) => {
      const chunks = [];
      response.on('data', (chunk) => chunks.push(chunk)).on('error', fail);
      response.on('end', () => {
        const [status, text] = [response.statusCode, Buffer.concat(chunks).toString()];
        resolve({ status, ok: status < 300, text, body: text.startsWith('{') ? JSON.parse(text) : {} });
      });
    });
    call.on('error', fail).end(JSON.stringify(body));
  });
}

export const get = async (path) => (await succeeds(api('GET', path))).body;
export const patch = (path, body) => succeeds(api('PATCH', path, body));
export const jsonPatch = (path, steps) => succeeds(api('PATCH', path, steps, 'application/json-patch+json'));
export const apply = (path, object) =>
  succeeds(api('PATCH', `${path}?fieldManager=test&force=true`, object, 'application/apply-patch+yaml'));

export function run(program, args, input = '') {
  return new Promise((resolve) => {
    const child = execFile(findProgram(program), args, (_, stdout, stderr) =>
      resolve({ status: child.exitCode, stdout, stderr }),
    );
    child.stdin.on('error', () => {}).end(input);
  });
}

/** Like `until`, at a pace that a small cluster does not notice. */
export const eventually = (what, probe, timeoutMs = 180_000) =>
  until(what, async () => (await probe()) || new Promise((resolve) => setTimeout(resolve, 250)), timeoutMs);

const made = [];

/** Fails if the object is there already, since it is then someone else's. */
export async function createForTests(collection, object) {
  await succeeds(api('POST', collection, object));
  made.unshift(`${collection}/${object.metadata.name}`);
}

/** For what the chart makes and leaves behind. */
export async function claimForTests(path) {
  expect((await api('GET', path)).status, `${path} must not exist`).toBe(404);
  made.unshift(path);
}

export async function installCrd(crd) {
  await createForTests(CRDS, crd);
  await eventually(`${crd.metadata.name} is served`, async () => (await api('GET', collectionOf(crd))).ok);
}

export async function removeWhatTestsMade() {
  for (const path of made.splice(0)) await api('DELETE', path);
}
