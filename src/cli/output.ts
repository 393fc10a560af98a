// The only way to standard output and standard error, so that all text from the input is escaped.
import { once } from 'node:events';
import type { SettingPlace } from '../engine/policy/index.js';
import {
  type Diagnostic,
  DiagnosticError,
  firstLines,
  formatDiagnostic,
  InputError,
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

/** Prints one JSON object a few items at a time, and no faster than it is read. An int64 keeps every digit. */
export class JsonWriter {
  /** The last line is held until the next one shows whether it needs a comma. */
  private held = '{';
  private items: unknown[] = [];
  /** The key of the list that `add` is filling, and whether any of it is printed. */
  private list: { key: string; isOpen: boolean } | undefined;

  /** Adds to the list under `key`. All the items of one list must come together. */
  async add(key: string, items: readonly unknown[]): Promise<void> {
    if (this.list?.key !== key) this.closeList();
    this.list ??= { key, isOpen: false };
    for (const item of items) {
      if (this.items.push(item) < ITEMS_PER_WRITE) continue;
      this.write(fieldLines(key, this.items.splice(0)).slice(this.list.isOpen ? 1 : 0, -1));
      this.list.isOpen = true;
      await drained();
    }
  }

  /** Prints the remaining fields, and closes the object. */
  async end(fields: object): Promise<void> {
    for (const [key, value] of Object.entries(fields)) {
      this.closeList();
      if (Array.isArray(value)) await this.add(key, value);
      else if (value !== undefined) this.write(fieldLines(key, value));
    }
    this.closeList();
    print([this.held, '}']);
  }

  private closeList(): void {
    const { list, items } = this;
    if (list?.isOpen && items.length === 0) this.write(['  ]'], '');
    else if (list) this.write(fieldLines(list.key, items.splice(0)).slice(list.isOpen ? 1 : 0));
    this.list = undefined;
  }

  private write(lines: string[], separator = this.held === '{' ? '' : ','): void {
    print([this.held + separator, ...lines.slice(0, -1)]);
    this.held = lines.at(-1) as string;
  }
}

function fieldLines(key: string, value: unknown): string[] {
  return stringifyJson({ [key]: value }, 2)
    .split('\n')
    .slice(1, -1);
}

export function printJson(result: object): Promise<void> {
  return new JsonWriter().end(result);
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

function printMessage(level: 'warning' | 'note', message: string): void {
  print(`statusgate: ${level}: ${escapeMessage(message)}`.split('\n'), process.stderr);
}

export function printNote(message: string): void {
  printMessage('note', message);
}

export function printWarning(warning: string | Diagnostic): void {
  printMessage('warning', typeof warning === 'string' ? warning : diagnosticText(warning));
}

const FLAGS = { params: '--param', actions: '--action', match: '--match', kubeVersion: '--kube-version' };

/** The library names its options, and the command line its flags. */
function diagnosticText(diagnostic: Diagnostic): string {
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
