// The steps from a schema to those directly below it.
import { cached, isObject, own } from '../../model/index.js';
import type { Schema } from './schema.js';

const ANYTHING: Schema = {};
/** Keeps whatever it is given. */
export const ANY_JSON: Schema = { 'x-kubernetes-preserve-unknown-fields': true };
export const TEXT: Schema = { type: 'string' };
export const TEXTS: Schema = { type: 'object', additionalProperties: TEXT };
const METADATA: Schema = { type: 'object', properties: { name: TEXT, generateName: TEXT } };
export const LONGEST_NAME = 253;
/** The keywords that only speak to a reader. */
export const PROSE: readonly string[] = ['description', 'title', 'example', 'externalDocs'];

export function propertySchema({ properties }: Schema, name: string): Schema | undefined {
  return own(properties, name);
}

/** The schema of a map's values. `additionalProperties: true` gives none. */
export function mapValueSchema({ additionalProperties }: Schema): Schema | undefined {
  return isObject(additionalProperties) ? additionalProperties : undefined;
}

/** The schema of a list's items. A CRD that is not structural may have a list of schemas there, which gives none. */
export function itemSchema({ items }: Schema): Schema | undefined {
  return isObject(items) ? items : undefined;
}

/** The schema of one item, property or map value. Where there is none, one that takes anything. */
export function memberSchema(schema: Schema, key: string | number): Schema {
  if (schema.type === 'array') return schema.items ?? ANYTHING;
  return propertySchema(schema, String(key)) ?? mapValueSchema(schema) ?? ANYTHING;
}

/** Whether an object may have keys that its schema does not name. */
export function isOpen(schema: Schema): boolean {
  return Boolean(schema['x-kubernetes-preserve-unknown-fields'] || schema.additionalProperties);
}

/** Every resource has these, whatever its schema says. */
export const RESOURCE_FIELDS: readonly string[] = ['apiVersion', 'kind', 'metadata'];

export function isResourceField(key: string): boolean {
  return RESOURCE_FIELDS.includes(key);
}

const withMetadata = new WeakMap<Schema, Schema>();

/** The schema of a whole resource, with the fields that a CRD's rules can always see. */
export function asResource(schema: Schema): Schema {
  return cached(withMetadata, schema, () => {
    const { kind, apiVersion, metadata } = schema.properties ?? {};
    const texts = [kind, apiVersion, metadata?.properties?.name, metadata?.properties?.generateName];
    // Unless all are declared, the declared ones are replaced too, and lose their bounds.
    const declared = metadata?.type === 'object' && texts.every((text) => text?.type === 'string');
    return declared
      ? schema
      : { ...schema, properties: { ...schema.properties, kind: TEXT, apiVersion: TEXT, metadata: METADATA } };
  });
}

/** Like `asResource`, but where the server supplies the two names, they have the length of the longest name. */
export function asResourceWithBoundedNames(schema: Schema): Schema {
  const resource = asResource(schema);
  if (resource === schema) return schema;
  const bounded = (key: string, longest: number): Schema => {
    const declared = schema.properties?.metadata?.properties?.[key]?.maxLength ?? longest;
    return { type: 'string', maxLength: Math.min(Number(declared), longest) };
  };
  const properties = { name: bounded('name', LONGEST_NAME), generateName: bounded('generateName', LONGEST_NAME - 1) };
  return { ...resource, properties: { ...resource.properties, metadata: { type: 'object', properties } } };
}

/** Whether the schema lets an object be without this property. A null counts as absent. */
export function mayLack(holder: Schema, name: string): boolean {
  const property = propertySchema(holder, name);
  if (property?.nullable) return true;
  if (holder.required?.includes(name) || (property?.default ?? null) !== null) return false;
  if (holder.allOf?.some(({ required }) => required?.includes(name))) return false;
  return !property || (holder.minProperties ?? 0) < Object.keys(holder.properties ?? {}).length;
}
