// Each input has one violation. It is damaged as disks and pipes do, and may pass only if what is left looks whole.
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { runReplay } from '../../src/commands/replay/index.js';
import { runScan } from '../../src/commands/scan/index.js';
import { exitStatus, InputError, NothingJudged } from '../../src/model/index.js';
import { stringifyYaml } from '../../src/sources/files/index.js';
import { AuditReader } from '../../src/sources/logs/audit.js';
import { findLogs } from '../../src/sources/logs/index.js';
import { compile, MATCH, policyDocument } from '../policy/widgets.js';
import { scratch } from '../support/cli.js';
import { audited, jsonLines, stored, timeAt } from '../support/history.js';
import { widget } from '../support/reviews.js';

const rules = [
  { id: 'rises', path: 'status.n', rule: 'self >= oldSelf' },
  { id: 'small', path: 'status.n', rule: 'self < 100' },
];
const set = compile([policyDocument({ match: [MATCH], rules })]);
const STATES = [1, 2, 3, 0].map((n, at) => stored(widget({ n }), 2 * at + 2));
const pod = (version) => stored({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'p' }, spec: { a: {} } }, version);
/** With the time and annotations as a server writes them, so that the event is skipped unparsed. */
const other = (version) =>
  audited(pod(version), { stageTimestamp: timeAt(version).replace('Z', '000Z'), annotations: { a: 'b' } });
const LOG = jsonLines(STATES.flatMap((state, at) => [other(2 * at + 1), audited(state)]).concat(other(9)));
const OLD_RECORDING = jsonLines([
  { type: 'BOOKMARK', time: timeAt(0), object: { apiVersion: 'example.com/v1', kind: 'Widget' } },
  ...STATES.map((object, at) => ({ type: at ? 'MODIFIED' : 'ADDED', time: timeAt(at), listed: !at, object })),
]);
const RECORDING =
  jsonLines([{ type: 'BOOKMARK', time: timeAt(0), recording: 2 }]) +
  OLD_RECORDING +
  jsonLines([{ type: 'BOOKMARK', time: timeAt(9), end: 7 }]);

async function statusOf(run) {
  try {
    return exitStatus(await run());
  } catch (error) {
    if (error instanceof InputError || error instanceof NothingJudged) return 2;
    throw error;
  }
}
const replay = (files) => statusOf(() => runReplay(set, findLogs([scratch(files)])));
function scan(files) {
  const from = [scratch(files)];
  return statusOf(() =>
    runScan({ policies: set.policies, crds: [], from, scope: {}, now: 0, onViolations: async () => {} }),
  );
}

const zeros = (count) => '\0'.repeat(count);
const lineStart = (text, at) => text.lastIndexOf('\n', at - 1) + 1;
/** Each takes a text and two offsets in it, in order. */
const DAMAGES = {
  cut: (text, from) => text.slice(0, from),
  'cut at the start': (text, from) => text.slice(from),
  'cut, and joined to a later line': (text, from, to) =>
    text.slice(0, from) + text.slice(Math.max(from, lineStart(text, to))),
  'cut and padded': (text, from, to) => text.slice(0, from) + zeros(to - from + 1),
  'zeros for the last lines': (text, from) => text.slice(0, lineStart(text, from)) + zeros(512),
  'zeros for a part': (text, from, to) => text.slice(0, from) + zeros(to - from) + text.slice(to),
  'padded between lines': (text, from) =>
    text.slice(0, lineStart(text, from)) + zeros(9) + text.slice(lineStart(text, from)),
  'a part missing': (text, from, to) => text.slice(0, from) + text.slice(to),
};

function damaged(text) {
  const offset = fc.noBias(fc.nat(text.length - 1));
  return fc
    .tuple(fc.constantFrom(...Object.keys(DAMAGES)), offset, offset)
    .map(([how, a, b]) => ({ how, left: DAMAGES[how](text, Math.min(a, b), Math.max(a, b)) }));
}

function parses(line) {
  try {
    return line === '' || typeof JSON.parse(line) === 'object';
  } catch {
    return false;
  }
}

test.each([
  ['a log', LOG],
  ['a recording', RECORDING],
  ['a recording in format 1', OLD_RECORDING],
])('damage that can be seen in %s never makes it pass', async (_name, text) => {
  expect(await replay({ 'a.log': text })).toBe(1);
  await fc.assert(
    fc.asyncProperty(damaged(text), async ({ left }) => {
      fc.pre(!left.split('\n').every(parses));
      expect(await replay({ 'a.log': left })).not.toBe(0);
    }),
    { seed: 22, numRuns: 120 },
  );
});

test('nor does the loss of whole lines of a recording', async () => {
  const [first, ...rest] = RECORDING.split(/(?<=\n)/);
  await fc.assert(
    fc.asyncProperty(fc.subarray(rest), async (kept) => {
      expect(await replay({ 'a.log': first + kept.join('') })).not.toBe(0);
    }),
    { seed: 22, numRuns: 30 },
  );
});

test('nor does damage to a gzipped log in a folder', async () => {
  const middle = lineStart(LOG, LOG.length / 2);
  const packed = gzipSync(LOG.slice(middle)).toString('latin1');
  const folder = (bytes) => ({ 'a.log': LOG.slice(0, middle), 'b.log.gz': Buffer.from(bytes, 'latin1') });
  expect(await replay(folder(packed + zeros(100)))).toBe(1);
  await fc.assert(
    fc.asyncProperty(damaged(packed), async ({ left }) => {
      fc.pre(left.length > 2);
      expect(await replay(folder(left))).not.toBe(0);
    }),
    { seed: 22, numRuns: 60 },
  );
});

test('nor does a file in a folder of objects that is cut in the middle of a line, or padded', async () => {
  const text = stringifyYaml({ apiVersion: 'v1', items: [pod(1), stored(widget({ n: 999 }), 9)], kind: 'List' });
  const folder = (content) => ({ 'a.json': STATES[0], 'b.yaml': content });
  expect(await scan(folder(text))).toBe(1);
  await fc.assert(
    fc.asyncProperty(damaged(text), async ({ how, left }) => {
      fc.pre(left.includes('\0') || (how === 'cut' && left.length > 3 && !left.endsWith('\n')));
      expect(await scan(folder(left))).not.toBe(0);
    }),
    { seed: 22, numRuns: 80 },
  );
});

test.each([20, 150, 400])('an event that is glued to the first %i bytes of another is judged', async (length) => {
  const [first, second] = STATES.slice(2).map((state) => jsonLines([audited(state)]));
  const log = first + JSON.stringify(other(7)).slice(0, length) + second;
  expect((await runReplay(set, findLogs([scratch({ 'a.log': log })]))).result).toMatchObject({
    violations: [{ rule: 'rises', line: 2 }],
    incomplete: [expect.stringMatching(/a\.log:2:1: a record is cut short$/)],
  });
});

test('zeros from inside one event on another resource to inside a later one are no pass', async () => {
  const [from, to] = [LOG.lastIndexOf('"spec"', LOG.indexOf('"id-8"')), LOG.lastIndexOf('"spec"')];
  expect(await replay({ 'a.log': DAMAGES['zeros for a part'](LOG, from, to) })).toBe(2);
});

const BODY = { a: [{ b: { c: [[1.5, null], { d: { e: {} } }] } }, 'say "\u0001"'], f: true, g: [], h: -20 };
const inUpdate = (event) => {
  const { responseObject, stageTimestamp, annotations, ...head } = event;
  return { ...head, verb: 'update', requestObject: responseObject, responseObject, stageTimestamp, annotations };
};
const TO_POD = inUpdate({ ...other(0), responseObject: { ...pod(1), spec: BODY } });

test.each([
  ['events on another resource', TO_POD],
  ['updates that change nothing', inUpdate(audited({ ...STATES[0], spec: BODY }, { annotations: {} }))],
])('bytes lost between two %s in one second are no pass, unless the rest is JSON', async (_what, event) => {
  const line = JSON.stringify(event);
  const around = (text) => ({
    'a.log': `${jsonLines([audited(STATES[0])])}${text}\n${jsonLines([audited(STATES[1])])}`,
  });
  expect(await replay(around(line))).toBe(0);
  const offset = fc.noBias(fc.integer({ min: 1, max: line.length - 1 }));
  await fc.assert(
    fc.asyncProperty(offset, offset, async (from, to) => {
      const spliced = line.slice(0, from) + line.slice(to);
      fc.pre(!parses(spliced));
      expect(await replay(around(spliced))).toBe(2);
    }),
    { seed: 22, numRuns: 200 },
  );
});

describe('an event on another resource', () => {
  const reader = new AuditReader(
    [MATCH].map((match) => ({ ...match, resource: 'widgets' })),
    { until: Infinity },
  );
  const isSkipped = (line) => reader.skip(line, 0, line.length);
  const line = JSON.stringify(TO_POD);

  test('is skipped unparsed, however deep its body', () => {
    expect(isSkipped(line)).toBe(true);
    expect(isSkipped(line.replace('-20', `${'[{"a":'.repeat(5000)}0${'}]'.repeat(5000)}`))).toBe(true);
  });

  test('is never skipped if a part is lost or repeated, and it is no longer JSON', () => {
    const wrong: string[] = [];
    for (let from = 1; from < line.length; from++)
      for (let to = from % 3; to < line.length; to += 3) {
        const spliced = line.slice(0, from) + line.slice(to);
        if (isSkipped(spliced) && !parses(spliced)) wrong.push(spliced);
      }
    expect(wrong).toEqual([]);
  });

  test('is not skipped if it ends as an event on a matched resource', () => {
    const matched = JSON.stringify({ ...other(2), objectRef: audited(STATES[0]).objectRef });
    const spliced = line.slice(0, line.indexOf(',"responseStatus"')) + matched.slice(matched.indexOf(',"objectRef"'));
    expect([parses(spliced), isSkipped(spliced)]).toEqual([true, false]);
  });

  test('is left to the parser if a list in it is too long to search', () => {
    expect(isSkipped(line.replace('-20', `[${'[],'.repeat(2e7)}0]`))).toBe(false);
  });
});

test.each([
  ['a watch stream', (objects) => objects.map((object) => JSON.stringify(object, null, 2)).join('\n')],
  [
    'an array of events',
    (objects) =>
      JSON.stringify(
        objects.map((object) => audited(object)),
        null,
        2,
      ),
  ],
])('JSON that is only YAML after a loss is no pass, in %s', async (_what, write) => {
  const text = write(STATES.slice(0, 3).map((state) => ({ ...state, spec: { a: 'lost', b: 'kept' } })));
  expect(await replay({ 'a.json': text })).toBe(0);
  expect(await replay({ 'a.json': text.replace(/"lost",\s*"b": "/, '') })).toBe(2);
});

test('nor in a dump of objects', async () => {
  const text = JSON.stringify({ ...STATES[0], spec: { a: 'lost', b: 'kept' } }, null, 2);
  expect(await scan({ 'a.json': text })).toBe(0);
  expect(await scan({ 'a.json': text.replace(/"lost",\s*"b": "/, '') })).toBe(2);
});

test('every record is counted, whatever becomes of it', async () => {
  const extra = jsonLines([
    audited(STATES[1]),
    audited(STATES[1], { auditID: 'dry', requestURI: '/?dryRun=All' }),
    audited(STATES[1], { auditID: 'early', stage: 'RequestReceived' }),
    audited(stored(widget({ n: 5 }), 20), { responseObject: undefined }),
  ]);
  expect((await runReplay(set, findLogs([scratch({ 'a.log': LOG + extra })]))).counts).toEqual({
    found: 13,
    judged: 3,
    outOfScope: { 'another-kind': 5, 'no-old-object': 1, 'not-stored': 1, repeated: 2, pending: 0 },
    incomplete: 1,
  });
});
