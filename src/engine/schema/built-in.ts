// The kinds that kube-apiserver serves itself, with their schemas. Nothing is parsed until one is asked for.
import {
  cached,
  DEFAULT_KUBE_VERSION,
  type GroupKind,
  type GroupVersionKind,
  isBuiltIn,
  type KubeVersion,
  kindOf,
  profileOf,
} from '../../model/index.js';
import { tableText } from './built-in-table.js';
import { SchemaNode } from './node.js';
import type { ResourceModel } from './resource.js';
import type { Schema } from './schema.js';

/** What a kind's names must be. `none` is for the kinds that are never stored, such as reviews. */
export type NameRule = 'dns1123Subdomain' | 'dns1123Label' | 'dns1035Label' | 'pathSegment' | 'none';

export interface TableField {
  /** A scalar, `any`, or the name of a struct. Before it, `[]` makes a list and `{}` a map. */
  type: string;
  /** Set only if the server was seen to refuse an object without the field. */
  required?: boolean | undefined;
  enum?: string[] | undefined;
  /** Whether the server was seen to refuse a value outside `enum`. */
  closed?: boolean | undefined;
  /** The keys of a list's items. */
  keys?: string[] | undefined;
  /** As published. For a field that Go always writes, that is its zero value. */
  default?: unknown;
}

export interface BuiltInTable {
  /** Newest first. */
  releases: string[];
  /** By `APIVERSION/KIND`. */
  kinds: Record<
    string,
    Pick<ResourceModel, 'plural' | 'namespaced' | 'hasStatus'> & {
      shortNames?: string[] | undefined;
      readOnly?: true | undefined;
      releases: Record<string, [type: string, names: NameRule]>;
    }
  >;
  types: Record<string, Record<string, TableField | string>>;
}

/** `title` is the name of a struct's Go type. */
export interface BuiltInSchema extends Schema, Pick<TableField, 'closed'> {
  items?: BuiltInSchema;
  properties?: Record<string, BuiltInSchema>;
  additionalProperties?: BuiltInSchema;
}

export interface BuiltInKind extends ResourceModel {
  readonly schema: BuiltInSchema;
  shortNames?: string[] | undefined;
  names: NameRule;
  /** Whether the server has no `create` for it. */
  readOnly?: true | undefined;
}

const SCALARS: Readonly<Record<string, BuiltInSchema>> = {
  string: { type: 'string' },
  boolean: { type: 'boolean' },
  number: { type: 'number' },
  int32: { type: 'integer', format: 'int32' },
  int64: { type: 'integer', format: 'int64' },
  byte: { type: 'string', format: 'byte' },
  quantity: { type: 'string', format: 'quantity' },
  'date-time': { type: 'string', format: 'date-time' },
  'int-or-string': { 'x-kubernetes-int-or-string': true },
  any: { 'x-kubernetes-preserve-unknown-fields': true },
};

let parsed: BuiltInTable | undefined;
const structs = new Map<string, BuiltInSchema>();
const byVersion = new Map<KubeVersion, BuiltInKind[]>();

function table(): BuiltInTable {
  parsed ??= JSON.parse(tableText()) as BuiltInTable;
  return parsed;
}

function schemaOf(field: TableField): BuiltInSchema {
  const { type, keys } = field;
  const member = (): BuiltInSchema => schemaOf({ ...field, type: type.slice(2) });
  if (type.startsWith('{}')) return { type: 'object', additionalProperties: member() };
  if (type.startsWith('[]')) {
    const keyed = keys && { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': keys };
    return { type: 'array', items: member(), ...keyed };
  }
  const schema = SCALARS[type] ?? structOf(type);
  return field.enum ? { ...schema, enum: field.enum, closed: field.closed } : schema;
}

function structOf(name: string): BuiltInSchema {
  return cached(structs, name, () => {
    const properties: Record<string, BuiltInSchema> = {};
    const required: string[] = [];
    for (const [key, written] of Object.entries(table().types[name] ?? {})) {
      const field = typeof written === 'string' ? { type: written } : written;
      properties[key] = field.default === undefined ? schemaOf(field) : { ...schemaOf(field), default: field.default };
      if (field.required) required.push(key);
    }
    return { type: 'object', title: name.replace(/\.\d+$/, ''), properties, required };
  });
}

/** The release whose schemas stand for this version: itself, or for a later one the newest that the table has. */
export function schemaRelease(kubeVersion: KubeVersion = DEFAULT_KUBE_VERSION): string {
  const { releases } = table();
  return releases.includes(kubeVersion) ? kubeVersion : (releases[0] as string);
}

/** Every built-in kind in every version that the release can serve, those that are off by default included. */
export function builtInKinds(kubeVersion: KubeVersion = DEFAULT_KUBE_VERSION): readonly BuiltInKind[] {
  return cached(byVersion, kubeVersion, () => {
    const release = schemaRelease(kubeVersion);
    return Object.entries(table().kinds).flatMap(([key, { releases, ...resource }]): BuiltInKind[] => {
      const [type, names] = releases[release] ?? [];
      if (!type || !names) return [];
      const cut = key.lastIndexOf('/');
      const kind = kindOf({ apiVersion: key.slice(0, cut), kind: key.slice(cut + 1) });
      const graduated = profileOf(kubeVersion).mutatingPolicies && /v1beta1\/MutatingAdmissionPolicy/.test(key);
      return [kind.version, ...(graduated ? ['v1'] : [])].map((version) => ({
        ...kind,
        ...resource,
        version,
        names,
        get schema() {
          return structOf(type);
        },
        get root() {
          return SchemaNode.of(structOf(type));
        },
      }));
    });
  });
}

/** Whether a version is neither alpha nor beta. A server has the others only if it is told to. */
export function isStableVersion(version: string): boolean {
  return /^v\d+$/.test(version);
}

/** With no version, or `*`, a stable one is preferred, and the highest of those. */
export function builtInKind(
  { group, kind, version = '*' }: GroupKind & Partial<GroupVersionKind>,
  kubeVersion?: KubeVersion,
): BuiltInKind | undefined {
  if (!isBuiltIn({ group, kind })) return undefined;
  const all = builtInKinds(kubeVersion).filter((one) => one.kind === kind && one.group === group);
  if (version !== '*') return all.find((one) => one.version === version);
  return all.findLast((one) => isStableVersion(one.version)) ?? all.at(-1);
}
