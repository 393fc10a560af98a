/** Words with a meaning of their own, which cannot follow a dot either. */
export const KEYWORDS: ReadonlySet<string> = new Set(['true', 'false', 'null', 'in']);

/** Words that cannot name a variable or a global function. */
export const RESERVED_WORDS: ReadonlySet<string> = new Set([
  ...KEYWORDS,
  ...'as break const continue else for function if import let loop namespace package return var void while'.split(' '),
]);
