// The shape of an apiextensions.k8s.io/v1 CustomResourceDefinition.
import type { Schema } from '../../schema/index.js';
import { OBJECT_META } from '../write/metadata.js';
import {
  always,
  anything,
  boolean,
  choice,
  type Decoded,
  decode,
  type GoType,
  integer,
  list,
  map,
  number,
  pointer,
  string,
  struct,
  type ValueOf,
} from './decode.js';

const props: GoType<Schema> = struct('JSONSchemaProps', {});
const propsList = list(props);
const propsOrBoolean = choice((value) => (typeof value === 'boolean' ? boolean : props));

const PROPS_FIELDS: Record<string, GoType> = {
  id: string,
  $schema: string,
  $ref: pointer(string),
  description: string,
  type: string,
  format: string,
  title: string,
  default: anything,
  maximum: pointer(number),
  exclusiveMaximum: boolean,
  minimum: pointer(number),
  exclusiveMinimum: boolean,
  maxLength: pointer(integer),
  minLength: pointer(integer),
  pattern: string,
  maxItems: pointer(integer),
  minItems: pointer(integer),
  uniqueItems: boolean,
  multipleOf: pointer(number),
  enum: list(anything),
  maxProperties: pointer(integer),
  minProperties: pointer(integer),
  required: list(string),
  items: choice((value) => (Array.isArray(value) ? propsList : props)),
  allOf: propsList,
  oneOf: propsList,
  anyOf: propsList,
  not: props,
  properties: map(props),
  additionalProperties: propsOrBoolean,
  patternProperties: map(props),
  dependencies: pointer(map(anything)),
  additionalItems: propsOrBoolean,
  definitions: map(props),
  externalDocs: struct('ExternalDocumentation', { description: string, url: string }),
  example: anything,
  nullable: boolean,
  'x-kubernetes-preserve-unknown-fields': pointer(boolean),
  'x-kubernetes-embedded-resource': boolean,
  'x-kubernetes-int-or-string': boolean,
  'x-kubernetes-list-map-keys': list(string),
  'x-kubernetes-list-type': pointer(string),
  'x-kubernetes-map-type': pointer(string),
  'x-kubernetes-validations': list(
    struct('ValidationRule', {
      rule: always(string),
      message: string,
      messageExpression: string,
      reason: pointer(string),
      fieldPath: string,
      optionalOldSelf: pointer(boolean),
    }),
  ),
};
props.fields = new Map(Object.entries(PROPS_FIELDS));

const scale = struct('CustomResourceSubresourceScale', {
  specReplicasPath: always(string),
  statusReplicasPath: always(string),
  labelSelectorPath: pointer(string),
});

const version = struct('CustomResourceDefinitionVersion', {
  name: always(string),
  served: boolean,
  storage: boolean,
  deprecated: boolean,
  deprecationWarning: pointer(string),
  schema: struct('CustomResourceValidation', { openAPIV3Schema: props }),
  subresources: struct('CustomResourceSubresources', {
    status: struct('CustomResourceSubresourceStatus', {}),
    scale,
  }),
  additionalPrinterColumns: list(
    struct('CustomResourceColumnDefinition', {
      name: string,
      type: string,
      format: string,
      description: string,
      priority: { ...integer, name: 'int32' },
      jsonPath: string,
    }),
  ),
  selectableFields: list(struct('SelectableField', { jsonPath: string })),
});

const service = struct('ServiceReference', {
  namespace: string,
  name: string,
  path: pointer(string),
  port: pointer({ ...integer, name: 'int32' }),
});

const conversion = struct('CustomResourceConversion', {
  strategy: string,
  webhook: struct('WebhookConversion', {
    clientConfig: struct('WebhookClientConfig', {
      url: pointer(string),
      service,
      caBundle: string,
    }),
    conversionReviewVersions: list(string),
  }),
});

const names = struct('CustomResourceDefinitionNames', {
  plural: always(string),
  singular: string,
  shortNames: list(string),
  kind: always(string),
  listKind: string,
  categories: list(string),
});

const DEFINITION = struct('CustomResourceDefinition', {
  apiVersion: always(string),
  kind: always(string),
  metadata: always(OBJECT_META),
  spec: always(
    struct('CustomResourceDefinitionSpec', {
      group: always(string),
      names: always(names),
      scope: string,
      versions: list(version),
      conversion,
      preserveUnknownFields: boolean,
    }),
  ),
  status: anything,
});

export type ScalePaths = ValueOf<typeof scale>;
export type VersionDefinition = ValueOf<typeof version>;
export type CrdNames = ValueOf<typeof names>;
export type Service = ValueOf<typeof service>;
export type Conversion = ValueOf<typeof conversion>;
export type CrdDefinition = ValueOf<typeof DEFINITION>;

/** A private copy of the CRD, so that nothing compiled later depends on what the caller does to theirs. */
export function decodeDefinition(crd: unknown): Decoded<CrdDefinition> {
  return decode(crd, DEFINITION);
}
