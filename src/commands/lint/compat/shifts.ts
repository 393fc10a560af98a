// Where the same request gives the new CRD another value than it gave the base. A rule or a limit that has not changed may
// then refuse what it used to accept.
import { asStored, branchesOf, type ValueKeyword } from '../../../engine/analysis/index.js';
import { canonical } from '../../../engine/cel/index.js';
import { type CrdVersion, type RunnableRule, rulesRunAt } from '../../../engine/crd/index.js';
import { fieldsOf } from '../../../engine/rule/index.js';
import { convertedType, propertySchema, RESOURCE_FIELDS, type Schema } from '../../../engine/schema/index.js';
import { canonicalJson, EACH, type KeyPath, sameJson } from '../../../model/index.js';
import { meaningOf, RULES } from './harmless.js';
import { EMBEDDED, isUndeclared, nodeAt } from './members.js';
import type { CrdPair, Probe, SchemaPair } from './pair.js';

export interface Shift {
  path: KeyPath;
  /**
   * `filled`: a new field has a default. `kept`: a null may now stay. `typed`: rules see the same JSON in another way.
   * `stored`: an old object may differ here from the request that stored it.
   */
  kind: 'filled' | 'kept' | 'typed' | 'stored';
  /** Follows the field's name. */
  what: string;
  /** The field's schema in the new CRD. */
  schema: Schema;
}

/** The shifts of one changed node and of its members. */
export function shiftsAt(pair: SchemaPair): Shift[] {
  const { base, next, path } = pair;
  const shifts: Shift[] = [];
  const add = (kind: Shift['kind'], what: string, at = path, schema = next): number =>
    shifts.push({ path: at, kind, what, schema });
  if (pair.isRetyped) return [];
  if (next.nullable && !base.nullable && !pair.isItem) add('kept', 'may now be null');
  if ((convertedType(base) || convertedType(next)) && base.format !== next.format)
    add('typed', next.format ? `now has the format ${next.format}` : `no longer has the format ${base.format}`);
  if (typeof base.additionalProperties !== typeof next.additionalProperties || base[EMBEDDED] !== next[EMBEDDED])
    add('typed', 'declares its members in another way');
  for (const { step, from, to } of pair.members()) {
    const [was, is] = [base, next].map((one) => propertySchema(one, step));
    if (!to) continue;
    if (!was && is?.default !== undefined) add('filled', 'has a new default', [...path, step], is);
    if (from && isUndeclared(from) !== isUndeclared(to))
      add(
        isUndeclared(to) ? 'kept' : 'typed',
        isUndeclared(to) ? 'is no longer declared' : 'is now declared',
        [...path, step],
        to,
      );
  }
  for (const name of base[EMBEDDED] ? RESOURCE_FIELDS : []) {
    const [was, is] = pair.declared.map((one) => Object.keys(propertySchema(one, name)?.properties ?? {}));
    if (!sameJson(was, is)) add('typed', 'is declared in another way', [...path, name]);
  }
  return shifts;
}

function overlaps(a: KeyPath, b: KeyPath): boolean {
  return a.slice(0, b.length).every((step, at) => step === b[at] || step === EACH || b[at] === EACH);
}

/** Two values that were equal still are when both get the same default, unless rules cannot read or compare that default. */
function keepsEquality({ entry }: RunnableRule, { kind, schema }: Shift): boolean {
  const isPlain = !/"format":"(byte|date|date-time|duration)"|"x-kubernetes-list-type":"set"/.test(
    canonicalJson(schema),
  );
  return (
    kind === 'filled' &&
    isPlain &&
    ['self == oldSelf', 'oldSelf == self'].map(canonical).includes(canonical(entry.rule))
  );
}

function reads(rule: RunnableRule, shift: Shift): boolean {
  return fieldsOf(rule, true).some(
    ({ path, whole }) => overlaps(path, shift.path) && (whole || path.length >= shift.path.length),
  );
}

/** Whether a schema in a branch can tell that the value at `path` below it has come or gone. */
function notices(branch: Schema, [step, ...rest]: KeyPath): boolean {
  if (step === undefined || branch.enum) return true;
  const isMeant = (name: string): boolean => step === EACH || name === step;
  const counts = branch.minProperties !== undefined || branch.maxProperties !== undefined;
  return (
    (rest.length === 0 && (counts || (branch.required ?? []).some(isMeant))) ||
    Object.entries(branch.properties ?? {}).some(([name, one]) => isMeant(name) && notices(one, rest)) ||
    (branch.items !== undefined && notices(branch.items, rest)) ||
    branchesOf(branch).some((one) => notices(one, [step, ...rest]))
  );
}

/** A schema node, with the rules and keywords in it that have no finding of their own and that see a shift. */
export interface Onlookers {
  pair: SchemaPair;
  rules: { rule: RunnableRule; shift: Shift }[];
  keywords: { keyword: ValueKeyword; shift: Shift }[];
}

const SEE_MEMBERS = ['maxProperties', 'enum', 'allOf', 'anyOf', 'oneOf', 'not'] as const;

function isWithin(shift: Shift, path: KeyPath): boolean {
  return shift.path.length >= path.length && overlaps(path, shift.path);
}

function ruleSees(rule: RunnableRule, path: KeyPath, shift: Shift): boolean {
  // No rule runs on a null.
  if (shift.kind === 'kept' && shift.path.length === path.length) return false;
  return reads(rule, shift) && !keepsEquality(rule, shift);
}

function keywordsSee(keywords: Schema, path: KeyPath, shift: Shift): boolean {
  return shift.kind !== 'typed' && shift.path.length > path.length && notices(keywords, shift.path.slice(path.length));
}

/** All the shifts that a finding's rule sees, or else the keyword that it `judges`. */
export function shiftsSeen(
  probe: Probe,
  judges: string | undefined,
  version: CrdVersion,
  shifts: readonly Shift[],
): Shift[] {
  const { path } = probe;
  const here = shifts.filter((one) => isWithin(one, path));
  const node = here.length > 0 && nodeAt(version.root, path);
  if (!node) return [];
  if ('rule' in probe) {
    const rule = rulesRunAt(node).find(({ keys }) => sameJson(keys, probe.rule));
    return here.filter((one) => rule && ruleSees(rule, path, one));
  }
  const keyword = SEE_MEMBERS.find((one) => one === judges);
  return here.filter((one) => keyword && keywordsSee({ [keyword]: node.schema[keyword] }, path, one));
}

function onlookersAt(pair: SchemaPair, version: CrdVersion, shifts: readonly Shift[]): Onlookers {
  const { base, next, path } = pair;
  const node = nodeAt(version.root, path);
  const had = base[RULES]?.map(meaningOf);
  const rules = (node?.hasRules ? rulesRunAt(node) : []).flatMap((rule) => {
    const shift = shifts.find((one) => ruleSees(rule, path, one));
    return shift && had?.includes(meaningOf(rule.entry)) ? { rule, shift } : [];
  });
  const keywords = SEE_MEMBERS.flatMap((keyword) => {
    if (next[keyword] === undefined || pair.doubts.includes(keyword)) return [];
    const shift = shifts.find((one) => keywordsSee({ [keyword]: next[keyword] }, path, one));
    return shift ? { keyword, shift } : [];
  });
  return { pair, rules, keywords };
}

/** Walks from `pair` down to each shift. One in a stored object comes first, since nothing can be proved of it. */
export function onlookersOf(pair: SchemaPair, version: CrdVersion, shifts: readonly Shift[]): Onlookers[] {
  const here = shifts.filter((one) => isWithin(one, pair.path));
  if (here.length === 0 || pair.isRetyped) return [];
  const steps = new Set(here.map(({ path }) => path[pair.path.length]));
  const below = pair.children((step) => steps.has(step) || steps.has(EACH));
  return [onlookersAt(pair, version, here), ...below.flatMap((child) => onlookersOf(child, version, here))];
}

/** Whether another version lets an object be stored that this one would refuse, but for ratcheting. */
export function mayHoldInvalid(crds: CrdPair, version: CrdVersion): boolean {
  return crds.base.versions.length > 1 && asStored(crds, version) !== version;
}
