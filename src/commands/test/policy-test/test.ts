import { below, cached, type KubeObject, type Origin, parseTime } from '../../../model/index.js';
import { placeOf, type TestObserver, type TestSubject } from '../subject.js';
import type { Test } from '../suite.js';
import { tracesOf } from '../traces.js';
import type { TestFailure } from '../types.js';
import { differingIds, type Expectation, failureOf, readExpectation } from './expectation.js';
import { followedIn, TestHistory } from './history.js';
import { emptyOutcome, ID_SETS, judgeStep, type StepOutcome } from './outcome.js';
import { type StepSpec, suiteError, type TestSpec } from './schema.js';
import type { StepBuilder, StepInput, TestState } from './state.js';

const WRITE_KEYS = ['patch', 'replace', 'create', 'delete', 'subresource'] as const;
const WAIT_KEYS = ['wait', 'name', 'description', 'expect'];

function checkWait(step: StepSpec, gate: boolean, origin: Origin): void {
  if (gate) throw suiteError(below(origin, 'wait'), 'a gate has no history; move its time with "after"', 'key');
  const other = Object.keys(step).find((key) => !WAIT_KEYS.includes(key));
  if (other) throw suiteError(below(origin, other), `"wait" moves only the clock; with "${other}", use "after"`, 'key');
}

function checkStep(step: StepSpec, gate: boolean, origin: Origin): void {
  if (step.wait !== undefined) checkWait(step, gate, origin);
  else if (step.expect === undefined) throw suiteError(origin, '"expect" is required', 'key');
  const [first, second] = WRITE_KEYS.filter((key) => step[key] !== undefined);
  if (gate && first)
    throw suiteError(below(origin, first), 'a gate\'s test has no writes; change its "objects"', 'key');
  if (second && (second !== 'subresource' || first === 'create' || first === 'delete')) {
    throw suiteError(below(origin, second), `a step cannot have both "${first}" and "${second}"`, 'key');
  }
}

/** One test of a StatusPolicyTest. */
export class PolicyTest implements Test {
  readonly name: string;
  readonly skip: string | undefined;
  readonly subject: TestSubject;
  private readonly start: TestState;
  private readonly expectations: Expectation[];
  /** Each step's state and input, cached. A mutant that would change one fails an earlier step first. */
  private readonly states: TestState[] = [];
  private readonly inputsByStep = new Map<number, StepInput>();
  readonly notes: Set<string> = new Set();

  /** `base` is the state that the suite sets up, and `suiteHasTime` whether it names the time. */
  constructor(
    readonly spec: TestSpec,
    readonly builder: StepBuilder,
    readonly base: TestState,
    private readonly origin: Origin,
    suiteHasTime: boolean,
  ) {
    const { subject } = builder;
    this.name = builder.version ? `${spec.name} [${builder.version}]` : spec.name;
    this.skip = spec.skip;
    this.subject = subject;
    const start = builder.arrange(base, spec, origin);
    const writes = Boolean(subject.crd ?? subject.vaps) || (subject.policies?.policies.length ?? 0) > 0;
    const gates = (subject.policies?.gates.length ?? 0) > 0;
    const ownWrites = spec.object !== undefined || spec.steps.some((step) => WRITE_KEYS.some((key) => key in step));
    const ownSnapshot = spec.objects !== undefined || spec.steps.some(({ objects }) => objects);
    if (ownSnapshot && !gates)
      throw suiteError(origin, '"objects" is a snapshot for a StatusGate, and the suite names none');
    const gate = !writes || ownSnapshot || (gates && base.objects !== undefined && !ownWrites);
    if (gate && (spec.object || (!writes && base.object)))
      throw suiteError(origin, 'a gate judges "objects", a list, and no single "object"');
    if (!gate && spec.steps.every(({ wait }) => wait !== undefined) && followedIn(spec, subject.policies).length === 0)
      throw suiteError(origin, 'judges nothing: it only waits, and no policy has an overTime rule');
    // Where only the steps name times, the history starts at the first, and not at the real time.
    const named = suiteHasTime || spec.now ? undefined : parseTime(spec.steps[0]?.now ?? '');
    this.start = { ...start, now: named ?? start.now, objects: gate ? (start.objects ?? []) : undefined };
    this.expectations = spec.steps.map((step, index) => {
      checkStep(step, gate, below(origin, 'steps', index));
      return readExpectation(step.expect ?? 'allowed', subject, gate, below(origin, 'steps', index, 'expect'));
    });
  }

  /** What the steps have judged so far. */
  get inputs(): StepInput[] {
    return [...this.inputsByStep.values()];
  }

  line(): number {
    return placeOf(this.origin).line ?? 1;
  }

  written(): KubeObject[] {
    return this.inputs.flatMap(({ object }) => (object ? [object] : []));
  }

  run(subject: TestSubject, observer?: TestObserver): (() => TestFailure) | undefined {
    let index = 0;
    for (const outcome of this.outcomes(subject, observer)) {
      if (subject === this.subject) for (const note of outcome.notes) this.notes.add(note);
      const failure = failureOf(this.expectations[index] as Expectation, outcome, subject);
      if (failure) return () => this.explain(failure(), index, outcome);
      index++;
    }
    return undefined;
  }

  /** What each step comes to, whatever it expects. */
  *outcomes(subject: TestSubject, observer?: TestObserver): Generator<StepOutcome, undefined> {
    let state = this.start;
    const { policies } = subject;
    const followed = state.objects ? [] : followedIn(this.spec, policies);
    const history = policies && followed.length > 0 && new TestHistory(policies, followed, state, observer);
    for (const [index, step] of this.spec.steps.entries()) {
      const origin = below(this.origin, 'steps', index);
      const before = state.now;
      this.states[index] ??= this.builder.arrange(state, step, origin);
      state = this.states[index];
      if (history && state.now < before)
        throw suiteError(
          below(origin, 'now'),
          'cannot be earlier than the step before, since overTime rules follow it',
        );
      const input =
        step.wait === undefined
          ? cached(this.inputsByStep, index, () => this.builder.inputFor(state, step, origin))
          : undefined;
      const outcome = input ? judgeStep(subject, input, observer) : emptyOutcome();
      if (!step.delete) outcome.object ??= state.object;
      if (history) history.step(state, input, outcome);
      yield outcome;
      state = { ...state, object: outcome.object };
    }
  }

  private explain(failure: Omit<TestFailure, 'line'>, index: number, outcome: StepOutcome): TestFailure {
    const expected = this.expectations[index] as Expectation;
    const { name } = this.spec.steps[index] as StepSpec;
    const input = this.inputsByStep.get(index);
    const ids = differingIds(expected, outcome);
    const shown = ids.length > 0 ? ids : ID_SETS.flatMap((set) => outcome.ids[set]);
    return {
      ...failure,
      line: placeOf(below(this.origin, 'steps', index, 'expect'), 'key').line ?? 1,
      summary: `step ${index + 1}${name ? ` (${name})` : ''}: ${failure.summary}`,
      saw: [
        ...tracesOf((observer) => input && judgeStep(this.subject, input, observer), shown, expected.invalid),
        ...outcome.dueTraces,
      ],
    };
  }
}
