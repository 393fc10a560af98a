import { randomUUID } from 'node:crypto';
import { fieldOf, parseJson, valueAt } from '../../../model/index.js';
import { HttpError } from './http-error.js';
import { checkStructure } from './structure.js';

function parse(text: string): unknown {
  checkStructure(text);
  return parseJson(text);
}

// Two thirds of a typical review is managedFields, which policies rarely read, and much of the rest is conditions. The
// pattern below accepts only valid JSON, in the form that the API server writes them: no spaces, and nothing but objects
// and strings. Matching it takes a fraction of the time of building the objects.
const PLAIN = String.raw`[^"\\\x00-\x1f]*`;
const STRING = String.raw`"${PLAIN}(?:\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})${PLAIN})*"`;
const objectPattern = (depth: number): string =>
  depth === 0
    ? String.raw`\{\}`
    : String.raw`\{(?:${STRING}:(?:${objectPattern(depth - 1)}|${STRING})(?:,(?=")|(?=\})))*\}`;
const PLAIN_LIST = new RegExp(String.raw`\[(?:${objectPattern(10)}(?:,(?=\{)|(?=\])))*\]`, 'y');
/** The pattern's backtracking stack grows with the text. */
const LONGEST_DEFERRED = 1024 * 1024;
/** A shorter list is parsed sooner than it is put off. */
const SHORTEST_DEFERRED = 1024;
const OLD_OBJECT = '"oldObject":';
const DEFERRED = Symbol('deferred');

// One getter for all. V8 keeps a getter with its long-lived objects, so a closure would keep each body there too.
const DEFERRED_LIST: PropertyDescriptor = {
  enumerable: true,
  get(this: { [DEFERRED]: { text: string; parsed?: unknown } }): unknown {
    const deferred = this[DEFERRED];
    deferred.parsed ??= parseJson(deferred.text);
    return deferred.parsed;
  },
};

/** In the order in which the server writes them. A `mark` stands in for the text that is cut out; no client can know it. */
const LISTS = ['object', 'oldObject'].flatMap((side) =>
  [
    { holder: 'metadata', name: 'managedFields', lead: '"managedFields":', shortest: 0 },
    { holder: 'status', name: 'conditions', lead: '"status":{"conditions":', shortest: SHORTEST_DEFERRED },
  ].map((list) => ({ side, mark: randomUUID(), ...list })),
);

/** Parses all but those lists, which are parsed if they are read. Gives up on anything unusual. */
function parseDeferring(text: string): unknown {
  const cuts: [list: (typeof LISTS)[number], text: string][] = [];
  let kept = '';
  let from = 0;
  for (const list of LISTS) {
    const leadAt = text.indexOf(list.lead, from);
    if (leadAt < 0 || (list.side === 'object' && text.slice(from, leadAt).includes(OLD_OBJECT))) continue;
    const start = leadAt + list.lead.length;
    PLAIN_LIST.lastIndex = start;
    if (!PLAIN_LIST.test(text) || PLAIN_LIST.lastIndex - start < list.shortest) continue;
    kept += `${text.slice(from, start)}"${list.mark}"`;
    from = PLAIN_LIST.lastIndex;
    cuts.push([list, text.slice(start, from)]);
  }
  if (cuts.length === 0) return undefined;
  const review = parse(kept + text.slice(from));
  for (const [{ side, holder, name, mark }, cut] of cuts) {
    // The key may have been found somewhere else, such as in a pod template.
    const found = valueAt(review, ['request', side, holder]);
    if (fieldOf(found, name) !== mark) return undefined;
    Object.defineProperty(found, DEFERRED, { value: { text: cut } });
    Object.defineProperty(found, name, DEFERRED_LIST);
  }
  return review;
}

/** The value of a request body, as `parseJson` gives it. Throws an HttpError if it is not JSON or is past a limit. */
export function parseBody(text: string): unknown {
  try {
    const review = text.length <= LONGEST_DEFERRED ? parseDeferring(text) : undefined;
    if (review) return review;
  } catch {
    // The whole text fails again below, with positions that the sender can use.
  }
  try {
    return parse(text);
  } catch (error) {
    if (error instanceof HttpError) throw error;
    throw new HttpError('malformed', `the body is not valid JSON: ${(error as Error).message.slice(0, 200)}`);
  }
}
