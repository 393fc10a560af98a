// One text, held whole, into its documents.
import {
  endOfString,
  isObject,
  type JsonObject,
  type KeyPath,
  parseJson,
  type SourceDocument,
} from '../../model/index.js';
import { construct } from './construct.js';
import { parseStream, type Stream } from './events.js';
import { MAX_DEPTH, requireMemoryFor, TOO_DEEP } from './limits.js';
import { Locator } from './locate.js';
import { Source } from './source.js';

/** A path that leads nowhere is located at the last key that exists. */
export interface Document extends Required<SourceDocument> {
  /** The whole file. */
  text: string;
  /** Set if it is not JSON too. */
  isYaml?: true;
  /** Whether it is an item of a bare array, which is no List. */
  inArray?: true;
}

const OPENS_JSON = /\s*[{[]/y;

/** Every document, empty or not. The items of one list are parsed apart, and share their `anchors`. */
export function parseSource(source: Source, text: string, anchors?: Map<string, unknown>): Document[] {
  return jsonDocuments(source, text) ?? yamlDocuments(withPlainSeparators(withoutMarks(source)), text, anchors);
}

/** Where files were joined, a byte order mark may follow a `---`. A space before the line break keeps the offsets. */
function withoutMarks(source: Source): Source {
  if (!source.text.includes('\ufeff')) return source;
  const text = source.text.replace(/^(---.*)(\r?\n)\ufeff/gm, '$1 $2');
  return new Source(text, source.file, { source, offset: (at) => at });
}

/**
 * To kubectl, `---#note` ends a document, though YAML wants a space before the comment. It does not where there is
 * nothing to end: at the start, after another such line, or after a first value that was read as JSON.
 */
function withPlainSeparators(source: Source): Source {
  if (!source.text.includes('\n---#') || /^\s*\{/.test(source.text)) return source;
  const text = source.text.replace(/^(?=---#)(?<=\n)(?<!^---.*\r?\n).*/gm, (line) => '---'.padEnd(line.length));
  return new Source(text, source.file, { source, offset: (at) => at });
}

/** A cache of one file's events. Without it, asking for a position right after a read parses the file twice. */
let latest: { source: Source; stream: Stream; locator?: Locator } | undefined;

// The events are several times the size of the values, and few documents are ever asked for a position.
function lazyLocator(source: Source): () => Locator {
  let locator: Locator | undefined;
  return () => {
    // Only one part of a large file keeps its events at a time.
    if (source.start && latest?.source !== source) latest = { source, stream: parseStream(source) };
    if (latest?.source === source) {
      latest.locator ??= new Locator(latest.stream);
      return latest.locator;
    }
    locator ??= new Locator(parseStream(source));
    return locator;
  };
}

function yamlDocuments(source: Source, text: string, anchors?: Map<string, unknown>): Document[] {
  const stream = parseStream(source);
  latest = { source, stream };
  const locator = lazyLocator(source);
  const parsed = stream.source;
  return construct(stream, anchors).map(({ value, syntaxWarnings, start }, index) => ({
    value,
    file: source.file,
    text,
    locate: (path, within) =>
      path.length === 0 && start >= 0 ? parsed.position(start) : locator().locate(index, path, within),
    syntaxWarnings,
    isYaml: true,
  }));
}

/** JSON values that follow one another, as `kubectl get -o json` writes them; `undefined` if the text is YAML. */
function jsonDocuments(source: Source, whole: string): Document[] | undefined {
  const { text, file } = source;
  const parts: Source[] = [];
  let end = 0;
  for (OPENS_JSON.lastIndex = 0; OPENS_JSON.test(text); OPENS_JSON.lastIndex = end) {
    const start = OPENS_JSON.lastIndex - 1;
    end = endOfValue(text, start, (at) => source.error(TOO_DEEP, at)) ?? text.length;
    parts.push(source.slice(start, end));
  }
  const rest = text.slice(end).trimStart();
  if (parts.length > 1 && rest !== '') throw source.error('expected another JSON value', text.length - rest.length);
  if (parts.length === 0 || rest !== '') return undefined;
  return parts.flatMap((part): Document[] => {
    const locator = lazyLocator(part);
    const locate: Document['locate'] = (path, within) =>
      path.length === 0 ? part.position(0) : locator().locate(0, path, within);
    requireMemoryFor(part, 'json');
    try {
      const value = parseJson(part.text);
      return [{ value, file, text: whole, locate, syntaxWarnings: [] }];
    } catch {
      // It may be YAML in flow style. If not, the YAML parser says where the mistake is.
      return yamlDocuments(part, whole);
    }
  });
}

/** The offset after the JSON object or array that opens at `start`. Undefined if the text ends first. */
export function endOfValue(text: string, start: number, tooDeep?: (offset: number) => Error): number | undefined {
  let depth = 0;
  for (let at = start; at < text.length; at++) {
    const char = text[at];
    if (char === '"') at = endOfString(text, at) - 1;
    else if ((char === '{' || char === '[') && ++depth > MAX_DEPTH && tooDeep) throw tooDeep(at);
    else if ((char === '}' || char === ']') && --depth === 0) return at + 1;
  }
  return undefined;
}

export function isList(value: unknown): value is JsonObject & { kind: string } {
  return isObject(value) && typeof value.kind === 'string' && value.kind.endsWith('List');
}

/** An item of `list`, at these keys of a document. The server leaves the type out of the items of a PodList and its like. */
export function itemDocuments(document: Document, item: unknown, list: unknown, ...keys: KeyPath): Document[] {
  const lacksType = isObject(item) && item.kind === undefined && isList(list) && list.kind !== 'List';
  const value = lacksType ? { apiVersion: list.apiVersion, kind: list.kind.slice(0, -'List'.length), ...item } : item;
  const locate: Document['locate'] = (path, within) => document.locate([...keys, ...path], within);
  const own: Document = { ...document, value, locate, ...(!isObject(list) && { inArray: true }) };
  // An empty document is nothing, but an empty item is a mistake.
  return value === null ? [own] : flatten(own);
}

/** A List may leave out `items`, unless it has another key, which may be `items` misspelt. */
function isEmptyList(list: JsonObject): boolean {
  return (
    list.kind === 'List' && Object.keys(list).every((key) => ['apiVersion', 'kind', 'metadata', 'items'].includes(key))
  );
}

/** An empty document gives nothing, and a list of objects gives its items. */
export function flatten(document: Document): Document[] {
  const { value } = document;
  if (value === null) return [];
  if (Array.isArray(value) && value.every(isObject))
    return value.flatMap((item, index) => itemDocuments(document, item, undefined, index));
  const items = isList(value) && (value.items ?? (isEmptyList(value) && []));
  if (!Array.isArray(items)) return [document];
  return items.flatMap((item, index) => itemDocuments(document, item, value, 'items', index));
}
