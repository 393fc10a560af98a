// The Events for a verdict. More people can read an Event than the log, and they take it for statusgate's own word.

import { API_VERSION, describeViolation, type PolicySet, type Violation } from '../../../engine/policy/index.js';
import { apiVersionOf, oneLine } from '../../../model/index.js';
import { EVENT_MESSAGE_LIMIT, type KubeEvent, type ObjectReference } from '../../../sources/cluster/index.js';
import type { VerdictSummary, WriteSummary } from './answer.js';
import { exemptionOf, ruleOf } from './response.js';

export interface EventSettings {
  /** Whether callers must show a certificate. If not, anyone can have made up every word of a review. */
  authenticated?: boolean;
  policies?: Pick<PolicySet, 'policies'>;
}

function targetOf({ kind, name, namespace, objectUid }: WriteSummary): ObjectReference {
  const apiVersion = apiVersionOf(kind);
  // For a Namespace, a review's `namespace` is the object's own name, though it is cluster-scoped.
  const scope = apiVersion === 'v1' && kind.kind === 'Namespace' ? '' : namespace;
  return { apiVersion, kind: kind.kind, name, namespace: scope || undefined, uid: objectUid || undefined };
}

/** A broken rule in the policy's own words: its path and its plain message. */
function describeRule({ policy, rule, error }: Violation, set: EventSettings['policies']): string {
  const written = set?.policies.find(({ name }) => name === policy)?.rules.find(({ id }) => id === rule);
  const message = error === undefined ? oneLine(written?.message ?? 'failed the rule') : 'could not evaluate the rule';
  return describeViolation({ policy, rule, field: written?.path ?? '', message });
}

export function eventsOf(
  { write, violations, exemptions }: VerdictSummary,
  { authenticated, policies }: EventSettings,
): KubeEvent[] {
  const what = authenticated ? `a write by ${write.user}` : 'a write';
  const about = (policy: string, topic: string, said: string): Omit<KubeEvent, 'type' | 'reason'> => {
    const text = authenticated ? said : `${said}; statusgate's log has the user and the details`;
    return {
      target: targetOf(write),
      standIn: authenticated ? undefined : { apiVersion: API_VERSION, kind: 'StatusPolicy', name: policy },
      topic,
      // A message that will be cut starts with the names of its rules.
      message: text.length <= EVENT_MESSAGE_LIMIT ? text : `(${topic}) ${text}`,
    };
  };
  const events = exemptions.map((use): KubeEvent => {
    const topic = exemptionOf(use);
    const text = `exempted ${what} from ${use.rule}: ${use.reason} (${topic})`;
    return { type: 'Normal', reason: 'StatusWriteExempted', ...about(use.policy, topic, text) };
  });
  const denied = violations.deny;
  if (!denied[0]) return events;
  const causes = authenticated
    ? denied.map(describeViolation)
    : [...new Set(denied.map((violation) => describeRule(violation, policies)))];
  const topic = [...new Set(denied.map(ruleOf))].join(', ');
  const text = `denied ${what}: ${causes.join('; ')}`;
  return [{ type: 'Warning', reason: 'StatusWriteDenied', ...about(denied[0].policy, topic, text) }, ...events];
}
