// Chooses the versions of one policy and its overrides that go in force. Each policy is compiled apart from all others,
// so one mistake, or one edit, costs nothing to the rest.
import {
  cached,
  type Diagnostic,
  DiagnosticError,
  diagnosticAt,
  fieldOf,
  formatDiagnostic,
  stringAt,
  suggestOrList,
} from '../../../model/index.js';
import { type PolicyDocument, readDefinitions } from '../format/definitions.js';
import { API_VERSION } from '../format/schema.js';
import { settingsInForce } from '../format/settings.js';
import type { Settings } from '../types.js';
import type { CompiledPolicy } from './compiled.js';
import { compilePolicies, matchWarnings } from './set.js';

/** One policy or override, from a file or a cluster. The two versions are one document if it is known to be good. */
export interface PolicyEntry {
  current: PolicyDocument;
  lastGood: PolicyDocument | undefined;
}

/** Why an entry's current version is not in force as it is written. `reason` is that of an object's Ready condition. */
export interface Rejection {
  reason: string;
  diagnostics: readonly Diagnostic[];
}

/** A policy's name, and all that defines or overrides it. */
export interface PolicyGroup {
  name: string;
  /** The entry that has the name. */
  owner: PolicyEntry | undefined;
  /** Overrides apply in this order. */
  entries: readonly PolicyEntry[];
  /** The names of all the policies. */
  known: readonly string[];
}

export interface Resolution {
  policy: CompiledPolicy | undefined;
  /** The versions that are in force. */
  documents: readonly PolicyDocument[];
  rejections: Map<PolicyEntry, Rejection>;
}

type Rejected = ReadonlyMap<PolicyDocument, Rejection>;

export function isOverride({ value }: PolicyDocument): boolean {
  return fieldOf(value, 'kind') === 'StatusPolicyOverride';
}

/** The policy that a document defines or overrides. */
export function policyName(document: PolicyDocument): string {
  return stringAt(document.value, ...(isOverride(document) ? ['spec', 'policy'] : ['metadata', 'name'])) ?? '';
}

export function isInForce({ current, lastGood }: PolicyEntry, documents: readonly PolicyDocument[]): boolean {
  return documents.some((document) => document === current || document === lastGood);
}

/** The rules that deny, in any namespace. */
export function denyingRules({ rules }: CompiledPolicy): CompiledPolicy['rules'] {
  return rules.filter((rule) => [rule, ...rule.namespaceActions].some(({ action }) => action === 'deny'));
}

function rejection(reason: string, { current }: PolicyEntry, path: string[], message: string): Rejection {
  return { reason, diagnostics: [diagnosticAt(reason, { source: current, path }, message)] };
}

function causeOf(entry: PolicyEntry, { rejections }: Resolution): string {
  return rejections.get(entry)?.diagnostics.slice(0, 1).map(formatDiagnostic).join() ?? '';
}

export class Resolver {
  private readonly ids = new WeakMap<PolicyDocument, number>();
  private nextId = 0;
  /** By the ids of the documents: what has been asked for since the last sweep, and before it. */
  private compiled = new Map<string, CompiledPolicy | Rejection>();
  private earlier = new Map<string, CompiledPolicy | Rejection>();
  private readonly softeners = new WeakMap<CompiledPolicy, PolicyDocument>();

  constructor(private readonly settings: Settings) {}

  /** Puts in force the newest version of each entry that compiles and is not `rejected`. */
  resolve({ name, owner, entries, known }: PolicyGroup, rejected: Rejected = new Map()): Resolution {
    const overrides = entries.filter(({ current }) => isOverride(current));
    const resolution = owner ? this.withNewestPolicy(owner, overrides, rejected) : undefined;
    const { policy, documents = [], rejections = new Map<PolicyEntry, Rejection>() } = resolution ?? {};
    for (const entry of entries) {
      if (entry === owner || rejections.has(entry)) continue;
      if (!isOverride(entry.current)) {
        const taken = `a policy named ${name} is loaded from ${owner?.current.file}; change it with a StatusPolicyOverride`;
        const own = this.compile([entry.current]);
        rejections.set(entry, 'reason' in own ? own : rejection('NameTaken', entry, ['metadata', 'name'], taken));
      } else if (!policy) {
        const message = owner
          ? `the policy ${name} is not in force`
          : `no policy named "${name}" is loaded${suggestOrList(name, [...known])}`;
        rejections.set(entry, rejection('PolicyNotFound', entry, ['spec', 'policy'], message));
      }
    }
    return { policy, documents, rejections };
  }

  compiles(...documents: PolicyDocument[]): boolean {
    return !('reason' in this.compile(documents));
  }

  /** Forgets what has not been asked for since the last call. */
  sweep(): void {
    [this.earlier, this.compiled] = [this.compiled, new Map()];
  }

  private withNewestPolicy(owner: PolicyEntry, overrides: readonly PolicyEntry[], rejected: Rejected): Resolution {
    const { current, lastGood } = owner;
    const isLost = (override: PolicyEntry, { documents }: Resolution): boolean =>
      override.lastGood !== undefined &&
      policyName(override.lastGood) === policyName(current) &&
      !isInForce(override, documents);
    let chosen = this.withOverrides(owner, current, overrides, rejected);
    if (lastGood && lastGood !== current && (!chosen.policy || overrides.some((one) => isLost(one, chosen)))) {
      const older = this.withOverrides(owner, lastGood, overrides, rejected);
      // To lose an override that says `warn` would start denying.
      const broken = chosen.policy && overrides.find((one) => isLost(one, chosen) && !isLost(one, older));
      const message = `this would break an override, so change or delete that first: ${broken && causeOf(broken, chosen)}`;
      const why = broken ? rejection('Invalid', owner, ['spec'], message) : chosen.rejections.get(owner);
      if (older.policy && why) chosen = { ...older, rejections: older.rejections.set(owner, why) };
    }
    // An override that comes with a new policy may be all that keeps it from denying.
    const cameWithIt = (override: PolicyEntry): boolean =>
      !lastGood && override.current.inCluster === current.inCluster && !isInForce(override, chosen.documents);
    const missed = overrides.find((one) => isLost(one, chosen) || cameWithIt(one));
    return missed ? this.onlyWarning(owner, missed, chosen) : chosen;
  }

  private withOverrides(
    owner: PolicyEntry,
    version: PolicyDocument,
    overrides: readonly PolicyEntry[],
    rejected: Rejected,
  ): Resolution {
    const rejections = new Map<PolicyEntry, Rejection>();
    const refuse = (why: Rejection): Resolution => ({
      policy: undefined,
      documents: [],
      rejections: rejections.set(owner, why),
    });
    const base = rejected.get(version) ?? this.compile([version], owner.lastGood);
    if ('reason' in base) return refuse(base);
    let [policy, documents] = [base, [version]];
    for (const entry of overrides) {
      for (const override of new Set([entry.current, entry.lastGood ?? entry.current])) {
        const next = rejected.get(override) ?? this.compile([...documents, override]);
        if (!('reason' in next)) {
          [policy, documents] = [next, [...documents, override]];
          break;
        }
        if (override === entry.current) rejections.set(entry, next);
      }
    }
    if (policy.matches.length > 0) return { policy, documents, rejections };
    const message = 'the policy has no match; give it one, here or in an override';
    const unmatched = rejection('NoMatch', owner, ['spec'], message);
    return refuse(version.inCluster ? unmatched : { ...unmatched, diagnostics: matchWarnings(policy) });
  }

  /** No version of this override loads. What it was to soften is not known, so every rule that denies warns instead. */
  private onlyWarning(owner: PolicyEntry, override: PolicyEntry, resolution: Resolution): Resolution {
    const { policy, rejections } = resolution;
    const rules = policy ? denyingRules(policy) : [];
    if (!policy || rules.length === 0) return resolution;
    const spec = { policy: policy.name, actions: Object.fromEntries(rules.map(({ id }) => [id, 'warn'])) };
    const value = { apiVersion: API_VERSION, kind: 'StatusPolicyOverride', metadata: { name: 'only-warn' }, spec };
    const softener = cached(this.softeners, policy, () => ({ value, inCluster: override.current.inCluster }));
    const documents = [...resolution.documents, softener];
    const message = `it only warns until an override of it is mended or deleted: ${causeOf(override, resolution)}`;
    if (!rejections.has(owner)) rejections.set(owner, rejection('OverrideBroken', owner, ['spec'], message));
    return { policy: this.compile(documents) as CompiledPolicy, documents, rejections };
  }

  /** A setting that names a rule or param of the version `before` must still apply. */
  private compile(documents: readonly PolicyDocument[], before?: PolicyDocument): CompiledPolicy | Rejection {
    for (const document of documents) if (!this.ids.has(document)) this.ids.set(document, this.nextId++);
    const key = documents.map((document) => this.ids.get(document)).join();
    const result = this.compiled.get(key) ?? this.earlier.get(key) ?? compileOne(documents, this.settings, before);
    this.compiled.set(key, result);
    return result;
  }
}

function compileOne(
  documents: readonly PolicyDocument[],
  settings: Settings,
  before: PolicyDocument | undefined,
): CompiledPolicy | Rejection {
  try {
    const held = before ? settingsInForce(readDefinitions([before], []), settings, {}) : {};
    const { policies, gates } = compilePolicies(
      documents,
      settingsInForce(readDefinitions(documents, []), settings, held),
    );
    return (policies[0] ?? gates[0]) as CompiledPolicy;
  } catch (error) {
    const diagnostics =
      error instanceof DiagnosticError ? error.diagnostics : [{ code: 'internal', message: String(error) }];
    return { reason: 'Invalid', diagnostics };
  }
}
