import { existsSync, readdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type Document, displayName, findFiles, readDocuments } from '../input/index.js';
import {
  type CompiledSet,
  compilePolicies,
  kindOf,
  PolicyError,
  type Settings,
  suggestOrList,
} from '../policy/index.js';

const DEFAULT_POLICY = 'static-pod-rollout';
const POLICY_FILE = 'policy.yaml';
const GROUP = 'statusgate.dev';

// This module runs from src/cli in tests and from dist when built.
export function builtinFolder(): string {
  for (let folder = dirname(fileURLToPath(import.meta.url)); ; folder = dirname(folder)) {
    if (existsSync(join(folder, 'policies', DEFAULT_POLICY, POLICY_FILE))) return join(folder, 'policies');
    if (folder === dirname(folder)) throw new Error('the built-in policies are missing from this installation');
  }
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

function pathsOf(namesOrPaths: readonly string[]): string[] {
  return (namesOrPaths.length > 0 ? namesOrPaths : [DEFAULT_POLICY]).map(pathOf);
}

/** The files that `loadPolicySet` would read now. */
export function policyFiles(namesOrPaths: readonly string[]): string[] {
  return findFiles(pathsOf(namesOrPaths));
}

// Suites, CRDs and fixtures may sit beside a policy. What looks like an attempt at a policy is loaded, so that a
// misspelt kind or group is reported instead of leaving writes unguarded.
function isMeantAsPolicy({ value }: Document): boolean {
  if (typeof value !== 'object' || value === null) return false;
  const { group, kind } = kindOf(value as Record<string, unknown>);
  return kind !== 'StatusPolicyTest' && (group === GROUP || /^Status(?:Policy|Gate|PolicyOverride)$/.test(kind));
}

/** The policy documents under these built-in names, files and folders. Each must hold at least one. */
export function readPolicyDocuments(namesOrPaths: readonly string[]): Document[] {
  const paths = pathsOf(namesOrPaths);
  const read = new Map<string, Document[]>();
  const policiesIn = (file: string): Document[] => {
    const documents = read.get(file) ?? readDocuments(file).filter(isMeantAsPolicy);
    read.set(file, documents);
    return documents;
  };
  for (const path of paths) {
    if (findFiles([path]).flatMap(policiesIn).length > 0) continue;
    const what =
      path !== '-' && statSync(path).isDirectory() ? 'no .yaml, .yml or .json file here holds a' : 'holds no';
    throw new Error(`${displayName(path)}: ${what} StatusPolicy or StatusGate (apiVersion: ${GROUP}/v1)`);
  }
  return findFiles(paths).flatMap(policiesIn);
}

/** Reads and compiles policies; with none named, the default one. A policy that is left with no match is an error. */
export function loadPolicySet(namesOrPaths: readonly string[], settings?: Settings): CompiledSet {
  const set = compilePolicies(readPolicyDocuments(namesOrPaths), settings);
  const unmatched = set.warnings.filter(({ code }) => code === 'no-match');
  if (unmatched.length > 0) throw new PolicyError(unmatched);
  return set;
}
