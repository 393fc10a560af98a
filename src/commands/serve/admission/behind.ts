// The answer of a replica that lacks a policy object which the API server was told is in force.
import { envelopeOf } from './envelope.js';
import { parseBody } from './parse.js';
import type { Body } from './receive.js';
import { API_VERSION, readRequest } from './request.js';
import type { AdmissionResponse } from './response.js';

/** It is a refusal and no HTTP error, since under `failurePolicy: Ignore` an error would let the write through. */
export async function answerBehind(body: Body): Promise<string> {
  const { uid } = readRequest(parseBody(typeof body === 'string' ? body : await envelopeOf(body)));
  const message = "not judged: this replica has not caught up with the cluster's policies";
  const details = { name: '', group: '', kind: '', causes: [], retryAfterSeconds: 1 };
  const response: AdmissionResponse = {
    uid,
    allowed: false,
    status: { code: 429, reason: 'TooManyRequests', message, details },
  };
  return JSON.stringify({ apiVersion: API_VERSION, kind: 'AdmissionReview', response });
}
