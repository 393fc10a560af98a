import { type CompiledCrd, type JsonObject, jsonEquals } from '../../crd/index.js';
import { InputError, parseYaml } from '../../input/index.js';
import { isObject } from '../../policy/values.js';
import { differences, sideBySide } from '../difference.js';
import { sightingsOf } from '../sightings.js';
import type { Subject, Witness } from '../subject.js';
import type { Test } from '../suite.js';
import type { Mismatch } from '../types.js';
import { comparable, type Played, play, type Script } from './script.js';
import type { Phase, Section, TestKey } from './section.js';
import type { Variant } from './variants.js';
import { refusalSays } from './wording.js';

/** One test as written. Its objects are parsed when first needed, and once for all variants. */
export class Entry {
  private readonly objects = new Map<TestKey, JsonObject>();

  constructor(
    readonly phase: Phase,
    readonly section: Section<TestKey>,
  ) {}

  script(): Script {
    const initial = this.object('initial');
    if (this.phase === 'onCreate') return { initial, patches: [] };
    return { initial, updated: this.object('updated'), patches: this.section.list('initialCRDPatches') };
  }

  object(key: TestKey): JsonObject {
    const object = this.objects.get(key) ?? this.parse(key);
    this.objects.set(key, object);
    return object;
  }

  private parse(key: TestKey): JsonObject {
    const { section } = this;
    const text = section.text(key);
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
  readonly subject: Subject;

  constructor(
    readonly entry: Entry,
    readonly variant: Variant,
  ) {
    this.name = `${entry.phase}: ${entry.section.text('name')}`;
    this.crd = variant.file;
    this.subject = variant.subject;
  }

  line(): number {
    return this.entry.section.line();
  }

  run(subject: Subject, witness?: Witness): (() => Mismatch) | undefined {
    const { entry, variant } = this;
    const { section } = entry;
    const script = entry.script();
    let stored: JsonObject = {};
    try {
      for (const played of play(script, variant, subject.crd?.compiled as CompiledCrd, witness?.crd)) {
        const { key, admission } = played;
        const error = key === 'expectedError' || key === 'expectedStatusError' ? section.text(key) : '';
        if (error !== '' && !admission.allowed && refusalSays(admission, error)) return undefined;
        if (error !== '' || !admission.allowed) return () => this.explain(played, error);
        stored = admission.object;
      }
    } catch (error) {
      if (error instanceof InputError) throw error;
      // Such as a patch that no longer fits the CRD, or a status for a kind that has none: upstream fails the test.
      return () => ({ line: this.line(), summary: `a write could not be made: ${(error as Error).message}` });
    }
    const [expected, actual] = [comparable(entry.object('expected')), comparable(stored)];
    if (jsonEquals(expected, actual)) return undefined;
    return () => ({
      line: section.line('expected'),
      summary: 'the stored object differs',
      ...sideBySide(differences(expected, actual)),
    });
  }

  private explain({ key, what, admission, repeat }: Played, error: string): Mismatch {
    const { section } = this.entry;
    const how = admission.allowed ? 'was allowed' : error ? 'was refused in other words' : 'was refused';
    return {
      line: section.line(section.get(key) === undefined ? undefined : key),
      summary: `${what} ${how}`,
      expected: error || 'allowed',
      actual: admission.allowed ? 'allowed' : admission.message,
      saw: sightingsOf((witness) => repeat(witness.crd), [], error ? [error] : []),
    };
  }
}
