import { Malformed } from './issues.js';
import { KEYWORDS } from './words.js';

export interface Token {
  /** For punctuation and keywords, the text itself. */
  kind: string;
  text: string;
  start: number;
  end: number;
}

const SKIPPED = /(?:[ \t\r\n\f]+|\/\/[^\n]*)*/y;
const STRING_START = /[bB]?[rR]?("""|'''|"|')/y;
const ESCAPE = /\\(?:[abfnrtv"'\\?`]|[0-3][0-7]{2}|[xX][\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8})/y;
const WORD = /[A-Za-z_]\w*/y;
const FLOAT = /\d*\.\d+(?:[eE][+-]?\d+)?|\d+[eE][+-]?\d+/y;
const INTEGER = /(?:0x[\da-fA-F]+|\d+)[uU]?/y;
const PUNCTUATION = /[=!<>]=|&&|\|\||[<>[\]{}().,!?:+*/%-]/y;
const BACKQUOTED = /`[\w./ -]+`/y;

function matchAt(pattern: RegExp, source: string, offset: number): string | undefined {
  pattern.lastIndex = offset;
  return pattern.test(source) ? source.slice(offset, pattern.lastIndex) : undefined;
}

function unrecognized(source: string, start: number, end: number): Malformed {
  return new Malformed(`Syntax error: token recognition error at: '${source.slice(start, end)}'`, start);
}

function stringAt(source: string, start: number, opening: string): string {
  const quote = opening.replace(/^[bBrR]+/, '');
  const raw = /r/i.test(opening);
  for (let index = start + opening.length; ; ) {
    if (source.startsWith(quote, index)) return source.slice(start, index + quote.length);
    const char = source[index];
    if (char === undefined || (quote.length === 1 && (char === '\n' || char === '\r'))) {
      throw unrecognized(source, start + opening.length - quote.length, index + 1);
    }
    const piece = char === '\\' && !raw ? matchAt(ESCAPE, source, index) : char;
    if (piece === undefined) throw unrecognized(source, start + opening.length - quote.length, index + 2);
    index += piece.length;
  }
}

function scan(source: string, start: number): [kind: string, text: string] {
  const opening = matchAt(STRING_START, source, start);
  if (opening) return [/^b/i.test(opening) ? 'BYTES' : 'STRING', stringAt(source, start, opening)];
  const word = matchAt(WORD, source, start);
  if (word) return [KEYWORDS.has(word) ? word : 'IDENTIFIER', word];
  const float = matchAt(FLOAT, source, start);
  if (float) return ['NUM_FLOAT', float];
  const sign = matchAt(PUNCTUATION, source, start);
  if (sign) return [sign, sign];
  const integer = matchAt(INTEGER, source, start);
  if (integer) return [/u$/i.test(integer) ? 'NUM_UINT' : 'NUM_INT', integer];
  if (matchAt(BACKQUOTED, source, start)) throw new Malformed("unsupported syntax: '`'", start);
  const char = String.fromCodePoint(source.codePointAt(start) ?? 0);
  throw unrecognized(source, start, start + ('=&|'.includes(char) ? 2 : char.length));
}

/** Where the token that starts at `start` ends. Text that is no token counts as one character. */
export function tokenEnd(source: string, start: number): number {
  try {
    return start + (start < source.length ? scan(source, start)[1].length : 1);
  } catch (error) {
    if (error instanceof Malformed) return start + 1;
    throw error;
  }
}

/** Every token but the end of input. */
export function tokenize(source: string): Token[] {
  const tokens: Token[] = [];
  for (let start = 0; ; ) {
    start += matchAt(SKIPPED, source, start)?.length ?? 0;
    if (start >= source.length) return tokens;
    const [kind, text] = scan(source, start);
    tokens.push({ kind, text, start, end: start + text.length });
    start += text.length;
  }
}
