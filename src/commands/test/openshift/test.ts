import type { Crd } from '../../../engine/crd/index.js';
import { inEveryWording } from '../../../engine/crd/index.js';
import { cached, fieldOf, InputError, isObject, type JsonObject } from '../../../model/index.js';
import { parseYaml } from '../../../sources/files/index.js';
import { differences } from '../difference.js';
import type { TestObserver, TestSubject } from '../subject.js';
import type { Test } from '../suite.js';
import { tracesOf } from '../traces.js';
import type { TestFailure } from '../types.js';
import type { Phase, Section, TestKey } from './section.js';
import type { Variant } from './variants.js';
import { comparable, type SentWrite, sendWrites, type TestWrites } from './writes.js';

function staysInSchema(patch: unknown): boolean {
  return fieldOf(patch, 'from') === undefined && String(fieldOf(patch, 'path')).startsWith('/spec/versions/');
}

/** One test as written. Its objects are parsed when first needed, and once for all variants. */
export class TestEntry {
  /** The subjects that it is known to pass on. */
  readonly passedOn = new WeakSet<TestSubject>();

  constructor(
    readonly phase: Phase,
    readonly section: Section<TestKey>,
    /** By their text. The tests of a suite repeat their objects, and nothing changes one. */
    private readonly objects = new Map<string, JsonObject>(),
  ) {}

  writes(): TestWrites {
    const initial = this.object('initial');
    if (this.phase === 'onCreate') return { initial, patches: [] };
    return { initial, updated: this.object('updated'), patches: this.section.list('initialCRDPatches') };
  }

  object(key: TestKey): JsonObject {
    const text = this.section.text(key);
    return cached(this.objects, text, () => this.parse(key, text));
  }

  private parse(key: TestKey, text: string): JsonObject {
    const { section } = this;
    let value: unknown;
    try {
      value = parseYaml(text) ?? {};
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      const offset = text.split('\n', (error.line ?? 1) - 1).join('\n').length + (error.column ?? 0);
      throw new InputError(
        `${key}: ${error.reason}`,
        section.document.file,
        section.document.locate(section.pathOf(key), offset),
      );
    }
    if (!isObject(value)) throw section.error(key, 'must hold an object');
    return value;
  }
}

export class OpenshiftTest implements Test {
  readonly name: string;
  readonly crd: string;
  readonly subject: TestSubject;

  constructor(
    readonly entry: TestEntry,
    readonly variant: Variant,
  ) {
    this.name = `${entry.phase}: ${entry.section.text('name')}`;
    this.crd = variant.file;
    this.subject = variant.subject;
  }

  line(): number {
    return this.entry.section.line();
  }

  written(): JsonObject[] {
    const { initial, updated } = this.entry.writes();
    return updated ? [initial, updated] : [initial];
  }

  run(subject: TestSubject, observer?: TestObserver): (() => TestFailure) | undefined {
    const { passedOn, section } = this.entry;
    if (passedOn.has(subject)) return undefined;
    const failure = this.runWrites(subject, observer);
    // A patch is made to the whole file, where variants that share a subject still differ.
    if (!failure && section.list('initialCRDPatches').every(staysInSchema)) passedOn.add(subject);
    return failure;
  }

  private runWrites(subject: TestSubject, observer?: TestObserver): (() => TestFailure) | undefined {
    const { entry, variant } = this;
    const { section } = entry;
    const writes = entry.writes();
    let stored: JsonObject = {};
    try {
      for (const sent of sendWrites(writes, variant, subject.crd?.compiled as Crd, observer)) {
        const { key, admission } = sent;
        const error = key === 'expectedError' || key === 'expectedStatusError' ? section.text(key) : '';
        if (error !== '' && !admission.allowed && inEveryWording(admission).some((message) => message.includes(error)))
          return undefined;
        if (error !== '' || !admission.allowed) return () => this.explain(sent, error);
        stored = admission.object;
      }
    } catch (error) {
      if (error instanceof InputError) throw error;
      // Such as a patch that no longer fits the CRD, or a status for a kind that has none: upstream fails the test.
      return () => ({ line: this.line(), summary: `a write could not be made: ${(error as Error).message}` });
    }
    // Upstream lets this pass, though the error that the test expects never came.
    if (section.text('expectedStatusError') !== '')
      return () => ({
        line: section.line('expectedStatusError'),
        summary: 'no status was written, so none was refused',
      });
    const [expected, actual] = [comparable(entry.object('expected')), comparable(stored)];
    const found = differences(expected, actual);
    return found && (() => ({ line: section.line('expected'), summary: 'the stored object differs', ...found }));
  }

  private explain({ key, what, admission, repeat }: SentWrite, error: string): TestFailure {
    const { section } = this.entry;
    const how = admission.allowed ? 'was allowed' : error ? 'was refused in other words' : 'was refused';
    return {
      line: section.line(section.get(key) === undefined ? undefined : key),
      summary: `${what} ${how}`,
      expected: error || 'allowed',
      actual: admission.allowed ? 'allowed' : admission.message,
      saw: tracesOf(repeat, [], error ? [error] : []),
    };
  }
}
