// The Ready condition of a policy object, and which of the type check's findings keep a version out of force.

import type { CompiledPolicy, ContextSelector, PolicyDocument, Rejection } from '../../../../engine/policy/index.js';
import {
  type Diagnostic,
  diagnosticAt,
  formatDiagnostic,
  formatProblem,
  kindOf,
  problemOf,
} from '../../../../model/index.js';

export interface Readiness {
  status: 'True' | 'False' | 'Unknown';
  reason: string;
  message: string;
}

const MISMATCHES = ['crd-match', 'crd-path', 'crd-field', 'crd-type', 'field', 'type'];
const MOST_SHOWN = 5;

/** `own` is the object whose status this is for, which need not be named. */
export function describeAll(diagnostics: readonly Diagnostic[], own: PolicyDocument): string {
  const shown = diagnostics
    .slice(0, MOST_SHOWN)
    .map((one) =>
      one.at?.source === own ? formatProblem({ ...problemOf(one), file: undefined }) : formatDiagnostic(one),
    );
  const more = diagnostics.length - shown.length;
  return [...shown, ...(more > 0 ? [`and ${more} more`] : [])].join('; ');
}

/** Why this document of the policy cannot work on the server, if it cannot. A policy may match some kinds that are not there. */
export function mismatchOf(
  policy: CompiledPolicy,
  findings: readonly Diagnostic[],
  document: PolicyDocument,
): Rejection | undefined {
  const own = findings.filter(({ at }) => at?.source === document);
  const mismatches = own.filter(({ code }) => MISMATCHES.includes(code));
  if (mismatches.length > 0) return { reason: 'SchemaMismatch', diagnostics: mismatches };
  const missing = (key: string): Diagnostic[] =>
    own.filter(({ code, at }) => code === 'unknown-kind' && at?.path[1] === key);
  const needsContext = findings.some(({ code }) => code === 'context-absent');
  const diagnostics = [
    ...(missing('match').length === policy.matches.length ? missing('match') : []),
    ...(needsContext ? missing('context') : []),
  ];
  return diagnostics.length > 0 ? { reason: 'KindNotFound', diagnostics } : undefined;
}

export function notReady(reason: string, message: string): Readiness {
  return { status: 'False', reason, message };
}

/** Names each permission that is missing. */
export function forbidden(selectors: readonly ContextSelector[], source: PolicyDocument): Rejection {
  const permissions = selectors.map(({ apiVersion, resource, namespace, name }) => {
    const { group } = kindOf({ apiVersion });
    const where = namespace ? ` in the namespace ${namespace}` : '';
    return `${resource}${group && `.${group}`}${name ? ` named ${name}` : ''}${where}`;
  });
  const remedy = 'grant it in a ClusterRole with the label statusgate.dev/aggregate-to-context: "true"';
  const message = `statusgate lacks the permission to list and watch ${permissions.join(', ')}; ${remedy}`;
  return { reason: 'Forbidden', diagnostics: [diagnosticAt('forbidden', { source, path: ['spec'] }, message)] };
}
