// The policies that a long-running server holds, from files and from a cluster's objects, each with its last good version.
import { cached, type Diagnostic, DiagnosticError, groupBy, sameJson, valueAt } from '../../../model/index.js';
import { type PolicyDocument, readDefinitions } from '../format/definitions.js';
import { applySettings, settingsInForce } from '../format/settings.js';
import type { PolicySet, Settings } from '../types.js';
import {
  isInForce,
  isOverride,
  type PolicyEntry,
  type PolicyGroup,
  policyName,
  type Resolution,
  Resolver,
} from './resolve.js';
import { compilePolicies, setOf } from './set.js';

/** What one file holds now, or why it cannot be read. `version` is equal for two readings of the same text. */
export type SourceReading = { source: string } & (
  | { version: string; documents: readonly PolicyDocument[] }
  | { error: string }
);

export interface SetAside {
  source: string;
  reason: string;
  /** Whether an earlier version of it, or the rest of it, is still served. */
  served: boolean;
}

export interface ServedPolicies extends PolicySet {
  /** Plain data from which `compilePolicies` makes the same set, as in another thread. */
  readonly inputs: { documents: PolicyDocument[]; settings: Settings; store?: StoreInputs };
}

/** All that a set was chosen from, as plain data. An edit to a policy is judged against it. */
export interface StoreInputs {
  settings: Settings;
  entries: readonly PolicyEntry[];
  /** Whether the cluster's objects are a source. */
  hasObjects: boolean;
  /** The `version` of each file that is set aside. */
  setAside: readonly string[];
}

export interface StoreUpdate {
  set: ServedPolicies;
  setAside: SetAside[];
  /** The files with a policy or override that has never loaded. */
  incomplete: string[];
}

/** By file, the values of the documents that last loaded. */
export type GoodFiles = Record<string, unknown[]>;

interface PolicyFile {
  version?: string;
  error?: string;
  entries: PolicyEntry[];
  /** Those that the file no longer has, and that are kept because their removal may be a slip. */
  gone: PolicyEntry[];
}

const entriesOf = ({ gone, entries }: PolicyFile): PolicyEntry[] => [...gone, ...entries];

function identityOf({ value }: PolicyDocument): unknown[] {
  return [valueAt(value, ['kind']), valueAt(value, ['metadata', 'name'])];
}

function nextFile(reading: SourceReading, last: PolicyFile = { entries: [], gone: [] }): PolicyFile {
  const left = entriesOf(last).filter(({ lastGood }) => lastGood);
  const kept = { entries: left, gone: [] };
  if ('error' in reading) return { ...kept, error: reading.error };
  const { source, version, documents } = reading;
  // A file that was cut short may still parse.
  if (documents.length === 0 && left.length > 0)
    return { ...kept, error: `${source}: no longer holds a policy; remove it to drop them` };
  if (version === last.version) return last;
  const entries = documents.map((current) => {
    const at = left.findIndex((entry) => sameJson(identityOf(entry.current), identityOf(current)));
    return { current, lastGood: at < 0 ? undefined : left.splice(at, 1)[0]?.lastGood };
  });
  return { version, entries, gone: left };
}

export class PolicyStore {
  /** Undefined unless the cluster's objects are a source. Whoever sets them also sets each one's `lastGood`. */
  objects: readonly PolicyEntry[] | undefined;
  readonly resolver: Resolver;
  private files = new Map<string, PolicyFile>();
  private readonly copies = new WeakMap<PolicyDocument, PolicyDocument>();

  /** `describe` words a mistake, for a caller that has names of its own for the settings. */
  constructor(
    private readonly settings: Settings,
    private readonly describe = (error: unknown): string => (error as Error).message,
  ) {
    // A mistake in the settings themselves is no source's fault, so it is thrown here.
    compilePolicies([], settingsInForce([], settings, {}));
    this.resolver = new Resolver(settings);
  }

  /** Takes every file that exists now. Overrides apply in this order, and before those that are objects. */
  readFiles(readings: readonly SourceReading[]): void {
    const before = this.files;
    this.files = new Map(readings.map((one) => [one.source, nextFile(one, before.get(one.source))]));
    const removed = [...before].filter(([source]) => !this.files.has(source));
    const gone = new Map([...this.files.values()].map((file) => [file, file.gone.splice(0)]));
    if (removed.length === 0 && [...gone.values()].every(({ length }) => length === 0)) return;
    const resolutions = this.resolveAll();
    const rejected = new Set(resolutions.flatMap(({ rejections }) => [...rejections.keys()]));
    const isEmpty = !this.objects && resolutions.every(({ policy }) => policy?.kind !== 'StatusPolicy');
    // A new entry that does not load may be an old one with a slip in its name.
    for (const [file, entries] of gone)
      if (isEmpty || file.entries.some((entry) => !entry.lastGood && rejected.has(entry))) file.gone = entries;
    for (const [source, file] of isEmpty ? removed : [])
      this.files.set(source, nextFile({ source, error: `${source}: is gone, but held the last policy` }, file));
  }

  get goodFiles(): GoodFiles {
    const valuesOf = (file: PolicyFile): unknown[] => entriesOf(file).flatMap(({ lastGood }) => lastGood?.value ?? []);
    return Object.fromEntries(Array.from(this.files, ([source, file]) => [source, valuesOf(file)]));
  }

  /** Takes the last good versions from another process. Read the files again after it. */
  restore(files: GoodFiles): void {
    for (const [file, values] of Object.entries(files)) {
      const entries = values.map((value) => ({ value, file })).map((current) => ({ current, lastGood: current }));
      this.files.set(file, { entries, gone: [] });
    }
  }

  /** Throws if a setting names nothing in the files, and gives the warnings about the settings. */
  checkSettings(): Diagnostic[] {
    const [problems, warnings]: [Diagnostic[], Diagnostic[]] = [[], []];
    const documents = this.resolveAll().flatMap(({ documents }) => documents);
    applySettings(readDefinitions(documents, []), this.settings, problems, warnings);
    if (problems.length > 0) throw new DiagnosticError(problems);
    return warnings;
  }

  groups(): PolicyGroup[] {
    const { resolver } = this;
    const entries = this.entries();
    const claims = groupBy(
      entries.filter(({ current }) => !isOverride(current)),
      ({ current }) => policyName(current),
    );
    // Of those that load, a file has the name before an object, and the one that is served before a new one.
    const rank = ({ current, lastGood }: PolicyEntry): number =>
      (lastGood ? 0 : resolver.compiles(current) ? 1 : 4) + (current.inCluster ? 2 : 0);
    const ownerOf = (name: string): PolicyEntry | undefined =>
      claims.get(name)?.toSorted((a, b) => rank(a) - rank(b))[0];
    // An override that is edited to name another policy stays with the one that it had, unless it loads there.
    const members = groupBy(entries, ({ current, lastGood = current }) => {
      const [name, had] = [policyName(current), policyName(lastGood)];
      const owner = name === had ? undefined : ownerOf(name);
      return owner && resolver.compiles(owner.current, current) ? name : had;
    });
    const known = [...claims.keys()];
    return [...new Set([...known, ...members.keys()])].map((name) => ({
      name,
      owner: ownerOf(name),
      entries: members.get(name) ?? [],
      known,
    }));
  }

  resolveAll(): Resolution[] {
    return this.groups().map((group) => this.resolver.resolve(group));
  }

  /** Makes the set to serve. What it has from files becomes their last good version. */
  commit(resolutions: readonly Resolution[] = this.resolveAll()): StoreUpdate {
    const documents = resolutions.flatMap((resolution) => resolution.documents);
    const inForce = new Set(documents);
    const rejections = new Map(resolutions.flatMap((resolution) => [...resolution.rejections]));
    const [setAside, incomplete]: [SetAside[], string[]] = [[], []];
    for (const [source, file] of this.files) {
      const entries = entriesOf(file);
      for (const entry of entries)
        if (inForce.has(entry.current) && !rejections.has(entry)) entry.lastGood = entry.current;
      const diagnostics = entries.flatMap((entry) => rejections.get(entry)?.diagnostics ?? []);
      const reason = file.error ?? (diagnostics.length > 0 && this.describe(new DiagnosticError(diagnostics)));
      if (!reason) continue;
      const served = entries.filter((entry) => isInForce(entry, documents));
      setAside.push({ source, reason, served: served.length > 0 });
      const isNew = (entry: PolicyEntry): boolean => !entry.lastGood && !served.includes(entry);
      if (entries.length === 0 || (file.gone.length === 0 && entries.some(isNew))) incomplete.push(source);
    }
    this.resolver.sweep();
    const policies = resolutions.flatMap(({ policy }) => policy ?? []);
    const definitions = policies.map(({ definition }) => definition);
    const store: StoreInputs = {
      settings: this.settings,
      entries: this.entries().map(({ current, lastGood }) => ({
        current: this.plain(current),
        lastGood: lastGood && this.plain(lastGood),
      })),
      hasObjects: this.objects !== undefined,
      setAside: setAside.flatMap(({ source }) => this.files.get(source)?.version ?? []),
    };
    const settings = settingsInForce(definitions, this.settings, {});
    const inputs = { documents: documents.map((document) => this.plain(document)), settings, store };
    return { set: Object.assign(setOf(policies), { inputs }), setAside, incomplete };
  }

  private entries(): PolicyEntry[] {
    return [...[...this.files.values()].flatMap(entriesOf), ...(this.objects ?? [])];
  }

  private plain(document: PolicyDocument): PolicyDocument {
    const { value, file, inCluster } = document;
    return inCluster ? document : cached(this.copies, document, () => ({ value, file }));
  }
}
