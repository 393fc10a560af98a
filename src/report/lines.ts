// Reporters return lines of raw text, and `renderLines` alone turns those into output, escaping all of it.

import type { ExemptionUse, Violation } from '../engine/policy/index.js';
import { printable, stringifyJson, truncate } from '../model/index.js';

/** One line of output, or a part of one. A line break in it is printed as `\n`. */
export type Line = string | readonly Line[] | { on: number; off: number; parts: readonly Line[] };

type Styler = (...parts: Line[]) => Line;

/** Takes the terminal's SGR codes that turn a style on and off. */
function styler(on: number, off: number): Styler {
  return (...parts) => ({ on, off, parts });
}

export const red: Styler = styler(31, 39);
export const green: Styler = styler(32, 39);
export const yellow: Styler = styler(33, 39);
export const cyan: Styler = styler(36, 39);
export const bold: Styler = styler(1, 22);
export const dim: Styler = styler(2, 22);

function render(line: Line, coloured: boolean): string {
  if (typeof line === 'string') return printable(line);
  if (!('parts' in line)) return line.map((part) => render(part, coloured)).join('');
  const text = render(line.parts, coloured);
  return coloured ? `\x1b[${line.on}m${text}\x1b[${line.off}m` : text;
}

/** Text that is safe for a terminal or a CI log. GitHub Actions runs a line that starts with `::`, even if indented. */
export function renderLines(lines: readonly Line[], coloured = false): string {
  return lines.map((line) => render(line, coloured).replace(/^(\s*):(?=:)/, '$1\\u003a')).join('\n');
}

/** A value as JSON, cut to `length`. */
export function valueText(value: unknown, length: number): string {
  return value === undefined ? 'unset' : truncate(stringifyJson(value), length);
}

const LONGEST_VALUE = 400;

/** The values that a rule read. A null there stands for an absent value. */
export function valueLines(values: Record<string, unknown>, indent: string): Line[] {
  return Object.entries(values).map(([name, value]) => {
    const text = valueText(value ?? undefined, LONGEST_VALUE);
    return [indent, dim(name, ' ='), ' ', text, text.endsWith('...') ? ' (--format json shows it all)' : ''];
  });
}

/** `label: place: message (source)`. Empty places are left out. */
export function findingLine(label: Line, places: readonly string[], message: string, source: string): Line {
  return [label, ': ', places.map((place) => place && [bold(place), ': ']), message, ' ', dim(`(${source})`)];
}

export function violationLine(violation: Violation, label: string, object = ''): Line {
  const { action, field, message, policy, rule, binding } = violation;
  const colour = { deny: red, warn: yellow, audit: cyan }[action];
  return findingLine(
    colour(label),
    [object, field],
    message,
    `${policy}/${rule}${binding ? `, binding ${binding}` : ''}`,
  );
}

export function exemptionSource({ policy, exemption, rule }: ExemptionUse): string {
  return `${policy}/${exemption} lifts ${rule}`;
}

export function exemptionLine(use: ExemptionUse, object = ''): Line {
  return findingLine(cyan('exempted'), [object, use.field], use.reason, exemptionSource(use));
}

/** Aligned columns and a blank line; nothing if there are no rows. */
export function tableLines(heading: readonly string[], rows: readonly (readonly string[])[]): Line[] {
  const widths = heading.map((title, at) =>
    rows.reduce((width, row) => Math.max(width, row[at]?.length ?? 0), title.length),
  );
  const align = (row: readonly string[]): string =>
    row
      .map((cell, at) => cell.padEnd(widths[at] ?? 0))
      .join('  ')
      .trimEnd();
  return rows.length > 0 ? [dim(align(heading)), ...rows.map(align), ''] : [];
}
