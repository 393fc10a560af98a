import { InputError, parseJson } from '../../model/index.js';
import { readChunks } from './chunks.js';
import { type Document, parseDocuments } from './documents.js';
import { displayName } from './files.js';
import { type Piece, Splitter } from './splitter.js';

/** One JSON value or YAML document of a stream, or one item of a list there. */
export interface StreamRecord {
  value: unknown;
  file: string;
  line: number;
  /**
   * Set on the last YAML document, which can be cut short and still parse: `unterminated` if it lacks its final line
   * break too.
   */
  tail?: 'terminated' | 'unterminated';
}

export interface StreamOptions {
  /** Whether the one JSON object between these offsets can be dropped unparsed. Only its ASCII can be relied on. */
  skip?(text: string, start: number, end: number): boolean;
  /** A line without the parts that are not wanted. If that is not valid JSON, the whole line is read. */
  abridge?(line: string): string | undefined;
  onBytes?(count: number): void;
  /** The last record is `torn`, or the stream was `cut` and lacks more than that. */
  onWarning(message: string, damage: 'torn' | 'cut'): void;
}

/** etcd stores objects of 1.5 MB, so only a very long list comes near this. A V8 string ends at 512 MB. */
const MAX_RECORD_MB = 256;

/**
 * The records of JSON lines, of JSON values that follow one another, or of YAML documents, in constant memory.
 * A last record that does not parse is a warning, since a log is often copied while it is written. Any other throws, as
 * does a stream with no other record.
 */
export async function* readRecords(path: string, options: StreamOptions): AsyncGenerator<StreamRecord> {
  const file = displayName(path);
  const ready: StreamRecord[] = [];
  let tail: StreamRecord['tail'];
  let broken: InputError | undefined;
  let parsedAny = false;
  const splitter = new Splitter((piece) => {
    if (broken) throw broken;
    try {
      if (piece.syntax === 'yaml' || piece.text.endsWith('\n') || !options.skip?.(piece.text, 0, piece.text.length)) {
        for (const record of parseAbridged(piece, file, options) ?? parse(piece, file))
          ready.push(tail && piece.syntax === 'yaml' ? { ...record, tail } : record);
      }
      parsedAny = true;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      if (piece.part === 'rest')
        throw new InputError(`the list is damaged or cut short: ${error.reason}`, file, {
          line: piece.line,
          column: 1,
        });
      const mayBeTorn = parsedAny && !piece.part && (piece.syntax === 'yaml' || piece.text.trimStart().startsWith('{'));
      if (!mayBeTorn) throw error;
      broken = error;
    }
  });

  let rest = '';
  let cut = false;
  const onCut = (): void => {
    cut = true;
  };
  for await (const chunk of readChunks(path, { onBytes: options.onBytes, onCut })) {
    const text = chunk.toString('latin1');
    let start = 0;
    for (let end = text.indexOf('\n'); end !== -1; end = text.indexOf('\n', start)) {
      // Most lines of a log are dropped where they stand.
      const isPlain = rest === '' && !broken && splitter.takesWhole(text, start, end);
      if (isPlain && options.skip?.(text, start, end)) splitter.line++;
      else splitter.push(rest + text.slice(start, end));
      rest = '';
      start = end + 1;
    }
    rest += text.slice(start);
    if (splitter.heldBytes + rest.length > MAX_RECORD_MB * 2 ** 20) {
      const reason = `a record is over ${MAX_RECORD_MB} MB, which is the limit; write one event to a line`;
      throw new InputError(reason, file, { line: splitter.line + 1, column: 1 });
    }
    if (ready.length > 0) yield* ready.splice(0);
  }
  if (rest !== '') splitter.push(rest);
  tail = rest === '' ? 'terminated' : 'unterminated';
  splitter.end();
  yield* ready;
  if (broken) options.onWarning(`${broken.message}; the last record is torn, and was skipped`, 'torn');
  if (cut) options.onWarning(`${file}: the gzip data is cut short`, 'cut');
}

function parseAbridged(piece: Piece, file: string, { abridge }: StreamOptions): StreamRecord[] | undefined {
  const text = piece.syntax === 'json' ? abridge?.(piece.text) : undefined;
  try {
    return text === undefined ? undefined : [{ value: parseJson(decoded(text)), file, line: piece.line }];
  } catch {
    return undefined;
  }
}

function decoded(bytes: string): string {
  return Buffer.byteLength(bytes) === bytes.length ? bytes : Buffer.from(bytes, 'latin1').toString();
}

function parse({ text: bytes, line, syntax, part }: Piece, file: string): Omit<StreamRecord, 'tail'>[] {
  if (bytes.includes('\0')) throw new InputError('is not text in UTF-8 or UTF-16', file, { line, column: 1 });
  const text = decoded(bytes);
  let mistake: string | undefined;
  if (syntax === 'json') {
    try {
      const value = parseJson(text);
      if (part === 'items') return (value as unknown[]).map((item) => ({ value: item, file, line }));
      if (!Array.isArray(value) && !(value as { items?: unknown } | null)?.items) return [{ value, file, line }];
    } catch (error) {
      mistake = `not valid JSON: ${(error as Error).message.replace(/\p{Cc}+/gu, ' ')}`;
    }
  }
  // Lists, several values on one line, and YAML in flow style all take the general path.
  const isOneLine = !text.trimEnd().includes('\n');
  const notJson = (): InputError => new InputError(mistake ?? '', file, { line, column: 1 });
  if (mistake && !/^\s*[{[]/.test(text)) throw notJson();
  try {
    const documents = parseDocuments(text, file);
    const lineOf = (document: Document): number =>
      isOneLine || documents.length === 1 ? line : line + document.locate([]).line - 1;
    return documents.map((document) => ({ value: document.value, file, line: lineOf(document) }));
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    if (mistake && isOneLine) throw notJson();
    throw new InputError(error.reason, file, { line: line + (error.line ?? 1) - 1, column: error.column ?? 1 });
  }
}
