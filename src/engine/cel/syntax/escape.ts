// Property names as a rule must spell them.
import { RESERVED_WORDS } from './words.js';

const ESCAPES = new Map([
  ['__', '__underscores__'],
  ['.', '__dot__'],
  ['-', '__dash__'],
  ['/', '__slash__'],
]);
const UNESCAPES = new Map(Array.from(ESCAPES, ([plain, escaped]) => [escaped, plain]));

/** Undefined for a name that no rule can reach. */
export function escapeName(name: string): string | undefined {
  if (!/^[A-Za-z_./-][\w./-]*$/.test(name)) return undefined;
  if (RESERVED_WORDS.has(name)) return `__${name}__`;
  return name.replace(/__|[./-]/g, (plain) => ESCAPES.get(plain) ?? plain);
}

/** Undefined for a name with an escape that stands for nothing. */
export function unescapeName(name: string): string | undefined {
  if (!name.includes('__')) return name;
  if (name.startsWith('__') && name.endsWith('__') && RESERVED_WORDS.has(name.slice(2, -2))) return name.slice(2, -2);
  let known = true;
  const plain = name.replace(/__[^_]+__/g, (escaped) => {
    known &&= UNESCAPES.has(escaped);
    return UNESCAPES.get(escaped) ?? '';
  });
  return known ? plain : undefined;
}
