import { cached } from '../../model/index.js';
import { type CoveragePoint, outcomeOf, type TestObserver, type TestSubject } from './subject.js';
import type { Test } from './suite.js';
import type { Coverage, CoveredRule } from './types.js';

/** Records which tests reach each rule and exemption, and with what outcomes. */
export class CoverageRecorder {
  private readonly reached = new Map<string, { tests: Set<Test>; outcomes: Set<string> }>();

  observer(test: Test): TestObserver {
    return (evaluation) => {
      const point = test.subject.pointOf(evaluation);
      if (!point) return;
      const { tests, outcomes } = cached(this.reached, point.key, () => ({ tests: new Set(), outcomes: new Set() }));
      tests.add(test);
      // An error, or a failure that ratcheting forgives, does not count as `fail`: it shows no refusal by the rule.
      const outcome = outcomeOf(evaluation);
      outcomes.add(outcome === 'lapsed' ? 'fail' : outcome);
    };
  }

  testsReaching({ key }: CoveragePoint): Test[] {
    return [...(this.reached.get(key)?.tests ?? [])];
  }

  coverage(subjects: readonly TestSubject[]): Coverage {
    const points = new Map<string, CoveragePoint>();
    for (const point of subjects.flatMap((subject) => subject.points()))
      if (!points.has(point.key)) points.set(point.key, point);
    let total = 0;
    const rules = Array.from(points.values(), ({ key, kind, name, version, canFail, place }): CoveredRule => {
      const covered = (outcome: 'pass' | 'fail'): boolean => this.reached.get(key)?.outcomes.has(outcome) ?? false;
      const possible = canFail ? (['pass', 'fail'] as const) : (['pass'] as const);
      total += possible.length;
      return {
        kind,
        name,
        version,
        ...place(),
        passed: covered('pass'),
        failed: covered('fail'),
        missing: possible.filter((outcome) => !covered(outcome)),
      };
    });
    const seen = total - rules.flatMap(({ missing }) => missing).length;
    return { percent: total === 0 ? 100 : Math.floor((1000 * seen) / total) / 10, seen, total, rules };
  }
}
