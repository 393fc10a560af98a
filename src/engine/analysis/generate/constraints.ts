// Whether a scalar suits its own schema. This only steers the generator: the engine gives the verdict.
import {
  codePointLength,
  compile,
  compileRegex,
  Failure,
  type Program,
  type Result,
  stringFormat,
} from '../../cel/index.js';
import { type Schema, schemaType, schemaValue } from '../../schema/index.js';

function fitsString(text: string, { minLength = 0, maxLength = Infinity, pattern, format }: Schema): boolean {
  const length = codePointLength(text);
  if (length < minLength || length > maxLength) return false;
  if (format && stringFormat(format)?.(text) === false) return false;
  const regex = pattern ? compileRegex(pattern) : undefined;
  return regex === undefined || regex instanceof Failure || regex.test(text);
}

function fitsNumber(value: number | bigint, schema: Schema): boolean {
  const { minimum = -Infinity, maximum = Infinity, multipleOf } = schema;
  if (schema.exclusiveMinimum ? value <= minimum : value < minimum) return false;
  if (schema.exclusiveMaximum ? value >= maximum : value > maximum) return false;
  return !multipleOf || Number.isInteger(Number(value) / Number(multipleOf));
}

export function fitsBounds(value: unknown, schema: Schema): boolean {
  if (typeof value === 'string') return fitsString(value, schema);
  return typeof value === 'number' || typeof value === 'bigint' ? fitsNumber(value, schema) : true;
}

const programs = new WeakMap<Schema, Program<Result>[]>();

/** Rules that name `oldSelf` do not compile here, and so are left out. */
function programsOf(schema: Schema): Program<Result>[] {
  let compiled = programs.get(schema);
  if (compiled === undefined) {
    const type = schemaType(schema, false)?.type;
    compiled = (schema['x-kubernetes-validations'] ?? []).flatMap(({ rule }) => {
      const outcome = type && compile<Result>(rule, { variables: { self: { type, read: (self) => self } } });
      return outcome?.ok ? [outcome.program] : [];
    });
    programs.set(schema, compiled);
  }
  return compiled;
}

export function passesRules(value: unknown, schema: Schema): boolean {
  if (schema['x-kubernetes-validations'] === undefined) return true;
  return programsOf(schema).every((program) => program.run(schemaValue(value, schema, false)) === true);
}

function overlay(base: Schema, more: Schema): Schema {
  const schema = { ...base, ...more, required: [...(base.required ?? []), ...(more.required ?? [])] };
  if (base.items && more.items) schema.items = overlay(base.items, more.items);
  if (base.properties && more.properties) {
    schema.properties = Object.fromEntries(
      Object.entries(base.properties).map(([name, property]) => {
        const added = more.properties?.[name];
        return [name, added ? overlay(property, added) : property];
      }),
    );
  }
  return schema;
}

const alternatives = new WeakMap<Schema, Schema[]>();

/** The schema once for each branch of its `anyOf` and `oneOf`, with that branch and all of `allOf` merged in. */
export function alternativesOf(schema: Schema): Schema[] {
  if (!schema.allOf?.length && !schema.anyOf?.length && !schema.oneOf?.length) return [schema];
  let found = alternatives.get(schema);
  if (found === undefined) {
    const { allOf = [], anyOf = [], oneOf = [], ...own } = schema;
    const common = (allOf ?? []).reduce(overlay, own);
    const branches = [...(anyOf ?? []), ...(oneOf ?? [])];
    found = (branches.length > 0 ? branches : [{}]).flatMap((branch) => alternativesOf(overlay(common, branch)));
    alternatives.set(schema, found);
  }
  return found;
}
