// Times requests that are not delayed, through the proxy of `watch --lag` and through `kubectl proxy`, in turns.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { Agent as HttpAgent, request as httpRequest, type IncomingMessage } from 'node:http';
import { Agent, request as httpsRequest, type RequestOptions } from 'node:https';
import { buffer } from 'node:stream/consumers';
import { ControlPlane } from '../scripts/control-plane.js';
import { findProgram } from '../scripts/programs.js';
import { BIN, median, target } from './measure.js';

const SERVICES = '/api/v1/namespaces/default/services';
const [WARM_UP, ROUNDS] = [200, 400];
const REQUESTS: Record<string, (round: number) => { method: string; path: string; body?: string }> = {
  get: () => ({ method: 'GET', path: `${SERVICES}/s0` }),
  'list of 50': () => ({ method: 'GET', path: SERVICES }),
  patch: (round) => ({
    method: 'PATCH',
    path: `${SERVICES}/s0`,
    body: JSON.stringify({ metadata: { labels: { round: String(round) } } }),
  }),
};

const firstLineOf = (child: ChildProcess): Promise<string> =>
  new Promise((resolve, reject) => {
    child.stdout?.once('data', (chunk) => resolve(String(chunk).trim()));
    child.once('exit', (status) => reject(new Error(`${child.spawnargs.join(' ')} ended with status ${status}`)));
  });

async function millisOf(url: string, options: RequestOptions, body?: string): Promise<number> {
  const start = performance.now();
  const call = (url.startsWith('https:') ? httpsRequest : httpRequest)(url, options).end(body);
  const [response] = (await once(call, 'response')) as [IncomingMessage];
  const answer = await buffer(response);
  if (response.statusCode !== 200) throw new Error(`${url}: ${answer}`);
  return performance.now() - start;
}

const plane = await ControlPlane.start();
const env = { ...process.env, KUBECONFIG: plane.kubeconfig };
const children: ChildProcess[] = [];
try {
  for (let at = 0; at < 50; at++)
    await plane.api('POST', SERVICES, { metadata: { name: `s${at}` }, spec: { clusterIP: 'None' } });
  // The kind is matched and lagged, so the proxy reads each list and each write, and the watch follows them.
  const watch = ['watch', '--match', '/Service/services', '--lag', 'own', '--', 'sh', '-c', 'echo "$KUBECONFIG"; cat'];
  const ours = spawn(process.execPath, [BIN, ...watch], { env, stdio: ['pipe', 'pipe', 'ignore'] });
  const theirs = spawn(findProgram('kubectl'), ['proxy', '--port=0'], { env, stdio: ['ignore', 'pipe', 'inherit'] });
  children.push(ours, theirs);
  const [kubeconfig, serving] = await Promise.all([firstLineOf(ours), firstLineOf(theirs)]);
  const { clusters, users } = JSON.parse(readFileSync(kubeconfig, 'utf8'));
  const ca = Buffer.from(clusters[0].cluster['certificate-authority-data'], 'base64');
  const sides = [
    { url: clusters[0].cluster.server, agent: new Agent({ keepAlive: true, ca }), token: users[0].user.token },
    { url: `http://${serving.split(' ').at(-1)}`, agent: new HttpAgent({ keepAlive: true }) },
  ];

  let count = 0;
  for (const [name, make] of Object.entries(REQUESTS)) {
    const times: number[][] = [[], []];
    for (let round = -WARM_UP; round < ROUNDS; round++) {
      for (const at of round % 2 ? [0, 1] : [1, 0]) {
        const { url, agent, token } = sides[at] as (typeof sides)[number];
        const { method, path, body } = make(count++);
        const headers = {
          'content-type': 'application/merge-patch+json',
          ...(token && { authorization: `Bearer ${token}` }),
        };
        const millis = await millisOf(url + path, { method, agent, headers }, body);
        if (round >= 0) times[at]?.push(millis);
      }
    }
    const [lagged = 0, plain = 0] = times.map(median);
    console.log(`${name}: ${lagged.toFixed(2)} ms; through kubectl proxy ${plain.toFixed(2)} ms`);
    target(`time of a ${name}, over kubectl proxy's`, lagged / plain, 'at most', 1.5);
  }
  for (const { agent } of sides) agent.destroy();
  ours.stdin.end();
  await once(ours, 'exit');
} finally {
  for (const child of children) child.kill();
  await plane.stop();
}
