// What a policy reads that no CRD describes: `request`, and the `metadata` of every object.
import { type Schema, TEXT, TEXTS } from '../../schema/index.js';

const integer: Schema = { type: 'integer' };
const boolean: Schema = { type: 'boolean' };
const object = (properties: Record<string, Schema>): Schema => ({ type: 'object', properties });
const list = (items: Schema): Schema => ({ type: 'array', items });
const texts = (...names: string[]): Record<string, Schema> => Object.fromEntries(names.map((name) => [name, TEXT]));

export const REQUEST: Schema = object({
  operation: { type: 'string', enum: ['CREATE', 'UPDATE'] },
  kind: object(texts('group', 'version', 'kind')),
  resource: object(texts('group', 'version', 'resource')),
  subResource: { type: 'string', enum: ['', 'status', 'approval'] },
  ...texts('name', 'namespace'),
  userInfo: object({
    ...texts('username', 'uid'),
    groups: list(TEXT),
    extra: { type: 'object', additionalProperties: list(TEXT) },
  }),
  dryRun: boolean,
});

/** Every object has these, whatever its schema says. */
export const RESOURCE_FIELDS: Readonly<Record<string, Schema>> = {
  ...texts('apiVersion', 'kind'),
  metadata: object({
    ...texts('name', 'generateName', 'namespace', 'selfLink', 'uid', 'resourceVersion'),
    ...texts('creationTimestamp', 'deletionTimestamp'),
    generation: integer,
    deletionGracePeriodSeconds: integer,
    labels: TEXTS,
    annotations: TEXTS,
    finalizers: list(TEXT),
    ownerReferences: list(
      object({ ...texts('apiVersion', 'kind', 'name', 'uid'), controller: boolean, blockOwnerDeletion: boolean }),
    ),
    managedFields: list(
      object({
        ...texts('manager', 'apiVersion', 'time', 'fieldsType', 'subresource'),
        operation: { type: 'string', enum: ['Apply', 'Update'] },
        fieldsV1: {},
      }),
    ),
  }),
};

/** An object of a kind whose schema is not known. */
export const ANY_RESOURCE: Schema = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
