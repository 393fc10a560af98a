// The first stage of checking a schema: it must be structural.

import { own, sameJson } from '../../../model/index.js';
import { compileRegex, Failure } from '../../cel/index.js';
import { itemSchema, mapValueSchema, type Schema } from '../../schema/index.js';
import { causeText, type Fault, forbidden, invalid, required } from '../faults.js';
import type { CrdCause } from '../types.js';
import type { CrdPlace } from './place.js';

export const INT_OR_STRING: readonly Schema[] = [{ type: 'integer' }, { type: 'string' }];
const JUNCTORS = ['anyOf', 'allOf', 'oneOf'] as const;

const BANNED_IN_BRANCHES: [keyof Schema, string][] = [
  ['type', 'empty'],
  ['additionalProperties', 'undefined'],
  ['default', 'undefined'],
  ['title', 'empty'],
  ['description', 'empty'],
  ['nullable', 'false'],
  ['x-kubernetes-preserve-unknown-fields', 'false'],
  ['x-kubernetes-embedded-resource', 'false'],
  ['x-kubernetes-int-or-string', 'false'],
  ['x-kubernetes-list-map-keys', 'empty'],
  ['x-kubernetes-list-type', 'undefined'],
  ['x-kubernetes-map-type', 'undefined'],
  ['x-kubernetes-validations', 'empty'],
];

const UNTYPED = {
  root: 'must not be empty at the root',
  item: 'must not be empty for specified array items',
  field: 'must not be empty for specified object fields',
};

/** Whether this one node has something that keeps the server from even asking if the schema is structural. */
export function isUnreadable(schema: Schema): boolean {
  return Boolean(
    schema.id ||
      schema.$schema ||
      schema.$ref ||
      schema.patternProperties ||
      schema.definitions ||
      (schema.dependencies && Object.keys(schema.dependencies).length > 0) ||
      schema.additionalItems !== undefined ||
      schema['x-kubernetes-preserve-unknown-fields'] === false ||
      (Array.isArray(schema.items) && schema.items.length > 0),
  );
}

function isIntOrString(schema: Schema | undefined): boolean {
  return schema?.anyOf !== undefined && sameJson(schema.anyOf, INT_OR_STRING);
}

class StructuralCheck {
  readonly causes: CrdCause[] = [];
  unreadable: CrdPlace | undefined;

  constructor(private readonly compilesPatterns: boolean) {}

  private add(place: CrdPlace, fault: Fault): void {
    this.causes.push(place.cause('structural', fault));
  }

  node(schema: Schema, place: CrdPlace, level: keyof typeof UNTYPED): void {
    const { type, properties } = schema;
    const items = itemSchema(schema);
    const values = mapValueSchema(schema);
    if (items) this.node(items, place.child('items'), 'item');
    else if (type === 'array') this.add(place.child('items'), required('must be specified'));
    for (const name in properties) this.node(properties[name] ?? {}, place.property(name), 'field');
    if (values) this.node(values, place.child('additionalProperties'), 'field');
    this.keywords(schema, place, isIntOrString(schema), isIntOrString(schema.allOf?.[0]));

    const embedded = schema['x-kubernetes-embedded-resource'];
    if (schema['x-kubernetes-int-or-string']) {
      for (const key of ['x-kubernetes-preserve-unknown-fields', 'x-kubernetes-embedded-resource'] as const) {
        if (schema[key])
          this.add(place.child(key), invalid(true, 'must be false if x-kubernetes-int-or-string is true'));
      }
    } else if (!type && !embedded && !schema['x-kubernetes-preserve-unknown-fields']) {
      this.add(place.child('type'), { ...required(UNTYPED[level]), code: level === 'root' ? undefined : 'untyped' });
    }
    if (embedded) this.embedded(schema, place);
    if (level === 'root') this.root(schema, place);
    if (embedded || level === 'root') this.resourceFields(schema, place);
  }

  private embedded(schema: Schema, place: CrdPlace): void {
    if (schema.type !== 'object') {
      const detail = 'must be object if x-kubernetes-embedded-resource is true';
      this.add(place.child('type'), schema.type ? invalid(schema.type, detail) : required(detail));
    }
    if (schema.additionalProperties !== undefined) {
      this.add(
        place.child('additionalProperties'),
        forbidden('must not be used if x-kubernetes-embedded-resource is set'),
      );
    }
    if (!schema.properties && !schema['x-kubernetes-preserve-unknown-fields']) {
      const detail =
        'must not be empty if x-kubernetes-embedded-resource is true without x-kubernetes-preserve-unknown-fields';
      this.add(place.child('properties'), required(detail));
    }
  }

  private root(schema: Schema, place: CrdPlace): void {
    if (schema.additionalProperties !== undefined) {
      this.add(place.child('additionalProperties'), forbidden('must not be used at the root'));
    }
    if (schema.type && schema.type !== 'object') {
      this.add(place.child('type'), invalid(schema.type, 'must be object at the root'));
    }
    const metadata = schema.properties?.metadata ?? {};
    const harmless = ['type', 'default', 'properties', 'example', 'externalDocs'];
    if (
      Object.keys(metadata).some((key) => !harmless.includes(key)) ||
      Object.keys(metadata.properties ?? {}).some((name) => name !== 'name' && name !== 'generateName')
    ) {
      const detail = 'must not specify anything other than name and generateName, but metadata is implicitly specified';
      this.add(place.property('metadata'), forbidden(detail));
    }
    // The server means this for every node, but asks it only of the root's branches.
    for (const [branch, where] of branchesOf(schema, place)) this.declared(branch, where, schema, place);
  }

  private resourceFields({ properties }: Schema, place: CrdPlace): void {
    for (const [name, type] of Object.entries({ kind: 'string', apiVersion: 'string', metadata: 'object' })) {
      const found = properties?.[name];
      if (found && found.type !== type) {
        this.add(place.property(name).child('type'), invalid(found.type ?? '', `must be ${type}`));
      }
    }
  }

  /** What any node may have, in a branch or not. The two flags excuse the usual spellings of int-or-string. */
  private keywords(schema: Schema, place: CrdPlace, skipAnyOf: boolean, skipAnyOfInAllOf: boolean): void {
    if (isUnreadable(schema)) this.unreadable ??= place;
    if (hasBranches(schema)) {
      for (const [branch, where] of branchesOf(schema, place)) {
        if (skipAnyOf && schema.anyOf?.includes(branch)) continue;
        this.branch(branch, where, skipAnyOfInAllOf && branch === schema.allOf?.[0]);
      }
    }
    const regex = this.compilesPatterns && schema.pattern !== undefined && compileRegex(schema.pattern);
    if (regex instanceof Failure) {
      const fault = invalid(schema.pattern, `must be a valid regular expression, but isn't: ${regex.message}`);
      this.causes.push(place.child('pattern').cause('pattern', fault));
    }
  }

  private branch(schema: Schema, place: CrdPlace, skipAnyOf = false): void {
    this.keywords(schema, place, skipAnyOf, false);
    const items = itemSchema(schema);
    if (items) this.branch(items, place.child('items'));
    for (const [name, property] of Object.entries(schema.properties ?? {})) {
      this.branch(property, place.property(name));
      if (name === 'metadata') this.add(place.property(name), forbidden('must not be specified in a nested context'));
    }
    for (const [key, state] of BANNED_IN_BRANCHES) {
      const isSet = key === 'additionalProperties' ? Boolean(schema[key]) : schema[key] !== undefined;
      if (isSet) this.add(place.child(key), forbidden(`must be ${state} to be structural`));
    }
  }

  /** Whatever a branch speaks of must also be declared outside it. */
  private declared(branch: Schema, where: CrdPlace, schema: Schema | undefined, place: CrdPlace): void {
    if (schema === undefined) {
      this.add(place, required(`because it is defined in ${where.field}`));
      return;
    }
    for (const [inner, innerPlace] of branchesOf(branch, where)) this.declared(inner, innerPlace, schema, place);
    const items = itemSchema(branch);
    if (items) this.declared(items, where.child('items'), itemSchema(schema), place.child('items'));
    for (const [name, property] of Object.entries(branch.properties ?? {})) {
      this.declared(property, where.property(name), own(schema.properties, name), place.property(name));
    }
  }
}

export function hasBranches(schema: Schema): boolean {
  return (schema.not ?? schema.allOf ?? schema.anyOf ?? schema.oneOf) !== undefined;
}

export function branchesOf(schema: Schema, place: CrdPlace): [Schema, CrdPlace][] {
  const branches: [Schema, CrdPlace][] = schema.not ? [[schema.not, place.child('not')]] : [];
  for (const key of JUNCTORS) {
    for (const [index, branch] of schema[key]?.entries() ?? []) branches.push([branch, place.child(key).item(index)]);
  }
  return branches;
}

/** The causes, or else the first node that `isUnreadable`. */
export function checkStructural(schema: Schema, place: CrdPlace, compilesPatterns: boolean): CrdCause[] | CrdPlace {
  const check = new StructuralCheck(compilesPatterns);
  check.node(schema, place, 'root');
  return check.unreadable ?? check.causes.sort((a, b) => (causeText(a) < causeText(b) ? -1 : 1));
}
