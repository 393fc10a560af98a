// What is known of a stored object. An update keeps the values that it leaves unchanged, valid or not, and they may have
// been written through any version. So a proof may count only on what all versions ask of them.
import { EACH, type KeyPath, sameJson } from '../../../model/index.js';
import { type CrdModel, type CrdVersion, oldSelfOffset } from '../../crd/index.js';
import {
  ANY_JSON,
  isOpen,
  itemSchema,
  mapValueSchema,
  propertySchema,
  type Schema,
  SchemaNode,
} from '../../schema/index.js';
import { isValueKeyword, keywordAlone, testsStrings } from '../keywords.js';

const RULES = 'x-kubernetes-validations';
export const UNIQUENESS = ['x-kubernetes-list-type', 'x-kubernetes-list-map-keys'] as const;

/** Each set and map list, and the places in its items that must not repeat. */
export function uniqueLists({ root }: CrdVersion): { path: KeyPath; keys: KeyPath[] }[] {
  return root.subtree().flatMap((node) => {
    const keys = node.listType === 'set' ? [[]] : node.schema['x-kubernetes-list-map-keys']?.map((name) => [name]);
    return keys ? { path: node.path, keys } : [];
  });
}

/**
 * Whether one version can store a repeat in a list that is a set or a map list in another. The server then lets an
 * update put repeats in every list of that object.
 */
export function mayRepeat(model: CrdModel): boolean {
  const versions = model.versions.filter(({ served, definition }) => served || definition.storage);
  if (versions.length < 2 || model.convertsByWebhook) return false;
  const [first, ...others] = versions.map(uniqueLists);
  return others.some((lists) => !sameJson(lists, first));
}

/** The schema of what is kept under a key, or in a list. Undefined if it is pruned. */
export function kept(schema: Schema | undefined, step: string): Schema | undefined {
  if (!schema) return undefined;
  const declared = (step === EACH ? itemSchema(schema) : propertySchema(schema, step)) ?? mapValueSchema(schema);
  if (declared || isOpen(schema)) return declared ?? ANY_JSON;
  // Its named fields are another version's map values.
  return step === EACH && schema.properties ? ANY_JSON : undefined;
}

/** One place, in each schema that bears on the value that is stored there. */
interface StoredPlace {
  /** In the base's other versions. */
  others: Schema[];
  /** In the new CRD: the version that is written to, and the storage version, whose defaults an old object has. */
  next: Schema | undefined;
  storage: Schema | undefined;
}

function below({ others, next, storage }: StoredPlace, step: string): StoredPlace {
  return {
    others: others.flatMap((one) => kept(one, step) ?? []),
    next: kept(next, step),
    storage: kept(storage, step),
  };
}

/** A format that the server tests lets a list pass for a string, and so is a part of the type. */
function sameType(a: Schema, b: Schema): boolean {
  const [ours, theirs] = [a, b].map(({ format }) => testsStrings(format) && format);
  return ours === theirs && a.type === b.type && a['x-kubernetes-int-or-string'] === b['x-kubernetes-int-or-string'];
}

function withSharedLimits(own: Schema, others: readonly Schema[]): Schema {
  const isShared = (part: (schema: Schema) => unknown): boolean =>
    others.every((one) => sameJson(part(one), part(own)));
  const entries = Object.entries(own).filter(([keyword]) => {
    if (isValueKeyword(keyword)) return isShared((one) => keywordAlone(one, keyword));
    return !UNIQUENESS.some((one) => one === keyword) || isShared((one) => UNIQUENESS.map((key) => one[key]));
  });
  // Ratcheting never forgives a transition rule.
  const rules = own[RULES]?.filter(
    ({ rule }) =>
      oldSelfOffset(rule) !== undefined || others.every((one) => one[RULES]?.some((other) => other.rule === rule)),
  );
  const required = own.required?.filter((name) => others.every((one) => one.required?.includes(name)));
  return { ...Object.fromEntries(entries), ...(rules && { [RULES]: rules }), ...(required && { required }) };
}

/** `changed` leads to a value that the write is known to change. The server checks that one, and all above it, in full. */
function trusted(own: Schema, place: StoredPlace, hasStatus: boolean, changed: KeyPath | undefined): Schema {
  // With a status subresource, each update takes a part of the object from the old one.
  const isDefaultedAlike = ({ next, storage }: StoredPlace): boolean =>
    !hasStatus || sameJson(next?.default, storage?.default);
  if (!changed && !(place.others.every((one) => sameType(one, own)) && isDefaultedAlike(place))) return ANY_JSON;
  const schema = changed ? { ...own } : withSharedLimits(own, place.others);
  const descend = (member: Schema, step: string): Schema =>
    trusted(member, below(place, step), hasStatus, changed?.[0] === step ? changed.slice(1) : undefined);
  const [items, values] = [itemSchema(own), mapValueSchema(own)];
  if (items) schema.items = descend(items, EACH);
  if (values) schema.additionalProperties = descend(values, EACH);
  const exposed = Object.keys(place.next?.properties ?? {}).filter((name) => {
    const field = below(place, name);
    return hasStatus && !kept(own, name) && (field.others.length > 0 || !isDefaultedAlike(field));
  });
  const fields = [
    ...Object.entries(own.properties ?? {}).map(([name, one]) => [name, descend(one, name)]),
    ...exposed.map((name) => [name, ANY_JSON]),
  ];
  return fields.length > 0 ? { ...schema, properties: Object.fromEntries(fields) } : schema;
}

/** `version` of the base, less all that an object in an update need not meet. It is `version` itself if that is nothing. */
export function asStored(crds: { base: CrdModel; next: CrdModel }, version: CrdVersion, changed?: KeyPath): CrdVersion {
  const { root, hasStatus } = version;
  // What a conversion webhook makes of an object cannot be known, so it is trusted to give a valid one.
  const others = crds.base.versions
    .filter((one) => one !== version && (one.served || one.definition.storage) && !crds.base.convertsByWebhook)
    .map((one) => one.root.schema)
    .filter((other) => !sameJson(other, root.schema));
  const next = crds.next.versions.find((one) => one.version === version.version)?.root.schema;
  const storage = crds.next.convertsByWebhook ? next : crds.next.storage?.root.schema;
  let schema = root.schema;
  if (others.length > 0 || !sameJson(storage, next))
    schema = trusted(schema, { others, next, storage }, hasStatus, changed);
  if (hasStatus && schema.required?.includes('status'))
    schema = { ...schema, required: schema.required.filter((name) => name !== 'status') };
  return schema === root.schema || sameJson(schema, root.schema)
    ? version
    : { ...version, root: new SchemaNode(schema, root.origin) };
}
