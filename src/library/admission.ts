// `statusgate/admission`: the webhook's answer, for a server of your own.

import { answerReview } from '../commands/serve/admission/answer.js';
import type { AdmissionResponse } from '../commands/serve/index.js';
import { ONLY_GATES } from '../engine/admission/index.js';
import { type KubeObject, stringifyJson } from '../model/index.js';
import { compiledSets, type Policies } from './policies.js';

export type { AdmissionResponse };

/** Takes an AdmissionReview, or its JSON. What is no review throws an error whose `statusCode` is 400. */
export function respond(
  policies: Policies,
  review: string | object,
  context: readonly KubeObject[] = [],
): { apiVersion: string; kind: 'AdmissionReview'; response: AdmissionResponse } {
  const set = compiledSets.get(policies);
  if (!set?.policies.length) throw new TypeError(set ? ONLY_GATES : 'respond() needs the result of loadPolicies()');
  return JSON.parse(answerReview(typeof review === 'string' ? review : stringifyJson(review), set, context).text);
}
