import { appendFileSync, closeSync, mkdtempSync, openSync, readSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Where a text is in a spool, in bytes. */
export type Extent = readonly [start: number, length: number];

const BUFFER_BYTES = 2 ** 21;

/** The input may be secret, so the file loses its name at once, and goes however the process ends. */
function openScratchFile(): number {
  const folder = mkdtempSync(join(tmpdir(), 'statusgate-'));
  const descriptor = openSync(join(folder, 'input'), 'ax+', 0o600);
  rmSync(folder, { recursive: true });
  return descriptor;
}

/** Texts that are written once and read in any order. Only what outgrows the buffer goes to a temporary file. */
export class Spool {
  private readonly buffer = Buffer.allocUnsafe(BUFFER_BYTES);
  private buffered = 0;
  private flushed = 0;
  private descriptor: number | undefined;

  put(text: string): Extent {
    const most = text.length * 3;
    const start = this.flushed + this.buffered;
    if (this.buffered + most > BUFFER_BYTES) {
      this.append(this.buffer.subarray(0, this.buffered));
      this.buffered = 0;
    }
    if (most > BUFFER_BYTES) this.append(Buffer.from(text));
    else this.buffered += this.buffer.write(text, this.buffered);
    return [start, this.flushed + this.buffered - start];
  }

  get([start, length]: Extent): string {
    const offset = start - this.flushed;
    if (offset >= 0) return this.buffer.toString('utf8', offset, offset + length);
    const bytes = Buffer.allocUnsafe(length);
    readSync(this.descriptor as number, bytes, 0, length, start);
    return bytes.toString();
  }

  close(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
  }

  private append(bytes: Buffer): void {
    try {
      this.descriptor ??= openScratchFile();
      appendFileSync(this.descriptor, bytes);
    } catch (error) {
      throw new Error(
        `cannot keep the input in ${tmpdir()} (${(error as Error).message}); set TMPDIR to a folder with room`,
      );
    }
    this.flushed += bytes.length;
  }
}
