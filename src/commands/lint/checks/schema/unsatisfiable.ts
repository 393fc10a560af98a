import { fitsBounds } from '../../../../engine/analysis/index.js';
import {
  isOpen,
  isResourceField,
  propertySchema,
  type Schema,
  type SchemaNode,
} from '../../../../engine/schema/index.js';
import { canonicalJson, listed, pathText, suggest } from '../../../../model/index.js';
import type { LintCheck, Report } from '../../check.js';
import { hasType, typeText } from '../../compat/pair.js';
import { named } from '../../wording.js';

const SIZES = [
  ['minLength', 'maxLength'],
  ['minItems', 'maxItems'],
  ['minProperties', 'maxProperties'],
] as const;

/** `message` follows the field's name, and `keys` start at its schema. */
type Contradiction = Pick<Report, 'message' | 'keys' | 'notes' | 'help'>;

function undeclared({ schema, step, resourceRoot }: SchemaNode): Contradiction[] {
  // The server never prunes metadata by the schema.
  if (isOpen(schema) || schema.type !== 'object' || (step?.kind === 'property' && step.name === 'metadata')) return [];
  return (schema.required ?? []).flatMap((name, index) => {
    if (propertySchema(schema, name) || (resourceRoot && isResourceField(name))) return [];
    return {
      message: `requires \`${name}\`, which is not among its properties, so no value is valid`,
      keys: ['required', index],
      notes: ['the server prunes a field that is not declared before it looks for required ones'],
      help: [`declare it, or correct its name${suggest(name, Object.keys(schema.properties ?? {}))}`],
    };
  });
}

function isEmptyRange({ type, minimum, maximum, exclusiveMinimum, exclusiveMaximum }: Schema): boolean {
  if (minimum === undefined || maximum === undefined) return false;
  if (minimum >= maximum) return minimum > maximum || Boolean(exclusiveMinimum || exclusiveMaximum);
  const least = exclusiveMinimum ? Math.floor(Number(minimum)) + 1 : Math.ceil(Number(minimum));
  return type === 'integer' && Number.isSafeInteger(least) && (exclusiveMaximum ? least >= maximum : least > maximum);
}

/** A keyword that cannot hold, and what it conflicts with. */
function conflictIn(schema: Schema): [keyof Schema, string] | undefined {
  const { items, properties = {}, required = [], minItems = 0, minProperties = 0, maxProperties = Infinity } = schema;
  const crossed = SIZES.find(([least, most]) => (schema[least] ?? 0) > (schema[most] ?? Infinity));
  if (crossed) return [crossed[0], `a ${crossed[1]} of ${schema[crossed[1]]}`];
  if (isEmptyRange(schema)) return ['minimum', `a maximum of ${schema.maximum}`];
  if (required.length > maxProperties) return ['maxProperties', `${required.length} required`];
  const declared =
    minProperties > 0 && schema.type === 'object' && !isOpen(schema) ? Object.keys(properties).length : Infinity;
  if (minProperties > declared) return ['minProperties', `only ${declared} declared`];
  const distinct = (schema['x-kubernetes-list-type'] === 'set' && items?.enum?.length) || Infinity;
  return minItems > distinct ? ['minItems', `only ${distinct} distinct values for its set`] : undefined;
}

function crossedBounds({ schema }: SchemaNode): Contradiction[] {
  const [keyword, other] = conflictIn(schema) ?? [];
  if (keyword === undefined) return [];
  const message = `has a ${keyword} of ${schema[keyword]} and ${other}, so no value is valid`;
  return [{ message, keys: [keyword], help: ['correct one of the two'] }];
}

function deadValues({ schema }: SchemaNode): Contradiction[] {
  if (!schema.enum) return [];
  const dead = schema.enum.filter((value) => !hasType(value, schema) || !fitsBounds(value, schema));
  if (dead.length === 0) return [];
  const message = `has ${listed(dead.map(canonicalJson))} in its enum, which its own type or limits refuse`;
  const quoting = typeText(schema) === 'string' && dead.some((value) => typeof value !== 'string');
  const help = quoting
    ? 'quote it: YAML reads words such as on, off, yes and no as booleans'
    : 'correct the enum, or the limits';
  return [{ message, keys: ['enum', schema.enum.indexOf(dead[0])], help: [help] }];
}

export const unsatisfiable: LintCheck = {
  code: 'schema/unsatisfiable',
  severity: 'warning',
  summary: 'No value can satisfy a schema, or a value of its enum cannot',
  details:
    'It finds a required field that is not declared, limits that cross, and enum values that the same node refuses.',
  bad: '{type: object, required: [sise], properties: {size: {type: integer}}}',
  good: '{type: object, required: [size], properties: {size: {type: integer}}}',
  crd: ({ schemas }) =>
    schemas.flatMap((place) =>
      [...undeclared(place), ...crossedBounds(place), ...deadValues(place)].map(({ message, keys, ...rest }) => ({
        message: `${named(place.path)} ${message}`,
        keys: [...place.keys, ...keys],
        path: pathText(place.path),
        ...rest,
      })),
    ),
};
