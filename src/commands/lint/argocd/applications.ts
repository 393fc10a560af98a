// Argo CD's sync options, and which Application a manifest belongs to.

import { dirname, posix, resolve, sep } from 'node:path';
import { stringAt, valueAt } from '../../../model/index.js';
import type { Document } from '../../../sources/files/index.js';

export const SYNC_OPTIONS = ['metadata', 'annotations', 'argocd.argoproj.io/sync-options'];

export interface Application {
  name: string;
  options: string[];
  namespace: unknown;
  /** The folders of its sources, within their repository. */
  folders: string[];
}

/** Argo CD splits on commas, trims, and matches each option exactly. */
export function optionsOf(resource: unknown): string[] {
  return (stringAt(resource, ...SYNC_OPTIONS) ?? '').split(',').map((option) => option.trim());
}

/** An ApplicationSet stands for the Applications that it makes. */
export function applicationOf(value: unknown): Application | undefined {
  const kind = stringAt(value, 'kind');
  if (!stringAt(value, 'apiVersion')?.startsWith('argoproj.io/')) return undefined;
  if (kind !== 'Application' && kind !== 'ApplicationSet') return undefined;
  const spec = valueAt(value, kind === 'Application' ? ['spec'] : ['spec', 'template', 'spec']);
  const sources = [valueAt(spec, ['source']), valueAt(spec, ['sources'])].flat();
  const namespace = stringAt(spec, 'destination', 'namespace');
  return {
    name: stringAt(value, 'metadata', 'name') ?? '',
    options: [valueAt(spec, ['syncPolicy', 'syncOptions']) ?? []].flat().map(String),
    namespace: namespace?.includes('{{') ? undefined : namespace,
    folders: sources.flatMap((source) => stringAt(source, 'path') ?? []).map((path) => posix.join('/', path, '/')),
  };
}

/** The Applications that may manage a resource, going by the best evidence that there is. */
export function ownersOf({ value, file }: Document, applications: readonly Application[]): Application[] {
  const tracked =
    stringAt(value, 'metadata', 'annotations', 'argocd.argoproj.io/tracking-id')?.split(':')[0] ??
    stringAt(value, 'metadata', 'labels', 'argocd.argoproj.io/instance');
  // An Application outside Argo CD's own namespace is tracked as NAMESPACE_NAME.
  if (tracked) return applications.filter(({ name }) => name === tracked.split(/[_/]/).at(-1));
  const instance = stringAt(value, 'metadata', 'labels', 'app.kubernetes.io/instance');
  const folder = `${dirname(resolve(file)).replaceAll(sep, '/')}/`;
  const namespace = stringAt(value, 'metadata', 'namespace');
  const tests: ((application: Application) => boolean)[] = [
    ({ name }) => name === instance,
    ({ folders }) => folders.some((one) => one !== '/' && folder.includes(one)),
    (application) => namespace !== undefined && application.namespace === namespace,
    (application) => namespace === undefined || application.namespace === undefined,
  ];
  return tests.map((test) => applications.filter(test)).find((owners) => owners.length > 0) ?? [];
}
