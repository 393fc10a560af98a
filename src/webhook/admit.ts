import type { Context, PolicySet } from '../policy/index.js';
import { parseBody } from './parse.js';
import { about, type Recorders, record } from './record.js';
import { type AdmissionRequest, API_VERSION, readRequest } from './request.js';
import { type AdmissionResponse, respond, respondFailed, respondUnusable } from './response.js';

/** `policies` and `context` are replaced whole on a reload, so one review sees one version of each. */
export interface Admission extends Recorders {
  policies: PolicySet;
  context: Context;
}

function mayDeny({ policies }: PolicySet, { kind }: AdmissionRequest): boolean {
  return policies.some(
    ({ matches, rules }) =>
      matches.some((match) => match.kind === '*' || match.kind === kind.kind) &&
      rules.some(({ action }) => action === 'deny'),
  );
}

function judge(request: AdmissionRequest, admission: Admission): AdmissionResponse {
  const { uid, object, oldObject, subResource, kind, userInfo, dryRun } = request;
  if (!object) return { uid, allowed: true };
  const { policies, context, log, metrics } = admission;
  try {
    const write = { object, oldObject, subresource: subResource, kind, userInfo, dryRun, context, now: Date.now() };
    const verdict = policies.review(write);
    record(request, verdict, admission);
    return respond(request, verdict);
  } catch (error) {
    const response = respondFailed(uid, (error as Error).message, mayDeny(policies, request));
    metrics.countError('internal');
    log.error({ ...about(request), allowed: response.allowed, err: error }, 'could not judge a write');
    return response;
  }
}

/** The JSON of the answer to a request body. Throws a Refusal if there is no review in it to answer. */
export function admit(body: string, admission: Admission): string {
  const { metrics } = admission;
  const startedAt = performance.now();
  const request = readRequest(parseBody(body));
  if ('problem' in request) metrics.countError('malformed');
  const response = 'problem' in request ? respondUnusable(request.uid, request.problem) : judge(request, admission);
  metrics.reviews.inc({ verdict: response.allowed ? 'allowed' : 'denied' });
  metrics.duration.observe((performance.now() - startedAt) / 1000);
  return JSON.stringify({ apiVersion: API_VERSION, kind: 'AdmissionReview', response });
}
