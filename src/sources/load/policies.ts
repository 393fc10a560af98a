import { existsSync, readdirSync, statSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import {
  compilePolicies,
  type PolicySet,
  requireMatches,
  type Settings,
  type SourceReading,
} from '../../engine/policy/index.js';
import { cached, distinctBy, InputError, type KubeObject, type Origin, suggestOrList } from '../../model/index.js';
import { type Document, displayName, findFiles, parseYaml, readDocuments, readText } from '../files/index.js';
import { API_GROUP, classify } from './classify.js';

const DEFAULT_POLICY = 'static-pod-rollout';
const POLICY_FILE = 'policy.yaml';

// This module runs from src in tests and from dist when built, which are at different depths.
function builtinFolder(): string {
  for (let folder = dirname(fileURLToPath(import.meta.url)); ; folder = dirname(folder)) {
    if (existsSync(join(folder, 'policies', DEFAULT_POLICY, POLICY_FILE))) return join(folder, 'policies');
    if (folder === dirname(folder)) throw new Error('the built-in policies are missing from this installation');
  }
}

/** Whether this is written in one of the built-in policies. */
export function isInBuiltin(origin: Origin | undefined): boolean {
  return origin?.source.file?.startsWith(builtinFolder() + sep) ?? false;
}

export function builtinNames(): string[] {
  const folder = builtinFolder();
  return readdirSync(folder)
    .filter((name) => existsSync(join(folder, name, POLICY_FILE)))
    .sort();
}

/** A built-in name means the built-in wherever the command runs; `./NAME` is a path. */
function pathOf(nameOrPath: string): string {
  if (!/^\w[\w-]*$/.test(nameOrPath)) return nameOrPath;
  const names = builtinNames();
  if (names.includes(nameOrPath)) return join(builtinFolder(), nameOrPath, POLICY_FILE);
  if (existsSync(nameOrPath)) return nameOrPath;
  throw new Error(`${nameOrPath}: no such built-in policy, file or folder${suggestOrList(nameOrPath, names)}`);
}

export function pathsOf(namesOrPaths: readonly string[]): string[] {
  return (namesOrPaths.length > 0 ? namesOrPaths : [DEFAULT_POLICY]).map(pathOf);
}

export function holdsNoPolicy(path: string): InputError {
  const what = path !== '-' && statSync(path).isDirectory() ? 'no .yaml, .yml or .json file here holds a' : 'holds no';
  return new InputError(`${what} StatusPolicy or StatusGate (apiVersion: ${API_GROUP}/v1)`, displayName(path));
}

/** A file in a folder need not hold a policy. An empty one is an error, since it may have been truncated. */
export function documentsIn(file: string, named: boolean): Document[] {
  const documents = readDocuments(file);
  if (!named && documents.length === 0 && parseYaml(readText(file), file) === null)
    throw new InputError('is empty; restore its policies, or remove the file', file);
  return documents;
}

/** A file that was named must hold a policy. */
function policiesIn(file: string, named: boolean): Document[] {
  const policies = documentsIn(file, named).filter((document) => classify(document) === 'policy');
  if (named && policies.length === 0) throw holdsNoPolicy(file);
  return policies;
}

/** A function that gives the documents under one of the paths, or under all, and reads each file only once. */
export function readEach(paths: readonly string[], read: typeof documentsIn): (path?: string) => Document[] {
  const known = new Map<string, Document[]>();
  const readOnce = (file: string): Document[] => cached(known, file, () => read(file, paths.includes(file)));
  return (path) => findFiles(path === undefined ? paths : [path]).flatMap(readOnce);
}

/** The policy documents under these built-in names, files and folders. Each must hold at least one. */
export function readPolicyDocuments(namesOrPaths: readonly string[]): Document[] {
  const paths = pathsOf(namesOrPaths);
  const documentsUnder = readEach(paths, policiesIn);
  for (const path of paths) if (documentsUnder(path).length === 0) throw holdsNoPolicy(path);
  return documentsUnder();
}

/** A built-in name, a file, a folder, or one document of a policy file. */
export type PolicySource = string | KubeObject;

/** Reads and compiles policies; with no source, the default one. A policy that is left with no match is an error. */
export function loadPolicySet(sources: readonly PolicySource[], settings?: Settings): PolicySet {
  const paths = sources.filter((source) => typeof source === 'string');
  const given = sources.flatMap((value, at) => (typeof value === 'string' ? [] : { value, file: `<source ${at}>` }));
  const read = paths.length > 0 || given.length === 0 ? readPolicyDocuments(paths) : [];
  return requireMatches(compilePolicies([...read, ...given], settings));
}

/** The policy files of a server, read again and again, each on its own. Every path must exist at the start. */
export class PolicyFiles {
  /** For each path, the files in it when it last held a policy. */
  private readonly lastFound: Map<string, string[]>;

  constructor(namesOrPaths: readonly string[]) {
    this.lastFound = new Map(pathsOf(namesOrPaths).map((path) => [path, findFiles([path])]));
  }

  /** The files that `read` would read now. */
  list(): string[] {
    const listable = [...this.lastFound.keys()].filter((path) => {
      try {
        return findFiles([path]).length > 0;
      } catch {
        return false;
      }
    });
    return findFiles(listable);
  }

  read(): SourceReading[] {
    const readings = new Map(this.list().map((file) => [file, this.readFile(file)]));
    const all = [...this.lastFound].flatMap(([path, before]): SourceReading[] => {
      try {
        const files = findFiles([path]);
        // A file that an earlier path reaches by another name is read there.
        const own = files.flatMap((file) => readings.get(file) ?? []);
        if (own.length === files.length && own.every((one) => 'documents' in one && one.documents.length === 0))
          throw holdsNoPolicy(path);
        this.lastFound.set(path, files);
        return own;
      } catch (error) {
        // A path that is missing or holds no policy may be a volume that is being updated, so its files do not count as removed.
        return (before.length > 0 ? before : [path]).map((source) => ({ source, error: (error as Error).message }));
      }
    });
    return distinctBy(all, ({ source }) => source);
  }

  private readFile(source: string): SourceReading {
    try {
      const documents = policiesIn(source, this.lastFound.has(source));
      return { source, documents, version: documents[0]?.text ?? '' };
    } catch (error) {
      return { source, error: (error as Error).message };
    }
  }
}
