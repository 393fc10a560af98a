// What the server keeps in an object or a list, whether or not the schema declares it.
import type { CrdVersion } from '../../../engine/crd/index.js';
import {
  itemSchema,
  LONGEST_NAME,
  mapValueSchema,
  propertySchema,
  type Schema,
  type SchemaNode,
  TEXT,
  TEXTS,
} from '../../../engine/schema/index.js';
import { EACH, type KeyPath, own } from '../../../model/index.js';

export const PRESERVE = 'x-kubernetes-preserve-unknown-fields';
export const EMBEDDED = 'x-kubernetes-embedded-resource';

/** An unknown field that is preserved. */
const WHOLE: Schema = { [PRESERVE]: true, nullable: true };
/** `additionalProperties: true` keeps a key, and prunes every field of an object under it. */
const SHALLOW: Schema = { nullable: true };

const METADATA: Record<string, Schema> = {
  name: TEXT,
  generateName: TEXT,
  namespace: TEXT,
  labels: TEXTS,
  annotations: TEXTS,
  finalizers: { type: 'array', items: TEXT },
};

export function isUndeclared(schema: Schema | undefined): boolean {
  return schema === WHOLE || schema === SHALLOW;
}

function isUntyped(schema: Schema): boolean {
  return !schema.type && !schema['x-kubernetes-int-or-string'];
}

/** For the keys that an object's schema does not name. Undefined if they are pruned or refused. */
export function otherKeys(schema: Schema): Schema | undefined {
  if (schema.type !== 'object' && !isUntyped(schema)) return undefined;
  if (typeof schema.additionalProperties === 'boolean') return schema.additionalProperties ? SHALLOW : undefined;
  return mapValueSchema(schema) ?? (schema[PRESERVE] ? WHOLE : undefined);
}

/** A list that preserves unknown fields does so in its items. */
export function itemsOf(schema: Schema): Schema | undefined {
  const items = itemSchema(schema);
  if (!items) return isUntyped(schema) ? (schema[PRESERVE] ? WHOLE : SHALLOW) : undefined;
  return schema[PRESERVE] ? { ...items, [PRESERVE]: true } : items;
}

/** The schema of what is kept at a path. Undefined if nothing is. */
export function keptAt(schema: Schema, path: KeyPath): Schema | undefined {
  return path.reduce((holder: Schema | undefined, step) => {
    if (holder?.type === 'array') return step === EACH ? itemsOf(holder) : undefined;
    return holder && (propertySchema(holder, String(step)) ?? otherKeys(holder));
  }, schema);
}

/** Whether a value that `from` keeps loses a field when it is kept as `to`, which is undeclared. */
export function losesFields(from: Schema, to: Schema): boolean {
  if (to !== SHALLOW || from === SHALLOW) return false;
  const items = itemsOf(from);
  return Boolean(from.properties || from[EMBEDDED] || otherKeys(from) || (items && losesFields(items, to)));
}

/** A part of a resource's metadata, where an object keeps the keys that its schema does not name. */
function unpruned(schema: Schema): Schema {
  const { type, properties, items, additionalProperties } = schema;
  const fields = Object.entries(properties ?? {}).map(([name, one]) => [name, unpruned(one)]);
  return {
    ...schema,
    ...(properties && { properties: Object.fromEntries(fields) }),
    ...(items && { items: unpruned(items) }),
    ...(type === 'object' && !additionalProperties && { [PRESERVE]: true }),
  };
}

/** A resource's schema with the fields that every resource has. No schema prunes its metadata. */
export function withResourceFields(schema: Schema): Schema {
  const { apiVersion = TEXT, kind = TEXT, metadata } = schema.properties ?? {};
  const declared = Object.entries(metadata?.properties ?? {}).map(([name, one]) => [
    name,
    { ...own(METADATA, name), ...one },
  ]);
  const whole = unpruned({ ...metadata, type: 'object', properties: { ...METADATA, ...Object.fromEntries(declared) } });
  return { ...schema, properties: { ...schema.properties, apiVersion, kind, metadata: whole } };
}

/** The same for the root of a version, with what the server asks of those fields whatever the schema says. */
export function withServerLimits({ root, apiVersion, kind }: CrdVersion): Schema {
  const schema = withResourceFields(root.schema);
  const { metadata, ...fields } = schema.properties ?? {};
  const name = metadata?.properties?.name;
  const limited = {
    ...name,
    minLength: Math.max(name?.minLength ?? 0, 1),
    maxLength: Math.min(name?.maxLength ?? LONGEST_NAME, LONGEST_NAME),
  };
  const properties = {
    ...fields,
    apiVersion: { ...fields.apiVersion, enum: [apiVersion] },
    kind: { ...fields.kind, enum: [kind] },
    metadata: { ...metadata, properties: { ...metadata?.properties, name: limited } },
  };
  return { ...schema, properties, required: [...(schema.required ?? []), 'apiVersion', 'kind', 'metadata'] };
}

export function nodeAt(root: SchemaNode, path: KeyPath): SchemaNode | undefined {
  return path.reduce<SchemaNode | undefined>(
    (above, step) => (step === EACH ? (above?.items ?? above?.values) : above?.member(String(step))),
    root,
  );
}
