// What the server checks of literals once the types are right.
import { compileRegex } from '../go/regex.js';
import { type Clause, clauseRefusal, scanFormat } from '../library/string-format.js';
import { type Issue, Malformed } from '../syntax/issues.js';
import { optionalInner, paramOf, type Type } from '../types.js';
import { Failure } from '../values/model.js';
import { typeError } from './errors.js';
import { operandsOf, type Typed, type TypedOf } from './typed.js';

function equivalent(a: Type, b: Type): boolean {
  return (
    a.kind === b.kind && a.name === b.name && a.params.every((param, index) => equivalent(param, paramOf(b, index)))
  );
}

function mixed(members: readonly { value: Typed; optional?: boolean }[]): Issue[] {
  const types = members.map(({ value, optional }) =>
    optional ? (optionalInner(value.type) ?? value.type) : value.type,
  );
  const [first] = types;
  return members.flatMap(({ value }, index) => {
    const type = types[index];
    if (!first || !type || equivalent(first, type)) return [];
    return typeError({ code: 'wrong-type', args: { expected: first, found: type } }, value.at);
  });
}

function badArgument({ name, args, member, overloads }: TypedOf<'call'>): Issue[] {
  // For `matches(text, pattern)` this is the text: the server compiles it as a pattern all the same.
  const literal = args[member ? 1 : 0];
  if (literal?.kind !== 'literal') return [];
  const { value } = literal;
  const bad =
    name === 'matches'
      ? typeof value === 'string' && compileRegex(value) instanceof Failure
      : (name === 'duration' || name === 'timestamp') &&
        (value === null || overloads[0]?.run(value) instanceof Failure);
  return bad ? [new Malformed(`invalid ${name} argument`, literal.at)] : [];
}

function unfitFor(clause: Clause, node: Typed): Issue | undefined {
  const { type } = node;
  // A string may turn out to be "NaN" or "Infinity", which count as doubles.
  const open = type.kind === 'dyn' || (type.name === 'string' && 'fe'.includes(clause.verb));
  const refusal = open ? undefined : clauseRefusal(clause, type.name);
  if (refusal) return new Malformed(refusal, node.at);
  const nested = node.kind === 'list' || node.kind === 'map' ? operandsOf(node) : [];
  return nested.map((member) => unfitFor(clause, member)).find(Boolean);
}

function badFormat({ args: [template, list], at }: TypedOf<'call'>): Issue[] {
  if (template?.kind !== 'literal' || typeof template.value !== 'string' || list?.kind !== 'list') return [];
  let used = 0;
  for (const piece of scanFormat(template.value, Number.POSITIVE_INFINITY)) {
    if (typeof piece === 'string') continue;
    if (piece instanceof Failure) return [new Malformed(piece.message, at)];
    const argument = list.items[used]?.value;
    const issue = argument ? unfitFor(piece, argument) : new Malformed(`index ${used} out of range`, at);
    if (issue) return [issue];
    used++;
  }
  const given = list.items.length;
  return given > used
    ? [new Malformed(`too many arguments supplied to string.format (expected ${used}, got ${given})`, at)]
    : [];
}

export function literalIssues(node: Typed, withinFormat = false, found: Issue[] = []): Issue[] {
  const isFormat = node.kind === 'call' && node.name === 'format';
  for (const operand of operandsOf(node)) literalIssues(operand, withinFormat || isFormat, found);
  if (node.kind === 'call') found.push(...(isFormat ? badFormat(node) : badArgument(node)));
  if (withinFormat) return found;
  if (node.kind === 'list') found.push(...mixed(node.items).slice(0, 1));
  if (node.kind === 'map')
    found.push(...mixed(node.entries.map(({ key }) => ({ value: key }))), ...mixed(node.entries));
  return found;
}
