// The wording of every type error. It is the server's, so that a search for one finds the same advice.
import type { Issue, TypeIssue } from '../syntax/issues.js';
import { typeName } from '../types.js';

function messageOf({ code, args }: TypeIssue): string {
  switch (code) {
    case 'undeclared':
      return `undeclared reference to '${args.name}' (in container '')`;
    case 'undefined-field':
      return `undefined field '${args.name}'`;
    case 'no-fields':
      return args.holder.kind === 'object'
        ? `unexpected failed resolution of '${args.holder.name}'`
        : `type '${typeName(args.holder)}' does not support field selection`;
    case 'wrong-type':
      return args.field === undefined
        ? `expected type '${typeName(args.expected)}' but found '${typeName(args.found)}'`
        : `expected type of field '${args.field}' is '${typeName(args.expected)}' but provided type is '${typeName(args.found)}'`;
    case 'no-overload': {
      const names = args.types.map(typeName);
      const target = args.member ? `${names.shift()}.` : '';
      return `found no matching overload for '${args.name}' applied to '${target}(${names.join(', ')})'`;
    }
    case 'not-a-range':
      return `expression of type '${typeName(args.found)}' cannot be range of a comprehension (must be list, map, or dynamic)`;
  }
}

export function typeError(issue: TypeIssue, offset: number): Issue {
  return { ...issue, message: messageOf(issue), offset };
}
