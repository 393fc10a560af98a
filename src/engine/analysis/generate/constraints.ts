// Whether a scalar suits its own schema. This only steers the generator: the engine gives the verdict.
import { cached } from '../../../model/index.js';
import { compile, compileRegex, Failure, type Program, type Result, stringFormat } from '../../cel/index.js';
import { type Schema, schemaType, schemaValue } from '../../schema/index.js';
import { meetsKeywords } from '../keywords.js';

const scalarKeywords = new WeakMap<Schema, Schema>();

/** Whether a string or a number meets the limits, the pattern and the format of a schema. */
export function fitsBounds(value: unknown, schema: Schema): boolean {
  if (typeof value !== 'string' && typeof value !== 'number' && typeof value !== 'bigint') return true;
  if (typeof value === 'string' && schema.format && stringFormat(schema.format)?.(value) === false) return false;
  const limits = cached(scalarKeywords, schema, () => {
    const { minLength, maxLength, minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf } = schema;
    const pattern = schema.pattern && !(compileRegex(schema.pattern) instanceof Failure) ? schema.pattern : undefined;
    return { minLength, maxLength, pattern, minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf };
  });
  return meetsKeywords(value, limits);
}

const programs = new WeakMap<Schema, Program<Result>[]>();

/** Rules that name `oldSelf` do not compile here, and so are left out. */
function programsOf(schema: Schema): Program<Result>[] {
  return cached(programs, schema, () => {
    const type = schemaType(schema, false)?.type;
    return (schema['x-kubernetes-validations'] ?? []).flatMap(({ rule }) => {
      const outcome = type && compile<Result>(rule, { variables: { self: { type, read: (self) => self } } });
      return outcome?.ok ? [outcome.program] : [];
    });
  });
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
  return cached(alternatives, schema, () => {
    const { allOf = [], anyOf = [], oneOf = [], ...own } = schema;
    const common = (allOf ?? []).reduce(overlay, own);
    const branches = [...(anyOf ?? []), ...(oneOf ?? [])];
    return (branches.length > 0 ? branches : [{}]).flatMap((branch) => alternativesOf(overlay(common, branch)));
  });
}
