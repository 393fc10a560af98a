// One place in a schema. Nodes are made as data reaches them, and keep whatever is compiled for that place.
import { cached, cloneJson, EACH, type KeyPath, type KubeVersion, pathText } from '../../model/index.js';
import { itemSchema, mapValueSchema, propertySchema } from './access.js';
import type { Schema, ValidationRule } from './schema.js';

/** One step down a schema: to a property, to each item of a list, or to each value of a map. */
export type SchemaStep =
  | { kind: 'property'; name: string; parent: Schema }
  | { kind: 'item'; parent: Schema }
  | { kind: 'value'; parent: Schema };

/** A rule and its place in a CRD. A compiled CRD has one such object for each rule, so it can key a Map. */
export interface CrdRule {
  entry: ValidationRule;
  /** Leads to `entry`, so it ends with `'x-kubernetes-validations', INDEX`. */
  keys: KeyPath;
  version: string;
  /** A copy of the node that holds the rule, without the keys that the server ignores. */
  schema: Schema;
  /** Whether that node is the root or an embedded resource. */
  resourceRoot: boolean;
  /** From the root of the version's schema to that node. */
  steps: readonly SchemaStep[];
  keyPath: KeyPath;
  /** The schema of the root, and then of each step. */
  schemas: readonly Schema[];
  /** The steps as text, such as `spec.ports[*].name`; empty at the root. */
  field: string;
}

/** Where the top node of a tree is. */
export interface SchemaOrigin {
  keys: KeyPath;
  version: string;
  resourceRoot: boolean;
  kubeVersion: KubeVersion | undefined;
}

const NO_RULES: readonly CrdRule[] = [];
const NOWHERE: SchemaOrigin = { keys: [], version: '', resourceRoot: false, kubeVersion: undefined };
const detached = new WeakMap<Schema, SchemaNode>();

const NO_KEYWORDS: Schema = Object.fromEntries(
  `type format nullable enum maximum minimum exclusiveMaximum exclusiveMinimum multipleOf maxLength minLength pattern
   maxItems minItems maxProperties minProperties required items properties additionalProperties allOf anyOf oneOf not
   x-kubernetes-int-or-string x-kubernetes-list-map-keys`
    .split(/\s+/)
    .map((keyword) => [keyword, undefined]),
);

export class SchemaNode {
  readonly embedded: boolean;
  readonly resourceRoot: boolean;
  readonly nullable: boolean;
  readonly preservesUnknown: boolean;
  /** Whether keys other than the properties are kept, with or without a schema. */
  readonly isMap: boolean;
  readonly listType: string | undefined;
  readonly hasRules: boolean;
  private uniform: Schema | undefined;
  private properties: Map<string, SchemaNode> | undefined;
  private itemsNode: SchemaNode | null | undefined;
  private valuesNode: SchemaNode | null | undefined;
  private defaultedNames: string[] | undefined;
  private ruleList: readonly CrdRule[] | undefined;
  private rulesBelow: boolean | undefined;
  private embeddedBelow: boolean | undefined;
  private listTypeBelow: boolean | undefined;

  constructor(
    readonly schema: Schema,
    readonly origin: SchemaOrigin,
    readonly parent?: SchemaNode,
    readonly step?: SchemaStep,
  ) {
    this.embedded = schema['x-kubernetes-embedded-resource'] === true;
    this.resourceRoot = this.embedded || (parent === undefined && origin.resourceRoot);
    this.nullable = schema.nullable === true;
    this.preservesUnknown = schema['x-kubernetes-preserve-unknown-fields'] === true;
    this.isMap = schema.additionalProperties !== undefined;
    this.listType = schema['x-kubernetes-list-type'];
    this.hasRules = schema['x-kubernetes-validations'] !== undefined;
  }

  /** The node for a schema whose place does not matter. The schema must not change afterwards. */
  static of(schema: Schema): SchemaNode {
    return cached(detached, schema, () => new SchemaNode(schema, NOWHERE));
  }

  /** The keywords that values are held to. V8 reads this one shape several times faster than the many of parsed schemas. */
  get keywords(): Schema {
    if (this.uniform) return this.uniform;
    const uniform: Record<string, unknown> = { ...NO_KEYWORDS };
    for (const keyword in this.schema) if (keyword in uniform) uniform[keyword] = this.schema[keyword as keyof Schema];
    this.uniform = uniform;
    return uniform;
  }

  property(name: string): SchemaNode | undefined {
    let node = this.properties?.get(name);
    if (node !== undefined) return node;
    const schema = propertySchema(this.schema, name);
    if (schema === undefined) return undefined;
    node = new SchemaNode(schema, this.origin, this, { kind: 'property', name, parent: this.schema });
    this.properties ??= new Map();
    this.properties.set(name, node);
    return node;
  }

  get items(): SchemaNode | undefined {
    if (this.itemsNode === undefined) this.itemsNode = this.child(itemSchema(this.schema), 'item');
    return this.itemsNode ?? undefined;
  }

  get values(): SchemaNode | undefined {
    if (this.valuesNode === undefined) this.valuesNode = this.child(mapValueSchema(this.schema), 'value');
    return this.valuesNode ?? undefined;
  }

  private child(schema: Schema | undefined, kind: 'item' | 'value'): SchemaNode | null {
    return schema ? new SchemaNode(schema, this.origin, this, { kind, parent: this.schema }) : null;
  }

  /** The node for one key of an object. */
  member(key: string): SchemaNode | undefined {
    return this.property(key) ?? this.values;
  }

  /** The properties that have a default. */
  get defaulted(): readonly string[] {
    this.defaultedNames ??= Object.entries(this.schema.properties ?? {}).flatMap(([name, schema]) =>
      schema?.default === undefined ? [] : name,
    );
    return this.defaultedNames;
  }

  /** A fresh copy of the default, or null. */
  defaultValue(): unknown {
    return cloneJson(this.schema.default ?? null);
  }

  get steps(): SchemaStep[] {
    return this.parent && this.step ? [...this.parent.steps, this.step] : [];
  }

  /** Leads to this node's values in an object. */
  get path(): KeyPath {
    return this.steps.map((step) => (step.kind === 'property' ? step.name : EACH));
  }

  /** Leads to this node in its document. */
  get keys(): KeyPath {
    const { parent, step } = this;
    if (!parent || !step) return this.origin.keys;
    if (step.kind === 'property') return [...parent.keys, 'properties', step.name];
    return [...parent.keys, step.kind === 'item' ? 'items' : 'additionalProperties'];
  }

  get rules(): readonly CrdRule[] {
    this.ruleList ??= this.hasRules ? this.listRules() : NO_RULES;
    return this.ruleList;
  }

  /** Whether there is a rule here or anywhere below. */
  get leadsToRules(): boolean {
    this.rulesBelow ??= contains(this.schema, 'x-kubernetes-validations');
    return this.rulesBelow;
  }

  get leadsToEmbedded(): boolean {
    this.embeddedBelow ??= contains(this.schema, 'x-kubernetes-embedded-resource');
    return this.embeddedBelow;
  }

  get leadsToListType(): boolean {
    this.listTypeBelow ??= contains(this.schema, 'x-kubernetes-list-type');
    return this.listTypeBelow;
  }

  private listRules(): CrdRule[] {
    const { schema, steps, path, keys, resourceRoot, origin } = this;
    return (schema['x-kubernetes-validations'] ?? []).map((entry, index) => ({
      entry,
      keys: [...keys, 'x-kubernetes-validations', index],
      version: origin.version,
      schema,
      resourceRoot,
      steps,
      keyPath: path,
      schemas: [...steps.map(({ parent }) => parent), schema],
      field: pathText(path),
    }));
  }

  /** This node and all below it, parents first. */
  subtree(found: SchemaNode[] = []): SchemaNode[] {
    found.push(this);
    for (const name in this.schema.properties) this.property(name)?.subtree(found);
    this.items?.subtree(found);
    this.values?.subtree(found);
    return found;
  }

  /** This node and those below it that hold rules, parents first. */
  nodesWithRules(found: SchemaNode[] = []): SchemaNode[] {
    if (this.hasRules) found.push(this);
    for (const [name, schema] of Object.entries(this.schema.properties ?? {})) {
      if (contains(schema, 'x-kubernetes-validations')) this.property(name)?.nodesWithRules(found);
    }
    this.values?.nodesWithRules(found);
    this.items?.nodesWithRules(found);
    return found;
  }
}

/** Whether the schema, or any below it, has the keyword. */
function contains(schema: Schema | undefined, keyword: keyof Schema): boolean {
  if (schema === undefined) return false;
  if (
    schema[keyword] !== undefined ||
    contains(itemSchema(schema), keyword) ||
    contains(mapValueSchema(schema), keyword)
  )
    return true;
  for (const name in schema.properties) if (contains(schema.properties[name], keyword)) return true;
  return false;
}
