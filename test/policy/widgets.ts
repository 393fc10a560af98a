// Policies and objects for tests that care about one feature at a time.
import { compilePolicies } from '../../src/engine/policy/index.js';

export const MATCH = { group: 'example.com', kind: 'Widget', resource: 'widgets' };
export const NOW = Date.parse('2030-06-01T00:00:00Z');

/** Rules get the ids r0, r1 and so on, unless they have their own. */
export function policyDocument(spec, { kind = 'StatusPolicy', name = 'p' } = {}) {
  const rules = spec.rules?.map((rule, index) => ({ id: `r${index}`, ...rule }));
  const body = kind === 'StatusPolicyOverride' ? spec : { match: [MATCH], ...spec, rules };
  return { apiVersion: 'statusgate.dev/v1', kind, metadata: { name }, spec: body };
}

export function compile(documents, settings?) {
  return compilePolicies(
    documents.map((value) => ({ value })),
    settings,
  );
}

export function withStatus(status, name = 'w') {
  return { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name }, ...(status && { status }) };
}

/** The verdict on a change of status; a null `old` is a create. */
export function judge(spec, old, status, write = {}, options?) {
  const oldObject = old === null ? null : withStatus(old);
  return compile([policyDocument(spec)]).review({ object: withStatus(status), oldObject, now: NOW, ...write }, options);
}

export const fieldsOf = ({ violations }) => violations.map(({ field }) => field);
export const rulesOf = ({ violations }) => violations.map(({ rule }) => rule);
