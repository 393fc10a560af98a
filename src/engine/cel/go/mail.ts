// What Go's mail.ParseAddress accepts: `a@b`, `Name <a@b>`, `a@b (Name)`, or a group with one member.
import { parseAddress } from './netip.js';
import { compileRegex, type Regex } from './regex.js';

const ATOM_CHAR = "[-A-Za-z0-9!#$%&'*+/=?^_`{|}~\\x{80}-\\x{10ffff}]";
const DOT_ATOM = `${ATOM_CHAR}+(\\.${ATOM_CHAR}+)*`;
const QUOTED_CHAR = '([\\t !#-\\[\\]-~\\x{80}-\\x{10ffff}]|\\\\[\\t -~\\x{80}-\\x{10ffff}])';
const GAP = '[ \\t]*';
const COMMENT = '\\(([^()\\\\]|\\\\.|\\([^()]*\\))*\\)';
const SPEC = `${GAP}(${DOT_ATOM}|"${QUOTED_CHAR}+")@${GAP}(${DOT_ATOM}|\\[[0-9A-Fa-f:.]+\\])`;
const PHRASE = `(${GAP}((${ATOM_CHAR}|\\.)+|"${QUOTED_CHAR}*"))+${GAP}`;
const MAILBOX = `(${SPEC}|(${PHRASE})?${GAP}<${SPEC}>)(${GAP}${COMMENT})*${GAP}`;
const ADDRESS = `^(${MAILBOX}|${PHRASE}:${MAILBOX};(${GAP}${COMMENT})*${GAP})$`;

export function isMailAddress(text: string): boolean {
  const literal = /@[ \t]*\[([\da-f:.]+)\]/i.exec(text)?.[1];
  if (literal !== undefined && typeof parseAddress(literal) === 'string') return false;
  // The grammar is ambiguous, so it goes to RE2: a backtracking engine would take exponential time.
  return (compileRegex(ADDRESS) as Regex).test(text);
}
