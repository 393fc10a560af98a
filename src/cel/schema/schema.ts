/** An `x-kubernetes-validations` entry. */
export interface ValidationRule {
  rule: string;
  message?: string;
  messageExpression?: string;
  reason?: string;
  fieldPath?: string;
  optionalOldSelf?: boolean;
}

/** An OpenAPI schema as a CRD holds it. */
export interface Schema {
  type?: string;
  format?: string;
  title?: string;
  description?: string;
  default?: unknown;
  example?: unknown;
  nullable?: boolean;
  enum?: unknown[];
  maximum?: number | bigint;
  minimum?: number | bigint;
  exclusiveMaximum?: boolean;
  exclusiveMinimum?: boolean;
  multipleOf?: number | bigint;
  maxLength?: number | bigint;
  minLength?: number | bigint;
  pattern?: string;
  maxItems?: number | bigint;
  minItems?: number | bigint;
  uniqueItems?: boolean;
  maxProperties?: number | bigint;
  minProperties?: number | bigint;
  required?: string[];
  items?: Schema;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  allOf?: Schema[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  not?: Schema;
  'x-kubernetes-preserve-unknown-fields'?: boolean;
  'x-kubernetes-embedded-resource'?: boolean;
  'x-kubernetes-int-or-string'?: boolean;
  'x-kubernetes-list-type'?: string;
  'x-kubernetes-list-map-keys'?: string[];
  'x-kubernetes-map-type'?: string;
  'x-kubernetes-validations'?: ValidationRule[];
}

/** The schema of a map's values, if this is a map. */
export function mapValueSchema({ additionalProperties }: Schema): Schema | undefined {
  return typeof additionalProperties === 'object' && additionalProperties !== null ? additionalProperties : undefined;
}

export function propertySchema({ properties }: Schema, name: string): Schema | undefined {
  return properties && Object.hasOwn(properties, name) ? properties[name] : undefined;
}

const TEXT: Schema = { type: 'string' };
const METADATA: Schema = { type: 'object', properties: { name: TEXT, generateName: TEXT } };
const withMetadata = new WeakMap<Schema, Schema>();

/** The schema of a whole resource, with the fields that rules can always see. */
export function asResource(schema: Schema): Schema {
  let resource = withMetadata.get(schema);
  if (!resource) {
    const { kind, apiVersion, metadata } = schema.properties ?? {};
    const texts = [kind, apiVersion, metadata?.properties?.name, metadata?.properties?.generateName];
    // Unless all are declared, the declared ones are replaced too, and lose their bounds.
    const declared = metadata?.type === 'object' && texts.every((text) => text?.type === 'string');
    resource = declared
      ? schema
      : { ...schema, properties: { ...schema.properties, kind: TEXT, apiVersion: TEXT, metadata: METADATA } };
    withMetadata.set(schema, resource);
  }
  return resource;
}
