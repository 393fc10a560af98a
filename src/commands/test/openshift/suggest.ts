// Turns a write that kills a mutant into an onCreate or onUpdate test.

import { type GeneratedWrite, searchExamples } from '../../../engine/analysis/index.js';
import { type Crd, causeText } from '../../../engine/crd/index.js';
import type { JsonObject } from '../../../model/index.js';
import { type Document, parseDocuments, stringifyYaml } from '../../../sources/files/index.js';
import { distinguishingWrite } from '../mutation/crd-search.js';
import { guidesFor } from '../mutation/guides.js';
import type { TestSubject } from '../subject.js';
import type { MutantSearch, SuggestedTest } from '../suite.js';
import { Section, TEST_KEYS } from './section.js';
import { OpenshiftTest, TestEntry } from './test.js';
import type { Variant } from './variants.js';
import { comparable, type SentWrite, sendWrites } from './writes.js';

function withoutIdentity(object: JsonObject): JsonObject {
  const { metadata, ...rest } = comparable(object);
  return Object.keys(metadata as JsonObject).length > 0 ? { ...rest, metadata } : rest;
}

/** The write at which the test ends, or undefined if it cannot get that far. */
function lastWrite(
  { object, oldObject }: GeneratedWrite,
  variant: Variant,
  { crd }: TestSubject,
): SentWrite | undefined {
  const writes = { initial: oldObject ?? object, updated: oldObject && object, patches: [] };
  let last: SentWrite | undefined;
  for (last of sendWrites(writes, variant, crd?.compiled as Crd)) if (!last.admission.allowed) break;
  return last?.key === 'initial' ? undefined : last;
}

/** Changes to the suite's own objects reach what a schema alone does not, such as a field that other rules guard. */
function varyExamples(
  target: MutantSearch,
  own: readonly OpenshiftTest[],
  variant: Variant,
): GeneratedWrite | undefined {
  const { subject, mutant, effort } = target;
  const examples = own.map(({ entry }): GeneratedWrite => {
    const { initial, updated } = entry.writes();
    return updated ? { object: updated, oldObject: initial } : { object: initial };
  });
  const found = (write: GeneratedWrite): boolean => {
    try {
      const original = lastWrite(write, variant, subject);
      return (
        original !== undefined &&
        original.admission.allowed !== Boolean(lastWrite(write, variant, mutant)?.admission.allowed)
      );
    } catch {
      // Such as a status for a kind that has none.
      return false;
    }
  };
  return searchExamples({ examples, guides: guidesFor(target), found, effort: effort / 4 });
}

function testSpecFor(write: GeneratedWrite, name: string, variant: Variant): Record<string, unknown> | undefined {
  const last = lastWrite(write, variant, variant.subject);
  if (!last) return undefined;
  const { allowed, causes, object } = last.admission;
  const objects = write.oldObject ? { initial: write.oldObject, updated: write.object } : { initial: write.object };
  return {
    name,
    ...Object.fromEntries(Object.entries(objects).map(([key, value]) => [key, stringifyYaml(value)])),
    ...(allowed ? { expected: stringifyYaml(withoutIdentity(object)) } : { [last.key]: causes.map(causeText)[0] }),
  };
}

export function* candidateEntries(
  target: MutantSearch,
  tests: readonly OpenshiftTest[],
  file: string,
): Generator<SuggestedTest> {
  const own = tests.filter(({ subject }) => subject === target.subject);
  const { variant } = own[0] as OpenshiftTest;
  for (const search of [() => distinguishingWrite(target), () => varyExamples(target, own, variant)]) {
    const write = search();
    const test = write && testSpecFor(write, target.name, variant);
    if (!test) continue;
    const yaml = stringifyYaml([test]);
    const phase = write.oldObject ? 'onUpdate' : 'onCreate';
    const document = parseDocuments(yaml)[0] as Document;
    const entry = new TestEntry(phase, new Section(document, [], document.value, TEST_KEYS.onUpdate));
    const added = [...new Set(tests.map((one) => one.variant))].map((on) => new OpenshiftTest(entry, on));
    yield { suggestion: { file, under: `tests.${phase}`, yaml }, tests: added };
  }
}
