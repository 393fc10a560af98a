import {
  type Action,
  describeViolation,
  type ExemptionUse,
  moreLikeIt,
  type UnjudgedCause,
  type UnjudgedRule,
  type Verdict,
  type Violation,
} from '../../../engine/policy/index.js';
import { type GroupKind, groupBy, truncate } from '../../../model/index.js';
import { type AdmissionRequest, API_VERSION } from './request.js';

export interface AdmissionResponse {
  uid: string;
  allowed: boolean;
  status?: {
    code: number;
    reason: string;
    message: string;
    details?: {
      name: string;
      group: string;
      kind: string;
      causes: { reason: string; field: string; message: string }[];
      /** With code 429. The API server passes it on as the header `Retry-After`. */
      retryAfterSeconds?: number;
    };
  };
  warnings?: string[];
  auditAnnotations?: Record<string, string>;
}

/** How many of one rule's violations are spelt out in an answer or in the log. */
const SHOWN_FOR_EACH_RULE = 20;
const LONGEST_MESSAGE = 1024;
/**
 * Past this many characters in all, the API server cuts each warning to 256, and drops those that still do not fit.
 * Its own warnings and those of other webhooks count too, so it may cut ours however few they are.
 */
const WARNING_BUDGET = 4096;
const CUT_WARNING = 256;

/** The shortest wait that can be asked for. client-go tries again ten times, so it rides out ten seconds. */
const RETRY_AFTER_SECONDS = 1;
const WHY_UNJUDGED: Record<UnjudgedCause, string> = {
  time: 'ran out of time',
  overload: 'the webhook is overloaded',
  context: 'the context has not been listed yet',
  version: "the policy does not fit the object's version",
};

export const ruleOf = ({ policy, rule }: Pick<Violation, 'policy' | 'rule'>): string => `${policy}/${rule}`;
export const exemptionOf = ({ policy, exemption }: ExemptionUse): string => `${policy}/${exemption}`;

/** The API server silently drops a warning that holds a control character. */
function headerSafe(text: string): string {
  return truncate(text, LONGEST_MESSAGE).replace(/[\p{Cc}\p{Cs}]+/gu, ' ');
}

/** The violations with this action, bounded in number and length. Every broken rule is among them. */
export function shown({ violations }: Verdict, action: Action): Violation[] {
  const withAction = violations.filter((violation) => violation.action === action);
  return [...groupBy(withAction, ruleOf).values()].flatMap((group) =>
    group.slice(0, SHOWN_FOR_EACH_RULE).map((violation, index) => {
      const rest = index === SHOWN_FOR_EACH_RULE - 1 ? group.slice(SHOWN_FOR_EACH_RULE) : [];
      const hidden = rest.reduce((sum, { omitted = 0 }) => sum + 1 + omitted, 0);
      const message = headerSafe(violation.message) + (hidden > 0 ? moreLikeIt(hidden) : '');
      return { ...violation, field: headerSafe(violation.field), message };
    }),
  );
}

function denial({ name, kind }: AdmissionRequest, violations: Violation[]): AdmissionResponse['status'] {
  // For a 422 kubectl prints only the causes, so each must name its rule.
  const causes = violations.map((violation) => ({
    reason: violation.reason,
    field: violation.field,
    message: describeViolation({ ...violation, field: '' }),
  }));
  const message = violations.map(describeViolation).join('; ');
  return { code: 422, reason: 'Invalid', message, details: { name, group: kind.group, kind: kind.kind, causes } };
}

/** One line for each cause, no longer than `limit`. */
function describeUnjudged(rules: readonly UnjudgedRule[], limit: number): string[] {
  return [...groupBy(rules, ({ cause, remedy }) => remedy ?? WHY_UNJUDGED[cause])].map(([why, group]) =>
    truncate(`not judged: ${why} (${group.map(ruleOf).join(', ')})`, limit),
  );
}

/** The caller is asked to send the write again. */
function tryAgain(
  message: string,
  name = '',
  { group, kind }: GroupKind = { group: '', kind: '' },
): AdmissionResponse['status'] {
  const details = { name, group, kind, causes: [], retryAfterSeconds: RETRY_AFTER_SECONDS };
  return { code: 429, reason: 'TooManyRequests', message, details };
}

/** The write may be valid, so the caller is asked to send it again, unless that could not help. */
function notJudged({ name, kind }: AdmissionRequest, rules: readonly UnjudgedRule[]): AdmissionResponse['status'] {
  const message = describeUnjudged(rules, LONGEST_MESSAGE).join('; ');
  if (rules.some(({ cause }) => cause === 'version')) return { code: 500, reason: 'InternalError', message };
  return tryAgain(message, name, kind);
}

/** One that the API server may cut starts with its rule's name. */
function warningOf(violation: Violation): string {
  const text = describeViolation(violation);
  const name = `(${ruleOf(violation)})`;
  return text.length <= CUT_WARNING ? text : `${name} ${text.slice(0, -name.length - 1)}`;
}

function warningsFor(violations: Violation[], budget: number): string[] {
  // The last are dropped first, so the first warning of every rule comes before any second one.
  const firsts = [...groupBy(violations, ruleOf).values()].flatMap((group) => group.slice(0, 1));
  const ordered = [...new Set([...firsts, ...violations])];
  const all = ordered.map(warningOf);
  if (all.join('').length <= budget) return all;
  let room = budget - CUT_WARNING;
  const fitting = all
    .map((text) => truncate(text, CUT_WARNING))
    .filter(({ length }) => {
      room -= length;
      return room >= 0;
    });
  const rules = new Set(ordered.slice(fitting.length).map(ruleOf));
  if (rules.size === 0) return fitting;
  return [...fitting, truncate(`further warnings were left out (${[...rules].join(', ')})`, CUT_WARNING)];
}

/** The keys have no `/` and the values are strings: the API server drops or refuses anything else. */
function annotationsFor({ violations, exemptions, unjudged }: Verdict): Record<string, string> {
  const rules = (action: Action): string[] => violations.filter((found) => found.action === action).map(ruleOf);
  const lists = {
    denied: rules('deny'),
    warned: rules('warn'),
    audited: rules('audit'),
    unjudged: unjudged.map(ruleOf),
    exemptions: exemptions.map(exemptionOf),
  };
  return Object.fromEntries(
    Object.entries(lists).flatMap(([key, names]) => (names.length > 0 ? [[key, [...new Set(names)].join(',')]] : [])),
  );
}

/** Whether there is nothing to say of a write but that it is allowed. */
export function isPlain({ violations, exemptions, unjudged }: Verdict): boolean {
  return violations.length === 0 && exemptions.length === 0 && unjudged.length === 0;
}

export function respond(request: AdmissionRequest, verdict: Verdict): AdmissionResponse {
  const response: AdmissionResponse = { uid: request.uid, allowed: verdict.allowed };
  if (isPlain(verdict)) return response;
  const denied = shown(verdict, 'deny');
  const mayDeny = verdict.unjudged.filter(({ action }) => action === 'deny');
  if (!verdict.allowed) response.status = denied.length > 0 ? denial(request, denied) : notJudged(request, mayDeny);
  const cannotDeny = verdict.unjudged.filter(({ action }) => action !== 'deny');
  const notices = describeUnjudged(cannotDeny, CUT_WARNING);
  const warnings = [...notices, ...warningsFor(shown(verdict, 'warn'), WARNING_BUDGET - notices.join('').length)];
  if (warnings.length > 0) response.warnings = warnings;
  response.auditAnnotations = annotationsFor(verdict);
  return response;
}

export function respondUnusable(uid: string, problem: string): AdmissionResponse {
  return { uid, allowed: false, status: { code: 400, reason: 'BadRequest', message: `malformed review: ${problem}` } };
}

/** When judging itself failed. An HTTP error would fail open, so a write that a rule might deny is refused. */
export function respondFailed(uid: string, cause: string, enforcing: boolean): AdmissionResponse {
  const message = headerSafe(`statusgate could not judge this write: ${cause}`);
  return enforcing
    ? { uid, allowed: false, status: { code: 500, reason: 'InternalError', message } }
    : { uid, allowed: true, warnings: [message] };
}

/**
 * For a replica that lacks a policy object which the API server was told is in force. It is a refusal and no HTTP error,
 * since under `failurePolicy: Ignore` an error would let the write through.
 */
export function respondBehind(uid: string): AdmissionResponse {
  const status = tryAgain("not judged: this replica has not caught up with the cluster's policies");
  return { uid, allowed: false, status };
}

/** The AdmissionReview to send back, as JSON. */
export function reviewText(response: { uid: string; allowed: boolean; status?: object }): string {
  return JSON.stringify({ apiVersion: API_VERSION, kind: 'AdmissionReview', response });
}
