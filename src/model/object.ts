// Kubernetes objects, and the ways to name them and their kinds.
import { fieldOf } from './json.js';

export type KubeObject = Record<string, unknown>;

export interface GroupKind {
  /** `''` is the core group. */
  group: string;
  kind: string;
}

export interface GroupVersionKind extends GroupKind {
  version: string;
}

export function kindOf({ apiVersion, kind }: KubeObject | { apiVersion: string; kind: string }): GroupVersionKind {
  const text = typeof apiVersion === 'string' ? apiVersion : '';
  const slash = text.indexOf('/');
  return {
    group: slash < 0 ? '' : text.slice(0, slash),
    version: text.slice(slash + 1),
    kind: typeof kind === 'string' ? kind : '',
  };
}

export function apiVersionOf({ group, version }: Omit<GroupVersionKind, 'kind'>): string {
  return group ? `${group}/${version}` : version;
}

/** Like `coversKind`, in any version. */
export function coversGroupKind(pattern: GroupKind, { group, kind }: GroupKind): boolean {
  return (pattern.kind === kind || pattern.kind === '*') && (pattern.group === group || pattern.group === '*');
}

/** Any part of `pattern` may be `*`. */
export function coversKind(pattern: GroupVersionKind, kind: GroupVersionKind): boolean {
  return coversGroupKind(pattern, kind) && (pattern.version === '*' || pattern.version === kind.version);
}

/** The names of the patterns that cover none of these kinds. A matched kind that was never read earns no pass. */
export function uncoveredKinds(patterns: readonly GroupKind[], kinds: readonly GroupKind[]): string[] {
  const uncovered = patterns.filter((pattern) => !kinds.some((kind) => coversGroupKind(pattern, kind)));
  return [...new Set(uncovered.map(qualifiedKind))];
}

/** `Kind.group`. */
export function qualifiedKind({ group, kind }: GroupKind): string {
  return group ? `${kind}.${group}` : kind;
}

/** `Kind/namespace/name`, or `Kind/name`. */
export function objectName({ kind, metadata }: KubeObject): string {
  return [kind, fieldOf(metadata, 'namespace'), fieldOf(metadata, 'name')].filter(Boolean).join('/');
}

/** `namespace/name`, or `/name`. It tells apart the objects of one kind. The server drops a Namespace's own `namespace`. */
export function namespacedName({ apiVersion, kind, metadata }: KubeObject): string {
  const namespace = kind === 'Namespace' && apiVersion === 'v1' ? '' : fieldOf(metadata, 'namespace');
  return `${namespace ?? ''}/${fieldOf(metadata, 'name') ?? ''}`;
}

/** One change to a stored object, as a watch or a log shows it. */
export interface ObjectEvent {
  /** ADDED is the first state that is known, which need not be a create. DELETED holds the last state. */
  type: 'ADDED' | 'MODIFIED' | 'DELETED';
  object: KubeObject;
  oldObject?: KubeObject;
  /** Milliseconds since the epoch. */
  at: number;
  /** States between the last known one and this may have been missed, as before a relist or a restore. */
  gap?: boolean;
  /** It comes from a list, so it shows a state and no single write. */
  listed?: boolean;
}

/** The usual name of a kind's resource. */
export function pluralOf(kind: string): string {
  const word = kind.toLowerCase();
  if (word === 'endpoints') return word;
  if (/(?:[sxz]|ch|sh)$/.test(word)) return `${word}es`;
  return /[^aeiou]y$/.test(word) ? `${word.slice(0, -1)}ies` : `${word}s`;
}
