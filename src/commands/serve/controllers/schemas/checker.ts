// Checks the served policies against the API server's own schemas, again whenever either changes.
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { type CompiledPolicy, typecheckPolicy, type VersionFit, versionFits } from '../../../../engine/policy/index.js';
import { cached, type Diagnostic, formatDiagnostic, type GroupVersionKind, groupBy } from '../../../../model/index.js';
import {
  type Cluster,
  type DiscoveredKind,
  readCatalog,
  readSchemaDocument,
} from '../../../../sources/cluster/index.js';
import { BUNDLE } from '../../admission/workers/thread.js';
import type { Runnable } from '../manager.js';
import { WorkLoop } from '../work-loop.js';
import { SchemaParser } from './parser.js';
import { kindsOf, knownFrom, type PublishedSchemas, servedAmong } from './published.js';

const POLL_MS = 10_000;
const AWAITING_POLL_MS = 3_000;
/** A policy and its CRD are often applied together, so for this many seconds after a change it looks each second. */
const EAGER_POLLS = 5;
/** A new CRD is served up to a second before its schema is published. An aggregated API may never publish one. */
const UNPUBLISHED_MS = { wait: 5_000, poll: 200 };

export class SchemaChecker implements Runnable {
  private policies: readonly CompiledPolicy[] = [];
  /** `basis` tells which schemas were used. */
  private readonly results = new WeakMap<
    CompiledPolicy,
    { basis: string; findings: Diagnostic[]; fits: VersionFit[] }
  >();
  private readonly loop = new WorkLoop((signal) => this.poll(signal));
  /** For each served kind that has no schema, when to stop waiting for one. */
  private readonly awaitedUntil = new Map<string, number>();
  private awaitsSchema = false;
  private lastReading: Promise<unknown> = Promise.resolve();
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
  async check(): Promise<void> {
    await this.loop.runAgain();
    while (this.awaitsSchema) {
      // Before the server listens, only this timer keeps the process alive.
      await sleep(UNPUBLISHED_MS.poll);
      await this.loop.runAgain();
    }
  }

  /** For policies that are not served yet. Any caller can send some, so one reading waits for another. */
  read(named: readonly GroupVersionKind[], signal: AbortSignal): Promise<PublishedSchemas> {
    const reading = this.lastReading.then(async () => {
      signal.throwIfAborted();
      const catalog = await readCatalog(this.cluster, { signal });
      return { catalog, schemas: await this.readSchemas(servedAmong(catalog)(named), signal) };
    });
    this.lastReading = reading.catch(() => {});
    return reading;
  }

  private async poll(signal: AbortSignal): Promise<number> {
    const outcome = await this.checkChanged(this.policies, signal).catch((error: Error) => error);
    this.awaitsSchema = outcome === 'waiting';
    if (signal.aborted) return POLL_MS;
    const failed = outcome instanceof Error ? outcome : undefined;
    const changed = Boolean(failed) !== Boolean(this.error);
    this.error = failed;
    if (changed && failed)
      this.log.warn({ cause: failed.message }, "cannot check policies against the server's schemas");
    if (changed) this.onChange();
    if (this.awaitsSchema) return UNPUBLISHED_MS.poll;
    return this.eagerPolls-- > 0 ? 1000 : this.pollMs;
  }

  private async checkChanged(policies: readonly CompiledPolicy[], signal: AbortSignal): Promise<'done' | 'waiting'> {
    const catalog = await readCatalog(this.cluster, { signal });
    const servedOf = servedAmong(catalog);
    const due = policies.flatMap((policy) => {
      const named = kindsOf(policy);
      const served = servedOf(named);
      const basis = JSON.stringify([served, named.map(({ group }) => catalog.unavailable.has(group))]);
      return this.results.get(policy)?.basis === basis ? [] : { policy, served, basis };
    });
    if (due.length === 0) return 'done';
    const schemas = await this.readSchemas(
      due.flatMap(({ served }) => served),
      signal,
    );
    const knownOf = knownFrom({ catalog, schemas }, servedOf);
    const ready = due.filter(({ served }) => served.filter((kind) => this.isAwaited(kind, schemas)).length === 0);
    for (const { policy, basis } of ready) {
      const known = knownOf(policy);
      const findings = typecheckPolicy(policy, known, policies);
      this.report(policy, findings);
      this.results.set(policy, { basis, findings, fits: versionFits(policy, known) });
      await nextTurn();
    }
    if (ready.length > 0) this.onChange();
    return ready.length === due.length ? 'done' : 'waiting';
  }

  /** Against a kind with no schema, every policy would pass for one that fits. */
  private isAwaited(kind: DiscoveredKind, schemas: PublishedSchemas['schemas']): boolean {
    const key = `${kind.apiVersion}/${kind.kind}`;
    if (!schemas.has(kind))
      return performance.now() < cached(this.awaitedUntil, key, () => performance.now() + UNPUBLISHED_MS.wait);
    this.awaitedUntil.delete(key);
    return false;
  }

  private async readSchemas(wanted: DiscoveredKind[], signal: AbortSignal): Promise<PublishedSchemas['schemas']> {
    const found: PublishedSchemas['schemas'] = new Map();
    const parser = new SchemaParser(BUNDLE);
    try {
      for (const [url, kinds] of groupBy([...new Set(wanted)], ({ schemaUrl }) => schemaUrl ?? '')) {
        const document = url && (await readSchemaDocument(this.cluster, url, { signal }));
        const schemas = document ? await parser.parse({ document, kinds }, signal) : [];
        for (const [at, schema] of schemas.entries()) if (schema) found.set(kinds[at] as DiscoveredKind, schema);
      }
    } finally {
      await parser.stop();
    }
    return found;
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
