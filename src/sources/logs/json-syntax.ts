// Checks that text is JSON without building its values, several times as fast as `JSON.parse`. It takes only compact
// JSON, as an API server writes it, so what it refuses is for a parser to judge.

const PLAIN = String.raw`[^"\\\0-\x1f]*`;
/** The sources of regular expressions, which leave only one way to match and so fail in linear time. */
export const STRING = String.raw`"${PLAIN}(?:"|(?:\\(?:["\\/bfnrt]|u[\da-fA-F]{4})${PLAIN})+")`;
const SCALAR = String.raw`${STRING}|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?|true|false|null`;
const membersOf = (value: string): string => String.raw`(?:${STRING}:${value}(?:,(?=")|(?=\})))*`;
const itemsOf = (value: string): string => String.raw`(?:${value}(?:,(?!\])|(?=\])))*`;

/** Matches a value that nests no deeper than this. Each level doubles the pattern. */
export function nested(depth: number): string {
  if (depth === 0) return `(?:${SCALAR})`;
  const inner = nested(depth - 1);
  return String.raw`(?:${SCALAR}|\{${membersOf(inner)}\}|\[${itemsOf(inner)}\])`;
}

/** Each starts after an opening bracket or a deeper value, and ends with its own closing bracket or a deeper opening one. */
const IN_OBJECT = new RegExp(
  String.raw`(?:(?<=\{)|(?<!\{),(?=")|(?=\}))${membersOf(nested(2))}(?:\}|${STRING}:[{[])`,
  'y',
);
const IN_ARRAY = new RegExp(String.raw`(?:(?<=\[)|(?<!\[),(?!\])|(?=\]))${itemsOf(nested(2))}[\]{[]`, 'y');

/** Where a sticky pattern's match at this offset ends, or -1. */
export function endOfMatch(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at;
  try {
    return at >= 0 && pattern.test(text) ? pattern.lastIndex : -1;
  } catch {
    // Millions of items in one list overflow the stack of the regular expression.
    return -1;
  }
}

/** The offset after the object or array that opens at `start`, or -1 if there is none or it is not well formed. */
export function endOfWellFormed(text: string, start: number): number {
  const open: RegExp[] = [];
  for (let at = start + 1; at > 0; at = endOfMatch(open.at(-1) as RegExp, text, at)) {
    const bracket = text[at - 1];
    if (bracket === '{' || bracket === '[') open.push(bracket === '{' ? IN_OBJECT : IN_ARRAY);
    else if (!open.pop()) break;
    else if (open.length === 0) return at;
  }
  return -1;
}
