// A message at a place in a document. Every mistake, warning and lint finding is one of these.
import { cached } from './cache.js';
import { type KeyPath, pathText } from './path.js';

export interface Position {
  /** Both count from 1. */
  line: number;
  column: number;
}

/** A parsed document. A `Document` from the input reader is one; `{ value }` alone will do. */
export interface SourceDocument {
  value: unknown;
  file?: string;
  /** The whole file. */
  text?: string;
  /** `within` is an offset into a string value, or `'key'` for the key that holds the value. */
  locate?(path: KeyPath, within?: number | 'key'): Position;
  /** Repeated keys and stray tags in YAML. kubectl lets them pass; the files of our own formats may not have them. */
  syntaxWarnings?: readonly (Position & { reason: string; key?: string })[];
}

/** Where a value is written. */
export interface Origin {
  source: SourceDocument;
  path: KeyPath;
}

export type Severity = 'error' | 'warning';

export interface Diagnostic {
  /** A stable name for the kind of fault. Code decides by this and by `args`, never by `message`. */
  code: string;
  /** States the fault, and stands alone. */
  message: string;
  severity?: Severity;
  args?: Readonly<Record<string, unknown>>;
  /** `span` holds offsets into a string value, or is `key` for the key that holds the value. */
  at?: Origin & { span?: { start: number; end?: number } | 'key' };
  /** What is at fault, where `at.path` does not spell it: a setting, or a field in the API server's spelling. */
  field?: string;
  /** Facts, and then remedies. */
  notes?: string[];
  help?: string[];
}

/** A diagnostic that the reporters can show beside its source. */
export interface LocatedDiagnostic extends Diagnostic {
  severity: Severity;
  at: NonNullable<Diagnostic['at']>;
  field: string;
  /** A few words to show under the span. */
  label?: string;
  /** Lines to show between the notes and the help, such as an object. */
  exhibit?: string[];
  /** Tells it from others of its code in the document, in a way that edits elsewhere do not change. */
  identity?: string;
}

/** A diagnostic as plain data, with its position worked out. */
export interface Problem {
  /** A stable name for the kind of problem, such as `expression` or `risky-match`. */
  code: string;
  message: string;
  file?: string;
  line?: number;
  column?: number;
  /** The place in the document, as in `spec.rules[0].path`. */
  field: string;
}

export function below({ source, path }: Origin, ...keys: KeyPath): Origin {
  return { source, path: [...path, ...keys] };
}

export function diagnosticAt(code: string, origin: Origin, message: string, within?: number | 'key'): Diagnostic {
  const span = typeof within === 'number' ? { start: within } : within;
  return { code, message, at: { source: origin.source, path: origin.path, span } };
}

/** Finding a position may parse the file again, so it is done only for what is shown. */
export function positionOf({ at }: Pick<Diagnostic, 'at'>): Position | undefined {
  return at?.source.locate?.(at.path, typeof at.span === 'object' ? at.span.start : at.span);
}

export interface SourceRange {
  file: string;
  start: Position;
  /** Just past the span, if that has an end. */
  end: Position | undefined;
}

const ranges = new WeakMap<Origin, SourceRange>();

/** What to underline. It is worked out once for each diagnostic. */
export function rangeOf({ at }: Required<Pick<Diagnostic, 'at'>>): SourceRange {
  return cached(ranges, at, () => {
    const { source, path, span } = at;
    const start = positionOf({ at }) ?? { line: 1, column: 1 };
    const ends = typeof span === 'object' && span.end !== undefined && Math.max(span.start, span.end - 1);
    const last = ends === false ? undefined : source.locate?.(path, ends);
    return { file: source.file ?? '', start, end: last && { line: last.line, column: last.column + 1 } };
  });
}

export function problemOf(diagnostic: Diagnostic): Problem {
  const { code, message, at, field = pathText(at?.path ?? []) } = diagnostic;
  return { code, message, ...(at && { file: at.source.file }), ...positionOf(diagnostic), field };
}

/** `file:line:column: field: message`, with the parts that are known. */
export function formatProblem({ file, line, column, field, message }: Problem): string {
  const place = [file, line, column].filter((part) => part !== undefined).join(':');
  return [place, field, message].filter((part) => part !== '').join(': ');
}

export function formatDiagnostic(diagnostic: Diagnostic): string {
  return formatProblem(problemOf(diagnostic));
}

const MOST_SHOWN = 20;

/** A line for each of the first few, and a count of the rest. */
export function firstLines<T>(items: readonly T[], format: (item: T) => string): string {
  const more = items.length > MOST_SHOWN ? [`and ${items.length - MOST_SHOWN} more`] : [];
  return [...items.slice(0, MOST_SHOWN).map(format), ...more].join('\n');
}

/** The mistakes that keep some documents from loading. */
export class DiagnosticError extends Error {
  /** The library throws it for policies alone, and exports it by this name. */
  override readonly name: string = 'PolicyError';

  constructor(readonly diagnostics: readonly Diagnostic[]) {
    super(firstLines(diagnostics, formatDiagnostic));
    // They hold the whole text of each file, which a logged error should not.
    Object.defineProperty(this, 'diagnostics', { enumerable: false });
  }

  get problems(): Problem[] {
    return this.diagnostics.map(problemOf);
  }
}
