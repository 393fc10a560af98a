import type { CrdVersion } from '../../crd/index.js';
import { RESOURCE_FIELDS, type Schema } from '../../schema/index.js';

function constant(value: unknown): Schema {
  return { type: 'string', enum: [value] };
}

/** The schema of a whole object of one version of a CRD, with the fields that every object has. */
export function objectSchema({ root: { schema }, namespaced, apiVersion, kind }: CrdVersion): Schema {
  const metadata: Schema = {
    type: 'object',
    required: namespaced ? ['name', 'namespace'] : ['name'],
    properties: {
      name: {
        ...schema.properties?.metadata?.properties?.name,
        type: 'string',
        format: 'k8s-long-name',
        example: 'example',
      },
      ...(namespaced && { namespace: constant('default') }),
    },
  };
  return {
    ...schema,
    type: 'object',
    required: [...RESOURCE_FIELDS, ...(schema.required ?? [])],
    properties: { ...schema.properties, apiVersion: constant(apiVersion), kind: constant(kind), metadata },
  };
}
