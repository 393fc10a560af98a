import { type Action, describeViolation, type Verdict, type Violation } from '../policy/index.js';
import type { AdmissionRequest } from './request.js';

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
    };
  };
  warnings?: string[];
  auditAnnotations?: Record<string, string>;
}

/** How many of one rule's violations are spelt out in an answer or in the log. */
const SHOWN_FOR_EACH_RULE = 20;
const LONGEST_MESSAGE = 1024;
/** Past this many characters in all, the API server cuts each warning to 256, which would lose the rule's name. */
const WARNING_BUDGET = 4096;
const WARNING_SUMMARY_ROOM = 256;

export const ruleOf = ({ policy, rule }: Violation): string => `${policy}/${rule}`;

/** The API server silently drops a warning that holds a control character. */
function oneLine(text: string): string {
  const cut = text.length > LONGEST_MESSAGE ? `${text.slice(0, LONGEST_MESSAGE - 3)}...` : text;
  return cut.replace(/[\p{Cc}\p{Cs}]+/gu, ' ');
}

/** The violations with this action, bounded in number and length. Every broken rule is among them. */
export function shown({ violations }: Verdict, action: Action): Violation[] {
  const byRule = new Map<string, Violation[]>();
  for (const violation of violations) {
    if (violation.action !== action) continue;
    const group = byRule.get(ruleOf(violation));
    if (group) group.push(violation);
    else byRule.set(ruleOf(violation), [violation]);
  }
  return [...byRule.values()].flatMap((group) =>
    group.slice(0, SHOWN_FOR_EACH_RULE).map((violation, index) => {
      const hidden = index === SHOWN_FOR_EACH_RULE - 1 ? group.length - SHOWN_FOR_EACH_RULE : 0;
      const message = oneLine(violation.message) + (hidden > 0 ? `, and ${hidden} more like it` : '');
      return { ...violation, field: oneLine(violation.field), message };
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

function warningsFor(violations: Violation[]): string[] {
  const all = violations.map(describeViolation);
  if (all.join('').length <= WARNING_BUDGET) return all;
  let room = WARNING_BUDGET - WARNING_SUMMARY_ROOM;
  const fitting = all.filter(({ length }) => {
    room -= length;
    return room >= 0;
  });
  const rules = new Set(violations.slice(fitting.length).map(ruleOf));
  return [...fitting, `further warnings were left out (${[...rules].join(', ')})`.slice(0, WARNING_SUMMARY_ROOM)];
}

/** The keys have no `/` and the values are strings: the API server drops or refuses anything else. */
function annotationsFor({ violations, exemptions }: Verdict): Record<string, string> {
  const rules = (action: Action): string[] => violations.filter((found) => found.action === action).map(ruleOf);
  const lists = {
    denied: rules('deny'),
    warned: rules('warn'),
    audited: rules('audit'),
    exemptions: exemptions.map(({ policy, exemption }) => `${policy}/${exemption}`),
  };
  return Object.fromEntries(
    Object.entries(lists).flatMap(([key, names]) => (names.length > 0 ? [[key, [...new Set(names)].join(',')]] : [])),
  );
}

export function respond(request: AdmissionRequest, verdict: Verdict): AdmissionResponse {
  const response: AdmissionResponse = { uid: request.uid, allowed: verdict.allowed };
  if (verdict.violations.length === 0 && verdict.exemptions.length === 0) return response;
  if (!verdict.allowed) response.status = denial(request, shown(verdict, 'deny'));
  const warnings = warningsFor(shown(verdict, 'warn'));
  if (warnings.length > 0) response.warnings = warnings;
  response.auditAnnotations = annotationsFor(verdict);
  return response;
}

export function respondUnusable(uid: string, problem: string): AdmissionResponse {
  return { uid, allowed: false, status: { code: 400, reason: 'BadRequest', message: `malformed review: ${problem}` } };
}

/** When judging itself failed. An HTTP error would fail open, so this is a verdict: the one a broken rule would give. */
export function respondFailed(uid: string, cause: string, enforcing: boolean): AdmissionResponse {
  const message = oneLine(`statusgate could not judge this write: ${cause}`);
  return enforcing
    ? { uid, allowed: false, status: { code: 500, reason: 'InternalError', message } }
    : { uid, allowed: true, warnings: [message] };
}
