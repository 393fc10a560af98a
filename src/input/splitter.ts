// Finds where each JSON value or YAML document of a stream ends, without parsing it.
// Text here has one character for each byte of UTF-8, so that what is passed over is never decoded.
import { endOfString } from './json.js';

/** The text of one JSON value or YAML document. */
export interface Piece {
  text: string;
  /** Of its first line, from 1. */
  line: number;
  syntax: 'json' | 'yaml';
}

const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;
const BLANK = /^[ \t\r\0]*$/;
const COMMENT = /^[ \t]*#/;
const OPENS_JSON = /^[ \t]*[{[]/;
const DOCUMENT_MARK = /^(?:---|\.\.\.)(?:\s|$)/;
/** `oc adm node-logs` puts the node's name before each line. */
const NODE_NAME = /^[a-z0-9][a-z0-9.-]* (?=\{")/;
/** Files that were joined with `cat` keep their byte order marks. */
const BYTE_ORDER_MARK = '\xef\xbb\xbf';

function depthChange(line: string): number {
  let change = 0;
  for (let at = 0; at < line.length; at++) {
    const char = line[at];
    if (char === '"') at = endOfString(line, at) - 1;
    else if (char === '{' || char === '[') change++;
    else if (char === '}' || char === ']') change--;
  }
  return change;
}

function isOneObject(line: string): boolean {
  return line.charCodeAt(0) === OPEN_BRACE && line.charCodeAt(line.length - 1) === CLOSE_BRACE;
}

export class Splitter {
  /** The line that was last given. */
  line = 0;
  /** The bytes of the piece that has not ended yet. */
  heldBytes = 0;
  private syntax: Piece['syntax'] | undefined;
  private held: string[] = [];
  private depth = 0;

  constructor(private readonly onPiece: (piece: Piece) => void) {}

  /** Takes the next line, without its line feed. */
  push(whole: string): void {
    this.line++;
    const line = whole.startsWith(BYTE_ORDER_MARK) ? whole.slice(BYTE_ORDER_MARK.length) : whole;
    if (this.syntax === undefined) {
      if (BLANK.test(line) || COMMENT.test(line)) return;
      this.syntax = OPENS_JSON.test(line) || NODE_NAME.test(line) ? 'json' : 'yaml';
    }
    // JSON lines whose first is torn, as `tail -c` leaves it, are not one long YAML document.
    const isSecondLine = this.line === 2 && this.held.length === 1;
    if (this.syntax === 'yaml' && isSecondLine && line.startsWith('{"')) {
      this.syntax = 'json';
      this.release(1);
    }
    if (this.syntax === 'json') this.pushJson(line.endsWith('\r') ? line.slice(0, -1) : line);
    else this.pushYaml(line);
  }

  /** Gives up the piece that is still open. */
  end(): void {
    this.release(this.line);
  }

  private pushJson(whole: string): void {
    const line = whole.charCodeAt(0) === OPEN_BRACE ? whole : whole.replace(NODE_NAME, '');
    // A value that never closes must not swallow the rest of the file, and then pass for a torn last record.
    if (this.held.length > 0 && line.charCodeAt(0) === OPEN_BRACE && !this.awaitsValue()) this.release(this.line - 1);
    if (this.held.length === 0) {
      const isWhole = isOneObject(line);
      if (isWhole) this.onPiece({ text: line, line: this.line, syntax: 'json' });
      if (isWhole || BLANK.test(line) || COMMENT.test(line) || DOCUMENT_MARK.test(line)) return;
    }
    this.hold(line);
    this.depth += depthChange(line);
    if (this.depth <= 0 || !OPENS_JSON.test(this.held[0] ?? '')) this.release(this.line);
  }

  private awaitsValue(): boolean {
    const last = this.held.findLast((line) => !BLANK.test(line))?.trimEnd() ?? '';
    return last.endsWith('[') || (/[,:]$/.test(last) && (this.held.length > 1 || last.startsWith('[')));
  }

  private pushYaml(line: string): void {
    if (DOCUMENT_MARK.test(line)) {
      this.release(this.line - 1);
      if (BLANK.test(line.slice('---'.length))) return;
    }
    // A directive is valid only with the `---` that follows it, and changes nothing that kubectl reads.
    if (this.held.length > 0 || !line.startsWith('%')) this.hold(line);
  }

  private hold(line: string): void {
    this.held.push(line);
    this.heldBytes += line.length + 1;
  }

  private release(lastLine: number): void {
    const { held, syntax } = this;
    if (held.length === 0 || syntax === undefined) return;
    this.held = [];
    this.heldBytes = 0;
    this.depth = 0;
    this.onPiece({ text: `${held.join('\n')}\n`, line: lastLine - held.length + 1, syntax });
  }
}
