// A file of any size that can be read several times, a part at a time, in constant memory.

import { closeSync, fstatSync, writeFileSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import { stringifyJson } from '../../model/index.js';
import { attempt, displayName, encodingOf, NOT_UTF8, openInput, REPLACED, readChunksSync } from './files.js';
import { splitParts, type TextPart } from './parts.js';
import { openScratchFile } from './scratch-file.js';
import { Source } from './source.js';

/** A pipe can be read only once, so its content is kept: up to this many chunks in memory, and beyond that on disk. */
const MOST_CHUNKS_HELD = 64;
const CHUNK = 1 << 16;

export class StreamedFile {
  readonly name: string;
  /** The content of a pipe, or the descriptor of its copy. */
  private kept: Buffer[] | number | undefined;
  private damaged = false;

  /** `-` is standard input. */
  constructor(private readonly path: string) {
    this.name = displayName(path);
  }

  /** Throws an InputError if the file cannot be read. A mistake in a part is thrown by its `documents()`. */
  *parts(): Generator<TextPart> {
    const chunks = this.text();
    const read = { next: () => attempt(this.path, () => chunks.next()) };
    try {
      for (const part of splitParts({ [Symbol.iterator]: () => read }, this.name)) {
        yield this.damaged && part.text.includes(REPLACED) ? this.checked(part) : part;
      }
    } finally {
      chunks.return(undefined);
    }
  }

  /** In a comment, a stray byte of another encoding harms nothing. In a value, it would be lost. */
  private checked(part: TextPart): TextPart {
    const { text, start } = part;
    const documents: TextPart['documents'] = () => {
      const parsed = part.documents();
      if (!parsed.some(({ value }) => stringifyJson(value).includes(REPLACED))) return parsed;
      throw new Source(text, this.name, undefined, start).error(NOT_UTF8, text.indexOf(REPLACED));
    };
    return { ...part, documents };
  }

  private *text(): Generator<string> {
    const utf8 = new StringDecoder();
    let utf16: InstanceType<typeof TextDecoder> | undefined;
    let isFirst = true;
    for (const chunk of this.bytes()) {
      if (isFirst && encodingOf(chunk) !== 'utf-8') utf16 = new TextDecoder(encodingOf(chunk));
      const text = utf16 ? utf16.decode(chunk, { stream: true }) : utf8.write(chunk);
      this.damaged ||= !utf16 && text.slice(1).includes(REPLACED) && !chunk.includes(REPLACED);
      yield isFirst ? text.replace(/^\ufeff/, '') : text;
      isFirst = false;
    }
    const cut = utf16 ? utf16.decode() : utf8.end();
    this.damaged ||= cut !== '';
    yield cut;
  }

  private *bytes(): Generator<Buffer> {
    if (this.kept === undefined) {
      const descriptor = openInput(this.path);
      try {
        if (descriptor !== 0 && fstatSync(descriptor).isFile()) return yield* readChunksSync(descriptor);
        this.kept = keep(readChunksSync(descriptor));
      } finally {
        if (descriptor !== 0) closeSync(descriptor);
      }
    }
    yield* typeof this.kept === 'number' ? readChunksSync(this.kept, 0) : this.kept;
  }
}

function keep(chunks: Iterable<Buffer>): Buffer[] | number {
  const held: Buffer[] = [];
  let copy: number | undefined;
  for (const chunk of chunks) {
    held.push(Buffer.from(chunk));
    if (copy === undefined && held.length <= MOST_CHUNKS_HELD) continue;
    copy ??= openScratchFile();
    writeFileSync(copy, Buffer.concat(held.splice(0)));
  }
  // A pipe gives pieces of any size, and the first must hold the whole byte order mark.
  const bytes = Buffer.concat(held);
  return (
    copy ??
    Array.from({ length: Math.ceil(bytes.length / CHUNK) }, (_, at) => bytes.subarray(at * CHUNK, (at + 1) * CHUNK))
  );
}
