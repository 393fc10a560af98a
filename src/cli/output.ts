// The only way to standard output and standard error, so that all text from the input is escaped.
import { once } from 'node:events';
import type { SettingPlace } from '../engine/policy/index.js';
import {
  type Diagnostic,
  DiagnosticError,
  firstLines,
  formatDiagnostic,
  InputError,
  isObject,
  printable,
  stringifyJson,
} from '../model/index.js';
import { type Line, renderLines } from '../report/index.js';

const ITEMS_PER_WRITE = 200;

export function print(lines: readonly Line[], stream: NodeJS.WriteStream = process.stdout): void {
  const coloured = stream.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
  if (lines.length > 0) stream.write(`${renderLines(lines, coloured)}\n`);
}

/** Prints JSON or JUnit. Both keep their meaning: JSON reads an escape back, and `renderJunit` leaves none to make. */
export function printDocument(text: string): void {
  print(text.trimEnd().split('\n'));
}

/** Prints our own commands to GitHub Actions, which `print` would disarm. */
export function printWorkflowCommands(commands: readonly string[]): void {
  process.stdout.write(commands.map((command) => `${printable(command)}\n`).join(''));
}

/** A few items at a time, as the whole text would take more room than the result. */
function* jsonLines(result: unknown): Generator<string[]> {
  const fields = isObject(result) ? Object.entries(result).filter(([, value]) => value !== undefined) : [];
  if (fields.length === 0) return yield stringifyJson(result, 2).split('\n');
  const linesOf = (key: string, value: unknown): string[] =>
    stringifyJson({ [key]: value }, 2)
      .split('\n')
      .slice(1, -1);
  const withComma = (lines: string[]): string[] => lines.with(-1, `${lines.at(-1)},`);
  yield ['{'];
  for (const [index, [key, value]] of fields.entries()) {
    const items = Array.isArray(value) ? value : [];
    let start = 0;
    for (; start + ITEMS_PER_WRITE < items.length; start += ITEMS_PER_WRITE)
      yield withComma(linesOf(key, items.slice(start, start + ITEMS_PER_WRITE)).slice(start > 0 ? 1 : 0, -1));
    const last = start > 0 ? linesOf(key, items.slice(start)).slice(1) : linesOf(key, value);
    yield index < fields.length - 1 ? withComma(last) : last;
  }
  yield ['}'];
}

/** Prints any command's result for `--format json`. An int64 keeps every digit. */
export function printJson(result: unknown): void {
  for (const lines of jsonLines(result)) print(lines);
}

/** The same, but no faster than it is read. */
export async function printLongJson(result: unknown): Promise<void> {
  for (const lines of jsonLines(result)) {
    print(lines);
    await drained();
  }
}

/** Waits for a slow reader. A pipe that was closed early reports an error, and never drains. */
export function drained(): Promise<unknown> | undefined {
  return process.stdout.writableNeedDrain ? once(process.stdout, 'drain').catch(() => {}) : undefined;
}

/** In a single message, only an indented line, such as a source excerpt, may follow a line break. */
function escapeMessage(message: string): string {
  return message
    .split(/\n(?= )/)
    .map(printable)
    .join('\n');
}

export function printMessage(level: 'warning' | 'note', message: string): void {
  print(`statusgate: ${level}: ${escapeMessage(message)}`.split('\n'), process.stderr);
}

const FLAGS = { params: '--param', actions: '--action', match: '--match', kubeVersion: '--kube-version' };

/** The library names its options, and the command line its flags. */
export function diagnosticText(diagnostic: Diagnostic): string {
  const { code, args } = diagnostic;
  const message = `${args?.policy} has no match: name its kinds with --match GROUP/KIND/RESOURCE`;
  if (code !== 'setting' || !args)
    return formatDiagnostic(code === 'no-match' ? { ...diagnostic, message } : diagnostic);
  const { option, entry = '' } = args as SettingPlace;
  return formatDiagnostic({ ...diagnostic, field: `${FLAGS[option]} ${entry}`.trim() });
}

/** An error, or the text of one, in as many lines as it has mistakes. */
export function errorText(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (process.env.STATUSGATE_DEBUG) return error.stack ?? error.message;
  if (error instanceof DiagnosticError)
    return firstLines(error.diagnostics, (one) => escapeMessage(diagnosticText(one)));
  return error instanceof InputError ? escapeMessage(error.message) : error.message;
}

export function printError(error: unknown): void {
  print(`statusgate: ${errorText(error)}`.split('\n'), process.stderr);
}
