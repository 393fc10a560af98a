// Finds where each JSON value or YAML document of a stream ends, without parsing it.
// Text here has one character for each byte of UTF-8, so that what is passed over is never decoded.
import { endOfString } from '../../model/index.js';
import { hasAuditField, isComponentLog, withoutPrefix } from './log-lines.js';

/** The text of one JSON value or YAML document. */
export interface Piece {
  text: string;
  /** Of its first line, from 1. */
  line: number;
  syntax: 'json' | 'yaml';
  /** `items` is a list of a few items, taken out of a long one. `rest` is the document that they were taken from. */
  part?: 'items' | 'rest';
}

/** A JSON list whose items are given one by one, so that it is never held whole. */
interface OpenList {
  /** How many held lines come before its items. */
  start: number;
  /** The depth between two items. */
  depth: number;
}

const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;
const BLANK = /^[ \t\r\0]*$/;
const COMMENT = /^[ \t]*#/;
const OPENS_JSON = /^[ \t]*[{[]/;
const DOCUMENT_MARK = /^(?:---|\.\.\.)(?:\s|$)/;
const KUBERNETES_YAML = /^(?:apiVersion|kind|object|type):/;
/** A bare list, as gcloud and az print it, or a batch of CloudWatch Logs or Azure Monitor. */
const OPENS_LIST = /^\s*(?:"(events|logEvents|records)": ?)?\[$/;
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

function isOneObject(text: string, start = 0, end = text.length): boolean {
  return text.charCodeAt(start) === OPEN_BRACE && text.charCodeAt(end - 1) === CLOSE_BRACE;
}

export class Splitter {
  /** The line that was last given. */
  line = 0;
  /** The bytes of the piece that has not ended yet. */
  heldBytes = 0;
  private syntax: Piece['syntax'] | undefined;
  private held: string[] = [];
  private firstLine = 0;
  private depth = 0;
  private list: OpenList | undefined;
  private gaveItems = false;
  private gaveAny = false;
  /** Whether a component's own log is mixed in. Its messages may run over several lines. */
  private mixed = false;

  constructor(private readonly onPiece: (piece: Piece) => void) {}

  /** Takes the next line, without its line feed. */
  push(whole: string): void {
    this.line++;
    const line = whole.startsWith(BYTE_ORDER_MARK) ? whole.slice(BYTE_ORDER_MARK.length) : whole;
    if (this.isNoise(line)) return;
    if (this.syntax === undefined) {
      if (BLANK.test(line) || COMMENT.test(line)) return;
      this.syntax = OPENS_JSON.test(withoutPrefix(line)) ? 'json' : 'yaml';
    }
    // JSON lines whose first is torn, as `tail -c` leaves it, are not one long YAML document.
    const isSecondLine = !this.gaveAny && this.held.length === 1;
    if (this.syntax === 'yaml' && isSecondLine && withoutPrefix(line).startsWith('{"')) {
      this.syntax = 'json';
      this.end();
    }
    if (this.syntax === 'json') this.pushJson(withoutPrefix(line.endsWith('\r') ? line.slice(0, -1) : line));
    else this.pushYaml(line);
  }

  /** Whether `push` would only give this line, as it gave one before. */
  takesWhole(text: string, start: number, end: number): boolean {
    return this.gaveAny && this.syntax === 'json' && this.held.length === 0 && isOneObject(text, start, end);
  }

  /** Gives up the piece that is still open. */
  end(): void {
    const { held, syntax, gaveItems } = this;
    if (held.length === 0 || syntax === undefined) return;
    this.drop();
    this.give({ text: `${held.join('\n')}\n`, line: this.firstLine, syntax, ...(gaveItems && { part: 'rest' }) });
  }

  private isNoise(line: string): boolean {
    const first = line.charCodeAt(0);
    if (first === OPEN_BRACE || (first === 0x20 && this.held.length > 0)) return false;
    if (isComponentLog(line)) {
      this.mixed = true;
      // A server prints some plain text before its first log line.
      if (
        !this.gaveAny &&
        this.syntax === 'yaml' &&
        !this.held.some((one) => KUBERNETES_YAML.test(one) || hasAuditField(one))
      ) {
        this.drop();
        this.syntax = undefined;
      }
    } else if (!this.mixed || this.held.length > 0) return false;
    else if (this.syntax !== 'json' && (this.syntax === 'yaml' || KUBERNETES_YAML.test(line))) return false;
    return !hasAuditField(line);
  }

  private pushJson(line: string): void {
    // A value that never closes must not swallow the rest of the file, and then pass for a torn last record.
    if (this.held.length > 0 && line.charCodeAt(0) === OPEN_BRACE && !this.awaitsValue()) this.end();
    if (this.held.length === 0) {
      const isWhole = isOneObject(line);
      if (isWhole) this.give({ text: line, line: this.line, syntax: 'json' });
      if (isWhole || BLANK.test(line) || COMMENT.test(line) || DOCUMENT_MARK.test(line)) return;
    }
    this.hold(line);
    const { list, depth } = this;
    this.depth += depthChange(line);
    if (this.depth <= 0 || (this.held.length === 1 && !OPENS_JSON.test(line))) this.end();
    else if (list && this.depth < list.depth) this.list = undefined;
    else if (list && this.depth === list.depth) this.giveItems(list);
    else if (!list && depth <= 1) {
      const [opens, key] = OPENS_LIST.exec(line) ?? [];
      if (opens && (key !== undefined) === (depth === 1)) this.list = { start: this.held.length, depth: this.depth };
    }
  }

  private awaitsValue(): boolean {
    const last = this.held.findLast((line) => !BLANK.test(line))?.trimEnd() ?? '';
    return last.endsWith('[') || (/[,:]$/.test(last) && (this.held.length > 1 || last.startsWith('[')));
  }

  private pushYaml(line: string): void {
    if (DOCUMENT_MARK.test(line)) {
      this.end();
      if (BLANK.test(line.slice('---'.length))) return;
    }
    // A directive is valid only with the `---` that follows it, and changes nothing that kubectl reads.
    if (this.held.length > 0 || !line.startsWith('%')) this.hold(line);
  }

  private giveItems({ start }: OpenList): void {
    const lines = this.held.splice(start);
    const text = lines.join('\n');
    this.heldBytes -= text.length + 1;
    this.gaveItems = true;
    const items = `[${text.trim().replace(/^,|,$/g, '')}]\n`;
    this.give({ text: items, line: this.line - lines.length + 1, syntax: 'json', part: 'items' });
  }

  private hold(line: string): void {
    if (this.held.push(line) === 1) this.firstLine = this.line;
    this.heldBytes += line.length + 1;
  }

  private drop(): void {
    this.held = [];
    this.heldBytes = 0;
    this.depth = 0;
    this.list = undefined;
    this.gaveItems = false;
  }

  private give(piece: Piece): void {
    this.gaveAny = true;
    this.onPiece(piece);
  }
}
