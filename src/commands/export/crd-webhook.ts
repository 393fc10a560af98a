// A rule with exemptions that are left to the webhook. A CRD's rules run before any webhook, so the CRD must pass each
// write that might be exempt. It still refuses those that it can tell are not.
import { analyzeCrd } from '../../engine/crd/index.js';
import type { CompiledExemption } from '../../engine/policy/index.js';
import type { Schema } from '../../engine/schema/index.js';
import { cloneJson, type KubeObject, type KubeVersion, listed, valueAt } from '../../model/index.js';
import { type RulePlace, unseenNames } from './crd-rule.js';
import { tidy } from './inline.js';
import type { Omissions } from './omissions.js';
import { allOf, widen } from './widen.js';

/** Several exemptions on one rule multiply their tests. Past this many, they are not spread over entries. */
const MOST_CLAUSES = 64;

export interface Sharing {
  /** For each entry that the rule needs, the CEL that also lets a write pass it. */
  alternatives: string[];
  notes: string[];
}

/** Refuses an exemption, and gives no entries, if the CRD could then refuse nothing. */
export function shareWithWebhook(
  place: RulePlace,
  exemptions: readonly CompiledExemption[],
  omissions: Omissions,
  fits: (alternative: string) => boolean,
): Sharing {
  const { rule, inlining } = place;
  const widened = exemptions.map(({ info, when }) => ({ info, ...widen(when, rule, unseenNames(rule), inlining) }));
  const refuse = (refused: typeof widened, why: string): Sharing => {
    for (const { info } of refused) omissions.refuse(info, `${why}, so ${rule.id} would refuse nothing`);
    return { alternatives: [], notes: [] };
  };
  const untested = widened.filter(({ tests }) => tests.length === 0);
  if (untested.length > 0) return refuse(untested, 'a CRD rule can check no part of it');

  const notes = widened.map(({ info, unchecked }) => {
    const parts = [...unchecked.map((test) => `"${test}"`), ...(info.expires === undefined ? [] : ['its expiry'])];
    const gap = parts.length > 0 ? `only the webhook checks ${listed(parts)}` : 'the CRD can see all of it';
    return `${info.policy}/${info.id} is left to the webhook: ${gap}`;
  });
  const whole = widened.map(({ tests }) => allOf(tests)).join(' || ');
  const count = widened.reduce((product, { tests }) => product * tests.length, 1);
  if (fits(whole) || count > MOST_CLAUSES) return { alternatives: [whole], notes };

  // The server limits the cost of each entry, and `rule || a && b` is the two entries `rule || a` and `rule || b`.
  const clauses = widened
    .map(({ tests }) => tests)
    .reduce((heads, tests) => heads.flatMap((head) => tests.map((test) => `(${head} || ${test})`)));
  const groups: string[][] = [];
  for (const clause of clauses) {
    const roomy = groups.find((group) => fits(allOf([...group, clause])));
    if (roomy) roomy.push(clause);
    else if (fits(clause)) groups.push([clause]);
    else
      notes.push(`${rule.policy}/${rule.id} leaves "${tidy(clause)}" to the webhook too: it costs too much in the CRD`);
  }
  if (groups.length === 0) return refuse(widened, "no part of it fits the API server's cost limit beside the rule");
  return { alternatives: groups.map(allOf), notes };
}

/** Tells whether the rule with an alternative is within the server's cost limit for one entry. */
export function costTest(
  original: KubeObject,
  place: RulePlace,
  kubeVersion: KubeVersion | undefined,
): (alternative: string) => boolean {
  return (alternative) => {
    const crd = cloneJson(original);
    (valueAt(crd, place.node.keys) as Schema)['x-kubernetes-validations'] = place.entries(alternative);
    return !analyzeCrd(crd, { kubeVersion }).causes.some(({ kind }) => kind === 'rule-cost');
  };
}
