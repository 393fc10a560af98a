import { EVENT_ID, type Event, parseEvents, SCALAR_STYLE, YAMLException } from './js-yaml.js';
import { MAX_DEPTH, requireMemoryFor, TOO_DEEP } from './limits.js';
import { isQuoted } from './locate.js';
import { lineStartsOf, type Source } from './source.js';

/** The events of a YAML stream, with the text that their offsets refer to. */
export interface Stream {
  source: Source;
  events: Event[];
}

const UNDER_INDENTED = 'deficient indentation';
/** Each repair parses the file again, so this bounds the characters spent on them. */
const REPAIR_BUDGET = 30_000_000;

/** To kubectl, the colon that ends `fd00::` in `[fd00::]` is part of the word. To YAML 1.2 it makes a key. */
const COLON_IN_WORD = /:(?=[,\]}])(?<=[^\s"'\\,[\]{}]:)/g;
/** To kubectl, `*name:` is an alias used as a key. To YAML 1.2 the colon is part of the name. */
const ALIAS_AS_KEY = /\*(?=[\w-]+:(?:\s|$))(?<![^\s,[{]\*)/g;
/** To kubectl these end a line, and so a comment. To YAML 1.2 they are text. */
const OLD_BREAKS = /[\u0085\u2028\u2029]/g;

/** The text with a plain line break for each of those that is not between quotes. */
function withPlainBreaks(text: string, events: readonly Event[]): string {
  const plain = (start: number, end?: number): string => text.slice(start, end).replace(OLD_BREAKS, '\n');
  let [result, at] = ['', 0];
  for (const event of events) {
    if (event.type !== EVENT_ID.SCALAR || !isQuoted(event)) continue;
    result += plain(at, event.valueStart) + text.slice(event.valueStart, event.valueEnd);
    at = event.valueEnd;
  }
  return result + plain(at);
}

/** Events hold only offsets. So the parser is shown a text in which these marks are letters, and values are cut from the real one. */
function parseAsKubectl(text: string): Event[] {
  const masked = text.replace(COLON_IN_WORD, 'x');
  const shown = masked.replace(ALIAS_AS_KEY, 'x');
  // js-yaml counts a scalar as a level, and one more for a block's first key.
  const options = { maxDepth: MAX_DEPTH + 2 };
  let events = parseEvents(shown, options);
  if (shown.search(OLD_BREAKS) >= 0) events = parseEvents(withPlainBreaks(shown, events), options);
  if (shown === masked) return events;
  return events.map((event) =>
    event.type === EVENT_ID.SCALAR && event.style === SCALAR_STYLE.PLAIN && text[event.valueStart] === '*'
      ? { type: EVENT_ID.ALIAS, anchorStart: event.valueStart + 1, anchorEnd: event.valueEnd }
      : event,
  );
}

function tryParse(source: Source): Event[] | YAMLException {
  try {
    return parseAsKubectl(source.text);
  } catch (error) {
    if (error instanceof YAMLException) return error;
    throw error;
  }
}

export function parseStream(source: Source): Stream {
  requireMemoryFor(source, 'yaml');
  const events = tryParse(source);
  if (!(events instanceof YAMLException)) return { source, events };
  if (events.reason === UNDER_INDENTED) return parseIndented(source, events);
  throw refusal(source, events);
}

// YAML wants the later lines of a quoted string or a bracketed collection indented; kubectl does not, and people
// often put a closing bracket under its key. Leading spaces mean nothing there, so such lines are given some.
function parseIndented(original: Source, first: YAMLException): Stream {
  const lineStarts = lineStartsOf(original.text);
  const width = (original.text.match(/^[ -]+/gm) ?? []).reduce((most, indent) => Math.max(most, indent.length), 0) + 2;
  const lines: number[] = [];
  let source = original;
  let error = first;
  for (let spent = 0; error.reason === UNDER_INDENTED && spent < REPAIR_BUDGET; spent += source.text.length) {
    const line = error.mark?.line ?? 0;
    if (lines.at(-1) === line) break;
    lines.push(line);
    source = original.padded(
      lines.map((index) => lineStarts[index] ?? original.text.length),
      width,
    );
    const events = tryParse(source);
    if (!(events instanceof YAMLException)) return { source, events };
    error = events;
  }
  if (error.mark?.line !== lines.at(-1) && !/^unexpected end|^deficient/.test(error.reason))
    throw refusal(source, error);
  const runStart = lines.findLast((line, index) => lines[index - 1] !== line - 1) ?? 0;
  throw original.error(
    'a quote or bracket is still open at the end of this line; close it, or indent the lines that continue it',
    Math.max(0, original.text.slice(0, lineStarts[runStart]).trimEnd().length - 1),
  );
}

/** Things that are often pasted in with a manifest. The parser trips only some lines after one, and cannot name it. */
const PASTED: [RegExp, string][] = [
  [/^```/m, 'a Markdown code fence is not YAML; remove it'],
  [/^[ \t]*\/[/*]/m, 'neither YAML nor JSON has // or /* comments'],
  [/(?<=^[ -]*(?:[\w./-]+:)?)\u00a0/m, 'a no-break space stands where YAML needs a plain space'],
];

function refusal(source: Source, error: YAMLException): Error {
  const { text } = source;
  const offset = error.mark?.position ?? 0;
  if (error.reason.includes('maxDepth')) return source.error(TOO_DEEP, offset);
  const lineStart = offset === 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1;
  const nearby = text.slice(0, lineStart).split('\n').slice(-3).join('\n');
  for (const [pattern, reason] of PASTED) {
    const found = pattern.exec(nearby + text.slice(lineStart, offset + 3));
    if (found) return source.error(reason, lineStart - nearby.length + found.index);
  }
  // What the parser quotes of a tag may be a Secret's value that lacks its quotes.
  const reason = error.reason.replace(/^(tag name cannot contain such characters|undeclared tag handle).*/s, '$1');
  return source.error(reason + hint(text.slice(lineStart, offset), text[offset]), offset);
}

function hint(before: string, char: string | undefined): string {
  if (char === ':' && before.includes(': ')) return ' (a value that holds ": " must be quoted)';
  return /: +!/.test(before) ? ' (a value that starts with "!" must be quoted)' : '';
}
