// A function with no encoding stands as an uninterpreted one. The real function is one of its interpretations, so a
// proof still holds; a counterexample may not, and is replayed.
import type { Type } from '../../cel/index.js';
import type { SmtQuery } from './query.js';
import { apply, type SmtSort, type SmtTerm, type SortedTerm, TRUE, Unsupported } from './terms.js';
import { type Evaluated, given, isScalar, type SmtValue, SORTS } from './values.js';

const KINDS = new Map<string, 'bool' | 'int' | 'string' | 'duration'>([
  ['bool', 'bool'],
  ['int', 'int'],
  ['string', 'string'],
  ['google.protobuf.Duration', 'duration'],
]);

/** Adds terms that determine the value to `args`, and gives the rest of what does as text. */
function describe(value: SmtValue, args: SortedTerm[]): string {
  // A real does not tell 0.0 from -0.0.
  if (isScalar(value) && value.kind !== 'double') {
    args.push({ term: value.term, sort: SORTS[value.kind] });
    return value.typeName ?? value.kind;
  }
  if ('input' in value && value.input) {
    const identity = value.input.identity;
    args.push(...identity.args);
    return identity.key;
  }
  switch (value.kind) {
    case 'null':
      return 'null';
    case 'optional':
      args.push({ term: value.has, sort: 'Bool' });
      return `optional(${describe(value.value, args)})`;
    case 'choice':
      args.push({ term: value.condition, sort: 'Bool' });
      return `either(${describe(value.ifTrue, args)}, ${describe(value.ifFalse, args)})`;
    case 'list':
      if (value.segments.some(({ length, keeps }) => length !== '1' || keeps)) throw new Unsupported();
      return `[${value.segments.map((segment) => describe(segment.at('0').value, args))}]`;
    default:
      throw new Unsupported();
  }
}

function unknownValue(query: SmtQuery, key: string, args: readonly SortedTerm[], type: Type): SmtValue {
  const unknown = (aspect: string, sort: SmtSort): SmtTerm => query.unknown(`${aspect} of ${key}`, sort, args);
  const kind = KINDS.get(type.name);
  const [inner] = type.params as [Type];
  if (kind) return { kind, term: unknown('value', SORTS[kind]) };
  if (type.name === 'optional_type')
    return {
      kind: 'optional',
      has: unknown('presence', 'Bool'),
      value: unknownValue(query, `content of ${key}`, args, inner),
    };
  if (type.kind === 'list') {
    const at = (index: SmtTerm): Evaluated =>
      given(unknownValue(query, `item of ${key}`, [...args, { term: index, sort: 'Int' }], inner));
    return { kind: 'list', segments: [{ length: apply('abs', unknown('size', 'Int')), at }] };
  }
  if (type.kind !== 'opaque' && type.kind !== 'scalar') throw new Unsupported();
  return { kind: 'opaque', typeName: type.name, term: unknown('value', 'Int') };
}

/** `name` and the operands must determine the result, which is of `type` or, unless `isTotal`, an error. */
export function unknownCall(
  query: SmtQuery,
  name: string,
  operands: readonly SmtValue[],
  type: Type,
  isTotal = false,
): Evaluated {
  const args: SortedTerm[] = [];
  const key = `${name}(${operands.map((operand) => describe(operand, args))})`;
  return given(unknownValue(query, key, args, type), isTotal ? TRUE : query.unknown(`success of ${key}`, 'Bool', args));
}

/** Any bool, or an error. */
export function arbitraryBool(query: SmtQuery): Evaluated {
  return given({ kind: 'bool', term: query.arbitrary('Bool') }, query.arbitrary('Bool'));
}
