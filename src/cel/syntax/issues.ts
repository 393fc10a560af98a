// Compile errors: their positions, and the text that the server makes of them.

export interface Issue {
  message: string;
  /** A UTF-16 index into the source. */
  offset: number;
  /** From 1. */
  line: number;
  /** From 1, in code points. */
  column: number;
}

/** A mistake whose line and column are yet to be worked out. The parser throws one. */
export class Mistake {
  constructor(
    readonly message: string,
    readonly offset: number,
  ) {}
}

export interface Refusal {
  ok: false;
  issues: Issue[];
  /** All the issues in the server's words, each with its source line and a caret. */
  message: string;
}

const MOST_ISSUES = 100;
const LONGEST_SNIPPET = 16_384;

export function locate(source: string, { message, offset }: Mistake): Issue {
  const lines = source.slice(0, offset).split('\n');
  return { message, offset, line: lines.length, column: [...(lines.at(-1) ?? '')].length + 1 };
}

function display(source: string, { message, line, column }: Issue): string {
  const headline = `ERROR: <input>:${line}:${column}: ${message}`;
  const snippet = source.split('\n')[line - 1]?.replaceAll('\t', ' ');
  if (!source || snippet === undefined || snippet.length > LONGEST_SNIPPET) return headline;
  // Under a character beyond ASCII the server draws full-width marks.
  const wide = [...snippet].map((char) => char > '\x7f');
  const dots = wide.slice(0, column - 1).map((isWide) => (isWide ? '\uff0e' : '.'));
  return `${headline}\n | ${snippet}\n | ${dots.join('')}${wide[column - 1] ? '\uff3e' : '^'}`;
}

export function refuse(source: string, mistakes: readonly Mistake[]): Refusal {
  const issues = mistakes
    .slice(0, MOST_ISSUES)
    .sort((a, b) => a.offset - b.offset)
    .map((mistake) => locate(source, mistake));
  return { ok: false, issues, message: issues.map((issue) => display(source, issue)).join('\n') };
}
