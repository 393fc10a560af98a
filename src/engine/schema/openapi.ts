// The schemas of kinds in an OpenAPI v3 document that an API server publishes.
import type { GroupVersionKind } from '../../model/index.js';
import { itemSchema, mapValueSchema } from './access.js';
import type { Schema } from './schema.js';

export interface OpenApiDocument {
  components?: { schemas?: Record<string, Schema & { 'x-kubernetes-group-version-kind'?: GroupVersionKind[] }> };
}

/**
 * The schema of each kind, if the document has it, with references resolved and only the keywords that give types.
 * A built-in type may contain itself, so the result can have cycles.
 */
export function schemasOfKinds(document: OpenApiDocument, kinds: readonly GroupVersionKind[]): (Schema | undefined)[] {
  const components = new Map(Object.entries(document.components?.schemas ?? {}));
  const resolved = new Map<Schema, Schema>();
  const resolve = (written: Schema): Schema => {
    // A reference with a description or a default beside it is wrapped in allOf.
    const reference = written.$ref ?? written.allOf?.[0]?.$ref;
    const source = reference ? (components.get(reference.slice(reference.lastIndexOf('/') + 1)) ?? {}) : written;
    const known = resolved.get(source);
    if (known) return known;
    const { description: _, example: _example, properties, ...keywords } = source;
    const schema: Schema = keywords;
    resolved.set(source, schema);
    const [items, values] = [itemSchema(source), mapValueSchema(source)];
    if (items) schema.items = resolve(items);
    if (values) schema.additionalProperties = resolve(values);
    if (properties)
      schema.properties = Object.fromEntries(Object.entries(properties).map(([name, one]) => [name, resolve(one)]));
    // The server publishes no properties for a Go type that holds any JSON, nor for a CRD that keeps unknown fields.
    else if (schema.type === 'object' && !values) schema['x-kubernetes-preserve-unknown-fields'] = true;
    return schema;
  };
  const keyOf = ({ group, version, kind }: GroupVersionKind): string => `${group}/${version}/${kind}`;
  const byKind = new Map(
    [...components.values()].flatMap((schema) =>
      (schema['x-kubernetes-group-version-kind'] ?? []).map((kind) => [keyOf(kind), schema] as const),
    ),
  );
  return kinds.map((kind) => {
    const schema = byKind.get(keyOf(kind));
    return schema && resolve(schema);
  });
}
