// Compile errors: their positions, and the text that the server makes of them.
import type { Position } from '../../../model/index.js';
import type { Type } from '../types.js';

export type TypeIssue =
  /** A variable, function or message type. */
  | { code: 'undeclared'; args: { name: string } }
  /** `no-fields` is a selection from a type that has none, such as a string. */
  | { code: 'undefined-field' | 'no-fields'; args: { name: string; holder: Type } }
  /** Operators have names such as `_>_` and `@in`. For a `member` call, the first type is the target's. */
  | { code: 'no-overload'; args: { name: string; types: readonly Type[]; member: boolean } }
  | { code: 'wrong-type'; args: { expected: Type; found: Type; field?: string } }
  | { code: 'not-a-range'; args: { found: Type } };

/** Callers decide by `code` and `args`. `offset` is a UTF-16 index into the source. */
export type Issue = { message: string; offset: number } & (
  | TypeIssue
  | { code: 'has-argument' | 'malformed'; args?: undefined }
);

/** Any other issue in syntax, a macro or a literal. The parser and the planner throw one. */
export class Malformed {
  readonly code = 'malformed';

  constructor(
    readonly message: string,
    readonly offset: number,
  ) {}
}

export interface ParseFailure {
  ok: false;
  issues: Issue[];
  /** All the issues in the server's words, each with its source line and a caret. */
  message: string;
}

export const MOST_ISSUES = 100;
const LONGEST_SNIPPET = 16_384;

/** The column counts code points. */
export function positionIn(source: string, offset: number): Position {
  const lines = source.slice(0, offset).split('\n');
  return { line: lines.length, column: [...(lines.at(-1) ?? '')].length + 1 };
}

function display(source: string, { message, offset }: Issue): string {
  const { line, column } = positionIn(source, offset);
  const headline = `ERROR: <input>:${line}:${column}: ${message}`;
  const snippet = source.split('\n')[line - 1]?.replaceAll('\t', ' ');
  if (!source || snippet === undefined || snippet.length > LONGEST_SNIPPET) return headline;
  // Under a character beyond ASCII the server draws full-width marks.
  const wide = [...snippet].map((char) => char > '\x7f');
  const dots = wide.slice(0, column - 1).map((isWide) => (isWide ? '\uff0e' : '.'));
  return `${headline}\n | ${snippet}\n | ${dots.join('')}${wide[column - 1] ? '\uff3e' : '^'}`;
}

export function refuse(source: string, found: readonly Issue[]): ParseFailure {
  const issues = found.slice(0, MOST_ISSUES).sort((a, b) => a.offset - b.offset);
  return { ok: false, issues: [...new Set(issues)], message: issues.map((issue) => display(source, issue)).join('\n') };
}
