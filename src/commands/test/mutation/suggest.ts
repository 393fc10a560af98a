// Chooses where to look for a test that kills a survivor.
import { truncate } from '../../../model/index.js';
import type { TestSubject } from '../subject.js';
import { type SuggestedTest, type Suite, subjectsOf, type Test } from '../suite.js';
import type { Mutant, TestOptions } from '../types.js';
import { sitesOf } from './sites.js';

export interface Survivor {
  mutant: Mutant;
  /** The key of its site. */
  key: string;
  /** The tests that evaluate the mutated expression. */
  tests: readonly Test[];
  /** The subject with this mutation made, compiled once. Undefined if it does not compile. */
  mutate(subject: TestSubject): TestSubject | undefined;
}

const EFFORT = 6000;
const MOST_SEARCHES = 8;
const LONGEST_PART = 63;

export function kills(test: Test, mutate: Survivor['mutate']): boolean {
  const mutant = mutate(test.subject);
  return mutant !== undefined && test.run(mutant) !== undefined;
}

function nameFor({ in: site, from, to }: Mutant): string {
  const quoted = (text: string): string => `\`${truncate(text, LONGEST_PART)}\``;
  return `${site} has ${quoted(from)}, not ${quoted(to)}`;
}

/** Tries each suite, with each of its settings or CRD variants, beginning where most tests reach the mutant. */
async function suggestFor(
  { mutant, key, tests, mutate }: Survivor,
  suites: readonly Suite[],
  name: string,
): Promise<SuggestedTest | undefined> {
  const all = new Set(tests);
  const places = suites
    .flatMap((suite) => {
      const reaching = suite.tests.filter((test) => all.has(test));
      return subjectsOf([suite])
        .filter((subject) => sitesOf(subject).has(key))
        .map((subject) => ({ suite, subject, reach: reaching.filter((test) => test.subject === subject).length }));
    })
    .sort((a, b) => b.reach - a.reach);
  const chosen = places.slice(0, MOST_SEARCHES);
  for (const [index, { suite, subject }] of chosen.entries()) {
    const [site, changed] = [sitesOf(subject).get(key), mutate(subject)];
    if (!site || !changed) continue;
    // The later places are less likely, and most searches that reach them are for an equivalent mutant.
    const effort = EFFORT / 2 / (index === 0 ? 1 : chosen.length - 1);
    const candidates = await suite.candidates({ subject, mutant: changed, site, text: mutant.mutated, name, effort });
    for (const candidate of candidates) {
      const passes = candidate.tests.every((test) => !test.run(test.subject));
      if (passes && candidate.tests.some((test) => test.subject === subject && test.run(changed))) return candidate;
    }
  }
  return undefined;
}

/** Gives each survivor a test that kills it, unless the test for an earlier one already does. */
export async function suggestTests(
  survivors: readonly Survivor[],
  suites: readonly Suite[],
  options: TestOptions,
): Promise<void> {
  const suggested = new Map<string, Test[]>();
  for (const [done, survivor] of survivors.entries()) {
    options.progress?.('survivors', done, survivors.length);
    const { mutant, mutate } = survivor;
    const earlier = [...suggested].find(([, tests]) => tests.some((test) => kills(test, mutate)));
    if (earlier) {
      mutant.killedBySuggestion = earlier[0];
      continue;
    }
    let name = nameFor(mutant);
    for (let count = 2; suggested.has(name); count++) name = `${nameFor(mutant)} (${count})`;
    const found = await suggestFor(survivor, suites, name);
    mutant.suggestion = found?.suggestion ?? null;
    if (found) suggested.set(name, found.tests);
  }
}
