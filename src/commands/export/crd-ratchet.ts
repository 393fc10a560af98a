// Ratcheting forgives an item that equals the old item paired with it. A policy pairs by the keys in its path, and a CRD
// by the keys of a map list. Where those differ, a rule on the items would forgive other writes than the policy does.

import { escapeName } from '../../engine/cel/index.js';
import type { CompiledRule } from '../../engine/policy/index.js';
import type { SchemaNode } from '../../engine/schema/index.js';
import { type ListKey, pathText } from '../../model/index.js';

const ITEM = 'statusgateItem';

/** A rule on items, written as a loop on their list so that it ratchets as the policy does. */
export interface ListLoop {
  list: SchemaNode;
  /** How the CRD pairs the items. */
  why: string;
  /** CEL for the value at the rule's path. */
  self: string;
  rules(condition: string): { rule: string; optionalOldSelf?: true }[];
}

export interface Ratcheting {
  loop?: ListLoop;
  /** How the CRD pairs items, if it therefore forgives more than the policy does. */
  lenient?: string;
}

/** How to keep the ratcheting of a rule that reads no `oldSelf`, or why the CRD would refuse a write that it forgives. */
export function ratchetingAt(leaf: SchemaNode, { steps }: CompiledRule): Ratcheting | string {
  const nodes = [leaf];
  while (nodes[0]?.parent) nodes.unshift(nodes[0].parent);
  let lenient: string | undefined;
  for (const [index, step] of steps.entries()) {
    const list = nodes[index];
    if (!list?.items) continue;
    const { items } = list;
    const theirs = list.schema['x-kubernetes-list-map-keys'] ?? [];
    const ours =
      step.kind === 'keyed' ? step.keys.filter(({ name, optional }) => !optional || items.member(name)) : undefined;
    const why = `the CRD pairs the items of ${pathText(list.path)} by ${theirs.length > 0 ? `[${theirs}]` : 'nothing'}`;
    const strict = `${why}, so it would refuse an unchanged value that the policy forgives`;
    const below = steps.slice(index + 1);
    if (ours && theirs.length > 0) {
      const covered = theirs.every((name) => ours.some((key) => key.name === name));
      if (!covered && below.length > 0) return strict;
      if (!covered || (below.length > 0 && ours.length > theirs.length)) lenient = why;
      continue;
    }
    // Nothing below an unpaired item is paired, so no later list matters.
    if (!ours && theirs.length === 0) break;
    const fields = below.flatMap((one) => (one.kind === 'field' && escapeName(one.name)) || []);
    const sureOfPair = below.length === 0 || !ours?.some(({ optional }) => optional);
    if (fields.length === below.length && sureOfPair && !items.nullable)
      return { lenient, loop: { list, why, ...loopOver(fields, ours) } };
    return ours ? strict : { lenient: why };
  }
  return { lenient };
}

function loopOver(fields: readonly string[], keys: readonly ListKey[] | undefined): Pick<ListLoop, 'self' | 'rules'> {
  const value = (item: string, depth = fields.length): string => [item, ...fields.slice(0, depth)].join('.');
  const present = (item: string): string[] => fields.map((_, index) => `has(${value(item, index + 1)})`);
  const all = (passes: string): string =>
    `self.all(${ITEM}, ${[...present(ITEM).map((test) => `!${test}`), passes].join(' || ')})`;
  const self = value(ITEM);
  if (!keys) return { self, rules: (condition) => [{ rule: all(condition) }] };
  const twin = sameKeys(keys, ITEM, 'other');
  const same = [twin, ...present('other'), `${self} in [${value('other')}]`].join(' && ');
  const unchanged = `oldSelf.exists(other, ${same}) && oldSelf.exists_one(other, ${twin}) && self.exists_one(other, ${twin})`;
  // The server cannot estimate a loop over an optional `oldSelf`, so a list with no old value gets a rule of its own.
  return {
    self,
    rules: (condition) => [
      { rule: `self == oldSelf || ${all(`${condition} || ${unchanged}`)}` },
      { rule: `oldSelf.hasValue() || ${all(condition)}`, optionalOldSelf: true },
    ],
  };
}

// The server estimates `==` by the longest key that the schema allows, and `in` by the size of the list.
export function sameKeys(keys: readonly ListKey[], item: string, other: string): string {
  const tests = keys.map(({ name, optional }) => {
    const [a, b] = [item, other].map((one) => `${one}.${escapeName(name) ?? name}`);
    return `(has(${a}) && has(${b}) ? ${a} in [${b}] : ${optional ? 'true' : `has(${a}) == has(${b})`})`;
  });
  return tests.join(' && ') || 'true';
}
