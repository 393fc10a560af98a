// Finds an input on which a mutant and the original differ, and writes it as a test of a StatusPolicyTest.

import { scalarsIn, searchExamples } from '../../../engine/analysis/index.js';
import { nodesOf, parseSchemaDuration } from '../../../engine/cel/index.js';
import type { CompiledPolicy } from '../../../engine/policy/index.js';
import { clausesOf, withVariables } from '../../../engine/rule/index.js';
import { cloneJson, type KubeObject, kindOf, objectName, stringifyJson, valueAt } from '../../../model/index.js';
import { distinguishingWrite } from '../mutation/crd-search.js';
import { guidesFor } from '../mutation/guides.js';
import type { TestSubject } from '../subject.js';
import type { MutantSearch, SuggestedTest } from '../suite.js';
import { asSuggestion, type HostSuite, testSpecFor } from './example.js';
import { differingIds, specOf } from './expectation.js';
import { judgeStep, type StepOutcome } from './outcome.js';
import type { StepInput } from './state.js';
import { candidateHistories } from './suggest-history.js';
import type { PolicyTest } from './test.js';

const MOST_TIMES = 40;
/** Examples that killed earlier mutants. They are small, and so are good seeds for the next search. */
const killers = new WeakMap<TestSubject, StepInput[]>();

/** Whether the policies read the clock, and the durations in their params and expressions, in milliseconds. */
function timingOf(policies: readonly CompiledPolicy[]): { timed: boolean; durations: number[] } {
  const programs = policies
    .flatMap(({ rules, overTime }) => [...rules, ...overTime])
    .flatMap((rule) => withVariables(rule, clausesOf(rule).concat(rule.messageExpression ?? [])))
    .map(({ program }) => program);
  const literals = programs
    .flatMap(({ checked }) => nodesOf(checked))
    .flatMap((node) => (node.kind === 'literal' ? [node.value] : []));
  const durations = [...policies.flatMap(({ params }) => scalarsIn(params)), ...literals]
    .filter((text) => typeof text === 'string')
    .filter((text) => /^(?:[\d.]+[hms])+$/.test(text))
    .map((text) => Number(parseSchemaDuration(text) ?? 0) / 1e6);
  const expires = policies.some(({ exemptions }) => exemptions.some((one) => one.expires !== undefined));
  return { timed: expires || programs.some(({ uses }) => uses.has('now')), durations };
}

/** The generator does not move the clock, so this tries each time in an example plus each of the durations. */
function atOtherTimes(example: StepInput, durations: readonly number[]): StepInput[] {
  const times = (stringifyJson(example).match(/\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[-+][\d:]+)/g) ?? [])
    .map(Date.parse)
    .filter(Number.isFinite);
  const moments = new Set(times.flatMap((time) => [0, ...durations].map((duration) => time + duration)));
  return [...moments].slice(0, MOST_TIMES).map((now) => ({ ...example, now }));
}

function isListOfObjects(objects: readonly KubeObject[] = []): boolean {
  const whole = (object: KubeObject): boolean =>
    [['apiVersion'], ['kind'], ['metadata', 'name']].every((path) => typeof valueAt(object, path) === 'string');
  return objects.every(whole) && new Set(objects.map(objectName)).size === objects.length;
}

/** The original's outcome, and the messages that only it gives, if the example would make a sound test that kills. */
function distinguish(
  example: StepInput,
  { subject, mutant }: MutantSearch,
  byMessage: boolean,
): { outcome: StepOutcome; messages: string[] } | undefined {
  if (!isListOfObjects(example.objects) || !isListOfObjects(example.context)) return undefined;
  try {
    const outcome = judgeStep(subject, example);
    const { unmatched, pruned, ids, ruleErrors, failure } = outcome;
    if (failure || unmatched.length + pruned.length + ids.errored.length + ruleErrors.size > 0) return undefined;
    const other = judgeStep(mutant, example);
    const refusedByOne = (outcome.invalid.length === 0) !== (other.invalid.length === 0);
    if (refusedByOne || differingIds(outcome, other).length > 0) return { outcome, messages: [] };
    const messages = byMessage ? outcome.messages.filter((message) => !other.messages.includes(message)) : [];
    return messages.length > 0 ? { outcome, messages } : undefined;
  } catch {
    // The CRD has no URL for such a write.
    return undefined;
  }
}

function* candidateWrites(target: MutantSearch, host: HostSuite): Generator<SuggestedTest> {
  const { subject, site, name, effort } = target;
  const { tests } = host;
  const like = tests.find(({ builder }) => builder.version === site.inCrd?.version) ?? (tests[0] as PolicyTest);
  const { timed, durations } = timingOf(subject.all());
  const earlier = killers.get(subject) ?? [];
  const examples = [...tests.flatMap(({ inputs }) => cloneJson(inputs)), ...earlier];

  const fromSchema = (): StepInput | undefined => {
    const write = distinguishingWrite(target);
    return write && { subresource: '', ...write, now: like.base.now };
  };
  const fromExamples = (byMessage: boolean, start: StepInput[], tries: number): StepInput | undefined =>
    searchExamples({
      examples: start,
      guides: guidesFor(target),
      found: (one) => distinguish(one, target, byMessage) !== undefined,
      effort: tries,
    });
  const searches = [
    fromSchema,
    () => fromExamples(false, timed ? examples.flatMap((example) => atOtherTimes(example, durations)) : [], 0),
    () => fromExamples(false, examples, effort),
    // A variable may matter only to a message.
    () => (site.role === 'variable' ? fromExamples(true, examples, effort / 2) : undefined),
  ];
  for (const search of searches) {
    const example = search();
    const difference = example && distinguish(example, target, true);
    if (!difference) continue;
    const sets = {
      ...specOf(difference.outcome, subject),
      ...(difference.messages.length > 0 && { messages: difference.messages }),
    };
    const expect = Object.keys(sets).length > 0 ? sets : example.objects ? 'ready' : 'allowed';
    const spec = testSpecFor(example, expect, like, name, timed);
    killers.set(subject, [...earlier, example]);
    // A suite that runs on several versions gets a test for all of them, if they agree.
    yield asSuggestion(spec, host);
    const only = like.builder.version && example.object && { name, versions: [kindOf(example.object).version] };
    if (only) yield asSuggestion({ ...only, ...spec }, host);
  }
}

export function* candidateTests(target: MutantSearch, suite: HostSuite): Generator<SuggestedTest> {
  const host = { ...suite, tests: suite.tests.filter(({ subject }) => subject === target.subject) };
  if (!target.site.in.startsWith('overTime.')) yield* candidateWrites(target, host);
  yield* candidateHistories(target, host);
}
