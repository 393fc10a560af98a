// The Kubernetes rules for names and labels. Each check returns the server's messages, or none.
import type { Profile } from './profile.js';

const LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const SUBDOMAIN = `${LABEL}(\\.${LABEL})*`;
const LETTER_LABEL = '[a-z]([-a-z0-9]*[a-z0-9])?';
const QUALIFIED = '([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]';
const ALPHANUMERIC_ENDS = 'and must start and end with an alphanumeric character';

interface Shape {
  matches(text: string): boolean;
  message: string;
}

function shape(pattern: string, rule: string, examples: string[]): Shape {
  const regex = new RegExp(`^${pattern}$`);
  const shown = examples.map((example) => `'${example}', `).join(' or ');
  return {
    matches: (text) => regex.test(text),
    message: `${rule} (e.g. ${shown}regex used for validation is '${pattern}')`,
  };
}

const label = shape(
  LABEL,
  `a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', ${ALPHANUMERIC_ENDS}`,
  ['my-name', '123-abc'],
);
const subdomain = shape(
  SUBDOMAIN,
  `a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', ${ALPHANUMERIC_ENDS}`,
  ['example.com'],
);
const letterLabel = shape(
  LETTER_LABEL,
  "a DNS-1035 label must consist of lower case alphanumeric characters or '-', start with an alphabetic character, and end with an alphanumeric character",
  ['my-name', 'abc-123'],
);
const qualified = shape(QUALIFIED, `must consist of alphanumeric characters, '-', '_' or '.', ${ALPHANUMERIC_ENDS}`, [
  'MyName',
  'my.name',
  '123-abc',
]);
const value = shape(
  `(${QUALIFIED})?`,
  `a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or '.', ${ALPHANUMERIC_ENDS}`,
  ['MyValue', 'my_value', '12345'],
);

function check(text: string, limit: number, { matches, message }: Shape, profile?: Profile): string[] {
  const unit = profile?.labelKeyWording ? 'bytes' : 'characters';
  const problems = Buffer.byteLength(text) > limit ? [`must be no more than ${limit} ${unit}`] : [];
  return matches(text) ? problems : [...problems, message];
}

function qualifiedName(text: string, profile?: Profile): string[] {
  const parts = text.split('/');
  if (parts.length > 2) {
    return [
      `a ${profile?.labelKeyWording ? 'valid label key' : 'qualified name'} ${qualified.message} with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')`,
    ];
  }
  const [name = '', prefix] = parts.reverse();
  const empty = ['must be non-empty'];
  const ofPrefix = prefix === undefined ? [] : prefix === '' ? empty : check(prefix, 253, subdomain, profile);
  const ofName = [...(name === '' ? empty : []), ...check(name, 63, qualified, profile)];
  return [...ofPrefix.map((problem) => `prefix part ${problem}`), ...ofName.map((problem) => `name part ${problem}`)];
}

export const nameChecks = {
  dns1123Label: (text: string): string[] =>
    check(text, 63, subdomain.matches(text) ? { ...label, message: 'must not contain dots' } : label),
  dns1123Subdomain: (text: string): string[] => check(text, 253, subdomain),
  dns1035Label: (text: string): string[] => check(text, 63, letterLabel),
  qualifiedName,
  labelValue: (text: string, profile?: Profile): string[] => check(text, 63, value, profile),
};

/** A `generateName` may end in a dash. The server swaps the last two characters, not one, for a letter. */
export function maskTrailingDash(prefix: string): string {
  return prefix.length > 1 && prefix.endsWith('-') ? `${prefix.slice(0, -2)}a` : prefix;
}

/** The server picks the last five characters at random. A fixed choice keeps verdicts repeatable. */
export const generatedName = (prefix: string): string => `${prefix.slice(0, 58)}xxxxx`;
