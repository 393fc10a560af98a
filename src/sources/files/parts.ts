// The one splitter: cuts a text of any length into its documents, and a long list into its items, to be parsed apart.
import { endOfString, fieldOf, InputError, isObject, type Position, sameJson } from '../../model/index.js';
import { requireMemoryLeft } from './limits.js';
import { type Document, endOfValue, flatten, isList, itemDocuments, parseSource } from './parse.js';
import { Source } from './source.js';

export interface TextPart {
  readonly text: string;
  readonly start: Position;
  /** Whether it may share anchors with other parts, which must then be parsed in order. */
  readonly shared: boolean;
  /** Whether it is an item of a list, or the text around the items. */
  readonly inList: boolean;
  /** Throws an InputError. */
  documents(): Document[];
}

export interface SplitOptions {
  /** The number of the first line. */
  line?: number;
  /** The text that each document is said to come from, if it is all in memory. */
  whole?: string;
  /**
   * Says that the text is a stream of JSON values, so each is given as soon as it closes. An array, or a list under one
   * of these keys, is cut into its items however short it is.
   */
  batchKeys?: readonly string[] | undefined;
  /** Says that a program wrote the text, so what starts as JSON must be JSON. With bytes lost, it is often still YAML. */
  isDump?: boolean;
  /** Gives `[]` as a document. Otherwise it is a list with no items, and gives nothing. */
  keepsEmptyArrays?: boolean;
  /** Told of each document that is a list, when it is parsed. That of a long list has no items. */
  onList?: ((list: Document) => void) | undefined;
  /** Told of all the text, in order, even of that which is in no part. */
  onText?: ((source: Source) => void) | undefined;
}

/** Yields undefined to wait for more text. */
type Steps<Result = void> = Generator<TextPart | undefined, Result>;

/** A longer document is cut into its items, if it is a list. */
const LONG_DOCUMENT = 1 << 18;
/** What `---#` means depends on the line before it, so it stays with that line. */
const DOCUMENT_END = /[\r\n](?:(?=---\s)|(?:\.\.\.[ \t]*|---#.*)\r?\n)/;
/** The same, right after the last item of a list. */
const ITEMS_END = /^(?:(?=(?:---|\.\.\.)\s)|---#.*\r?\n)/;
/** A line that is not blank, a comment or a directive. */
const CONTENT = /^[ \t]*[^\s#%]/m;
const OPENS_JSON = /^\s*(?:\{\s*"|\[\s*\{)/;
const OPENS_WITH_KEY = /^[\s[]*\{\s*"/;
/** Up to the first item of a block sequence that is the document, or the value of its key `items`. */
const YAML_ITEMS =
  /(?:^(?:---[^\n]*\n)?|(?:^|\n)(?:items|"items"):[ \t]*(?:#[^\n]*|\r)?\n)(?:[ \t]*(?:#[^\n]*|\r)?\n)*(?=( *)-\s)/;

function endOf(pattern: RegExp): (text: string) => number | undefined {
  return (text) => {
    const found = pattern.exec(text);
    return found ? found.index + found[0].length : undefined;
  };
}

/** The offset after the bracket that opens a JSON text's items, if the text is a list or has one under one of these keys. */
function jsonItemsStart(text: string, keys: readonly string[]): number | undefined {
  const opens = /\s*:\s*\[/y;
  for (let at = text.search(/\S/), first = true; at < text.length; at++, first = false) {
    const char = text[at];
    if (first && char === '[') return at + 1;
    if (!first && (char === '{' || char === '[')) at = (endOfValue(text, at) ?? text.length) - 1;
    else if (char === '"') {
      opens.lastIndex = endOfString(text, at);
      if (keys.includes(text.slice(at + 1, opens.lastIndex - 1)) && opens.test(text)) return opens.lastIndex;
      at = endOfString(text, at) - 1;
    }
  }
  return undefined;
}

/** The offset at which the text stops being JSON, or 0 if V8 does not say. */
function jsonMistakeIn(text: string): number {
  try {
    JSON.parse(text);
    return 0;
  } catch (error) {
    return Number(/ at position (\d+)/.exec((error as Error).message)?.[1] ?? 0);
  }
}

export class Splitter {
  /** The text that has been pushed and not yet taken, where it starts, and how much of it was last searched. */
  private text = '';
  private position: Position;
  private searched = 0;
  private ended = false;
  private inList = false;
  /** Whether each item of the current list that was parsed had a kind. */
  private itemsAreTyped = true;
  private readonly steps = this.split();

  constructor(
    private readonly file: string,
    private readonly options: SplitOptions = {},
  ) {
    this.position = { line: options.line ?? 1, column: 1 };
  }

  get held(): number {
    return this.text.length;
  }

  /** Whether everything that was pushed has been given. */
  get isIdle(): boolean {
    return !this.inList && !/\S/.test(this.text);
  }

  /** The parts that this chunk completes. */
  *push(chunk: string): Generator<TextPart> {
    this.text += chunk;
    const { held, searched } = this;
    // To stay linear, a long text is searched again only when it has doubled, or if an object of a watch may have ended.
    const mayEnd = (): boolean => held < 32 * LONG_DOCUMENT && /^(?:\}|---)/m.test(chunk);
    if (searched > LONG_DOCUMENT && held < 2 * searched && !this.ended && !mayEnd()) return;
    for (let part = this.steps.next().value; part; part = this.steps.next().value) yield part;
    this.searched = this.held;
    if (this.held > 8 * LONG_DOCUMENT) requireMemoryLeft(this.file, this.held * 8, this.position);
  }

  end(): Generator<TextPart> {
    this.ended = true;
    return this.push('');
  }

  private *split(): Steps {
    if (this.options.batchKeys) yield* this.jsonValues();
    while (yield* this.seek((text) => text.length || undefined)) {
      const end = yield* this.seek(endOf(DOCUMENT_END), LONG_DOCUMENT);
      if (end === undefined && OPENS_JSON.test(this.text)) yield* this.jsonValues();
      else if (end !== undefined || !(yield* this.yamlItems())) {
        const source = this.take(end ?? (yield* this.seek(endOf(DOCUMENT_END))));
        const endsAtMarker = this.text.startsWith('---');
        const open = (document: Document, index: number): Document[] => {
          // After two JSON values, kubectl no longer tries YAML.
          if (index > 0 && endsAtMarker && !document.isYaml)
            throw source.error('expected another JSON value', source.text.length);
          return this.itemsOf(document);
        };
        if (CONTENT.test(source.text)) yield this.part(source, open);
      }
    }
  }

  /** Waits until `find` gives an offset, or else for the end. Undefined if that takes more text than `limit`. */
  private *seek(find: (text: string) => number | undefined, limit = Infinity): Steps<number | undefined> {
    for (; ; yield) {
      const end = find(this.text);
      if (end !== undefined || this.held > limit) return end;
      if (this.ended) return this.held;
    }
  }

  private take(length: number = this.held): Source {
    const { file, position } = this;
    const text = this.text.slice(0, length);
    this.text = this.text.slice(length);
    let { line } = position;
    let lineStart = 1 - position.column;
    if (text.includes('\r')) for (const end = /\r\n?|\n/g; end.test(text); line++) lineStart = end.lastIndex;
    else for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', lineStart), line++) lineStart = at + 1;
    this.position = { line, column: length - lineStart + 1 };
    const source = new Source(text, file, undefined, position);
    this.options.onText?.(source);
    return source;
  }

  private parse(source: Source, anchors?: Map<string, unknown>): Document[] {
    if (source.text.includes('\0')) throw new InputError('is not text in UTF-8 or UTF-16', source.file);
    const documents = parseSource(source, this.options.whole ?? '', anchors);
    if (this.options.isDump && OPENS_WITH_KEY.test(source.text) && documents.some(({ isYaml }) => isYaml))
      throw source.error('not valid JSON; a part of it may be missing', jsonMistakeIn(source.text));
    return documents;
  }

  private part(
    source: Source,
    open: (document: Document, index: number) => Document[],
    anchors?: Map<string, unknown>,
  ): TextPart {
    const { text, start = { line: 1, column: 1 } } = source;
    const shared = anchors !== undefined && /[&*]/.test(text);
    return { text, start, shared, inList: this.inList, documents: () => this.parse(source, anchors).flatMap(open) };
  }

  /** What a list says before its items, with `closing` added. Undefined if that cannot be read alone. */
  private header(text: string, closing: string, anchors?: Map<string, unknown>): unknown {
    try {
      return this.parse(new Source(text + closing, this.file), anchors)[0]?.value ?? null;
    } catch {
      return undefined;
    }
  }

  /** The text around the items. kubectl writes `kind` after them, so only now is it known that they were a list's. */
  private wrapper(head: Source, tail: Source, header: unknown, anchors?: Map<string, unknown>): TextPart {
    const offset = (at: number): number => Math.max(0, at - head.text.length);
    const source = new Source(head.text + tail.text, head.file, { source: tail, offset });
    const { batchKeys = [] } = this.options;
    const check = (document: Document): Document[] => {
      const { value } = document;
      if (isList(value)) this.options.onList?.(document);
      const lists = [value, ...['items', ...batchKeys].map((key) => fieldOf(value, key))];
      if (lists.some((items) => Array.isArray(items) && items.length > 0)) throw tail.error('expected an object', 0);
      const isTyped = isList(value) && (value.kind === 'List' || value.kind === fieldOf(header, 'kind'));
      const isBatch = batchKeys.some((key) => fieldOf(header, key)) && fieldOf(value, 'kind') === undefined;
      if (isTyped || isBatch || (isList(value) && this.itemsAreTyped) || !isObject(value)) return [];
      throw head.error('a document this long must be a List whose items have a kind, or have its own kind first', 0);
    };
    const part = this.part(source, check, anchors);
    this.inList = false;
    return part;
  }

  private itemsOf(document: Document): Document[] {
    if (isList(document.value)) this.options.onList?.(document);
    return this.options.keepsEmptyArrays && sameJson(document.value, []) ? [document] : flatten(document);
  }

  private item(document: Document, item: unknown, header: unknown, ...keys: number[]): Document[] {
    this.itemsAreTyped &&= fieldOf(item, 'kind') !== undefined;
    return itemDocuments(document, item, header, ...keys);
  }

  /** Takes nothing, and returns false, if the document is not a list. */
  private *yamlItems(): Steps<boolean> {
    const found = YAML_ITEMS.exec(this.text);
    if (!found) return false;
    const start = found.index + found[0].length;
    const anchors = new Map<string, unknown>();
    const header = this.header(this.text.slice(0, start), '', anchors);
    if (!mayBeList(header)) return false;
    const head = this.take(start);
    const dash = `${found[1]}-\\s`;
    const [opensItem, itemEnd] = [new RegExp(`^${dash}`), new RegExp(`\\n(?=${dash}|[^\\s#-]|---[\\s#])`)];
    const open = (document: Document): Document[] => this.item(document, (document.value as unknown[])[0], header, 0);
    this.inList = this.itemsAreTyped = true;
    while (opensItem.test(this.text)) yield this.part(this.take(yield* this.seek(endOf(itemEnd))), open, anchors);
    const rest = yield* this.seek((text) => endOf(ITEMS_END)(text) ?? endOf(DOCUMENT_END)(text));
    yield this.wrapper(head, this.take(rest), header, anchors);
    return true;
  }

  /** Values that follow one another, any of which may be a long list. */
  private *jsonValues(): Steps {
    const valueEnd = (text: string): number | undefined => endOfValue(text, 0);
    while (/^[{[]/.test(yield* this.skip(/\S/))) {
      const end = yield* this.seek(valueEnd, LONG_DOCUMENT);
      const keys = end === undefined ? ['items', ...(this.options.batchKeys ?? [])] : this.options.batchKeys;
      const start = keys && jsonItemsStart(this.text.slice(0, end), keys);
      const isBare = this.text.startsWith('[');
      const header = start === undefined ? undefined : this.header(this.text.slice(0, start), isBare ? ']' : ']}');
      if (!mayBeList(header)) {
        yield this.part(this.take(end ?? (yield* this.seek(valueEnd))), (document) => this.itemsOf(document));
        continue;
      }
      const head = this.take(start);
      this.inList = this.itemsAreTyped = true;
      while ((yield* this.skip(/[^\s,]/)) === '{') {
        yield this.part(this.take(yield* this.seek(valueEnd)), (document) =>
          this.item(document, document.value, header),
        );
      }
      const opened = isBare ? '[' : '{[';
      const rest = yield* this.seek((text) => {
        const closed = endOfValue(opened + text, 0);
        return closed && closed - opened.length;
      });
      yield this.wrapper(head, this.take(rest), header);
    }
  }

  /** Drops the text before the next character that matches, and gives that character. */
  private *skip(wanted: RegExp): Steps<string> {
    this.take(yield* this.seek((text) => wanted.exec(text)?.index));
    return this.text.charAt(0);
  }
}

function mayBeList(header: unknown): boolean {
  return header !== undefined && (fieldOf(header, 'kind') === undefined || isList(header));
}

export function* splitParts(chunks: Iterable<string>, file: string, options?: SplitOptions): Generator<TextPart> {
  const splitter = new Splitter(file, options);
  for (const chunk of chunks) yield* splitter.push(chunk);
  yield* splitter.end();
}
