// Finds a test that kills a mutant of an `overTime` rule, by playing the suite's own steps at other speeds.

import type { Timing } from '../../../engine/policy/index.js';
import { cloneJson, distinctBy, formatDuration } from '../../../model/index.js';
import type { MutantSearch, SuggestedTest } from '../suite.js';
import { asSuggestion, type HostSuite } from './example.js';
import { differingIds, specOf } from './expectation.js';
import type { StepSpec } from './schema.js';
import type { PolicyTest } from './test.js';

/** A test with more writes than this is no help to read. */
const MOST_REPEATS = 50;

/** The writes with one wait among them, or with the last one or two repeated at a pace that just fills a window. */
function* retimed(steps: readonly StepSpec[], timings: readonly Timing[]): Generator<StepSpec[]> {
  const writes = steps
    .filter(({ wait }) => wait === undefined)
    .map(({ name: _name, description: _description, after: _after, now: _now, ...step }) => step);
  for (const timing of timings) {
    for (let at = 0; at <= writes.length; at++) {
      const [before, rest] = [writes.slice(0, at), writes.slice(at)];
      if (timing.kind !== 'atMost') {
        yield [...before, { wait: formatDuration(timing.kind === 'within' ? timing.within : timing.grace) }, ...rest];
        continue;
      }
      const after = formatDuration(Math.floor(timing.per / Math.max(timing.times, 1)));
      for (const length of [1, 2].filter((one) => one <= at && timing.times < MOST_REPEATS)) {
        const cycle = before.slice(-length).map((step) => ({ after, ...step }));
        yield [...before.slice(0, -length), ...Array.from({ length: timing.times + 2 }, () => cycle).flat()];
      }
    }
  }
}

/** The steps up to the first on which the two differ, each expecting what the original gives. */
function untilDifference(test: PolicyTest, { subject, mutant }: MutantSearch): StepSpec[] | undefined {
  const steps: StepSpec[] = [];
  const ofMutant = test.outcomes(mutant);
  for (const outcome of test.outcomes(subject)) {
    const step = test.spec.steps[steps.length] as StepSpec;
    const sets = specOf(outcome, subject);
    steps.push({ ...step, expect: Object.keys(sets).length > 0 ? sets : step.wait ? undefined : 'allowed' });
    if (differingIds(outcome, ofMutant.next().value ?? outcome).length > 0) return steps;
  }
  return undefined;
}

export function* candidateHistories(target: MutantSearch, host: HostSuite): Generator<SuggestedTest> {
  const { subject, mutant, site, name } = target;
  const rules = [subject, mutant].flatMap((one) => one.all().find(({ name }) => name === site.policy)?.overTime ?? []);
  const timings = distinctBy(
    rules.map(({ timing }) => timing),
    (timing) => JSON.stringify(timing),
  );
  let effort = target.effort;
  for (const { spec } of host.tests) {
    const { description: _description, ...setup } = spec;
    for (const candidate of retimed(spec.steps, timings)) {
      effort -= candidate.length;
      if (effort < 0) return;
      try {
        const [test] = host.testsOf({ ...setup, steps: candidate });
        const steps = test && untilDifference(test, target);
        if (steps) yield asSuggestion(cloneJson({ ...setup, name, steps }), host);
      } catch {
        // Such as a delete that is repeated.
      }
    }
  }
}
