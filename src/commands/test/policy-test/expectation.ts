// What a step expects: how it is read, compared with an outcome, and printed.
import { below, type KubeObject, type Origin, stringifyJson, suggestOrList } from '../../../model/index.js';
import { differences } from '../difference.js';
import type { TestSubject } from '../subject.js';
import type { TestFailure } from '../types.js';
import { ID_SETS, type IdSet, type StepOutcome } from './outcome.js';
import { type OutcomeSpec, type StepSpec, suiteError } from './schema.js';

export interface Expectation extends Pick<StepOutcome, 'ids' | 'invalid' | 'pruned' | 'messages' | 'auditAnnotations'> {
  gate: boolean;
  /** Whether the CRD may give causes beyond `invalid`. */
  moreCauses: boolean;
  skipped: boolean;
  object: KubeObject | undefined;
}

type OutcomeSets = Pick<StepOutcome, 'ids' | 'invalid' | 'pruned'>;

/** The rule that a gate gives for an empty set. */
const NOT_EMPTY = 'not-empty';
/** What a ValidatingAdmissionPolicy can fail in, besides a validation. */
const VAP_PARTS = ['matchConditions', 'paramRef', 'cost', 'auditAnnotations'];
/** After a ValidatingAdmissionPolicy's name, it stands for one or more of its ids. */
const ANY = '*';
const FOR_GATES = ['ready', 'notReady', 'terminal'];
const FOR_WRITES = ['allowed', 'skipped', 'denied', 'invalid', 'pruned', 'object', 'auditAnnotations', 'overTime'];

function idsIn({ policies, vaps }: TestSubject, set: IdSet, gate: boolean): string[] {
  const own = ((gate ? policies?.gates : policies?.policies) ?? []).flatMap(({ name, rules, overTime, exemptions }) => {
    const ids = (set === 'exempted' ? exemptions : set === 'overTime' ? overTime : rules).map(({ id }) => id);
    return (set === 'notReady' ? [...ids, NOT_EMPTY] : ids).map((id) => `${name}/${id}`);
  });
  const ofVaps = (gate || set === 'exempted' || set === 'overTime' ? [] : (vaps?.policies ?? [])).flatMap(
    ({ name, exportOf = name, validations }) =>
      [...validations.map(({ id }) => id), ...VAP_PARTS, ANY].map((id) => `${exportOf}/${id}`),
  );
  return [...new Set([...own, ...ofVaps])];
}

function shortId(id: string): string {
  return id.slice(id.indexOf('/') + 1);
}

function qualify(id: string, known: readonly string[], set: IdSet, origin: Origin): string {
  const [found, another] = known.filter((one) => one === id || shortId(one) === id);
  if (another) throw suiteError(origin, `"${id}" may be ${found} or ${another}; write it in full`);
  if (found) return found;
  if (known.includes(`${id}/${ANY}`)) return `${id}/${ANY}`;
  const named = known.filter((one) => !VAP_PARTS.includes(shortId(one)));
  const usual = (one: string): string => (/\/[\d*]+$/.test(one) ? one.replace(`/${ANY}`, '') : shortId(one));
  const hint = known.length > 0 ? suggestOrList(id, id.includes('/') ? named : named.map(usual)) : '';
  const crdHint =
    known.length === 0 && set === 'denied'
      ? '; for a refusal by the CRD, give part of its message under "invalid"'
      : '';
  throw suiteError(
    origin,
    `unknown ${set === 'exempted' ? 'exemption' : set === 'overTime' ? 'overTime rule' : 'rule'} id "${id}"${hint}${crdHint}`,
  );
}

export function readExpectation(
  spec: NonNullable<StepSpec['expect']>,
  subject: TestSubject,
  gate: boolean,
  origin: Origin,
): Expectation {
  const sets: OutcomeSpec = typeof spec === 'string' ? {} : spec;
  for (const word of typeof spec === 'string' ? [spec] : Object.keys(spec)) {
    if (gate && FOR_WRITES.includes(word))
      throw suiteError(origin, `"${word}" is for a write; a gate is ready, notReady or terminal`);
    if (!gate && FOR_GATES.includes(word))
      throw suiteError(origin, `"${word}" is for a gate, whose test gives "objects"`);
    if (!subject.crd && (word === 'invalid' || word === 'pruned'))
      throw suiteError(origin, `"${word}" needs the suite to name a "crd"`);
  }
  const { invalid: causes = [], pruned = [], messages = [], object, auditAnnotations } = sets;
  const invalid = Array.isArray(causes) ? causes : causes.includes;
  // An exported policy has its exemptions built in, and cannot say which one lifted a failure.
  const onlyExports = subject.all().length === 0 && subject.vaps?.policies.every(({ exportOf }) => exportOf);
  const qualified = ID_SETS.map((set) => {
    const ids = (onlyExports && set === 'exempted' ? [] : (sets[set] ?? [])).map((id, index) =>
      qualify(id, idsIn(subject, set, gate), set, below(origin, set, index)),
    );
    return [set, [...new Set(ids)]] as const;
  });
  const named = ID_SETS.some((set) => sets[set]?.length) || invalid.length > 0;
  const refusal = sets.denied ?? sets.notReady ?? sets.terminal ?? sets.invalid;
  if (
    typeof spec !== 'string' &&
    !named &&
    (refusal || messages.length > 0 || (!object && !auditAnnotations && !sets.overTime && pruned.length === 0))
  ) {
    throw suiteError(origin, `must name a rule, or be "${gate ? 'ready' : 'allowed'}"`);
  }
  const ids = Object.fromEntries(qualified) as Expectation['ids'];
  return {
    ids,
    invalid,
    pruned,
    messages,
    object,
    auditAnnotations,
    gate,
    moreCauses: invalid !== causes,
    skipped: spec === 'skipped',
  };
}

function symmetricDifference(a: readonly string[], b: readonly string[]): string[] {
  return [...a.filter((one) => !b.includes(one)), ...b.filter((one) => !a.includes(one))];
}

/** The ids on which the two disagree. */
export function differingIds(expected: OutcomeSets, actual: OutcomeSets): string[] {
  const anyOf = (id: string): string => id.replace(/\/.*/s, `/${ANY}`);
  return ID_SETS.flatMap((set) => {
    const wanted = expected.ids[set];
    const found = actual.ids[set].flatMap((id) =>
      wanted.includes(anyOf(id)) ? [anyOf(id), ...wanted.filter((one) => one === id)] : id,
    );
    return symmetricDifference(wanted, found);
  });
}

function sameVerdict(expected: Expectation, actual: StepOutcome): boolean {
  return (
    differingIds(expected, actual).length === 0 &&
    symmetricDifference(expected.pruned, actual.pruned).length === 0 &&
    expected.invalid.every((part) => actual.invalid.some((cause) => cause.includes(part))) &&
    (expected.moreCauses || actual.invalid.every((cause) => expected.invalid.some((part) => cause.includes(part))))
  );
}

/** The rule errors that the expectation takes for refusals: it has only words that a false rule would give too. */
function mistakenErrors({ invalid, moreCauses }: Expectation, actual: StepOutcome): string[] {
  const verdicts = actual.invalid.filter((cause) => !actual.ruleErrors.has(cause));
  return Array.from(actual.ruleErrors).flatMap(([cause, error]) => {
    const parts = invalid.filter((part) => cause.includes(part));
    const meant = parts.some((part) => !cause.replace(error, '').includes(part));
    const reliedOn = !moreCauses || parts.some((part) => !verdicts.some((other) => other.includes(part)));
    return reliedOn && !meant ? cause : [];
  });
}

/** An outcome as it is written after `expect`. An id is short if the subject is one policy. */
export function specOf(outcome: OutcomeSets, subject: TestSubject): OutcomeSpec {
  const short = subject.all().length === 1 && !subject.vaps;
  const sets = ID_SETS.map((set) => [set, outcome.ids[set].map((id) => (short ? shortId(id) : id)).sort()] as const);
  const all = [...sets, ['invalid', outcome.invalid] as const, ['pruned', outcome.pruned] as const];
  return Object.fromEntries(all.filter(([, items]) => items.length > 0));
}

function outcomeText(outcome: OutcomeSets, subject: TestSubject, gate: boolean): string {
  const lines = Object.entries(specOf(outcome, subject)).flatMap(([set, items]) =>
    set === 'invalid'
      ? (items as string[]).map((item) => `invalid: ${item}`)
      : `${set}: [${(items as string[]).join(', ')}]`,
  );
  return lines.join('\n') || (gate ? 'ready' : 'allowed');
}

/** Undefined if the outcome is as expected. */
export function failureOf(
  expected: Expectation,
  actual: StepOutcome,
  subject: TestSubject,
): (() => Omit<TestFailure, 'line'>) | undefined {
  const wanted = (): string => (expected.skipped ? 'skipped' : outcomeText(expected, subject, expected.gate));
  const { failure } = actual;
  if (failure) return () => failure;
  if (actual.unmatched.length > 0 && !expected.skipped) {
    return () => ({ summary: 'no policy matched', expected: wanted(), actual: 'no rule ran', notes: actual.unmatched });
  }
  if (!sameVerdict(expected, actual) || (expected.skipped && !actual.skips().all)) {
    return () => ({
      summary: expected.skipped ? 'the write was judged' : 'the verdict differs',
      expected: wanted(),
      actual: outcomeText(actual, subject, expected.gate),
      notes: [...actual.messages, ...actual.open, ...actual.skips().reasons],
    });
  }
  const errors = mistakenErrors(expected, actual);
  if (errors.length > 0) {
    return () => ({
      summary: 'the rule ended in an error, not in false',
      expected: wanted(),
      actual: errors.map((cause) => `invalid: ${cause}`).join('\n'),
      notes: ['Guard the field with has(), or if the error is meant, give part of it under "invalid".'],
    });
  }
  const annotated = expected.auditAnnotations && differences(expected.auditAnnotations, actual.auditAnnotations ?? {});
  if (annotated) return () => ({ summary: 'the audit annotations differ', ...annotated });
  const missing = expected.messages.filter((part) => !actual.messages.some((message) => message.includes(part)));
  if (missing.length > 0) {
    const quoted = missing.map((part) => stringifyJson(part)).join('\n');
    return () => ({
      summary: 'no message has the expected words',
      expected: quoted,
      actual: actual.messages.join('\n') || 'no message',
    });
  }
  const found = expected.object && differences(expected.object, actual.object, true);
  return found && (() => ({ summary: 'the stored object differs', ...found }));
}
