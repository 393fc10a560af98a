// A file of any size that can be read several times, a part at a time, in constant memory.
import { StringDecoder } from 'node:string_decoder';
import { InputError } from '../../model/index.js';
import { attempt, displayName, readChunksSync, STDIN } from './bytes.js';
import { isPipe, REPLACED, requireUtf8 } from './files.js';
import { type SplitOptions, splitParts, type TextPart } from './parts.js';
import { type Extent, Spool } from './spool.js';

const MAX_PIPE_GB = 4;

/** A pipe can be read only once, so its text is kept as it is read, and so is the error that ended it. */
function rereadable(chunks: Iterator<string>, file: string): () => Generator<string> {
  const spool = new Spool();
  const kept: Extent[] = [];
  let failure: unknown;
  return function* () {
    for (const extent of kept) yield spool.get(extent);
    if (failure) throw failure;
    try {
      for (let next = chunks.next(); !next.done; next = chunks.next()) {
        const extent = spool.put(next.value);
        if (extent[0] > MAX_PIPE_GB * 2 ** 30)
          throw new InputError(`is over ${MAX_PIPE_GB} GB, which is the limit for a pipe; give a file`, file);
        kept.push(extent);
        yield next.value;
      }
    } catch (error) {
      failure = error;
      throw error;
    }
  };
}

export class StreamedFile {
  readonly name: string;
  private read: (() => Iterable<string>) | undefined;
  private hasStrayBytes = false;

  /** `-` is standard input. */
  constructor(private readonly path: string) {
    this.name = displayName(path);
  }

  /** Throws an InputError if the file cannot be read. A mistake in a part is thrown by its `documents()`. */
  *parts(options?: SplitOptions): Generator<TextPart> {
    const { path, name } = this;
    this.read ??=
      path === STDIN || attempt(path, () => isPipe(path)) ? rereadable(this.text(), name) : () => this.text();
    for (const part of splitParts(this.read(), name, options)) {
      const documents: TextPart['documents'] = () => requireUtf8(part.documents(), part.text, name, part.start);
      yield this.hasStrayBytes ? { ...part, documents } : part;
    }
  }

  private *text(): Generator<string> {
    const decoder = new StringDecoder();
    for (const chunk of readChunksSync(this.path)) {
      const text = decoder.write(chunk);
      this.hasStrayBytes ||= text.includes(REPLACED, 1) && !chunk.includes(REPLACED);
      yield text;
    }
    const cut = decoder.end();
    this.hasStrayBytes ||= cut !== '';
    yield cut;
  }
}
