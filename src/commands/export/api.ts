// statusgate's own CRDs, made from the JSON Schema of its files.
import published from '../../../schemas/policy.json' with { type: 'json' };
import { ANY_JSON, type Schema } from '../../engine/schema/index.js';
import { isObject, type KubeObject } from '../../model/index.js';

/** JSON Schema, as far as the file format uses it. */
export interface FormatSchema extends Omit<Schema, 'anyOf' | 'items' | 'properties' | 'additionalProperties'> {
  anyOf?: FormatSchema[];
  items?: FormatSchema;
  properties?: Record<string, FormatSchema>;
  additionalProperties?: FormatSchema | boolean;
  const?: unknown;
}

const KEPT = [
  'type',
  'description',
  'enum',
  'pattern',
  'minLength',
  'maxLength',
  'minItems',
  'minimum',
  'maximum',
] as const;

/** A structural schema that takes whatever the format does. What it cannot say, the loader still checks. */
function structural(given: FormatSchema): Schema {
  // The API server drops a null, which in a file means the same as leaving the key out.
  const options = given.anyOf?.filter(({ type }) => type !== 'null');
  const described = given.description ? { description: given.description } : {};
  if (options) return { ...(options.length === 1 ? structural(options[0] ?? {}) : ANY_JSON), ...described };
  if (given.const !== undefined) return { type: typeof given.const, enum: [given.const], ...described };
  if (!given.type) return { ...ANY_JSON, ...described };
  const schema: Schema = Object.fromEntries(KEPT.flatMap((key) => (key in given ? [[key, given[key]]] : [])));
  const { items, properties, required, additionalProperties: values } = given;
  if (items) schema.items = structural(items);
  if (required?.length) schema.required = required;
  if (properties)
    schema.properties = Object.fromEntries(Object.entries(properties).map(([name, one]) => [name, structural(one)]));
  // A map of any values keeps its nulls only as unknown fields.
  else if (isObject(values) && !values.type) Object.assign(schema, ANY_JSON);
  else if (typeof values === 'object') schema.additionalProperties = structural(values);
  return schema;
}

const STATUS: Schema = {
  type: 'object',
  description: 'Written by statusgate serve --cluster-policies.',
  properties: {
    observedGeneration: { type: 'integer', format: 'int64', description: 'The generation that conditions describe.' },
    conditions: {
      type: 'array',
      description: 'Ready is True while the spec is in force and can work. Otherwise its message says why not.',
      'x-kubernetes-list-type': 'map',
      'x-kubernetes-list-map-keys': ['type'],
      items: {
        type: 'object',
        required: ['type', 'status', 'reason', 'message', 'lastTransitionTime'],
        properties: {
          type: { type: 'string' },
          status: { type: 'string', enum: ['True', 'False', 'Unknown'] },
          reason: { type: 'string' },
          message: { type: 'string' },
          observedGeneration: { type: 'integer', format: 'int64' },
          lastTransitionTime: { type: 'string', format: 'date-time' },
        },
      },
    },
    lastGoodSpec: { type: 'string', description: 'As JSON, the spec that stays in force if an edit is broken.' },
  },
};

const column = (name: string, jsonPath: string, more?: object): object => ({ name, type: 'string', jsonPath, ...more });
const ready = (field: string): string => `.status.conditions[?(@.type=="Ready")].${field}`;

const KINDS = [
  {
    names: { kind: 'StatusPolicy', plural: 'statuspolicies', shortNames: ['spol'] },
    description: 'CEL rules about the status writes to some kinds.',
    subject: column('Kinds', '.spec.match[*].kind'),
  },
  {
    names: { kind: 'StatusPolicyOverride', plural: 'statuspolicyoverrides', shortNames: ['spolo'] },
    description: "Changes a StatusPolicy's actions, params, match or exemptions without editing it.",
    subject: column('Policy', '.spec.policy'),
  },
];

/** `format` is schemas/policy.json. */
export function exportApi(format: FormatSchema = published as unknown as FormatSchema): KubeObject[] {
  return KINDS.map(({ names, description, subject }) => {
    const { spec = {} } =
      format.anyOf?.find(({ properties }) => properties?.kind?.const === names.kind)?.properties ?? {};
    const properties = {
      $schema: { type: 'string', description: 'For editors; it has no effect.' },
      apiVersion: { type: 'string' },
      kind: { type: 'string' },
      metadata: { type: 'object' },
      spec: structural(spec),
      status: STATUS,
    };
    const version = {
      name: 'v1',
      served: true,
      storage: true,
      subresources: { status: {} },
      additionalPrinterColumns: [
        subject,
        column('Action', '.spec.action'),
        column('Ready', ready('status')),
        column('Reason', ready('reason')),
        column('Message', ready('message'), { priority: 1 }),
        column('Age', '.metadata.creationTimestamp', { type: 'date' }),
      ],
      schema: { openAPIV3Schema: { type: 'object', description, required: ['spec'], properties } },
    };
    return {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `${names.plural}.statusgate.dev` },
      spec: {
        group: 'statusgate.dev',
        scope: 'Cluster',
        names: {
          ...names,
          singular: names.kind.toLowerCase(),
          listKind: `${names.kind}List`,
          categories: ['statusgate'],
        },
        versions: [version],
      },
    };
  });
}
