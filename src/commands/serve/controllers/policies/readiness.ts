// The Ready condition of a policy object, and which of the type check's findings keep a version out of force.

import type { CompiledPolicy, PolicyDocument, Rejection } from '../../../../engine/policy/index.js';
import {
  apiVersionOf,
  type Diagnostic,
  diagnosticAt,
  formatDiagnostic,
  formatProblem,
  kindOf,
  problemOf,
} from '../../../../model/index.js';
import { type Cluster, isWatchForbidden, type WatchPermission } from '../../../../sources/cluster/index.js';
import { withoutUserRules } from '../monitor/stored-writes.js';

export interface Readiness {
  status: 'True' | 'False' | 'Unknown';
  reason: string;
  message: string;
}

const MISMATCHES = ['crd-match', 'crd-path', 'crd-field', 'crd-type', 'field', 'type'];
const MOST_SHOWN = 5;
/** How long the server's word on a permission stands. */
const PERMISSION_MS = { granted: 30_000, missing: 1_000 };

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

/** Whether a finding shows a mistake about a kind that the server has. A kind that it lacks may be yet to come. */
export function isMisfit({ code, at }: Diagnostic): boolean {
  const key = code === 'unknown-kind' ? at?.path.at(-1) : undefined;
  return MISMATCHES.includes(code) || key === 'version' || key === 'resource';
}

export function notReady(reason: string, message: string): Readiness {
  return { status: 'False', reason, message };
}

/** Names each permission that is missing. */
export function forbidden(selectors: readonly WatchPermission[], source: PolicyDocument): Rejection {
  const permissions = selectors.map(({ apiVersion, resource, namespace, name }) => {
    const { group } = kindOf({ apiVersion });
    const where = namespace ? ` in the namespace ${namespace}` : '';
    return `${resource}${group && `.${group}`}${name ? ` named ${name}` : ''}${where}`;
  });
  const remedy = 'grant it in a ClusterRole with the label statusgate.dev/aggregate-to-context: "true"';
  const message = `statusgate lacks the permission to list and watch ${permissions.join(', ')}; ${remedy}`;
  return { reason: 'Forbidden', diagnostics: [diagnosticAt('forbidden', { source, path: ['spec'] }, message)] };
}

/** Only the monitor judges rules over time, so a policy that has any is Ready only if the monitor can follow its kinds. */
export class MonitorCheck {
  private readonly permissions = new Map<string, { missing: boolean; askedAt: number }>();

  constructor(
    private readonly cluster: Cluster,
    private readonly monitored: boolean,
  ) {}

  /** For a policy that is Ready without the monitor. It gives none if the server cannot say. */
  async warningsOf(policy: CompiledPolicy, document: PolicyDocument, signal: AbortSignal): Promise<Diagnostic[]> {
    if (!this.monitored || document !== policy.definition.match.origin.source) return [];
    const missing = await this.missingFor(policy, PERMISSION_MS.granted, signal);
    return (missing?.length ? forbidden(missing, document).diagnostics : []).map((one) => ({
      ...one,
      message: `the monitor reports no violation of it: ${one.message}`,
    }));
  }

  /** True if this document of the policy lacks nothing, and undefined if the server cannot say. */
  async readinessOf(
    policy: CompiledPolicy,
    document: PolicyDocument,
    signal: AbortSignal,
  ): Promise<Readiness | true | undefined> {
    const { overTime, origin, definition } = policy;
    if (overTime.length === 0 || ![origin.source, definition.match.origin.source].includes(document)) return true;
    const unjudged = (reason: string, cause: string, rules = overTime): Readiness => {
      const rest = policy.rules.length > 0 ? '; its other rules are in force' : '';
      return notReady(reason, `nothing judges ${rules.map(({ id }) => id).join(', ')}: ${cause}${rest}`);
    };
    if (!this.monitored)
      return unjudged(
        'MonitorDisabled',
        'rules over time need the monitor, so set monitor.enabled, or give serve --monitor',
      );
    const judged = withoutUserRules(policy).overTime;
    const onUsers = overTime.filter((rule) => !judged.includes(rule));
    if (onUsers.length > 0)
      return unjudged(
        'NotMonitored',
        'a watch names no user, so neither the rule nor its exemptions may read one',
        onUsers,
      );
    const missing = await this.missingFor(policy, PERMISSION_MS.missing, signal);
    if (!missing) return undefined;
    return missing.length === 0 || unjudged('Forbidden', forbidden(missing, document).diagnostics[0]?.message ?? '');
  }

  /** The server is asked again about a permission that it refused more than `refusalMs` ago. */
  private async missingFor(
    { matches }: CompiledPolicy,
    refusalMs: number,
    signal: AbortSignal,
  ): Promise<WatchPermission[] | undefined> {
    const missing: WatchPermission[] = [];
    try {
      for (const match of matches) {
        const watched = { apiVersion: apiVersionOf(match), resource: match.resource };
        if (await this.isMissing(watched, refusalMs, signal)) missing.push(watched);
      }
    } catch {
      return undefined;
    }
    return missing;
  }

  private async isMissing(watched: WatchPermission, refusalMs: number, signal: AbortSignal): Promise<boolean> {
    const key = JSON.stringify(watched);
    const known = this.permissions.get(key);
    if (known && Date.now() - known.askedAt < (known.missing ? refusalMs : PERMISSION_MS.granted)) return known.missing;
    const missing = await isWatchForbidden(this.cluster, watched, signal);
    this.permissions.set(key, { missing, askedAt: Date.now() });
    return missing;
  }
}
