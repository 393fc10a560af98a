// Semantic versions. The server's parser is stricter than npm's, and its errors are part of a verdict.

import { goQuote } from '../go/strconv.js';
import { BOOL, INT, objectType, STRING } from '../types.js';
import { compareNumbers, Failure, NO_SUCH_OVERLOAD, narrow, type Value } from '../values/model.js';
import { compareText } from '../values/text.js';
import { comparisons } from './comparisons.js';
import { fn, method, type Overload, SCAN } from './overload.js';
import { LibraryValue } from './value.js';

const SEMVER = objectType<Semver>('kubernetes.Semver');
const PARTS = ['major', 'minor', 'patch'];

type Identifier = bigint | string;

/** Numbers come before words, and a list before a longer one that it begins. */
function compareIdentifiers(a: readonly Identifier[], b: readonly Identifier[]): number {
  for (const [index, left] of a.entries()) {
    const right = b[index];
    if (right === undefined) return 1;
    if (left === right) continue;
    if (typeof left === 'string') return typeof right === 'string' ? compareText(left, right) : 1;
    return typeof right === 'string' ? -1 : compareNumbers(left, right, false);
  }
  return a.length < b.length ? -1 : 0;
}

class Semver extends LibraryValue {
  constructor(
    readonly core: readonly bigint[],
    readonly preRelease: readonly Identifier[],
  ) {
    super(SEMVER);
  }
  compare(other: Semver): number {
    const released = Number(this.preRelease.length === 0) - Number(other.preRelease.length === 0);
    return (
      compareIdentifiers(this.core, other.core) || released || compareIdentifiers(this.preRelease, other.preRelease)
    );
  }
  override equals(other: Value): boolean | Failure {
    return other instanceof Semver ? this.compare(other) === 0 : NO_SUCH_OVERLOAD;
  }
  toPlain(): string {
    return this.core.join('.') + (this.preRelease.length > 0 ? `-${this.preRelease.join('.')}` : '');
  }
}

function readNumber(text: string, what: string): bigint | Failure {
  if (/^0./.test(text)) return new Failure(`${what} must not contain leading zeroes ${goQuote(text)}`);
  if (text !== '' && text.length <= 20 && BigInt(text) < 2n ** 64n) return BigInt(text);
  return new Failure(
    `strconv.ParseUint: parsing ${goQuote(text)}: ${text === '' ? 'invalid syntax' : 'value out of range'}`,
  );
}

function readPart(text: string, index: number): bigint | Failure {
  const name = PARTS[index] ?? '';
  if (/\D/.test(text)) return new Failure(`Invalid character(s) found in ${name} number ${goQuote(text)}`);
  return readNumber(text, `${name.charAt(0).toUpperCase()}${name.slice(1)} number`);
}

function readWord(text: string, empty: string, what: string): string | Failure {
  if (text === '') return new Failure(empty);
  return /[^a-zA-Z\d-]/.test(text) ? new Failure(`Invalid character(s) found in ${what} ${goQuote(text)}`) : text;
}

function inThree(text: string): string[] {
  const parts = text.split('.');
  return parts.length > 3 ? [...parts.slice(0, 2), parts.slice(2).join('.')] : parts;
}

function parse(text: string): Semver | Failure {
  if (text === '') return new Failure('Version string empty');
  const [major = '', minor = '', rest] = inThree(text);
  if (rest === undefined) return new Failure('No Major.Minor.Patch elements found');
  const [, patch = '', pre, build] = /^([^+-]*)(?:-([^+]*))?(?:\+(.*))?$/s.exec(rest) ?? [];
  const core = [major, minor, patch].map(readPart);
  const preRelease = (pre?.split('.') ?? []).map((part) =>
    /^\d+$/.test(part)
      ? readNumber(part, 'Numeric PreRelease version')
      : readWord(part, 'Prerelease is empty', 'prerelease'),
  );
  const metadata = (build?.split('.') ?? []).map((part) =>
    readWord(part, 'Build meta data is empty', 'build meta data'),
  );
  const failure = [...core, ...preRelease, ...metadata].find((part) => part instanceof Failure);
  return failure ?? new Semver(core as bigint[], preRelease as Identifier[]);
}

/** With `normalize`, a `v` in front, leading zeros and a missing minor or patch number are forgiven. */
function toSemver(text: string, normalize = false): Semver | Failure {
  if (!normalize) return parse(text);
  const parts = inThree(text.replace(/^v/, '')).map((part) =>
    Buffer.byteLength(part) > 1 ? part.replace(/^0+/, '').replace(/^(?!\d)/, '0') : part,
  );
  if (parts.length < 3 && /[+-]/.test(parts.at(-1) ?? ''))
    return new Failure('short version cannot contain PreRelease/Build meta data');
  return parse([...parts, '0', '0'].slice(0, 3).join('.'));
}

export function semver(): Overload[] {
  const isSemver = (text: string, normalize = false): boolean => toSemver(text, normalize) instanceof Semver;
  return [
    fn('semver', [STRING], SEMVER, toSemver, SCAN),
    fn('semver', [STRING, BOOL], SEMVER, toSemver, SCAN),
    fn('isSemver', [STRING], BOOL, isSemver, SCAN),
    fn('isSemver', [STRING, BOOL], BOOL, isSemver, SCAN),
    ...comparisons(SEMVER),
    ...PARTS.map((name, index) =>
      method(name, [SEMVER], INT, ({ core }) => narrow(BigInt.asIntN(64, core[index] ?? 0n))),
    ),
  ];
}
