// The policies that a long-running server holds: many sources, each accepted or set aside on its own.

import {
  DiagnosticError,
  diagnosticAt,
  fieldOf,
  formatDiagnostic,
  type SourceDocument,
  suggestOrList,
  valueAt,
} from '../../../model/index.js';
import { type PolicyDocument, readDefinitions } from '../format/definitions.js';
import { settingsInForce } from '../format/settings.js';
import type { PolicySet, Settings } from '../types.js';
import { compilePolicies, requireMatches } from './set.js';

interface Version {
  /** Equal for two readings of a source that has not changed. */
  version: string;
  documents: readonly SourceDocument[];
}

/** What one source of documents, such as a file, holds now, or why it cannot be read. */
export type SourceReading = { source: string } & (Version | { error: string });

export interface SetAside {
  source: string;
  reason: string;
  /** Whether an earlier version of it, or the rest of it, is still served. */
  served: boolean;
}

export interface ServedPolicies extends PolicySet {
  /** Plain data from which `compilePolicies` makes the same set, as in another thread. */
  readonly inputs: PolicyInputs & { cluster?: ClusterInputs };
}

export interface PolicyInputs {
  documents: SourceDocument[];
  settings: Settings;
}

/** One StatusPolicy or StatusPolicyOverride. The two versions are one document if its spec is known to be good. */
export interface ClusterObject {
  current: PolicyDocument;
  lastGood: PolicyDocument | undefined;
}

/** All that a set with cluster policies was chosen from, which an edit to one of those is judged against. */
export interface ClusterInputs {
  settings: Settings;
  files: PolicyInputs;
  objects: readonly ClusterObject[];
}

export interface StoreUpdate {
  set: ServedPolicies;
  setAside: SetAside[];
}

interface Change {
  source: string;
  /** Absent if the source was removed. */
  next?: Version;
}

interface State {
  accepted: ReadonlyMap<string, Version>;
  set: ServedPolicies;
  /** By source, why an override in it has no policy to apply to. */
  orphans: ReadonlyMap<string, string>;
}

const NOTHING_TO_SERVE = 'there is no StatusPolicy to serve among the policies given';

/** What is served always compiles as a whole. A change that would break it is set aside, and tried again each update. */
export class PolicyStore {
  private state: State;
  /** Of the sources. Overrides apply in this order. */
  private order: string[] = [];

  /** `describe` words a mistake, for a caller that has names of its own for the settings. */
  constructor(
    private readonly settings: Settings,
    private readonly describe = (error: unknown): string => (error as Error).message,
  ) {
    // A mistake in the settings themselves is no source's fault, so it is thrown here.
    const set = serve([], settingsInForce([], settings, {}));
    this.state = { accepted: new Map(), set, orphans: new Map() };
  }

  /** Takes every source that exists now. Only the first update can throw, as it has nothing to fall back on. */
  update(readings: readonly SourceReading[]): StoreUpdate {
    const first = this.state.accepted.size === 0;
    const reasons = new Map<string, string>();
    const changes = this.changesIn(readings, reasons);
    this.applyGroups(relatedGroups(changes, this.state.accepted), reasons);

    const { accepted, set, orphans } = this.state;
    const setAside = [...new Map([...orphans, ...reasons])].map(([source, reason]) => ({
      source,
      reason,
      served: accepted.has(source),
    }));
    if (set.policies.length === 0) throw new Error(setAside.map(({ reason }) => reason).join('\n') || NOTHING_TO_SERVE);
    // With every source read, a setting that names nothing is a mistake, which this throws.
    if (first && reasons.size === 0 && countOf(set.inputs.settings) < countOf(this.settings))
      compilePolicies(set.inputs.documents, this.settings);
    return { set, setAside };
  }

  private changesIn(readings: readonly SourceReading[], reasons: Map<string, string>): Change[] {
    const { accepted } = this.state;
    const changes: Change[] = [];
    for (const reading of readings) {
      const { source } = reading;
      if ('error' in reading) reasons.set(source, reading.error);
      else if (reading.documents.length === 0) {
        // A file that was cut short may still parse.
        if (accepted.has(source)) reasons.set(source, `${source}: no longer holds a policy; remove it to drop them`);
      } else if (reading.version !== accepted.get(source)?.version) changes.push({ source, next: reading });
    }
    const order = readings.map(({ source }) => source);
    const present = new Set(order);
    this.order.forEach((source, index) => {
      if (present.has(source) || !accepted.has(source)) return;
      changes.push({ source });
      // Its removal may be refused, so it keeps its place.
      order.splice(order.indexOf(this.order[index - 1] ?? '') + 1, 0, source);
    });
    this.order = order;
    return changes;
  }

  /** Bisects, so that one bad source among many costs few compiles. */
  private applyGroups(groups: readonly Change[][], reasons: Map<string, string>): void {
    const changes = groups.flat();
    const reason = changes.length > 0 ? this.apply(changes) : undefined;
    if (reason === undefined) return;
    if (groups.length > 1) {
      const half = groups.length >> 1;
      this.applyGroups(groups.slice(0, half), reasons);
      this.applyGroups(groups.slice(half), reasons);
    } else if (changes.length > 1) this.applyEach(changes, reasons);
    else for (const { source } of changes) reasons.set(source, reason);
  }

  /** One change may make room for another, so those refused are tried again while any is accepted. */
  private applyEach(changes: readonly Change[], reasons: Map<string, string>): void {
    const refused = changes.filter((change) => {
      const reason = this.apply([change]);
      if (reason === undefined) reasons.delete(change.source);
      else reasons.set(change.source, reason);
      return reason !== undefined;
    });
    if (refused.length < changes.length) this.applyEach(refused, reasons);
  }

  /** Makes all of these changes, or none and says why. */
  private apply(changes: readonly Change[]): string | undefined {
    const accepted = new Map(this.state.accepted);
    for (const { source, next } of changes) {
      if (next) accepted.set(source, next);
      else accepted.delete(source);
    }
    try {
      this.state = this.compile(accepted);
      return undefined;
    } catch (error) {
      return this.describe(error);
    }
  }

  private compile(accepted: State['accepted']): State {
    const before = this.state;
    const all = this.order.flatMap((source) =>
      (accepted.get(source)?.documents ?? []).map((document) => ({ source, document })),
    );
    const names = new Set(all.flatMap(({ document }) => (isOverride(document) ? [] : policyName(document))));
    const orphans = new Map<string, string>();
    const documents = all.flatMap(({ source, document }) => {
      const name = policyName(document);
      if (!isOverride(document) || names.has(name)) return document;
      const message = `no policy named "${name}" is loaded${suggestOrList(name, [...names])}`;
      const problem = diagnosticAt('override', { source: document, path: ['spec', 'policy'] }, message);
      // An override waits for a policy that is broken or gone, and the rest of its source is served. But an edit
      // that names an unknown policy is more likely a slip, which must not undo the last good version.
      if (before.accepted.get(source)?.documents.every((earlier) => policyName(earlier) !== name))
        throw new DiagnosticError([problem]);
      orphans.set(source, formatDiagnostic(problem));
      return [];
    });
    const settings = settingsInForce(readDefinitions(documents, []), this.settings, before.set.inputs.settings);
    const set = serve(documents, settings);
    if (set.policies.length === 0 && before.set.policies.length > 0) throw new Error(NOTHING_TO_SERVE);
    return { accepted, set, orphans };
  }
}

function serve(documents: readonly SourceDocument[], settings: Settings): ServedPolicies {
  const inputs = { documents: documents.map(({ value, file }) => ({ value, file })), settings };
  return Object.assign(requireMatches(compilePolicies(documents, settings)), { inputs });
}

function countOf({ params = {}, actions = [] }: Settings): number {
  return Object.keys(params).length + actions.length;
}

export function isOverride({ value }: SourceDocument): boolean {
  return fieldOf(value, 'kind') === 'StatusPolicyOverride';
}

/** The policy that a document defines or overrides. */
export function policyName(document: SourceDocument): string {
  const name = valueAt(document.value, isOverride(document) ? ['spec', 'policy'] : ['metadata', 'name']);
  return typeof name === 'string' ? name : '';
}

/** Changes that concern one policy may be valid only together, as when a rule is renamed along with its override. */
function relatedGroups(changes: readonly Change[], accepted: State['accepted']): Change[][] {
  let groups: { names: Set<string>; changes: Change[] }[] = [];
  for (const change of changes) {
    const own = [change.next, accepted.get(change.source)].flatMap((one) => one?.documents.map(policyName) ?? []);
    const related = groups.filter(({ names }) => own.some((name) => names.has(name)));
    groups = groups.filter((group) => !related.includes(group));
    groups.push({
      names: new Set([...related.flatMap(({ names }) => [...names]), ...own]),
      changes: [...related.flatMap((group) => group.changes), change],
    });
  }
  return groups.map((group) => group.changes);
}
