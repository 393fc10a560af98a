// The schema of a whole object of one version of a CRD, with the fields that every object has.
import type { Schema } from '../cel/index.js';
import { decodeDefinition } from '../crd/index.js';
import { valueAt } from './tree.js';

export interface Resource {
  schema: Schema;
  /** Whether `status` is written through its own subresource. */
  hasStatus: boolean;
}

function constant(value: unknown): Schema {
  return { type: 'string', enum: [value] };
}

function describe(crd: object, name: string): Resource {
  const versions = valueAt(crd, ['spec', 'versions']);
  const version: unknown = Array.isArray(versions)
    ? versions.find((one) => valueAt(one, ['name']) === name)
    : undefined;
  if (version === undefined) throw new Error(`the CRD has no version ${name}`);
  const root = (valueAt(version, ['schema', 'openAPIV3Schema']) ?? {}) as Schema;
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
  const resource = known.get(version) ?? describe(decodeDefinition(crd).value, version);
  described.set(crd, known.set(version, resource));
  return resource;
}
