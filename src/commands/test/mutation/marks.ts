// The entries under `equivalent`, each of which excuses one mutant for as long as it exists and survives.

import { canonical } from '../../../engine/cel/index.js';
import { cached, type Diagnostic, diagnosticAt } from '../../../model/index.js';
import { stringifyYaml } from '../../../sources/files/index.js';
import { type EquivalenceMark, type Suite, subjectsOf } from '../suite.js';
import type { MutantName } from '../types.js';
import { type MutationSite, sitesOf } from './sites.js';

function keyOf(site: string, { from, to, occurrence = 1 }: MutantName): string {
  return [site, canonical(from), canonical(to), occurrence].join('\n');
}

export function markFor(name: MutantName, withPolicy: boolean): string {
  return stringifyYaml([{ ...name, policy: withPolicy ? name.policy : undefined, reason: '' }]);
}

export class Marks {
  private readonly byKey = new Map<string, EquivalenceMark[]>();
  /** Why each mark is stale, until a survivor claims it. */
  private readonly stale = new Map<EquivalenceMark, string>();

  /** A mark applies only to the policies and CRD of its own suite. */
  constructor(suites: readonly Suite[]) {
    for (const suite of suites.filter(({ marks }) => marks.length > 0)) {
      const sites = subjectsOf([suite]).flatMap((subject) => [...sitesOf(subject).values()]);
      for (const mark of suite.marks) {
        const named = sites.filter((site) => site.in === mark.in && (mark.policy ?? site.policy) === site.policy);
        const why = named.length > 0 ? `${mark.in} has no such mutant` : `there is no expression named ${mark.in}`;
        this.stale.set(mark, why);
        for (const key of new Set(named.map((site) => keyOf(site.key, mark))))
          cached(this.byKey, key, () => []).push(mark);
      }
    }
  }

  /** The reason that a mutant is equivalent, if it is marked. `killer` names the test that killed it. */
  claim(site: MutationSite, name: MutantName, killer: string | undefined): string | undefined {
    const marks = this.byKey.size > 0 ? (this.byKey.get(keyOf(site.key, name)) ?? []) : [];
    for (const mark of marks) {
      if (killer === undefined) this.stale.delete(mark);
      else if (this.stale.has(mark)) this.stale.set(mark, `the test "${killer}" kills that mutant`);
    }
    return killer === undefined ? marks[0]?.reason : undefined;
  }

  staleEntries(): Diagnostic[] {
    return Array.from(this.stale, ([{ origin }, why]) =>
      diagnosticAt('stale-equivalent', origin, `a stale entry under "equivalent": ${why}`),
    );
  }
}
