// From the text of an AdmissionReview to its answer, with no server, log or metrics. It runs on any thread.

import {
  type Action,
  type Attempt,
  type Context,
  denyingRules,
  type ExemptionUse,
  type PolicySet,
  reviewUnread,
  type UnjudgedRule,
  type Verdict,
  type VersionGap,
  type Violation,
  type Write,
} from '../../../engine/policy/index.js';
import { distinctBy, fieldOf, type GroupKind } from '../../../model/index.js';
import { parseBody } from './parse.js';
import { type AdmissionRequest, nameIn, readRequest } from './request.js';
import {
  type AdmissionResponse,
  exemptionOf,
  isPlain,
  respond,
  respondFailed,
  respondUnusable,
  reviewText,
  ruleOf,
  shown,
} from './response.js';

/** What may be logged of a write. It holds neither object. */
export interface WriteSummary extends Omit<AdmissionRequest, 'object' | 'oldObject' | 'userInfo' | 'sentIn'> {
  user: string;
  objectUid: string;
}

/** A verdict, cut down to what is logged and counted. */
export interface VerdictSummary {
  write: WriteSummary;
  violations: Record<Action, Violation[]>;
  /** One use of each. */
  exemptions: ExemptionUse[];
  /** One violation for each broken rule. */
  broken: Violation[];
  /** Whether a rule ended in an error. */
  erred: boolean;
}

/** Plain data of bounded size, so that it is cheap to pass between threads. */
export interface Answer {
  /** The AdmissionReview to send back, as JSON. */
  text: string;
  allowed: boolean;
  /** Absent if every rule was judged, none was broken and no exemption was used. */
  report?: VerdictSummary;
  /** Absent if every rule was judged. */
  unjudged?: UnjudgedRule[];
  /** Set if the review had a uid but nothing to judge. */
  malformed?: true;
  /** Set if judging itself failed. */
  failure?: { write: WriteSummary; error: Error };
  /** Set if an attempt was stopped, so that more time could change the answer. */
  unfinished?: true;
}

function summaryOf({ object, oldObject: _, sentIn: _sentIn, userInfo, ...rest }: AdmissionRequest): WriteSummary {
  return { ...rest, user: nameIn(userInfo.username), objectUid: nameIn(fieldOf(object?.metadata, 'uid')) };
}

function reportOf(request: AdmissionRequest, verdict: Verdict): VerdictSummary {
  const { violations, exemptions } = verdict;
  return {
    write: summaryOf(request),
    violations: { deny: shown(verdict, 'deny'), warn: shown(verdict, 'warn'), audit: shown(verdict, 'audit') },
    exemptions: distinctBy(exemptions, exemptionOf),
    broken: distinctBy(violations, ruleOf),
    erred: violations.some(({ error }) => error !== undefined),
  };
}

function answerOf(response: AdmissionResponse): Answer {
  return { text: reviewText(response), allowed: response.allowed };
}

function mayDeny({ policies }: PolicySet, { kind }: AdmissionRequest): boolean {
  const isMatched = (match: GroupKind): boolean => match.kind === '*' || match.kind === kind.kind;
  return policies.some((policy) => policy.matches.some(isMatched) && denyingRules(policy).length > 0);
}

function answerWith(
  body: string,
  policies: PolicySet,
  context: Context,
  reviewWrite: (write: Write, request: AdmissionRequest) => Verdict,
): Answer {
  const request = readRequest(parseBody(body));
  if ('problem' in request) return { ...answerOf(respondUnusable(request.uid, request.problem)), malformed: true };
  const { uid, object, oldObject, subResource: subresource, kind, sentIn, userInfo, dryRun } = request;
  if (!object) return answerOf({ uid, allowed: true });
  try {
    const verdict = reviewWrite(
      { object, oldObject, subresource, kind, sentIn, userInfo, dryRun, context, now: Date.now() },
      request,
    );
    const answer = answerOf(respond(request, verdict));
    if (!isPlain(verdict)) answer.report = reportOf(request, verdict);
    if (verdict.unjudged.length > 0) answer.unjudged = verdict.unjudged;
    return answer;
  } catch (thrown) {
    const error = thrown as Error;
    const response = respondFailed(uid, error.message, mayDeny(policies, request));
    return { ...answerOf(response), failure: { write: summaryOf(request), error } };
  }
}

/** With no `attempt`, it takes as long as the rules do. Throws an HttpError if the body holds no review to answer. */
export function answerReview(
  body: string,
  policies: PolicySet,
  context: Context,
  attempt?: Attempt,
  gaps?: readonly VersionGap[],
): Answer {
  let stopped = false;
  const noting: Attempt | undefined =
    attempt &&
    ((work, denies) => {
      const ended = attempt(work, denies);
      stopped ||= !ended;
      return ended;
    });
  const answer = answerWith(body, policies, context, (write) =>
    policies.review({ ...write, gaps }, { attempt: noting, routeCreates: true }),
  );
  if (stopped) answer.unfinished = true;
  return answer;
}

/** For a review whose objects there was no time to read, given the text without them. */
export function answerUnread(envelope: string, set: PolicySet, context: Context, gaps?: readonly VersionGap[]): Answer {
  return answerWith(envelope, set, context, (write, { name, namespace }) =>
    reviewUnread(set.policies, { ...write, gaps, object: { metadata: { name, namespace }, ...write.object } }),
  );
}
