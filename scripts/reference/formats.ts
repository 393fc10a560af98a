import { type JsonSchema, toJsonSchema } from '@valibot/to-json-schema';
import { suiteSchema } from '../../src/commands/test/index.js';
import { gateSchema, overrideSchema, policySchema } from '../../src/engine/policy/index.js';
import { code, page, prose, table } from './markdown.js';

/** The forms that a value may take, less null. */
function forms(schema: JsonSchema | JsonSchema['items'] | undefined): JsonSchema[] {
  if (typeof schema !== 'object' || Array.isArray(schema) || schema.type === 'null') return [];
  const choices = schema.anyOf ?? schema.oneOf;
  return choices ? choices.flatMap(forms) : [schema];
}

function typeName(schema: JsonSchema): string {
  const values = schema.const === undefined ? schema.enum : [schema.const];
  if (values) return values.map((value) => code(value === '' ? '""' : String(value))).join(', ');
  if (schema.type === 'array') return `list of ${forms(schema.items).map(typeName).join(' or ') || 'any'}`;
  if (schema.type === 'object' && !schema.properties) return 'map';
  return String(schema.type ?? 'any');
}

const isLabelSelector = ({ properties }: JsonSchema): boolean => properties?.matchExpressions !== undefined;

/** A row for each field under `schema`. */
function fields(schema: JsonSchema, path: string): string[][] {
  return forms(schema).flatMap((form) => {
    if (isLabelSelector(form)) return [];
    const own = Object.entries(form.properties ?? {}).flatMap(([name, field]) => {
      if (typeof field !== 'object') return [];
      const at = path ? `${path}.${name}` : name;
      const types = new Set(forms(field).map((one) => (isLabelSelector(one) ? 'label selector' : typeName(one))));
      const description = field.description ?? forms(field).find((one) => one.description)?.description ?? '';
      const required = form.required?.includes(name) ? ', required' : '';
      return [[code(at), [...types].join(' or ') + required, prose(description)], ...fields(field, at)];
    });
    return [
      ...own,
      ...forms(form.items).flatMap((item) => fields(item, `${path}[]`)),
      ...forms(form.additionalProperties).flatMap((value) => fields(value, `${path}.NAME`)),
    ];
  });
}

export const formatsPage = (): string =>
  page('the definitions that files are checked against', [
    '# File formats',
    'The `spec` of each `statusgate.dev/v1` kind. [Policies](../policies.md) and [Suites](../suites.md) explain them.',
    ...[policySchema, overrideSchema, gateSchema, suiteSchema].flatMap((schema) => {
      const { kind, spec } = toJsonSchema(schema).properties ?? {};
      return [
        `## ${forms(kind)[0]?.const}`,
        ...table(
          ['Field', 'Type', 'Meaning'],
          forms(spec).flatMap((form) => fields(form, '')),
        ),
      ];
    }),
  ]);
