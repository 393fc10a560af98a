// `format.dns1123Label().validate(text)` and its kin.

import { maskTrailingDash, nameChecks, type Profile } from '../../../model/index.js';
import { scaled } from '../cost/sizes.js';
import { stringFormat } from '../go/formats.js';
import { requestUriError } from '../go/url.js';
import { listOf, objectType, optionalOf, STRING } from '../types.js';
import { sizeOf } from '../values/collections.js';
import { Optional } from '../values/optional.js';
import { fn, method, type Overload } from './overload.js';
import { matchCost } from './regex.js';
import { LibraryValue } from './value.js';

const FORMAT = objectType<NamedFormat>('kubernetes.NamedFormat');

class NamedFormat extends LibraryValue {
  /** @param patternSize the length of pattern that the server charges a check as */
  constructor(
    readonly name: string,
    readonly patternSize: number,
    readonly problems: (text: string) => string[],
  ) {
    super(FORMAT);
  }
  toPlain(): string {
    return this.name;
  }
}

function withPrefix(name: 'dns1123Label' | 'dns1123Subdomain' | 'dns1035Label', patternSize: number): NamedFormat[] {
  const check = nameChecks[name];
  return [
    new NamedFormat(name, patternSize, check),
    new NamedFormat(`${name}Prefix`, patternSize, (text) => check(maskTrailingDash(text))),
  ];
}

function ofSchema(name: string, patternSize: number, problem: string): NamedFormat {
  return new NamedFormat(name, patternSize, (text) => (stringFormat(name)?.(text) ? [] : [problem]));
}

function validate(format: NamedFormat, text: string): Optional {
  const problems = format.problems(text);
  return problems.length === 0 ? Optional.none : Optional.of(problems);
}

export function namedFormats(profile: Profile): Overload[] {
  const formats = [
    ...withPrefix('dns1123Label', 30),
    ...withPrefix('dns1123Subdomain', 60),
    ...withPrefix('dns1035Label', 30),
    new NamedFormat('qualifiedName', 60, (text) => nameChecks.qualifiedName(text, profile)),
    new NamedFormat('labelValue', 40, (text) => nameChecks.labelValue(text, profile)),
    new NamedFormat('uri', 1103, (text) => [requestUriError(text) ?? []].flat()),
    ofSchema('uuid', 70, 'does not match the UUID format'),
    ofSchema('byte', 84, 'invalid base64'),
    ofSchema('date', 71, 'invalid date'),
    ofSchema('datetime', 71, 'invalid datetime'),
  ];
  return [
    ...formats.map((format) => fn(`format.${format.name}`, [], FORMAT, () => format)),
    fn('format.named', [STRING], optionalOf(FORMAT), (name) => {
      const format = formats.find((known) => known.name === name);
      return format ? Optional.of(format) : Optional.none;
    }),
    method('validate', [FORMAT, STRING], optionalOf(listOf(STRING)), validate, {
      cost: (format, text) => matchCost(sizeOf(text), (format as NamedFormat).patternSize),
      estimate: (_, text) => ({ cost: scaled(scaled(text.max), 32) }),
    }),
  ];
}
