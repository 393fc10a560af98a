import {
  checkShape,
  type Diagnostic,
  DiagnosticError,
  diagnosticAt,
  type JsonObject,
  type KeyPath,
  type SourceDocument,
} from '../../../model/index.js';
import type { Document } from '../../../sources/files/index.js';
import { marksSchema } from '../policy-test/schema.js';
import type { Suite } from '../suite.js';
import { PHASES, Section, SUITE_KEYS, TEST_KEYS, type TestKey } from './section.js';
import { OpenshiftTest, TestEntry } from './test.js';
import type { Variants } from './variants.js';

/** What upstream lets pass, though a test that its author wrote does not run. */
function passedOver(document: Document, entries: readonly TestEntry[]): Diagnostic[] {
  const warn = (path: KeyPath, message: string, source: SourceDocument = document): Diagnostic =>
    diagnosticAt('ignored-key', { source, path }, message, 'key');
  const repeated = document.syntaxWarnings.flatMap(({ key, reason, ...position }) =>
    key === undefined
      ? []
      : warn([], `${reason}; only the last counts, as upstream`, { ...document, locate: () => position }),
  );
  const unsent = entries.flatMap((entry) =>
    entry.expectsUnsentStatus()
      ? warn(entry.section.pathOf('expectedStatusError'), 'this is ignored, as upstream: "updated" has no status')
      : [],
  );
  return [...repeated, ...unsent, ...(entries.length === 0 ? [warn([], 'the suite has no tests')] : [])];
}

/** Each test of the suite, once for each CRD file that the suite selects. */
export function loadOpenshiftSuite(document: Document, variants: Variants): Suite {
  const suite = new Section(document, [], document.value, SUITE_KEYS);
  const phases = new Section(document, suite.pathOf('tests'), suite.get('tests') ?? {}, PHASES);
  const objects = new Map<string, JsonObject>();
  const entries = PHASES.flatMap((phase) =>
    phases.list(phase).map((value, index) => {
      const section = new Section<TestKey>(document, [...phases.pathOf(phase), index], value, TEST_KEYS[phase]);
      return new TestEntry(phase, section, objects);
    }),
  );
  const tests = variants.select(suite).flatMap((variant) => entries.map((entry) => new OpenshiftTest(entry, variant)));
  const warnings = [suite, phases, ...entries.map(({ section }) => section)].flatMap((section) => section.warnings());
  warnings.push(...passedOver(document, entries));
  const at = suite.pathOf('equivalent');
  const locate: Document['locate'] = (keys, within) => document.locate([...at, ...keys], within);
  const marks = checkShape(marksSchema, { value: suite.get('equivalent') ?? [], file: document.file, locate });
  if (marks.problems) throw new DiagnosticError(marks.problems);
  return {
    file: document.file,
    tests,
    marks: marks.value.map((mark, index) => ({ ...mark, origin: { source: document, path: [...at, index] } })),
    warnings,
    candidates: async (target) => (await import('./suggest.js')).candidateEntries(target, tests, document.file),
  };
}
