import { coversGroupKind, type GroupKind, type KubeObject, kindOf, qualifiedKind } from '../../../model/index.js';
import type { CompiledPolicy } from '../compile/compiled.js';
import type { ContextSelector } from '../types.js';

function normalized(name: string): string {
  return name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^a-z0-9]/g, '');
}

/**
 * Says so if an object escapes these policies only by the case, spacing or punctuation of its kind or group. No server
 * serves both spellings, and to pass the object over as some other kind could turn a failure into a pass.
 */
export function describeNearMiss(policies: readonly CompiledPolicy[], object: KubeObject): string | undefined {
  return describeMisspelt(
    policies.flatMap((policy) => policy.matches),
    'the policy matches',
    object,
  );
}

/** The same for the kinds that these context entries read. */
export function describeContextNearMiss(selectors: readonly ContextSelector[], object: KubeObject): string | undefined {
  return describeMisspelt(
    selectors.map(({ apiVersion, kind }) => kindOf({ apiVersion, kind })),
    'a context entry reads',
    object,
  );
}

function describeMisspelt(matches: readonly GroupKind[], reader: string, object: KubeObject): string | undefined {
  const kind = kindOf(object);
  if (matches.some((match) => coversGroupKind(match, kind))) return undefined;
  const meant = matches.find(
    (match) => normalized(match.kind) === normalized(kind.kind) && normalized(match.group) === normalized(kind.group),
  );
  return (
    meant &&
    `the kind is ${JSON.stringify(qualifiedKind(kind))}, but ${reader} "${qualifiedKind(meant)}"; correct the spelling`
  );
}
