// The schema of a whole object of one version of a CRD, with the fields that every object has.
import type { Schema } from '../cel/index.js';
import { valueAt } from './tree.js';

export interface Resource {
  schema: Schema;
  /** Whether `status` is written through its own subresource. */
  hasStatus: boolean;
}

function constant(value: unknown): Schema {
  return { type: 'string', enum: [value] };
}

/** Optional keywords that a CRD spells as null mean nothing. */
function withoutNulls(schema: unknown): Schema {
  const copy = (value: unknown, key?: string): unknown => {
    if (typeof value !== 'object' || value === null || key === 'enum' || key === 'default') return value;
    if (Array.isArray(value)) return value.map((item) => copy(item));
    const entries = Object.entries(value).filter(([, below]) => below !== null);
    return Object.fromEntries(entries.map(([name, below]) => [name, copy(below, key === 'properties' ? '' : name)]));
  };
  return copy(schema ?? {}) as Schema;
}

function describe(crd: object, name: string): Resource {
  const versions = valueAt(crd, ['spec', 'versions']);
  const version: unknown = Array.isArray(versions)
    ? versions.find((one) => valueAt(one, ['name']) === name)
    : undefined;
  if (version === undefined) throw new Error(`the CRD has no version ${name}`);
  const root = withoutNulls(valueAt(version, ['schema', 'openAPIV3Schema']));
  const declared = root.properties?.metadata;
  const namespaced = valueAt(crd, ['spec', 'scope']) === 'Namespaced';
  const metadata: Schema = {
    type: 'object',
    required: namespaced ? ['name', 'namespace'] : ['name'],
    properties: {
      name: { ...declared?.properties?.name, type: 'string', format: 'k8s-long-name', example: 'example' },
      ...(namespaced && { namespace: constant('default') }),
    },
  };
  const apiVersion = constant(`${valueAt(crd, ['spec', 'group'])}/${name}`);
  const kind = constant(valueAt(crd, ['spec', 'names', 'kind']));
  return {
    schema: {
      ...root,
      type: 'object',
      required: ['apiVersion', 'kind', 'metadata', ...(root.required ?? [])],
      properties: { ...root.properties, apiVersion, kind, metadata },
    },
    hasStatus: Boolean(valueAt(version, ['subresources', 'status'])),
  };
}

const described = new WeakMap<object, Map<string, Resource>>();

export function resourceOf(crd: object, version: string): Resource {
  const known = described.get(crd) ?? new Map<string, Resource>();
  const resource = known.get(version) ?? describe(crd, version);
  described.set(crd, known.set(version, resource));
  return resource;
}
