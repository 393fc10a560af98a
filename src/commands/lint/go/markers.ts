// Reads the kubebuilder rule markers of Go files, and enough of the types to tell which field each is for.
import { relative, sep } from 'node:path';
import { InputError } from '../../../model/index.js';
import { findFiles, readText } from '../../../sources/files/index.js';

/** A field of a struct. `json` is empty for one that is inlined. */
export interface GoField {
  struct: string;
  json: string;
  /** Without its package, or the pointers, slices and maps around it. */
  type: string;
}

interface MarkerArgument {
  value: string;
  /** For each character of the value and for its end, the column where it is written. */
  columns: number[];
}

export interface Marker {
  file: string;
  text: string;
  line: number;
  arguments: Map<string, MarkerArgument>;
  /** The field, or the name of the type, that it stands above. */
  on: GoField | string;
}

export interface GoSources {
  markers: Marker[];
  fields: GoField[];
}

const MARKER = /^\s*\/\/\s*\+kubebuilder:validation:(?:items:)?XValidation:/;
const ARGUMENT = /(\w+)=\s*("(?:\\.|[^"\\])*"|`[^`]*`|[^,]*)/g;
const CHARACTER = /\\u[\da-fA-F]{4}|\\.|./g;
const ESCAPED: Record<string, string> = { n: '\n', t: '\t', r: '\r' };
/** At the top level, or inside `type (…)`. */
const TYPE = /^(?:type\s+(\w+)(?:\[.*?\])?\s+(?:=\s*)?([^\s{]+)|\t(\w+)\s+struct\s*\{)/;
const FIELD = /^\s+(?:\w+\s+)?(\S+)\s+`[^`]*\bjson:"([^",]*)/;

function argumentAt(written: string, offset: number): MarkerArgument {
  const quoted = /^["`]/.test(written);
  const [inner, start] = quoted ? [written.slice(1, -1), offset + 2] : [written.trimEnd(), offset + 1];
  const parts = [...inner.matchAll(written.startsWith('"') ? CHARACTER : /./g)];
  const value = parts.map(([part]) => {
    if (part.length === 6) return String.fromCharCode(Number.parseInt(part.slice(2), 16));
    return part.length === 2 ? (ESCAPED[part.charAt(1)] ?? part.charAt(1)) : part;
  });
  return { value: value.join(''), columns: [...parts.map(({ index }) => start + index), start + inner.length] };
}

function argumentsOf(line: string): Map<string, MarkerArgument> {
  return new Map(
    Array.from(line.matchAll(ARGUMENT), ({ 0: whole, 1: name = '', 2: written = '', index }) => [
      name,
      argumentAt(written, index + whole.length - written.length),
    ]),
  );
}

function bareType(type: string): string {
  return /\w*$/.exec(type)?.[0] ?? '';
}

function readFile(file: string, { markers, fields }: GoSources): void {
  const text = readText(file);
  let pending: Omit<Marker, 'on'>[] = [];
  let struct = '';
  for (const [index, line] of text.split(/\r?\n/).entries()) {
    if (MARKER.test(line)) pending.push({ file, text, line: index + 1, arguments: argumentsOf(line) });
    if (/^\s*(?:\/\/|$)/.test(line)) continue;
    const [, declared, underlying, grouped] = TYPE.exec(line) ?? [];
    const [, type, json = ''] = FIELD.exec(line) ?? [];
    const name = declared ?? grouped;
    struct = name ?? struct;
    const field = type === undefined ? undefined : { struct, json, type: bareType(type) };
    if (field) fields.push(field);
    // `type Taints []Taint` leads to its items as an inlined field would.
    if (underlying && underlying !== 'struct') fields.push({ struct, json: '', type: bareType(underlying) });
    const on = name ?? field;
    if (on) markers.push(...pending.map((marker) => ({ ...marker, on })));
    pending = [];
  }
}

export function readGo(folders: readonly string[]): GoSources {
  const sources: GoSources = { markers: [], fields: [] };
  for (const folder of folders) {
    const files = findFiles([folder], (name) => /(?<!_test)\.go$/.test(name) && !name.startsWith('zz_'));
    if (files.length === 0) throw new InputError('holds no .go file', folder);
    for (const file of files) if (!relative(folder, file).split(sep).includes('vendor')) readFile(file, sources);
  }
  return sources;
}
