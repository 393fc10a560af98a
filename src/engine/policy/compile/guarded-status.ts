// A status can also be written through the main resource, or `/approval`. This says where, and which part of it a policy guards.
import { type GroupKind, isBuiltIn } from '../../../model/index.js';
import type { CompiledPolicy } from './compiled.js';

const WHOLE_STATUS = [['status']];

/** The triggers within `status`, or all of it if there are none. */
export function guardedStatus({ triggers }: Pick<CompiledPolicy, 'triggers'>): CompiledPolicy['triggers'] {
  const within = triggers.filter(([top]) => top === 'status');
  return within.length > 0 ? within : WHOLE_STATUS;
}

/** Any version of a custom kind may lack a status subresource. Of the built-in kinds, only a new Node keeps its status. */
export function mainMayWriteStatus(kind: GroupKind, isCreate: boolean): boolean {
  return !isBuiltIn(kind) || (isCreate && kind.group === '' && kind.kind === 'Node');
}

/** The conditions of a CertificateSigningRequest have a subresource of their own, which is sent the whole object. */
export const APPROVAL = { group: 'certificates.k8s.io', resource: 'certificatesigningrequests' } as const;

export function isApproval({ group }: Pick<GroupKind, 'group'>, subresource: string | undefined): boolean {
  return subresource === 'approval' && group === APPROVAL.group;
}
