import { parseJson } from './parse-json.js';

/** zlib would else take 256 KiB for each call. */
const QUICK = { level: 1, windowBits: 13, memLevel: 4, chunkSize: 2048 };
const DICTIONARY_BYTES = 4096;

/** Holds JSON texts that are much alike in a twentieth of the room that they take parsed. Equal texts pack alike. */
export class JsonPacker {
  private readonly zlib: typeof import('node:zlib') = process.getBuiltinModule('node:zlib');
  /** The first text is the dictionary for all. */
  private options: (typeof QUICK & { dictionary: Buffer }) | undefined;

  /** The bytes as Latin-1, since a small Buffer keeps a larger one alive. */
  pack(text: string): string {
    this.options ??= { ...QUICK, dictionary: Buffer.from(text.slice(0, DICTIONARY_BYTES)) };
    return this.zlib.deflateRawSync(text, this.options).toString('latin1');
  }

  unpack(packed: string): unknown {
    return parseJson(this.zlib.inflateRawSync(Buffer.from(packed, 'latin1'), this.options).toString());
  }
}
