// Typed policies: what can be told to be wrong with a policy that compiles. None of it changes what a policy does.
import { coversKind, type Diagnostic, distinctBy } from '../../../model/index.js';
import type { ResourceModel } from '../../schema/index.js';
import type { CompiledPolicy } from '../compile/compiled.js';
import type { PolicySet } from '../types.js';
import { checkContext } from './context-absent.js';
import type { JsonType } from './json-type.js';
import { checkKinds, type KnownSchemas } from './kinds.js';
import { checkScale } from './scale.js';
import { checkTriggers } from './triggers.js';
import { checkTypes, isForAnyKind } from './types.js';
import { checkUnsetBypass } from './unset-bypass.js';
import { checkVersions } from './versions.js';

/** Whether the matched kind's own schema shows that a rule cannot work as written. */
function isError({ code, args }: Diagnostic): boolean {
  if (code !== 'crd-field' && code !== 'crd-type') return code === 'crd-match' || code === 'crd-path';
  const types = (args?.types ?? []) as JsonType[];
  const ownOrPlain = types.every(({ from, schema }) => !from || (schema && from.source === 'object'));
  return ownOrPlain && (code === 'crd-field' || types.every(({ name }) => ['string', 'int', 'bool'].includes(name)));
}

function unsetBypasses(
  policy: CompiledPolicy,
  targets: readonly ResourceModel[],
  all: readonly CompiledPolicy[],
): Diagnostic[] {
  const found = targets.flatMap((target) => {
    const peers = all.filter(
      (other) => other.name !== policy.name && other.matches.some((match) => coversKind(match, target)),
    );
    return checkUnsetBypass(policy, target, peers);
  });
  return distinctBy(found, ({ at }) => String(at?.path));
}

/** The findings on one policy or gate. `all` are the policies in force beside it, whose rules may close its gaps. */
export function typecheckPolicy(
  policy: CompiledPolicy,
  known: KnownSchemas,
  all: readonly CompiledPolicy[] = [],
): Diagnostic[] {
  // A policy for any kind must read fields that most kinds lack.
  const named = isForAnyKind(policy) ? [] : policy.matches.filter(({ kind }) => kind !== '*');
  const targets = known.models.filter((model) => named.some((match) => coversKind(match, model)));
  const found = [...checkKinds(policy, known), ...checkTypes(policy, targets, known)];
  // A gate sees no writes, and one whose rule cannot be evaluated only waits.
  if (policy.kind === 'StatusPolicy')
    found.push(
      ...checkVersions(policy, known),
      ...checkTriggers(policy),
      ...checkScale(policy, known),
      ...checkContext(policy),
      ...unsetBypasses(policy, targets, all),
    );
  return found.map((one) => ({
    ...one,
    severity: isError(one) ? 'error' : 'warning',
    args: { policy: policy.name },
  }));
}

/** The findings on a set, those that need no schema included. */
export function typecheck(
  set: Pick<PolicySet, 'policies' | 'gates'>,
  known: KnownSchemas,
  all: readonly CompiledPolicy[] = set.policies,
): Diagnostic[] {
  return [...set.policies, ...set.gates].flatMap((policy) => typecheckPolicy(policy, known, all));
}
