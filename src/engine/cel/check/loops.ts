// Types of macros. The server expands each into a fold over operators, so its errors name those operators.
import { SORT_BY } from '../library/list-extension.js';
import { MOST_ISSUES } from '../syntax/issues.js';
import { BOOL, DYN, INT, listOf, mapOf, optionalOf, paramOf, type Type } from '../types.js';
import type { Checker } from './checker.js';
import type { Macro } from './macros.js';
import type { LoopForm, Typed } from './typed.js';

function variableTypes(checker: Checker, { form, variables }: Macro, range: Typed, at: number): Type[] {
  if (form === 'bind' || form === 'flatBind') return [checker.resolve('value', [range.type], true, at).type];
  const type = checker.unifier.resolve(range.type);
  if (type.kind === 'list') return variables.length === 2 ? [INT, paramOf(type, 0)] : [paramOf(type, 0)];
  if (type.kind === 'map') return [...type.params];
  const open = ['dyn', 'error', 'param'].includes(type.kind) && checker.unifier.fit([DYN], [type]);
  const each = open ? DYN : checker.report({ code: 'not-a-range', args: { found: type } }, range.at);
  return [each, each];
}

function resultType(checker: Checker, form: LoopForm, test: Type, key: Type, body: Typed, at: number): Type {
  const { unifier } = checker;
  switch (form) {
    case 'all':
    case 'exists':
      checker.expectBool(body);
      return BOOL;
    case 'existsOne':
      checker.resolve('_?_:_', [body.type, INT, INT], false, at);
      return BOOL;
    case 'list':
    case 'sortBy':
      return listOf(body.type);
    case 'map':
      return mapOf(key, body.type);
    case 'entries':
      return checker.resolve('cel.@mapInsert', [mapOf(unifier.fresh(), unifier.fresh()), body.type], false, at).type;
    case 'bind':
      return optionalOf(body.type);
    case 'flatBind':
      return checker.resolve('_?_:_', [test, body.type, optionalOf(unifier.fresh())], false, at).type;
  }
}

export function checkLoop(checker: Checker, macro: Macro, at: number): Typed {
  const { form, variables } = macro;
  const { issues } = checker;
  const earlier = issues.length;
  const range = checker.check(macro.range);
  const binds = form === 'bind' || form === 'flatBind';
  // The server's expansion of these holds the target twice, so it reports each issue there twice.
  if (binds && issues.length < MOST_ISSUES) issues.push(...issues.slice(earlier));
  const test = binds ? checker.resolve('hasValue', [range.type], true, at).type : BOOL;
  const types = variableTypes(checker, macro, range, at);
  const slot = checker.locals.length;
  for (const [index, variable] of variables.entries()) {
    checker.locals.push({ name: variable.kind === 'ident' ? variable.name : '', type: types[index] ?? DYN });
  }
  checker.hasLoops = true;
  const filter = macro.filter && checker.check(macro.filter);
  const body = checker.check(macro.body);
  checker.locals.length = slot;

  const type = checker.unifier.resolve(resultType(checker, form, test, types[0] ?? DYN, body, at));
  if (filter) checker.resolve('_?_:_', [filter.type, type, type], false, at);
  const loop = {
    kind: 'loop',
    form,
    range,
    slot,
    twoVariables: variables.length === 2,
    filter,
    body,
    type,
    at,
  } as const;
  if (form !== 'sortBy') return loop;
  const sort = checker.resolve(SORT_BY, [range.type, type], true, at);
  return { ...loop, type: sort.type, sorts: sort.overloads };
}
