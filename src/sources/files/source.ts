import { InputError, type Position } from '../../model/index.js';

const NEAR_START = 16;

export function lineStartsOf(text: string): number[] {
  const starts = [0];
  for (const end = /\r\n?|\n/g; end.test(text); ) starts.push(end.lastIndex);
  return starts;
}

/** The text of a file, or of one JSON value in it, which turns offsets into lines and columns. */
export class Source {
  private lineStarts: number[] | undefined;

  /** `original` maps an offset in `text` to the whole file's text, where the two differ. `start` is where a part of a file begins. */
  constructor(
    readonly text: string,
    readonly file: string,
    private readonly original?: { source: Source; offset(offset: number): number },
    readonly start: Position | undefined = original?.source.start,
  ) {}

  position(offset: number): Position {
    if (this.original) return this.original.source.position(this.original.offset(offset));
    // Most parts of a file are asked only where they begin.
    if (offset >= NEAR_START) this.lineStarts ??= lineStartsOf(this.text);
    const lineStarts = this.lineStarts ?? lineStartsOf(this.text.slice(0, offset + 1));
    let low = 0;
    for (let high = lineStarts.length - 1; low < high; ) {
      const middle = (low + high + 1) >> 1;
      if ((lineStarts[middle] as number) <= offset) low = middle;
      else high = middle - 1;
    }
    const { line = 1, column = 1 } = this.start ?? {};
    return { line: low + line, column: offset - (lineStarts[low] as number) + (low === 0 ? column : 1) };
  }

  error(reason: string, offset: number): InputError {
    return new InputError(reason, this.file, this.position(offset));
  }

  slice(start: number, end: number): Source {
    return new Source(this.text.slice(start, end), this.file, { source: this, offset: (at) => at + start });
  }

  /** The same text with `width` spaces put in at each of these ascending offsets. */
  padded(offsets: readonly number[], width: number): Source {
    const parts = [0, ...offsets].map((start, index) => this.text.slice(start, offsets[index]));
    const offset = (at: number): number => {
      let rest = at;
      for (const start of offsets) if (rest > start) rest = Math.max(start, rest - width);
      return rest;
    };
    return new Source(parts.join(' '.repeat(width)), this.file, { source: this, offset });
  }
}
