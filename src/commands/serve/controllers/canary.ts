// Measures enforcement from the API server's side: a dry run that the server must bring to the webhook, and see refused.

import type { Logger } from 'pino';
import { stringAt } from '../../../model/index.js';
import type { Cluster, NamespacedName } from '../../../sources/cluster/index.js';
import { parseBody } from '../admission/parse.js';
import type { Body } from '../admission/receive.js';
import { readRequest } from '../admission/request.js';
import { reviewText } from '../admission/response.js';
import type { Metrics } from '../metrics.js';
import type { Runnable } from './manager.js';
import { WorkLoop } from './work-loop.js';

/** The canary's entry in the webhook configuration selects this label, whose value is the ConfigMap's name. */
const LABEL = 'statusgate.dev/canary';
const REFUSAL = 'statusgate refuses its canary, which shows that the API server reaches it';
const INTERVAL_MS = 30_000;
const RETRY_MS = 5_000;
/** The first pod of a release asks before the Service has an endpoint, which is not worth a line in the log. */
const STARTING_MS = 60_000;
/** The server may wait 30 seconds for a webhook. */
const TIMEOUT_MS = 35_000;

/** The answer to a review of the canary, which is neither logged nor counted. Undefined for any other review. */
export function refuseCanary(body: Body): string | undefined {
  if (typeof body !== 'string' || !body.includes(LABEL)) return undefined;
  const request = readRequest(parseBody(body));
  if ('problem' in request || !request.dryRun || request.kind.kind !== 'ConfigMap') return undefined;
  if (stringAt(request.object, 'metadata', 'labels', LABEL) !== request.name) return undefined;
  return reviewText({ uid: request.uid, allowed: false, status: { code: 403, message: REFUSAL } });
}

/** Why enforcement was not shown, if it was not. */
async function probe(
  cluster: Cluster,
  { namespace, name }: NamespacedName,
  signal: AbortSignal,
): Promise<string | undefined> {
  const labels = { [LABEL]: name, 'app.kubernetes.io/name': 'statusgate' };
  try {
    // RBAC can limit a create to one name only if it is made by server-side apply.
    await cluster.request('PATCH', `/api/v1/namespaces/${namespace}/configmaps/${name}`, {
      body: { apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace, name, labels } },
      query: { dryRun: 'All', fieldManager: 'statusgate' },
      contentType: 'application/apply-patch+yaml',
      timeoutMs: TIMEOUT_MS,
      signal,
    });
    return 'the API server allowed it, so it cannot reach the webhook or is not set to call it';
  } catch (error) {
    const { message } = error as Error;
    return message.includes(REFUSAL) ? undefined : message;
  }
}

/** Every replica runs it, since each may be talking to another API server. */
export function canary(
  cluster: Cluster,
  configMap: NamespacedName,
  { log, metrics }: { log: Logger; metrics: Pick<Metrics, 'enforcing'> },
): Runnable {
  let last: string | undefined;
  let quietUntil = performance.now() + STARTING_MS;
  const loop = new WorkLoop(async (signal) => {
    const cause = await probe(cluster, configMap, signal);
    if (signal.aborted) return 0;
    metrics.enforcing.set(Number(cause === undefined));
    if (cause === undefined) quietUntil = 0;
    if (cause !== last && performance.now() >= quietUntil) {
      if (cause === undefined) log.info('the canary is refused again');
      else log.error({ cause }, 'the canary was not refused');
      last = cause;
    }
    return cause === undefined ? INTERVAL_MS : RETRY_MS;
  });
  return { stopsOnDrain: true, start: (signal) => loop.start(signal) };
}
