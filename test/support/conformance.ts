// The CEL specification's conformance cases, from the `@bufbuild/cel-spec` package.
import { tests } from '@bufbuild/cel-spec/testdata/conformance.js';

function flatten(suite, prefix: string) {
  const own = (suite.tests ?? []).map(({ original }) => ({ ...original, id: `${prefix}/${original.name}` }));
  return [...own, ...(suite.suites ?? []).flatMap((inner) => flatten(inner, `${prefix}/${inner.name}`))];
}

export const CASES = tests.suites.flatMap((suite) => flatten(suite, suite.name));

const PROTOBUF =
  /TestAllTypes|google\.protobuf\.(Any|FieldMask|Empty|NullValue)|NULL_VALUE|GlobalEnum|messageType|objectValue.*conformance/;

/** Why a case is about something that a CRD rule cannot have, if it is. */
export function notInKubernetes(entry): string | undefined {
  if (/^(bindings|block|encoders|math)_ext\//.test(entry.id)) return 'Kubernetes does not enable this extension';
  if (/^(proto[23]|enums|wrappers)/.test(entry.id) || PROTOBUF.test(JSON.stringify(entry)))
    return 'it needs protobuf message types';
  if (entry.container) return 'rules are compiled in no container';
  if (entry.typeEnv?.some((declared) => declared.function)) return 'it declares a function of its own';
  if (/unbound_is_runtime_error|receiver_function_names/.test(entry.id))
    return 'an undeclared name needs the type checker off';
  return undefined;
}

const DEPARTURES: [RegExp, string][] = [
  [/quoted_map_fields/, 'backquoted field names are off'],
  [/map_value_repeat_key/, 'a key may be repeated'],
  [/map_key_float$/, 'a double may be a key'],
  [/map_bad_key_type_(or_true|and_false)$/, 'a constant index of a bad type is refused at compile time'],
  [
    /map_null_entry_no_such_key$|map_present_key_invalid_field$/,
    'an optional field of a scalar is absent, not an error',
  ],
  [/indexof_out_of_range$/, 'an offset past the end finds nothing'],
  [/optional_dyn_promotion|null_assignable_to_abstract/, 'the members of a list must be of one type'],
  [
    /format\/.*(scientific notation|NaN support for decimal|infinity support)/,
    'format is version 2, with localised numbers',
  ],
  [/format\/(list|map|dyntype) support (for (string|lists|maps)$|\(all)/, 'format is version 2, which quotes members'],
];

/** Where the server departs from the specification, and we with it. An end-to-end test holds each to the server. */
export function departure({ id }): string | undefined {
  return DEPARTURES.find(([pattern]) => pattern.test(id))?.[1];
}
