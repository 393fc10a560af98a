// An RE2 pattern as an SMT-LIB regular expression, from the tree that re2js parses it to.
import { groupBy } from '../../../model/index.js';
import { loadRe2 } from '../../cel/index.js';
import type { SmtQuery } from './query.js';
import { apply, charTerm, exactlyOr, FIRST_STAND_IN, type SmtTerm, Unsupported } from './terms.js';

/** A node of Go's regexp/syntax. It is private to re2js, whose version is pinned. */
interface RegexNode {
  op: number;
  flags: number;
  subs: RegexNode[];
  /** A literal's code points, or the two ends of each range of a class. */
  runes: ArrayLike<number>;
}

/** Some of a pattern's matches, and whether they must start at the start of the text and end at its end. */
interface RegexBranch {
  language: SmtTerm;
  matchesEmpty: boolean;
  atStart?: boolean;
  atEnd?: boolean;
  /** Set where `language` is up to `most` repeats of `unit`. */
  repeats?: { unit: SmtTerm; most: number };
}

const OPS =
  'none empty literal class dot any lineStart lineEnd start end word notWord capture star plus quest repeat concat alternate'.split(
    ' ',
  );
const FOLD_CASE = 1;
const LAST_CODE_POINT = 0x10ffff;
const LAST_CHARACTER = 0x2ffff;
/** The Kelvin sign and the long s are the only characters outside ASCII that fold to a letter in it. */
const ALSO_FOLDS: Record<string, number[]> = { k: [0x212a], s: [0x17f] };
const EMPTY: RegexBranch = { language: '(str.to_re "")', matchesEmpty: true };

function union(languages: SmtTerm[]): SmtTerm {
  return languages.length > 1 ? apply('re.union', ...languages) : (languages[0] ?? 're.none');
}

function characters(ends: readonly number[]): RegexBranch[] {
  const ranges: SmtTerm[] = [];
  for (let at = 0; at < ends.length; at += 2) {
    const [low, high] = ends.slice(at) as [number, number];
    if (low >= FIRST_STAND_IN || (high >= FIRST_STAND_IN && high < LAST_CODE_POINT)) throw new Unsupported();
    ranges.push(apply('re.range', charTerm(low), charTerm(Math.min(high, LAST_CHARACTER))));
  }
  return [{ language: union(ranges), matchesEmpty: false }];
}

function caseVariants(code: number): number[] {
  if (code > 0x7f) throw new Unsupported();
  const lower = String.fromCharCode(code).toLowerCase();
  return [lower.charCodeAt(0), lower.toUpperCase().charCodeAt(0), ...(ALSO_FOLDS[lower] ?? [])];
}

/** One branch for each combination of anchors. */
function merged(branches: RegexBranch[]): RegexBranch[] {
  const groups = groupBy(branches, ({ atStart, atEnd }) => `${!atStart} ${!atEnd}`);
  return Array.from(groups.values(), (group) => {
    const [first] = group as [RegexBranch];
    if (group.length === 1) return first;
    const language = union(group.map((one) => one.language));
    return {
      language,
      matchesEmpty: group.some((one) => one.matchesEmpty),
      atStart: first.atStart,
      atEnd: first.atEnd,
    };
  });
}

/** Nothing comes before a `^` or after a `$`, so what stands there must match the empty text. */
function sequence(a: RegexBranch, b: RegexBranch): RegexBranch[] {
  if ((b.atStart && !a.matchesEmpty) || (a.atEnd && !b.matchesEmpty)) return [];
  const parts = [b.atStart ? EMPTY : a, a.atEnd ? EMPTY : b]
    .map((one) => one.language)
    .filter((one) => one !== EMPTY.language);
  const language = parts.length > 1 ? apply('re.++', ...parts) : (parts[0] ?? EMPTY.language);
  return [
    {
      language,
      matchesEmpty: a.matchesEmpty && b.matchesEmpty,
      atStart: a.atStart || b.atStart,
      atEnd: a.atEnd || b.atEnd,
    },
  ];
}

function concatenated(parts: RegexBranch[][]): RegexBranch[] {
  return parts.reduce((before, next) => merged(before.flatMap((a) => next.flatMap((b) => sequence(a, b)))), [EMPTY]);
}

function unanchored(branches: RegexBranch[]): RegexBranch | undefined {
  const [only] = branches;
  return branches.length === 1 && !only?.atStart && !only?.atEnd ? only : undefined;
}

/** re2js writes `x{0,3}` out as `(x(xx?)?)?`. The solver is far quicker with the count. */
function optional(node: RegexNode): RegexBranch[] {
  const parts = (OPS[node.op] === 'concat' ? node.subs : [node]).map(branchesOf);
  const [head, tail] = parts.map(unanchored);
  const further = parts.length === 2 && tail?.repeats?.unit === head?.language ? tail?.repeats : undefined;
  const unit = further ? head : unanchored(concatenated(parts));
  if (!unit) return merged([EMPTY, ...concatenated(parts)]);
  const repeats = { unit: unit.language, most: (further?.most ?? 0) + 1 };
  return [{ language: apply(`(_ re.loop 0 ${repeats.most})`, repeats.unit), matchesEmpty: true, repeats }];
}

function branchesOf({ op, flags, subs, runes }: RegexNode): RegexBranch[] {
  const [inner] = subs as [RegexNode];
  switch (OPS[op]) {
    case 'none':
      return [];
    case 'empty':
      return [EMPTY];
    case 'literal': {
      const variants = Array.from(runes, (code) => (flags & FOLD_CASE ? caseVariants(code) : [code]));
      return concatenated(variants.map((codes) => characters(codes.flatMap((code) => [code, code]))));
    }
    case 'class':
      return characters(Array.from(runes));
    case 'dot':
      return characters([0, 9, 11, LAST_CODE_POINT]);
    case 'any':
      return characters([0, LAST_CODE_POINT]);
    case 'start':
      return [{ ...EMPTY, atStart: true }];
    case 'end':
      return [{ ...EMPTY, atEnd: true }];
    case 'capture':
      return branchesOf(inner);
    case 'quest':
      return optional(inner);
    case 'star':
    case 'plus': {
      const unit = unanchored(branchesOf(inner));
      if (!unit) throw new Unsupported();
      const isStar = OPS[op] === 'star';
      return [{ language: apply(isStar ? 're.*' : 're.+', unit.language), matchesEmpty: isStar || unit.matchesEmpty }];
    }
    case 'concat':
      return concatenated(subs.map(branchesOf));
    case 'alternate':
      return merged(subs.flatMap(branchesOf));
    default:
      throw new Unsupported();
  }
}

function parseRegex(pattern: string): RegexNode {
  const parsed = new (loadRe2().RE2Set)();
  parsed.add(pattern);
  return parsed.regexps[0] as RegexNode;
}

/**
 * Go's parser pulls a shared first letter out of alternatives, and some releases overlook that only one of them folds
 * case: they read `G|[Gg]i` as `G|Gi`. re2js makes the same comparisons, so this listens for one that would differ.
 */
function dependsOnGoRelease(pattern: string): boolean {
  const nodes: { equals(this: RegexNode, other: RegexNode | null): boolean } = Object.getPrototypeOf(parseRegex('a'));
  const { equals } = nodes;
  let depends = false;
  nodes.equals = function (other) {
    const foldsOtherwise = other?.op === this.op && ((other.flags ^ this.flags) & FOLD_CASE) !== 0;
    depends ||= foldsOtherwise && OPS[this.op] === 'literal' && String(other.runes) === String(this.runes);
    return equals.call(this, other);
  };
  try {
    parseRegex(pattern);
  } finally {
    nodes.equals = equals;
  }
  return depends;
}

/** Whether the pattern, which must be valid, is found anywhere in `text`. */
export function matches(query: SmtQuery, text: SmtTerm, pattern: string): SmtTerm {
  const encode = (): SmtTerm => {
    if (pattern.includes('|') && dependsOnGoRelease(pattern)) throw new Unsupported();
    const languages = branchesOf(parseRegex(pattern)).map(({ language, atStart, atEnd }) =>
      apply('re.++', atStart ? EMPTY.language : 're.all', language, atEnd ? EMPTY.language : 're.all'),
    );
    return query.share(apply('str.in_re', text, union(languages)), 'Bool');
  };
  return exactlyOr(encode, () => query.unknown(`matches ${pattern}`, 'Bool', [{ term: text, sort: 'String' }]));
}
