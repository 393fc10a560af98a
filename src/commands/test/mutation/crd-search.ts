import { type GeneratedWrite, searchCrd } from '../../../engine/analysis/index.js';
import type { Admission, Crd } from '../../../engine/crd/index.js';
import { cached } from '../../../model/index.js';
import type { TestSubject } from '../subject.js';
import type { MutantSearch } from '../suite.js';

/** Cached by mutant, since every suite of a CRD would repeat the same search. */
const answers = new WeakMap<TestSubject, GeneratedWrite | undefined>();

function search({ subject, mutant, site, text, effort }: MutantSearch): GeneratedWrite | undefined {
  if (!site.inCrd || !subject.crd) return undefined;
  const { compiled } = subject.crd;
  const changed = mutant.crd?.compiled as Crd;
  const differIn = (part: (admission: Admission) => unknown) => (write: GeneratedWrite) =>
    part(compiled.admit(write)) !== part(changed.admit(write));
  return searchCrd({
    compiled,
    ...site.inCrd,
    expressions: [site.text, text].flatMap(site.inCrd.asCel),
    found: differIn(({ allowed }) => allowed),
    promising: differIn(({ causes }) => causes.length),
    effort,
  });
}

/** A write, made from the schema, that only one of a CRD and its mutant accepts. */
export function distinguishingWrite(target: MutantSearch): GeneratedWrite | undefined {
  return cached(answers, target.mutant, () => search(target));
}
