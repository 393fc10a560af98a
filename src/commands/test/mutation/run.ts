import { placesOf } from '../../../engine/analysis/index.js';
import { cached, type Diagnostic, kindOf } from '../../../model/index.js';
import type { CoverageRecorder } from '../coverage.js';
import { readsOldSelf, servedVersions, type TestSubject } from '../subject.js';
import { type Suite, subjectsOf, type Test } from '../suite.js';
import type { Mutant, MutantName, TestOptions } from '../types.js';
import type { Mutation } from './changes.js';
import { Marks, markFor } from './marks.js';
import { type MutationSite, sitesOf } from './sites.js';
import { kills, type Survivor, suggestTests } from './suggest.js';

/** A site, with the tests that may run it. */
interface SiteTests {
  site: MutationSite;
  subject: TestSubject;
  tests: Test[];
  /** Every test of the policy or CRD that holds it. */
  all(): Test[];
}

/** For a schema keyword, whether the test writes a value at its place. */
function writesTo(test: Test, { inCrd }: MutationSite): boolean {
  if (!inCrd) return true;
  return test
    .written()
    .some((object) => kindOf(object).version === inCrd.version && placesOf(object, inCrd.path).length > 0);
}

function targetsOf(suites: readonly Suite[], recorder: CoverageRecorder): SiteTests[] {
  const tests = suites.flatMap((suite) => suite.tests);
  const targets = new Map<string, SiteTests>();
  for (const subject of subjectsOf(suites)) {
    for (const site of sitesOf(subject).values()) {
      if (targets.has(site.key)) continue;
      const all = (): Test[] => tests.filter((test) => test.skip === undefined && sitesOf(test.subject).has(site.key));
      const reaching = site.point ? recorder.testsReaching(site.point) : all().filter((test) => writesTo(test, site));
      targets.set(site.key, { site, subject, tests: reaching, all });
    }
  }
  return [...targets.values()];
}

function nameOf(site: MutationSite, change: Mutation, all: readonly Mutation[]): MutantName {
  const { from, to } = change;
  const occurrence = all.filter((other) => other.from === from && other.to === to).indexOf(change) + 1;
  return { ...(site.policy && { policy: site.policy }), in: site.in, from, to, ...(occurrence > 1 && { occurrence }) };
}

function findKiller(tests: Test[], mutate: Survivor['mutate']): Test | undefined {
  const index = tests.findIndex((test) => kills(test, mutate));
  // A test that kills one mutant is the likeliest to kill the next.
  if (index > 0) tests.unshift(...tests.splice(index, 1));
  return index < 0 ? undefined : tests[0];
}

/** Runs each mutant that compiles against the tests that reach it. Every test must pass on the original. */
export async function runMutants(
  suites: readonly Suite[],
  recorder: CoverageRecorder,
  options: TestOptions,
): Promise<{ mutants: Mutant[]; stale: Diagnostic[] }> {
  const marks = new Marks(suites);
  const work = targetsOf(suites, recorder).flatMap((target) =>
    target.site.changes().map((change, _, all) => ({ target, change, all })),
  );
  const mutants: Mutant[] = [];
  const survivors: Survivor[] = [];
  for (const [done, { target, change, all }] of work.entries()) {
    options.progress?.('mutants', done, work.length);
    const { site, subject, tests } = target;
    const compiled = new Map<TestSubject, TestSubject | undefined>();
    const mutate: Survivor['mutate'] = (one) =>
      cached(compiled, one, () => sitesOf(one).get(site.key)?.replace(change.text));
    // Each change to a keyword is valid, and costs a copy of the CRD.
    if (site.role !== 'keyword' && !mutate(subject)) continue;
    // Without oldSelf a rule also runs on new values, in tests that the original never reached.
    const widened = readsOldSelf(site.text) && !readsOldSelf(change.text);
    const killer = findKiller(tests, mutate) ?? (widened ? findKiller(target.all(), mutate) : undefined);
    const name = nameOf(site, change, all);
    const reason = marks.claim(site, name, killer?.name);
    const status = killer ? 'killed' : reason === undefined ? 'survived' : 'equivalent';
    const mutant: Mutant = {
      status,
      ...site.place(change.offset),
      ...name,
      original: site.text,
      mutated: change.text,
      tests: tests.length,
    };
    if (subject.crd && site.inCrd && servedVersions(subject.crd).length > 1) mutant.version = site.inCrd.version;
    if (reason !== undefined) mutant.reason = reason;
    mutants.push(mutant);
    if (status !== 'survived') continue;
    mutant.mark = markFor(name, subject.size > 1);
    if (survivors.length < (options.maxSuggestions ?? 0)) survivors.push({ mutant, key: site.key, tests, mutate });
  }
  await suggestTests(survivors, suites, options);
  return { mutants, stale: marks.staleEntries() };
}
