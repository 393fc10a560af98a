import {
  ANY_JSON,
  isOpen,
  itemSchema,
  mapValueSchema,
  propertySchema,
  type Schema,
  TEXT,
} from '../../../../engine/schema/index.js';
import { EACH, type KeyPath, suggest } from '../../../../model/index.js';
import type { LintCheck } from '../../check.js';
import { named, spanOf } from '../../wording.js';

const METADATA_FIELDS =
  `name generateName namespace selfLink uid resourceVersion generation creationTimestamp deletionTimestamp
  deletionGracePeriodSeconds labels annotations ownerReferences finalizers managedFields`.split(/\s+/);
const METADATA: Schema = {
  type: 'object',
  properties: Object.fromEntries(METADATA_FIELDS.map((name) => [name, ANY_JSON])),
};

/** A field, a quoted field, or an index, a slice or a filter. */
const STEP = /\.((?:\\.|[^.[\]\\*\s])+)|\['([^'.]*)'\]|\[(?:[-\d:*]*|\?\(@((?:\.\w+)*)[^)]*\))\]/y;
/** The schema types that each type of column can show. A `string` column shows any. */
const SHOWN: Record<string, string[]> = {
  integer: ['integer', 'number'],
  number: ['integer', 'number'],
  boolean: ['boolean'],
  date: ['string'],
};

/** The path to the cell's value, after those that its filters test. None for syntax that is not followed here. */
function pathsIn(jsonPath: string): KeyPath[] {
  const [path, filters]: [string[], KeyPath[]] = [[], []];
  for (STEP.lastIndex = 0; STEP.lastIndex < jsonPath.length; ) {
    const [step, field, quoted, tested] = STEP.exec(jsonPath) ?? [];
    if (step === undefined) return [];
    path.push(field?.replaceAll('\\', '') ?? quoted ?? EACH);
    if (tested) filters.push([...path, ...tested.split('.').slice(1)]);
  }
  return [...filters, path];
}

/** The schema at a path, or why there is none. */
function follow(root: Schema, path: KeyPath): Schema | string {
  let schema = root;
  for (const [index, step] of path.entries()) {
    if (index === 0 || schema['x-kubernetes-embedded-resource'])
      schema = { ...schema, properties: { ...schema.properties, apiVersion: TEXT, kind: TEXT, metadata: METADATA } };
    const [name, holder] = [String(step), named(path.slice(0, index))];
    const next = step === EACH ? itemSchema(schema) : (propertySchema(schema, name) ?? mapValueSchema(schema));
    if (next) schema = next;
    else if (isOpen(schema)) return ANY_JSON;
    else if (step === EACH) return `${holder} is not a list`;
    else if (schema.type === 'array') return `${holder} is a list, so the path needs an index or a filter`;
    else return `${holder} has no field \`${name}\`${suggest(name, Object.keys(schema.properties ?? {}))}`;
  }
  return schema;
}

function whyEmpty(root: Schema, jsonPath: string, type: string): string | undefined {
  const ends = pathsIn(jsonPath).map((path) => follow(root, path));
  const lost = ends.find((end) => typeof end === 'string');
  const found = (ends.at(-1) as Schema | undefined)?.type;
  if (lost !== undefined || found === undefined) return lost;
  return SHOWN[type]?.includes(found) === false ? `its type is ${type}, and the field's is ${found}` : undefined;
}

const column = (jsonPath: string): string =>
  `spec: {versions: [{additionalPrinterColumns: [{name: Size, type: integer, jsonPath: ${jsonPath}}]}]}`;

export const deadPrinterColumn: LintCheck = {
  code: 'schema/dead-printer-column',
  severity: 'warning',
  summary: 'A printer column is always empty',
  details: 'Its path leads to no field of the schema, or to one that its type cannot show.',
  bad: column('.spec.sise'),
  good: column('.spec.size'),
  crd: ({ analysis: { model, causes } }) =>
    model.versions.flatMap(({ definition: { served, schema, additionalPrinterColumns = [] }, root, keys }) =>
      additionalPrinterColumns.flatMap(({ name, type = '', jsonPath = '' }, index) => {
        const why = served && schema && causes.length === 0 && whyEmpty(root.schema, jsonPath, type);
        if (!why) return [];
        return {
          message: `the printer column \`${name}\` is always empty: ${why}`,
          keys: [...keys, 'additionalPrinterColumns', index, 'jsonPath'],
          span: spanOf(jsonPath),
          identity: `${name} ${jsonPath}`,
          help: ['correct the column, or remove it'],
        };
      }),
    ),
};
