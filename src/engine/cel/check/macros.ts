// Which calls are macros, and whether they are well formed.
import type { Profile } from '../../../model/index.js';
import { children, type Expr, type ExprOf } from '../syntax/ast.js';
import { type Issue, Malformed } from '../syntax/issues.js';
import type { LoopForm } from './typed.js';

export interface Macro {
  form: LoopForm;
  range: Expr;
  variables: Expr[];
  filter: Expr | undefined;
  body: Expr;
}

/** By name and number of arguments. */
const ONE_VARIABLE = new Map<string, LoopForm>([
  ['all/2', 'all'],
  ['exists/2', 'exists'],
  ['exists_one/2', 'existsOne'],
  ['filter/2', 'list'],
  ['map/2', 'list'],
  ['map/3', 'list'],
  ['optMap/2', 'bind'],
  ['optFlatMap/2', 'flatBind'],
  ['sortBy/2', 'sortBy'],
]);
const TWO_VARIABLES = new Map<string, LoopForm>([
  ['all/3', 'all'],
  ['exists/3', 'exists'],
  ['exists_one/3', 'existsOne'],
  ['existsOne/3', 'existsOne'],
  ['transformList/3', 'list'],
  ['transformList/4', 'list'],
  ['transformMap/3', 'map'],
  ['transformMap/4', 'map'],
  ['transformMapEntry/3', 'entries'],
  ['transformMapEntry/4', 'entries'],
]);

/** `true` stands for a profile that has every macro. */
export function macroOf({ name, target, args }: ExprOf<'call'>, profile: Profile | true): Macro | undefined {
  const key = `${name}/${args.length}`;
  const form =
    ONE_VARIABLE.get(key) ?? (profile === true || profile.twoVariableLoops ? TWO_VARIABLES.get(key) : undefined);
  if (!target || !form || (form === 'sortBy' && profile !== true && !profile.listExtension)) return undefined;
  const count = ONE_VARIABLE.has(key) ? 1 : 2;
  // `filter(x, p)` is `map(x, p, x)`.
  const rest = name === 'filter' ? [...args].reverse() : args.slice(count);
  const body = rest.pop();
  return body && { form, range: target, variables: args.slice(0, count), filter: rest[0], body };
}

/** The argument of `has(…)`. */
export function presenceTestOf({ name, target, args }: ExprOf<'call'>): Expr | undefined {
  return name === 'has' && !target && args.length === 1 ? args[0] : undefined;
}

function issueIn(call: ExprOf<'call'>, profile: Profile): Issue | undefined {
  const tested = presenceTestOf(call);
  if (tested && (tested.kind !== 'select' || tested.optional))
    return { code: 'has-argument', message: 'invalid argument to has() macro', offset: tested.at };
  const macro = macroOf(call, profile);
  if (macro?.form === 'sortBy' && ['literal', 'map', 'struct'].includes(macro.range.kind)) {
    const message = 'sortBy can only be applied to a list, identifier, comprehension, call or select expression';
    return new Malformed(message, macro.range.at);
  }
  const binds = call.name.startsWith('opt');
  const names: string[] = [];
  for (const variable of macro?.variables ?? []) {
    const refuse = (message: string): Issue => new Malformed(message, variable.at);
    if (variable.kind !== 'ident') {
      if (binds) return refuse(`${call.name}() variable name must be a simple identifier`);
      return refuse(
        ['map', 'filter', 'sortBy'].includes(call.name)
          ? 'argument is not an identifier'
          : 'argument must be a simple name',
      );
    }
    if (names.includes(variable.name)) return refuse(`duplicate variable name: ${variable.name}`);
    if (variable.name === '__result__' && !binds) return refuse('iteration variable overwrites accumulator variable');
    names.push(variable.name);
  }
  return undefined;
}

/** The server expands macros as it parses, so these mistakes hide any type error. */
export function macroIssues(node: Expr, profile: Profile, found: Issue[] = []): Issue[] {
  for (const child of children(node)) macroIssues(child, profile, found);
  const issue = node.kind === 'call' ? issueIn(node, profile) : undefined;
  if (issue) found.push(issue);
  return found;
}
