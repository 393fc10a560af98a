export interface JunitCase {
  name: string;
  file?: string | undefined;
  line?: number | undefined;
  seconds?: number | undefined;
  /** Absent for a pass. `error` is for a case that could not be judged. */
  outcome?: { kind: 'failure' | 'error' | 'skipped'; message: string; type?: string; detail?: string } | undefined;
  /** Shown beside the case, whatever its outcome. */
  output?: string | undefined;
}

/** XML 1.0 cannot hold most control characters or a lone surrogate, even as a reference; the rest upset terminals. */
const UNWRITABLE = /[^\P{Cc}\t\n\r]|[\p{Cs}\ufffe\uffff]/gu;
/** The file may be printed to a CI log: these would start a command there, or reorder a line. */
const UNSAFE_IN_LOGS = /:(?=:)|#(?=#\w{0,16}\[)|[\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;
const NAMED: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

function escaped(text: string, special: RegExp): string {
  return text
    .replace(UNWRITABLE, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`)
    .replace(special, (char) => NAMED[char] ?? `&#${char.charCodeAt(0)};`)
    .replace(UNSAFE_IN_LOGS, (char) => `&#${char.charCodeAt(0)};`);
}

function content(text: string): string {
  return escaped(text, /[&<>\t\r]/g);
}

// A parser turns a literal tab or line break in an attribute into a space.
function attributes(values: Record<string, string | number | undefined>): string {
  return Object.entries(values)
    .map(([name, value]) => (value === undefined ? '' : ` ${name}="${escaped(String(value), /[&<>"\t\n\r]/g)}"`))
    .join('');
}

function totals(name: string, cases: readonly JunitCase[]): string {
  const count = (kind: string): number => cases.filter(({ outcome }) => outcome?.kind === kind).length;
  const time = cases.reduce((sum, { seconds = 0 }) => sum + seconds, 0).toFixed(3);
  const tests = cases.length;
  return attributes({
    name,
    tests,
    failures: count('failure'),
    errors: count('error'),
    skipped: count('skipped'),
    time,
  });
}

function caseLines({ name, file, line, seconds, outcome, output }: JunitCase, suite: string): string[] {
  const open = `    <testcase${attributes({ name, classname: suite, file, line, time: seconds?.toFixed(3) })}`;
  const inner: string[] = [];
  if (outcome) {
    const { kind, message, type, detail } = outcome;
    // Some viewers show only the attribute, and others only the content.
    inner.push(`      <${kind}${attributes({ message, type })}>${content(detail ?? message)}</${kind}>`);
  }
  if (output) inner.push(`      <system-out>${content(output)}</system-out>`);
  return inner.length === 0 ? [`${open}/>`] : [`${open}>`, ...inner, '    </testcase>'];
}

/** A JUnit XML document. Any text is safe to pass: a character that XML cannot hold is written as `\uXXXX`. */
export function renderJunit(name: string, byName: Iterable<readonly [string, readonly JunitCase[]]>): string {
  const suites = [...byName];
  const all = suites.flatMap(([, cases]) => cases);
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites${totals(name, all)}>`,
    ...suites.flatMap(([suite, cases]) => [
      `  <testsuite${totals(suite, cases)}>`,
      ...cases.flatMap((one) => caseLines(one, suite)),
      '  </testsuite>',
    ]),
    '</testsuites>\n',
  ].join('\n');
}
