// Checks one version's schema in the server's stages. An error in an early stage keeps the rules from being compiled.
import { isResourceField, itemSchema, mapValueSchema, type Schema, type SchemaNode } from '../../schema/index.js';
import { forbidden, invalid, unsupported } from '../faults.js';
import type { AnalyzedRule, CrdCause } from '../types.js';
import { checkDefaults } from './defaults.js';
import { checkListType } from './list-types.js';
import { CrdPlace } from './place.js';
import { checkRuleEntries, RuleCheck } from './rules.js';
import { branchesOf, checkStructural, hasBranches, isUnreadable } from './structural.js';

const TYPES = ['array', 'boolean', 'integer', 'number', 'object', 'string'];
const UNSUPPORTED_KEYS = ['id', 'additionalItems', 'patternProperties', 'definitions', 'dependencies', '$ref'] as const;
const PRESERVE = 'x-kubernetes-preserve-unknown-fields';

/** By the names of the server's own fields, which its message lists. */
const ALLOWED_BESIDE_STATUS =
  'Description Type Format Title Maximum ExclusiveMaximum Minimum ExclusiveMinimum MaxLength MinLength Pattern MaxItems MinItems UniqueItems MultipleOf Required Items Properties ExternalDocs Example XPreserveUnknownFields XValidations';

/** What a node's place in the schema forbids. */
interface SchemaContext {
  inMetadata?: boolean;
  noDefaults?: string;
  /** The outermost list above whose items have no old value. */
  unpaired?: CrdPlace;
}

class KeywordCheck {
  readonly causes: CrdCause[] = [];
  private unreadableNodes = 0;

  constructor(
    private readonly root: SchemaNode,
    private readonly rules: RuleCheck | undefined,
  ) {}

  node(schema: Schema, place: CrdPlace, context: SchemaContext): void {
    const { length: causesBefore } = this.causes;
    const unreadableBefore = this.unreadableNodes;
    if (isUnreadable(schema)) this.unreadableNodes++;
    this.keywords(schema, place, context);
    this.children(schema, place, context);
    if (schema[PRESERVE] === false) {
      this.causes.push(place.child(PRESERVE).cause('unsupported', invalid(false, 'must be true or undefined')));
    }
    checkListType(schema, place, this.causes);
    if (schema['x-kubernetes-validations'] === undefined) return;
    checkRuleEntries(schema, place, this.unreadableNodes === unreadableBefore, this.causes);
    const node = this.rules && this.causes.length === causesBefore && this.nodeAt(place);
    if (node) this.rules?.node(node, place, context.unpaired);
  }

  private keywords(schema: Schema, place: CrdPlace, { noDefaults, inMetadata }: SchemaContext): void {
    const { type, additionalProperties } = schema;
    if (type !== undefined && !TYPES.includes(type)) {
      this.causes.push(place.child('type').cause('unsupported', unsupported(type, TYPES)));
    }
    if (noDefaults && schema.default !== undefined) {
      this.causes.push(place.child('default').cause('default', forbidden(`must not be set ${noDefaults}`)));
    }
    for (const key of UNSUPPORTED_KEYS)
      if (schema[key] !== undefined) this.forbid(place, key, `${key} is not supported`);
    if (type === 'null') this.forbid(place, 'type', 'type cannot be set to null, use nullable as an alternative');
    if (Array.isArray(schema.items) && schema.items.length > 0) {
      this.forbid(place, 'items', 'items must be a schema object and not an array');
    }
    if (inMetadata && schema['x-kubernetes-embedded-resource']) {
      this.forbid(place, 'x-kubernetes-embedded-resource', 'must not be used inside of resource meta');
    }
    if (schema.uniqueItems) {
      this.forbid(
        place,
        'uniqueItems',
        'uniqueItems cannot be set to true since the runtime complexity becomes quadratic',
      );
    }
    if (schema.properties && additionalProperties !== undefined && additionalProperties !== true) {
      this.forbid(place, 'additionalProperties', 'additionalProperties and properties are mutual exclusive');
    }
  }

  private forbid(place: CrdPlace, key: string, detail: string): void {
    this.causes.push(place.child(key).cause('unsupported', forbidden(detail)));
  }

  private children(schema: Schema, place: CrdPlace, context: SchemaContext): void {
    const values = mapValueSchema(schema);
    if (values) {
      const noDefaults = 'inside additionalProperties applying to object metadata';
      this.node(values, place.child('additionalProperties'), context.inMetadata ? { ...context, noDefaults } : context);
    }
    const isRoot = schema === this.root.schema;
    const mapType = schema['x-kubernetes-map-type'] ?? 'granular';
    const inner = mapType === 'granular' || mapType === 'atomic' ? context : { unpaired: place, ...context };
    for (const name in schema.properties) {
      let below = inner;
      if ((isRoot || schema['x-kubernetes-embedded-resource']) && isResourceField(name)) {
        below = { ...inner, inMetadata: true, ...(isRoot && { noDefaults: `in top-level ${name}` }) };
      }
      this.node(schema.properties[name] ?? {}, place.property(name), below);
    }
    if (hasBranches(schema)) {
      for (const [branch, where] of branchesOf(schema, place)) this.node(branch, where, context);
    }
    for (const name in schema.definitions) {
      this.node(schema.definitions[name] ?? {}, place.child('definitions').item(name), context);
    }
    if (schema.items === undefined) return;
    const items = itemSchema(schema);
    const inList = schema['x-kubernetes-list-type'] === 'map' ? context : { unpaired: place, ...context };
    if (items) this.node(items, place.child('items'), inList);
    else
      for (const [i, one] of (schema.items as Schema[]).entries()) this.node(one, place.child('items').item(i), inList);
  }

  private nodeAt(place: CrdPlace): SchemaNode | undefined {
    const { keys } = place;
    let node: SchemaNode | undefined = this.root;
    for (let index = this.root.origin.keys.length; index < keys.length; index++) {
      if (keys[index] === 'properties') node = node?.property(String(keys[++index]));
      else node = keys[index] === 'items' ? node?.items : node?.values;
    }
    return node;
  }
}

function checkRootBesideStatus(schema: Schema, place: CrdPlace): CrdCause[] {
  const allowed = ALLOWED_BESIDE_STATUS.toLowerCase().split(' ');
  const extra = Object.keys(schema).find((key) => !allowed.includes(key.replace(/-kubernetes|-/g, '').toLowerCase()));
  const ending = 'at the root of the schema if the status subresource is enabled';
  if (schema.type !== undefined && schema.type !== 'object') {
    return [
      place.child('type').cause('subresources', invalid(schema.type, `only "object" is allowed as the type ${ending}`)),
    ];
  }
  if (extra === undefined) return [];
  const fault = invalid(extra, `only [${ALLOWED_BESIDE_STATUS}] fields are allowed ${ending}`);
  return [{ ...place.cause('subresources', fault), keys: [...place.keys, extra] }];
}

export interface SchemaVerdict {
  causes: CrdCause[];
  rules: AnalyzedRule[];
}

/** Without `expressions`, no pattern or rule is compiled and no default is checked. */
export function checkVersionSchema(
  root: SchemaNode,
  place: CrdPlace,
  hasStatus: boolean,
  expressions: boolean,
): SchemaVerdict {
  const { schema } = root;
  let causes = hasStatus ? checkRootBesideStatus(schema, place) : [];
  if (schema.nullable) {
    causes.push(place.child('nullable').cause('unsupported', forbidden('nullable cannot be true at the root')));
  }
  const structural = checkStructural(schema, place, expressions);
  const readable = !(structural instanceof CrdPlace);
  let early = readable ? structural : [];
  if (readable && early.length === 0 && expressions) early = checkDefaults(root, place);
  const rules = readable && early.length === 0 && expressions ? new RuleCheck() : undefined;
  const keywords = new KeywordCheck(root, rules);
  keywords.node(schema, place, {});
  causes = causes.concat(early, keywords.causes, rules?.causes ?? [], rules?.total.causes(place) ?? []);
  // Of all that makes a schema unreadable, only `$schema` has no error of its own.
  if (!readable && causes.length === 0) {
    const cause = place.cause('unsupported', invalid('', "OpenAPIV3Schema 'schema' is not supported"));
    causes.push({ ...cause, keys: [...structural.keys, '$schema'] });
  }
  return { causes, rules: rules?.rules ?? [] };
}
