// Joins the policies and overrides that are objects in a cluster to those from files. A policy is compiled with its
// overrides and apart from all others, so one object's mistake, or one edit, costs nothing to the rest.
import {
  type Diagnostic,
  DiagnosticError,
  diagnosticAt,
  formatDiagnostic,
  groupBy,
  suggest,
} from '../../../model/index.js';
import { type PolicyDocument, readDefinitions } from '../format/definitions.js';
import { settingsInForce } from '../format/settings.js';
import type { Settings } from '../types.js';
import type { CompiledPolicy } from './compiled.js';
import { compilePolicies, setOf } from './set.js';
import { type ClusterObject, isOverride, policyName, type ServedPolicies } from './store.js';

/** Why an object's current version is not in force. `reason` is that of its Ready condition. */
export interface Rejection {
  reason: string;
  diagnostics: readonly Diagnostic[];
}

/** A policy's name, and all that defines or overrides it. */
export interface PolicyGroup {
  name: string;
  /** From files: the policy as compiled, and its documents. */
  file?: { policy: CompiledPolicy; documents: readonly PolicyDocument[] };
  /** Overrides apply in this order. */
  objects: readonly ClusterObject[];
  /** The names of all the policies. */
  known: ReadonlySet<string>;
}

export interface Resolution {
  policy: CompiledPolicy | undefined;
  /** The versions that are in force. */
  documents: readonly PolicyDocument[];
  rejections: Map<ClusterObject, Rejection>;
}

type Rejected = ReadonlyMap<PolicyDocument, Rejection>;

function rejection(reason: string, source: PolicyDocument, path: string[], message: string): Rejection {
  return { reason, diagnostics: [diagnosticAt(reason, { source, path }, message)] };
}

export function groupPolicies(files: ServedPolicies, objects: readonly ClusterObject[]): PolicyGroup[] {
  const fromFiles = new Map(files.policies.map((policy) => [policy.name, policy]));
  const documents = groupBy(files.inputs.documents, policyName);
  const defined = objects.flatMap(({ current }) => (isOverride(current) ? [] : policyName(current)));
  const known = new Set([...fromFiles.keys(), ...defined]);
  // An override that is edited to name an unknown policy stays with the one that it had.
  const members = groupBy(objects, ({ current, lastGood }) =>
    policyName(known.has(policyName(current)) ? current : (lastGood ?? current)),
  );
  return [...new Set([...known, ...members.keys()])].map((name) => {
    const policy = fromFiles.get(name);
    const file = policy && { policy, documents: documents.get(name) ?? [] };
    return { name, file, objects: members.get(name) ?? [], known };
  });
}

export class ClusterStore {
  private readonly ids = new WeakMap<PolicyDocument, number>();
  private nextId = 0;
  /** By the ids of the documents: what has been asked for since the last sweep, and before it. */
  private compiled = new Map<string, CompiledPolicy | Rejection>();
  private earlier = new Map<string, CompiledPolicy | Rejection>();

  constructor(private readonly settings: Settings) {}

  /** Puts in force the newest version of each object that compiles and is not `rejected`. */
  resolve(group: PolicyGroup, rejected: Rejected = new Map()): Resolution {
    const { name, file, objects, known } = group;
    const own = objects.find(({ current }) => !isOverride(current));
    const overrides = objects.filter((object) => object !== own);
    if (file) {
      const resolution = this.withOverrides(file.policy, file.documents, overrides, rejected);
      const taken = `a policy named ${name} is loaded from a file; change it with a StatusPolicyOverride`;
      if (own) resolution.rejections.set(own, rejection('NameTaken', own.current, ['metadata', 'name'], taken));
      return resolution;
    }
    const resolution = own && this.withNewestPolicy(own, overrides, rejected);
    if (resolution?.policy) return resolution;
    const rejections = resolution?.rejections ?? new Map<ClusterObject, Rejection>();
    for (const object of overrides) {
      const message = own
        ? `the policy ${name} is not in force`
        : `no policy named "${name}" is loaded${suggest(name, known)}`;
      rejections.set(object, rejection('PolicyNotFound', object.current, ['spec', 'policy'], message));
    }
    return { policy: undefined, documents: [], rejections };
  }

  /** Forgets what has not been asked for since the last call. */
  sweep(): void {
    [this.earlier, this.compiled] = [this.compiled, new Map()];
  }

  /** A policy with no match waits for an override to give it one. */
  setOf(resolutions: readonly Resolution[]): ServedPolicies {
    const served = resolutions.filter(({ policy }) => policy?.matches.length);
    const policies = served.flatMap(({ policy }) => policy ?? []);
    const definitions = policies.map(({ definition }) => definition);
    const inputs = {
      documents: served.flatMap(({ documents }) => documents),
      settings: settingsInForce(definitions, this.settings, {}),
    };
    return Object.assign(setOf(policies, []), { inputs });
  }

  private withNewestPolicy(own: ClusterObject, overrides: readonly ClusterObject[], rejected: Rejected): Resolution {
    const resolveWith = (version: PolicyDocument): Resolution | Rejection => {
      const policy = rejected.get(version) ?? this.compile([version]);
      return 'reason' in policy ? policy : this.withOverrides(policy, [version], overrides, rejected);
    };
    const newest = resolveWith(own.current);
    const lost = (resolution: Resolution): ClusterObject[] =>
      overrides.filter(
        ({ lastGood, current }) => lastGood && ![lastGood, current].some((one) => resolution.documents.includes(one)),
      );
    if (!('reason' in newest) && lost(newest).length === 0) return newest;
    const older = own.lastGood && own.lastGood !== own.current ? resolveWith(own.lastGood) : undefined;
    const fallback: Resolution =
      older && !('reason' in older) ? older : { policy: undefined, documents: [], rejections: new Map() };
    if ('reason' in newest) return { ...fallback, rejections: fallback.rejections.set(own, newest) };
    // To lose an override that says `warn` would start denying.
    const broken = fallback.policy && lost(newest).find((override) => !lost(fallback).includes(override));
    if (!broken) return newest;
    const [cause] = newest.rejections.get(broken)?.diagnostics ?? [];
    const message = `this would break an override, so change or delete that first: ${cause && formatDiagnostic(cause)}`;
    fallback.rejections.set(own, rejection('Invalid', own.current, ['spec'], message));
    return fallback;
  }

  private withOverrides(
    base: CompiledPolicy,
    documents: readonly PolicyDocument[],
    overrides: readonly ClusterObject[],
    rejected: Rejected,
  ): Resolution {
    const resolution: Resolution = { policy: base, documents, rejections: new Map() };
    for (const object of overrides) {
      for (const version of new Set([object.current, object.lastGood ?? object.current])) {
        const next = [...resolution.documents, version];
        const policy = rejected.get(version) ?? this.compile(next);
        if (!('reason' in policy)) {
          Object.assign(resolution, { policy, documents: next });
          break;
        }
        if (version === object.current) resolution.rejections.set(object, policy);
      }
    }
    return resolution;
  }

  private compile(documents: readonly PolicyDocument[]): CompiledPolicy | Rejection {
    for (const document of documents) if (!this.ids.has(document)) this.ids.set(document, this.nextId++);
    const key = documents.map((document) => this.ids.get(document)).join();
    const result = this.compiled.get(key) ?? this.earlier.get(key) ?? compileOne(documents, this.settings);
    this.compiled.set(key, result);
    return result;
  }
}

function compileOne(documents: readonly PolicyDocument[], settings: Settings): CompiledPolicy | Rejection {
  try {
    const inForce = settingsInForce(readDefinitions(documents, []), settings, {});
    return compilePolicies(documents, inForce).policies[0] as CompiledPolicy;
  } catch (error) {
    const diagnostics =
      error instanceof DiagnosticError ? error.diagnostics : [{ code: 'internal', message: String(error) }];
    return { reason: 'Invalid', diagnostics };
  }
}
