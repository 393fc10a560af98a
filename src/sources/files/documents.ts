import { InputError, isObject, jsonTypeOf } from '../../model/index.js';
import { CHUNK_BYTES } from './bytes.js';
import { OutOfMemory, requireMemoryLeft } from './limits.js';
import { type Document, flatten, parseSource } from './parse.js';
import { splitParts } from './parts.js';
import { Source } from './source.js';

export type { Document };

const UNNAMED = '<input>';
/** Parsing takes some twenty times the memory of the text, so a longer one is parsed a part at a time. */
const LONGEST_WHOLE = 1 << 21;

function sourceOf(text: string, file: string): Source {
  return new Source(text.charCodeAt(0) === 0xfeff ? text.slice(1) : text, file);
}

function* chunksOf(text: string): Generator<string> {
  for (let at = 0; at < text.length; at += CHUNK_BYTES) yield text.slice(at, at + CHUNK_BYTES);
}

function parseInParts({ text, file }: Source): Document[] {
  const documents: Document[] = [];
  for (const part of splitParts(chunksOf(text), file, { whole: text })) {
    requireMemoryLeft(file);
    for (const document of part.documents()) documents.push(document);
  }
  return documents;
}

/** Every document of a YAML or JSON text. Empty ones are dropped, and a list of objects gives its items. */
export function parseDocuments(text: string, file: string = UNNAMED): Document[] {
  const source = sourceOf(text, file);
  const parseWhole = (): Document[] => parseSource(source, source.text).flatMap(flatten);
  if (text.length <= LONGEST_WHOLE) return parseWhole();
  try {
    return parseInParts(source);
  } catch (error) {
    if (error instanceof OutOfMemory) throw error;
    // What cannot be split, such as a string whose lines start in the first column, may still be read whole.
    try {
      return parseWhole();
    } catch (second) {
      throw second instanceof OutOfMemory ? error : second;
    }
  }
}

/** Like `parseDocuments`, for input that must hold only objects. */
export function parseObjects(text: string, file: string = UNNAMED): Record<string, unknown>[] {
  return parseDocuments(text, file).map(objectOf);
}

/** The value of the first document, whatever it is; null if there is none. */
export function parseYaml(text: string, file: string = UNNAMED): unknown {
  return parseSource(sourceOf(text, file), text).find(({ value }) => value !== null)?.value ?? null;
}

export function objectOf({ value, file, locate }: Document): Record<string, unknown> {
  if (isObject(value)) return value;
  throw new InputError(`expected an object, found ${jsonTypeOf(value)}`, file, locate([]));
}
