import { fieldOf, InputError, parseJson } from '../../model/index.js';
import { DamagedInput, displayName, readChunks, requireMemoryLeft, splitParts, type TextPart } from '../files/index.js';
import { decoded, LogFilter, OPENS_JSON } from './filter.js';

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
  /** Whether the text between these offsets is one JSON object, and can be dropped unparsed. Only its ASCII is decoded. */
  skip?(text: string, start: number, end: number): boolean;
  /** A line without the parts that are not wanted. If that is not valid JSON, the whole line is read. */
  abridge?(line: string): string | undefined;
  /** Where the last record of a damaged line starts, or -1. */
  lastStart?(line: string): number;
  onBytes?(count: number): void;
  /** Told of a damaged line that is passed over, and of a `torn` or `cut` end. */
  onDamage(damage: DamagedInput): void;
}

/** etcd stores objects of 1.5 MB, so only a very long list comes near this. A V8 string ends at 512 MB. */
const MAX_RECORD_MB = 256;

/**
 * The records of JSON lines, of JSON values that follow one another, or of YAML documents, in constant memory.
 * A last record that does not parse is `torn`, since a log is often copied while it is written. Any other throws, as
 * does a stream with no other record.
 */
export async function* readRecords(path: string, options: StreamOptions): AsyncGenerator<StreamRecord> {
  const file = displayName(path);
  const ready: StreamRecord[] = [];
  let tail: StreamRecord['tail'];
  let broken: InputError | undefined;
  let cut: DamagedInput | undefined;
  let parsedAny = false;
  const take = (text: string, parse: () => StreamRecord[], inList = false): void => {
    if (broken) throw broken;
    try {
      for (const record of parse()) ready.push(tail && filter.syntax === 'yaml' ? { ...record, tail } : record);
      parsedAny = true;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      if (inList) throw damageAt(error, 'cut', `the list is damaged or cut short: ${error.reason}`);
      if (!parsedAny || (filter.syntax === 'json' && !text.startsWith('{'))) throw error;
      broken = error;
    }
  };
  const filter: LogFilter = new LogFilter(
    file,
    (text, line) => take(text, () => salvageLine(text, file, line, options)),
    (part) => take(part.text, () => parsePart(part, file, filter.syntax === 'json' && !part.inList), part.inList),
  );

  let rest = '';
  try {
    for await (const chunk of readChunks(path, options.onBytes)) {
      const text = chunk.toString('latin1');
      let start = 0;
      for (let end = text.indexOf('\n'); end !== -1; end = text.indexOf('\n', start)) {
        // Most lines of a log are dropped where they stand.
        if (rest === '' && !broken && filter.takesJsonLines && options.skip?.(text, start, end)) filter.line++;
        else filter.push(rest + text.slice(start, end));
        rest = '';
        start = end + 1;
      }
      rest += text.slice(start);
      filter.flush();
      requireRoom(rest.length + (filter.splitter?.held ?? 0), file, filter.line + 1);
      if (ready.length > 0) yield* ready.splice(0);
    }
  } catch (error) {
    // A list that is cut is located at a line. Here it is the stream itself that ends early.
    if (!(error instanceof DamagedInput) || error.kind !== 'cut' || error.line !== undefined) throw error;
    cut = error;
  }
  if (rest !== '') filter.push(rest);
  filter.flush();
  tail = rest === '' ? 'terminated' : 'unterminated';
  filter.end();
  yield* ready;
  if (broken) options.onDamage(damageAt(broken, 'torn', `${broken.reason}; the last record is torn, and was skipped`));
  if (cut) options.onDamage(cut);

  function damageAt(
    { line = filter.line, column = 1 }: InputError,
    kind: 'cut' | 'torn',
    reason: string,
  ): DamagedInput {
    return new DamagedInput(kind, reason, file, { line, column });
  }
}

function requireRoom(length: number, file: string, line: number): void {
  const position = { line, column: 1 };
  if (length > MAX_RECORD_MB * 2 ** 20)
    throw new InputError(
      `a record is over ${MAX_RECORD_MB} MB, which is the limit; write one event to a line`,
      file,
      position,
    );
  // A record is copied when it is joined, when it is decoded and when it is parsed.
  if (length > 2 ** 22) requireMemoryLeft(file, 3 * length, position);
}

/** A crash leaves zeros, or the start of a record, where the next record is then appended. */
function salvageLine(bytes: string, file: string, line: number, options: StreamOptions): StreamRecord[] {
  try {
    return parseLine(bytes, file, line, options);
  } catch (error) {
    const start = options.lastStart?.(bytes) ?? -1;
    if (!(error instanceof InputError) || (start <= 0 && !/^\0+$/.test(bytes))) throw error;
    const reason = bytes[0] === '\0' ? 'zeros stand where records may have been' : 'a record is cut short';
    options.onDamage(new DamagedInput('cut', reason, file, { line, column: 1 }));
    return start > 0 ? parseLine(bytes.slice(start), file, line, options) : [];
  }
}

function parseLine(bytes: string, file: string, line: number, { skip, abridge }: StreamOptions): StreamRecord[] {
  if (skip?.(bytes, 0, bytes.length)) return [];
  const abridged = abridge?.(bytes);
  try {
    if (abridged !== undefined) return [{ value: parseJson(decoded(abridged)), file, line }];
  } catch {
    // The whole line says where the mistake is.
  }
  const text = decoded(bytes);
  const documents: TextPart['documents'] = () =>
    [...splitParts([text], file, { line, isDump: true })].flatMap((part) => part.documents());
  return parsePart({ text, start: { line, column: 1 }, documents }, file, true);
}

function parsePart(
  part: Pick<TextPart, 'text' | 'start' | 'documents'>,
  file: string,
  isJson: boolean,
): StreamRecord[] {
  const { text, start } = part;
  if (text.includes('\0')) throw new InputError('is not text in UTF-8 or UTF-16', file, start);
  let mistake: InputError | undefined;
  try {
    const value = isJson ? parseJson(text) : [];
    if (!Array.isArray(value) && !fieldOf(value, 'items')) return [{ value, file, line: start.line }];
  } catch (error) {
    mistake = new InputError(`not valid JSON: ${(error as Error).message}`, file, start);
    if (!OPENS_JSON.test(text)) throw mistake;
  }
  // Lists, several values on one line, and YAML in flow style all take the general path.
  const isOneLine = !text.trimEnd().includes('\n');
  try {
    return part.documents().map(({ value, locate }) => ({
      value,
      file,
      line: (isOneLine ? start : locate([])).line,
    }));
  } catch (error) {
    throw mistake && isOneLine ? mistake : error;
  }
}
