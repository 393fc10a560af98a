// Checks the served policies against the API server's own schemas, again whenever either changes.
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Logger } from 'pino';
import { type CompiledPolicy, typecheckPolicy, type VersionFit, versionFits } from '../../../../engine/policy/index.js';
import { type ResourceModel, SchemaNode } from '../../../../engine/schema/index.js';
import {
  coversKind,
  type Diagnostic,
  formatDiagnostic,
  type GroupVersionKind,
  groupBy,
  kindOf,
} from '../../../../model/index.js';
import {
  type Cluster,
  type DiscoveredKind,
  isWildcard,
  readCatalog,
  readSchemaDocument,
} from '../../../../sources/cluster/index.js';
import { BUNDLE } from '../../admission/workers/thread.js';
import type { Runnable } from '../manager.js';
import { WorkLoop } from '../work-loop.js';
import { SchemaParser } from './parser.js';

const POLL_MS = 10_000;
const AWAITING_POLL_MS = 3_000;
/** A policy and its CRD are often applied together, so for this many seconds after a change it looks each second. */
const EAGER_POLLS = 5;

/** The kinds that a policy names, in every version that a write may come in. One that it matches only by a wildcard is not typed. */
function kindsOf({ matches, context }: CompiledPolicy): GroupVersionKind[] {
  const named = matches.filter((match) => !isWildcard(match)).map((match) => ({ ...match, version: '*' }));
  return [...named, ...Object.values(context).map(({ apiVersion, kind }) => kindOf({ apiVersion, kind }))];
}

export class SchemaChecker implements Runnable {
  private policies: readonly CompiledPolicy[] = [];
  /** `basis` tells which schemas were used. */
  private readonly results = new WeakMap<
    CompiledPolicy,
    { basis: string; findings: Diagnostic[]; fits: VersionFit[] }
  >();
  private readonly loop = new WorkLoop((signal) => this.poll(signal));
  private eagerPolls = 0;
  private pollMs = POLL_MS;
  /** Why the schemas cannot be read now. */
  error: Error | undefined;

  constructor(
    private readonly cluster: Cluster,
    private readonly log: Logger,
    private readonly onChange: () => void,
  ) {}

  /** Undefined until the policy has been checked. */
  findingsOf(policy: CompiledPolicy): readonly Diagnostic[] | undefined {
    return this.results.get(policy)?.findings;
  }

  /** Which served versions of its kinds the policy fits. Undefined until it has been checked. */
  fitsOf(policy: CompiledPolicy): readonly VersionFit[] | undefined {
    return this.results.get(policy)?.fits;
  }

  /** With `awaitsKind`, it looks more often. */
  setPolicies(policies: readonly CompiledPolicy[], awaitsKind = false): void {
    this.pollMs = awaitsKind ? AWAITING_POLL_MS : POLL_MS;
    if (policies.length === this.policies.length && policies.every((policy, at) => policy === this.policies[at]))
      return;
    this.policies = policies;
    this.eagerPolls = EAGER_POLLS;
    this.loop.wake();
  }

  start(signal: AbortSignal): Promise<void> {
    return this.loop.start(signal);
  }

  /** Resolves once the policies have been checked, or could not be. */
  check(): Promise<void> {
    return this.loop.runAgain();
  }

  private async poll(signal: AbortSignal): Promise<number> {
    const failed = await this.checkChanged(this.policies, signal).then(
      () => undefined,
      (error: Error) => error,
    );
    if (signal.aborted) return POLL_MS;
    const changed = Boolean(failed) !== Boolean(this.error);
    this.error = failed;
    if (changed && failed)
      this.log.warn({ cause: failed.message }, "cannot check policies against the server's schemas");
    if (changed) this.onChange();
    return this.eagerPolls-- > 0 ? 1000 : this.pollMs;
  }

  private async checkChanged(policies: readonly CompiledPolicy[], signal: AbortSignal): Promise<void> {
    const catalog = await readCatalog(this.cluster, { signal });
    const byKind = groupBy(catalog.kinds, ({ kind }) => kind);
    const due = policies.flatMap((policy) => {
      const named = kindsOf(policy);
      const served = named.flatMap(
        (wanted) => byKind.get(wanted.kind)?.filter((kind) => coversKind(wanted, kind)) ?? [],
      );
      const basis = JSON.stringify([served, named.map(({ group }) => catalog.unavailable.has(group))]);
      return this.results.get(policy)?.basis === basis ? [] : { policy, served, basis };
    });
    if (due.length === 0) return;
    const models = await this.readModels(new Set(due.flatMap(({ served }) => served)), signal);
    for (const { policy, served, basis } of due) {
      const known = { models: served.flatMap((kind) => models.get(kind) ?? []), server: catalog };
      const findings = typecheckPolicy(policy, known, policies);
      this.report(policy, findings);
      this.results.set(policy, { basis, findings, fits: versionFits(policy, known) });
      await nextTurn();
    }
    this.onChange();
  }

  private async readModels(
    wanted: Set<DiscoveredKind>,
    signal: AbortSignal,
  ): Promise<Map<DiscoveredKind, ResourceModel>> {
    const models = new Map<DiscoveredKind, ResourceModel>();
    const parser = new SchemaParser(BUNDLE);
    try {
      for (const [url, kinds] of groupBy([...wanted], ({ schemaUrl }) => schemaUrl ?? '')) {
        const document = url && (await readSchemaDocument(this.cluster, url, { signal }));
        const schemas = document ? await parser.parse({ document, kinds }, signal) : [];
        kinds.forEach((kind, at) => {
          const origin = { keys: [], version: kind.version, resourceRoot: true, kubeVersion: undefined };
          models.set(kind, { ...kind, root: new SchemaNode(schemas[at] ?? {}, origin) });
        });
      }
    } finally {
      await parser.stop();
    }
    return models;
  }

  /** Logs each finding once. Those that need no schema were logged when the policy loaded. */
  private report(policy: CompiledPolicy, findings: readonly Diagnostic[]): void {
    const before = this.findingsOf(policy) ?? typecheckPolicy(policy, { models: [] });
    const logged = new Set(before.map(formatDiagnostic));
    for (const finding of findings) {
      const text = formatDiagnostic(finding);
      if (!logged.has(text)) this.log.warn({ code: finding.code, policy: policy.name }, text);
    }
  }
}
