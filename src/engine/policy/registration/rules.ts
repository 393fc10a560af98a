// The admission rules for some targets. The conditions narrow them to the writes that a policy judges.
import type { CompiledPolicy } from '../compile/compiled.js';
import { APPROVAL } from '../compile/guarded-status.js';
import { hasApproval, policiesOn, statusThroughMain, type Target, targetsOf } from './targets.js';

export interface ResourceRule {
  apiGroups: string[];
  apiVersions: string[];
  resources: string[];
  operations: string[];
}

export function rulesOf(target: Target): ResourceRule[] {
  const { group, version, resource, guards } = target;
  const rule = (name: string, ...operations: string[]): ResourceRule => ({
    apiGroups: [group],
    apiVersions: [version],
    resources: [name],
    operations,
  });
  const rules = policiesOn(guards, 'status').length > 0 ? [rule(`${resource}/status`, 'UPDATE')] : [];
  if (rules.length > 0 && hasApproval(target)) rules.push(rule(`${APPROVAL.resource}/approval`, 'UPDATE'));
  const main = policiesOn(guards, '').length > 0 ? 'any' : statusThroughMain(target);
  if (main === 'node-create') rules.push(rule('nodes', 'CREATE'));
  else if (main !== 'none') rules.push(rule(resource, 'CREATE', 'UPDATE'));
  return rules;
}

export function resourceRules(policies: readonly CompiledPolicy[]): ResourceRule[] {
  return targetsOf(policies).flatMap(rulesOf);
}
