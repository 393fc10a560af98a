// Cuts a text of any length into parts that can be parsed apart: its documents, and the items of a long list.
import { endOfString, fieldOf, InputError, isObject, type Position } from '../../model/index.js';
import { requireMemoryLeft } from './limits.js';
import { type Document, endOfValue, flatten, isList, itemDocuments, parseSource } from './parse.js';
import { Source } from './source.js';

export interface TextPart {
  readonly text: string;
  readonly start: Position;
  /** Whether it may share anchors with other parts, which must then be parsed in order. */
  readonly shared: boolean;
  /** Throws an InputError. */
  documents(): Document[];
}

/** A longer document is cut into its items, if it is a list. */
const LONG_DOCUMENT = 1 << 18;
const DOCUMENT_END = /[\r\n](?:(?=---\s)|\.\.\.[ \t]*\r?\n)/;
/** A line that is not blank, a comment or a directive. */
const CONTENT = /^[ \t]*[^\s#%]/m;
const OPENS_JSON = /^\s*(?:\{\s*"|\[\s*\{)/;
/** Up to the first item of a block sequence that is the document, or the value of its key `items`. */
const YAML_ITEMS =
  /(?:^(?:---[^\n]*\n)?|(?:^|\n)(?:items|"items"):[ \t]*(?:#[^\n]*|\r)?\n)(?:[ \t]*(?:#[^\n]*|\r)?\n)*(?=( *)-\s)/;

/** The text that has been read and not yet taken. */
class TextWindow {
  text = '';
  private position: Position = { line: 1, column: 1 };

  constructor(
    private readonly chunks: Iterator<string>,
    readonly file: string,
  ) {}

  /** At least doubles the text, so that searching it again each time stays linear. False at the end of the input. */
  grow(): boolean {
    const { length } = this.text;
    if (length > 8 * LONG_DOCUMENT) requireMemoryLeft(this.file, length * 8, this.position);
    do {
      const { done, value } = this.chunks.next();
      if (done) break;
      this.text += value;
    } while (this.text.length <= 2 * length);
    return this.text.length > length;
  }

  /** Reads on until `find` gives an offset, or else to the end. Undefined if that takes more than `limit`. */
  seek(find: (text: string) => number | undefined, limit = Number.POSITIVE_INFINITY): number | undefined {
    for (;;) {
      const end = find(this.text);
      if (end !== undefined) return end;
      if (this.text.length > limit) return undefined;
      if (!this.grow()) return this.text.length;
    }
  }

  take(length: number = this.text.length): Source {
    const { file, position } = this;
    const text = this.text.slice(0, length);
    this.text = this.text.slice(length);
    let { line } = position;
    let lineStart = 1 - position.column;
    if (text.includes('\r')) for (const end = /\r\n?|\n/g; end.test(text); line++) lineStart = end.lastIndex;
    else for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', lineStart), line++) lineStart = at + 1;
    this.position = { line, column: length - lineStart + 1 };
    return new Source(text, file, undefined, position);
  }
}

function endOf(pattern: RegExp): (text: string) => number | undefined {
  return (text) => {
    const found = pattern.exec(text);
    return found ? found.index + found[0].length : undefined;
  };
}

/** The offset after the bracket that opens a JSON text's items, if the text is a list or has the key `items`. */
function jsonItemsStart(text: string): number | undefined {
  const opens = /\s*:\s*\[/y;
  for (let at = text.search(/\S/), first = true; at < text.length; at++, first = false) {
    const char = text[at];
    if (first && char === '[') return at + 1;
    if (!first && (char === '{' || char === '[')) at = (endOfValue(text, at) ?? text.length) - 1;
    else if (char === '"') {
      opens.lastIndex = endOfString(text, at);
      if (text.startsWith('"items"', at) && opens.test(text)) return opens.lastIndex;
      at = endOfString(text, at) - 1;
    }
  }
  return undefined;
}

class PartSplitter {
  /** Whether each item of the current list that was parsed had a kind. */
  private itemsAreTyped = true;

  constructor(
    private readonly window: TextWindow,
    private readonly whole: string | undefined,
  ) {}

  *parts(): Generator<TextPart> {
    const { window } = this;
    while (window.text !== '' || window.grow()) {
      const end = window.seek(endOf(DOCUMENT_END), LONG_DOCUMENT);
      if (end === undefined && OPENS_JSON.test(window.text)) yield* this.jsonValues();
      else if (end !== undefined || !(yield* this.yamlItems())) {
        const source = window.take(end ?? window.seek(endOf(DOCUMENT_END)));
        if (CONTENT.test(source.text)) yield this.part(source, flatten);
      }
    }
  }

  private parse(source: Source, anchors?: Map<string, unknown>): Document[] {
    if (source.text.includes('\0')) throw new InputError('is not text in UTF-8 or UTF-16', source.file);
    return parseSource(source, this.whole ?? '', anchors);
  }

  private part(source: Source, open: (document: Document) => Document[], anchors?: Map<string, unknown>): TextPart {
    const { text, start = { line: 1, column: 1 } } = source;
    const shared = anchors !== undefined && /[&*]/.test(text);
    return { text, start, shared, documents: () => this.parse(source, anchors).flatMap(open) };
  }

  /** What a list says before its items, with `closing` added. Undefined if that cannot be read alone. */
  private header(text: string, closing: string, anchors?: Map<string, unknown>): unknown {
    try {
      return this.parse(new Source(text + closing, this.window.file), anchors)[0]?.value ?? null;
    } catch {
      return undefined;
    }
  }

  /** The text around the items. kubectl writes `kind` after them, so only now is it known that they were a list's. */
  private wrapper(head: Source, tail: Source, header: unknown, anchors?: Map<string, unknown>): TextPart {
    const offset = (at: number): number => Math.max(0, at - head.text.length);
    const source = new Source(head.text + tail.text, head.file, { source: tail, offset });
    const check = ({ value }: Document): Document[] => {
      const isTyped = isList(value) && (value.kind === 'List' || value.kind === fieldOf(header, 'kind'));
      if (isTyped || (isList(value) && this.itemsAreTyped) || !isObject(value)) return [];
      throw head.error('a document this long must be a List whose items have a kind, or have its own kind first', 0);
    };
    return this.part(source, check, anchors);
  }

  private item(document: Document, item: unknown, header: unknown, ...keys: number[]): Document[] {
    this.itemsAreTyped &&= fieldOf(item, 'kind') !== undefined;
    return itemDocuments(document, item, header, ...keys);
  }

  /** Takes nothing, and returns false, if the document is not a list. */
  private *yamlItems(): Generator<TextPart, boolean> {
    const { window } = this;
    const found = YAML_ITEMS.exec(window.text);
    if (!found) return false;
    const start = found.index + found[0].length;
    const anchors = new Map<string, unknown>();
    const header = this.header(window.text.slice(0, start), '', anchors);
    if (!mayBeList(header)) return false;
    const head = window.take(start);
    const dash = `${found[1]}-\\s`;
    const [opensItem, itemEnd] = [new RegExp(`^${dash}`), new RegExp(`\\n(?=${dash}|[^\\s#-]|---\\s)`)];
    const open = (document: Document): Document[] => this.item(document, (document.value as unknown[])[0], header, 0);
    this.itemsAreTyped = true;
    while (opensItem.test(window.text)) yield this.part(window.take(window.seek(endOf(itemEnd))), open, anchors);
    const rest = window.seek((text) => (/^(?:---|\.\.\.)\s/.test(text) ? 0 : endOf(DOCUMENT_END)(text)));
    yield this.wrapper(head, window.take(rest), header, anchors);
    return true;
  }

  /** Values that follow one another, any of which may be a long list. */
  private *jsonValues(): Generator<TextPart> {
    const { window } = this;
    const valueEnd = (text: string): number | undefined => endOfValue(text, 0);
    while (/^[{[]/.test(this.skip(/\S/))) {
      const end = window.seek(valueEnd, LONG_DOCUMENT);
      const start = end === undefined ? jsonItemsStart(window.text) : undefined;
      const isBare = window.text.startsWith('[');
      const header = start === undefined ? undefined : this.header(window.text.slice(0, start), isBare ? ']' : ']}');
      if (!mayBeList(header)) {
        yield this.part(window.take(end ?? window.seek(valueEnd)), flatten);
        continue;
      }
      const head = window.take(start);
      this.itemsAreTyped = true;
      while (this.skip(/[^\s,]/) === '{') {
        yield this.part(window.take(window.seek(valueEnd)), (document) => this.item(document, document.value, header));
      }
      const opened = isBare ? '[' : '{[';
      const rest = window.seek((text) => {
        const closed = endOfValue(opened + text, 0);
        return closed && closed - opened.length;
      });
      yield this.wrapper(head, window.take(rest), header);
    }
  }

  /** Drops the text before the next character that matches, and gives that character. */
  private skip(wanted: RegExp): string {
    const { window } = this;
    window.take(window.seek((text) => wanted.exec(text)?.index));
    return window.text.charAt(0);
  }
}

function mayBeList(header: unknown): boolean {
  return header !== undefined && (fieldOf(header, 'kind') === undefined || isList(header));
}

/** `whole` is the text that each document is said to come from, if it is all in memory. */
export function splitParts(chunks: Iterable<string>, file: string, whole?: string): Iterable<TextPart> {
  return new PartSplitter(new TextWindow(chunks[Symbol.iterator](), file), whole).parts();
}
