// A CRD as typed values. No other module outside this folder reads a CRD's document.
import {
  fieldOf,
  type GroupKind,
  type JsonObject,
  type KeyPath,
  type KubeVersion,
  stringAt,
  valueAt,
} from '../../../model/index.js';
import { type ResourceModel, SchemaNode } from '../../schema/index.js';
import { type CrdDefinition, decodeDefinition, type VersionDefinition } from './definition.js';

/** One entry of `spec.versions`. */
export interface CrdVersion extends ResourceModel {
  apiVersion: string;
  definition: VersionDefinition;
  /** Leads to the entry. */
  keys: KeyPath;
}

export interface CrdModel {
  name: string;
  group: string;
  kind: string;
  /** As the server reads it: without nulls, empty strings, unknown keys or values of the wrong type. */
  definition: CrdDefinition;
  versions: readonly CrdVersion[];
  /** The one of `versions` that objects are stored in. */
  storage: CrdVersion | undefined;
  convertsByWebhook: boolean;
}

export function isCrd(value: unknown): boolean {
  const apiVersion = fieldOf(value, 'apiVersion') ?? 'apiextensions.k8s.io';
  return fieldOf(value, 'kind') === 'CustomResourceDefinition' && String(apiVersion).startsWith('apiextensions');
}

/** False for a part of one, such as a kustomize patch. */
export function isWholeCrd(crd: unknown): boolean {
  return ['group', 'names', 'versions'].every((key) => valueAt(crd, ['spec', key]) !== undefined);
}

/** Describes any CRD, even one that the server would refuse. */
export function readCrd(crd: unknown, kubeVersion?: KubeVersion): CrdModel {
  return modelOf(decodeDefinition(crd).value, kubeVersion);
}

/** The kind that a CRD defines, without the cost of decoding it. */
export function crdKindOf(crd: unknown): GroupKind {
  return { group: stringAt(crd, 'spec', 'group') ?? '', kind: stringAt(crd, 'spec', 'names', 'kind') ?? '' };
}

/** The names in `spec.versions`, without the cost of decoding their schemas. */
export function versionNames(crd: unknown): string[] {
  const versions = valueAt(crd, ['spec', 'versions']);
  return Array.isArray(versions) ? versions.map((version) => stringAt(version, 'name') ?? '') : [];
}

/** A CRD's document with only the version at this index, served and stored. */
export function withOnlyVersion(crd: unknown, index: number): JsonObject {
  const version = { ...(valueAt(crd, ['spec', 'versions', index]) as JsonObject), served: true, storage: true };
  return { ...(crd as JsonObject), spec: { ...(fieldOf(crd, 'spec') as JsonObject), versions: [version] } };
}

export function modelOf(definition: CrdDefinition, kubeVersion: KubeVersion | undefined): CrdModel {
  const { group, names, scope, conversion } = definition.spec;
  const { kind, plural } = names;
  const describe = (entry: VersionDefinition, index: number): CrdVersion => {
    const keys = ['spec', 'versions', index];
    const tree = { keys: [...keys, 'schema', 'openAPIV3Schema'], version: entry.name, resourceRoot: true, kubeVersion };
    return {
      group,
      version: entry.name,
      kind,
      plural,
      namespaced: scope === 'Namespaced',
      served: entry.served === true,
      hasStatus: entry.subresources?.status !== undefined,
      replicasPath: entry.subresources?.scale?.specReplicasPath?.split('.').slice(1),
      root: new SchemaNode(entry.schema?.openAPIV3Schema ?? {}, tree),
      apiVersion: `${group}/${entry.name}`,
      definition: entry,
      keys,
    };
  };
  const versions = (definition.spec.versions ?? []).map(describe);
  const storage = versions.find((one) => one.definition.storage);
  const convertsByWebhook = conversion?.strategy === 'Webhook';
  return { name: definition.metadata.name ?? '', group, kind, definition, versions, storage, convertsByWebhook };
}
