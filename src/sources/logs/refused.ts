// The writes that validation, admission or authorization refused. Their events need no bodies.

import type { RefusedWrite, WriteInfo } from '../../engine/history/index.js';
import { textAt } from '../../engine/history/index.js';
import { fieldOf, type KubeObject } from '../../model/index.js';

const REFUSING_CODES = new Set([400, 403, 413, 422]);
/** The API server's words, whatever code the webhook chose. */
const BY_WEBHOOK = /admission webhook "([^"]*)" denied the request|failed calling webhook "([^"]*)"/;
const BY_POLICY = /ValidatingAdmissionPolicy '([^']*)'/;

/** Undefined for a conflict, a missing object or an overloaded server, which say nothing against the write. */
export function refusalOf(event: KubeObject, code: number, write: WriteInfo): RefusedWrite | undefined {
  const message = textAt(event, 'responseStatus', 'message') || textAt(event, 'responseObject', 'message');
  const webhook = BY_WEBHOOK.exec(message)?.slice(1).join('');
  if (webhook === undefined && !REFUSING_CODES.has(code)) return undefined;
  const forbidden = fieldOf(event.annotations, 'authorization.k8s.io/decision') === 'forbid';
  // The server puts a webhook's name before each key of its audit annotations.
  const denied = textAt(event, 'annotations', `${webhook}/denied`);
  // A refusal may quote the object, as that of a patch that does not apply does.
  const mayQuoteSecret = textAt(event, 'objectRef', 'resource') === 'secrets' && !forbidden;
  return {
    ...write,
    verb: textAt(event, 'verb'),
    subresource: textAt(event, 'objectRef', 'subresource'),
    code,
    refusedBy: webhook ?? BY_POLICY.exec(message)?.[1] ?? (forbidden ? 'authorization' : 'the API server'),
    rules: denied === '' ? [] : denied.split(/, ?/),
    message: mayQuoteSecret ? '' : message,
  };
}
