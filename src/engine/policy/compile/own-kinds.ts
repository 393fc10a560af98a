// The kinds that a policy from a cluster may not judge. Denying writes to them could stop an administrator from
// removing the policy, or the monitor from electing a leader.
import type { GroupKind } from '../../../model/index.js';
import type { MatchSpec } from '../format/schema.js';

export const OWN_KINDS: readonly (GroupKind & { resource: string })[] = [
  { group: 'statusgate.dev', kind: 'StatusPolicy', resource: 'statuspolicies' },
  { group: 'statusgate.dev', kind: 'StatusPolicyOverride', resource: 'statuspolicyoverrides' },
  { group: 'coordination.k8s.io', kind: 'Lease', resource: 'leases' },
  {
    group: 'admissionregistration.k8s.io',
    kind: 'ValidatingWebhookConfiguration',
    resource: 'validatingwebhookconfigurations',
  },
];

export function isOwnKind({ group, kind }: GroupKind): boolean {
  return OWN_KINDS.some((own) => own.kind === kind && own.group === group);
}

/** A wildcard is taken, and passes these kinds over. */
export function namesOwnKind({ group, kind, resource }: MatchSpec): boolean {
  if (group === 'statusgate.dev') return true;
  return OWN_KINDS.some(
    (own) => [own.group, '*'].includes(group ?? '') && (own.kind === kind || own.resource === resource),
  );
}
