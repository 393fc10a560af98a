import {
  checkShape,
  type Diagnostic,
  DiagnosticError,
  diagnosticAt,
  type JsonObject,
  suggestOrList,
} from '../../../model/index.js';
import type { Document } from '../../../sources/files/index.js';
import { marksSchema } from '../policy-test/schema.js';
import type { Suite } from '../suite.js';
import { PHASES, Section, SUITE_KEYS, TEST_KEYS, type TestKey } from './section.js';
import { OpenshiftTest, TestEntry } from './test.js';
import type { Variants } from './variants.js';

function repeatedKeys(document: Document): Diagnostic[] {
  return document.syntaxWarnings.flatMap(({ key, reason, ...position }) => {
    const origin = { source: { ...document, locate: () => position }, path: [] };
    return key === undefined ? [] : diagnosticAt('ignored-key', origin, `${reason}; only the last counts, as upstream`);
  });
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
  if (entries.length === 0) throw suite.error('tests', `has no test under ${PHASES.join(' or ')}`);
  const [unknown] = phases.unknown;
  if (unknown)
    throw suite.error('tests', `has "${unknown}", whose tests would not run${suggestOrList(unknown, PHASES)}`);
  const warnings = [suite, ...entries.map(({ section }) => section)].flatMap((section) => section.warnings());
  warnings.push(...repeatedKeys(document));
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
