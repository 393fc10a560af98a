// Reads an openshift/api suite as Go does: keys match in any case, and unknown ones are passed over.

import {
  type Diagnostic,
  diagnosticAt,
  InputError,
  isObject,
  jsonTypeOf,
  type KeyPath,
  suggest,
} from '../../../model/index.js';
import type { Document } from '../../../sources/files/index.js';

/** A map in a suite file. */
export class Section<Key extends string> {
  private readonly value: Record<string, unknown>;
  /** As each known key is spelt in the file. */
  private readonly spelt = new Map<string, string>();
  readonly unknown: string[] = [];

  constructor(
    readonly document: Document,
    readonly path: KeyPath,
    value: unknown,
    private readonly keys: readonly Key[],
  ) {
    if (!isObject(value))
      throw new InputError(`must be a map, not ${jsonTypeOf(value)}`, document.file, document.locate(path));
    this.value = value;
    for (const key of Object.keys(value)) {
      const known = keys.find((one) => one === key) ?? keys.find((one) => one.toLowerCase() === key.toLowerCase());
      if (known) this.spelt.set(known, key);
      else this.unknown.push(key);
    }
  }

  pathOf(key: Key): KeyPath {
    return [...this.path, this.spelt.get(key) ?? key];
  }

  get(key: Key): unknown {
    return this.value[this.spelt.get(key) ?? key] ?? undefined;
  }

  line(key?: Key): number {
    return this.document.locate(key ? this.pathOf(key) : this.path, 'key').line;
  }

  error(key: Key, reason: string): InputError {
    return new InputError(`${key} ${reason}`, this.document.file, this.document.locate(this.pathOf(key)));
  }

  /** Empty if absent. */
  text(key: Key): string {
    const value = this.get(key) ?? '';
    if (typeof value === 'object') throw this.error(key, `must be a string, not ${jsonTypeOf(value)}`);
    return String(value);
  }

  list(key: Key): unknown[] {
    const value = this.get(key) ?? [];
    if (!Array.isArray(value)) throw this.error(key, `must be a list, not ${jsonTypeOf(value)}`);
    return value;
  }

  warnings(): Diagnostic[] {
    return this.unknown.map((key) => {
      const message = `the key "${key}" is ignored here, as upstream${suggest(key, this.keys)}`;
      return diagnosticAt('ignored-key', { source: this.document, path: [...this.path, key] }, message, 'key');
    });
  }
}

export const SUITE_KEYS = ['apiVersion', 'name', 'crdName', 'featureGates', 'version', 'tests', 'equivalent'] as const;
export const PHASES = ['onCreate', 'onUpdate'] as const;
const CREATE_KEYS = ['name', 'initial', 'expected', 'expectedError'] as const;
export const TEST_KEYS = {
  onCreate: CREATE_KEYS,
  onUpdate: [...CREATE_KEYS, 'initialCRDPatches', 'updated', 'expectedStatusError'],
} as const;

export type Phase = (typeof PHASES)[number];
export type SuiteSection = Section<(typeof SUITE_KEYS)[number]>;
export type TestKey = (typeof TEST_KEYS.onUpdate)[number];
