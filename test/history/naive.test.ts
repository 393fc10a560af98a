// Holds the monitor to one that keeps no deadlines: it looks at every second, and reads the whole past each time.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { OverTimeTracker } from '../../src/engine/history/index.js';
import { compile, NOW, policyDocument } from '../policy/widgets.js';

const NAMES = ['a', 'b', 'c'];
const TYPES = ['Ready', 'Synced'];

const conditions = fc.dictionary(fc.constantFrom(...TYPES), fc.boolean(), { noNullPrototype: true });
const change = fc.oneof(
  {
    weight: 8,
    arbitrary: fc.record({ name: fc.constantFrom(...NAMES), conditions, excused: fc.nat(4).map((n) => n === 0) }),
  },
  { weight: 1, arbitrary: fc.record({ deleted: fc.constantFrom(...NAMES) }) },
  { weight: 2, arbitrary: fc.record({ upgrading: fc.boolean() }) },
  { weight: 1, arbitrary: fc.record({ gap: fc.constant(true) }) },
  { weight: 1, arbitrary: fc.record({ restart: fc.constant(true) }) },
);
const histories = fc.record({
  within: fc.integer({ min: 1, max: 12 }),
  times: fc.nat(3),
  per: fc.integer({ min: 1, max: 15 }),
  grace: fc.nat(4),
  steps: fc.array(fc.tuple(fc.nat(5), change), { minLength: 10, maxLength: 60 }),
  rest: fc.nat(15),
});

function policiesFor({ within, times, per, grace }) {
  const path = 'status.conditions[type]';
  const upgrading = "context.cluster.data.upgrading == 'true'";
  return compile([
    policyDocument({
      context: { cluster: { apiVersion: 'v1', kind: 'ConfigMap', name: 'cluster' } },
      overTime: [
        { id: 'recovers', path, when: `!(${upgrading})`, rule: 'self.ok', within: `${within}s` },
        { id: 'steady', path, rule: 'self.ok == oldSelf.ok', atMost: { times, per: `${per}s` } },
        { id: 'moves', path, when: upgrading, rule: 'self.ok', eventually: true, grace: `${grace}s` },
      ],
      exemptions: [{ id: 'excused', rules: ['recovers', 'moves'], reason: 'excused', when: 'object.spec.excused' }],
    }),
  ]).policies;
}

const widget = ({ name, conditions, excused }) => ({
  apiVersion: 'example.com/v1',
  kind: 'Widget',
  metadata: { name },
  spec: { excused },
  status: { conditions: Object.entries(conditions).map(([type, ok]) => ({ type, ok })) },
});
const cluster = (upgrading) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'cluster' },
  data: { upgrading: String(upgrading) },
});
const line = (what, rule, name, type, since, at, afterGap) =>
  [what, rule, name, type, since, at, afterGap ? 'gap' : ''].join(' ');

function monitored(history) {
  const policies = policiesFor(history);
  const stored = new Map();
  let context = [cluster(false)];
  let monitor = new OverTimeTracker(policies, { context: () => context });
  let at = NOW;
  const due = [];
  for (const [seconds, step] of history.steps) {
    at += seconds * 1000;
    if (step.name) {
      const [oldObject, object] = [stored.get(step.name), widget(step)];
      stored.set(step.name, object);
      due.push(...monitor.observe({ type: oldObject ? 'MODIFIED' : 'ADDED', object, oldObject, at }));
      continue;
    }
    due.push(...monitor.advanceTo(at));
    if (step.gap) monitor.markGap();
    if (stored.has(step.deleted))
      due.push(...monitor.observe({ type: 'DELETED', object: stored.get(step.deleted), at }));
    stored.delete(step.deleted);
    if (step.restart) {
      monitor = new OverTimeTracker(policies, {
        context: () => context,
        resume: JSON.parse(JSON.stringify(monitor.save())),
      });
      for (const object of stored.values()) due.push(...monitor.observe({ type: 'ADDED', object, at }));
    }
    if ('upgrading' in step) {
      context = [cluster(step.upgrading)];
      due.push(...monitor.contextChanged(at, context[0]));
    }
  }
  due.push(...monitor.advanceTo(at + history.rest * 1000));
  expect(due.map((one) => one.at)).toEqual(due.map((one) => one.at).sort());
  const text = (what, { rule, object, field, since, at, afterGap }) =>
    line(
      what,
      rule,
      object.metadata.name,
      /=(\w+)/.exec(field)[1],
      (since - NOW) / 1000,
      at && (at - NOW) / 1000,
      afterGap,
    );
  return [
    ...due.map((one) => text(one.violation ? 'violation' : 'exempted', one)),
    ...monitor.pending().map((one) => text('pending', one)),
  ];
}

/** The world at the start of each second, and after each step in it. */
function framesOf({ steps, rest }) {
  const frames = [{ second: 0, objects: {}, upgrading: false, gaps: 0 }];
  const pass = (seconds) => {
    for (let left = seconds; left > 0; left--) frames.push({ ...frames.at(-1), second: frames.at(-1).second + 1 });
  };
  for (const [seconds, step] of steps) {
    pass(seconds);
    const { second, objects, upgrading, gaps } = frames.at(-1);
    frames.push({
      second,
      objects: { ...objects, [step.name ?? step.deleted]: step.name && step },
      upgrading: step.upgrading ?? upgrading,
      gaps: gaps + (step.gap ? 1 : 0),
    });
  }
  pass(rest);
  return frames;
}

function naive(history) {
  const frames = framesOf(history);
  const lines = [];
  for (const [name, type] of NAMES.flatMap((name) => TYPES.map((type) => [name, type]))) {
    const okAt = (index) => frames[index]?.objects[name]?.conditions[type];
    const excusedAt = (index) => frames[index].objects[name].excused;
    const add = (what, rule, from, to) => {
      const [first, last] = [frames[from], frames[to]];
      lines.push(
        line(
          what,
          rule,
          name,
          type,
          first.second,
          what === 'pending' ? undefined : last.second,
          first.gaps !== last.gaps,
        ),
      );
    };
    /** The unbroken run of frames that ends at `index`, and in which `holds` is true. */
    const runTo = (index, holds) => (index >= 0 && holds(index) ? [...runTo(index - 1, holds), index] : []);
    const secondsBetween = (from, to) => frames[to].second - frames[from].second;

    frames.forEach((frame, index) => {
      const isLast = index === frames.length - 1;
      const failing = runTo(index, (at) => okAt(at) === false && !frames[at].upgrading);
      const late = failing.filter((at) => secondsBetween(failing[0], at) >= history.within);
      if (late[0] === index && excusedAt(index)) add('exempted', 'recovers', failing[0], index);
      if (late.find((at) => !excusedAt(at)) === index) add('violation', 'recovers', failing[0], index);
      if (isLast && failing.length > 0 && late.length === 0 && !excusedAt(index))
        add('pending', 'recovers', failing[0], index);

      const inUpgrade = (at) => okAt(at) !== undefined && frames[at].upgrading;
      const ended = okAt(index) !== undefined && !frame.upgrading ? runTo(index - 1, inUpgrade) : [];
      if (ended.length > 0 && !ended.some(okAt) && secondsBetween(ended[0], index) >= history.grace)
        add(excusedAt(index - 1) ? 'exempted' : 'violation', 'moves', ended[0], index);
      const open = isLast ? runTo(index, inUpgrade) : [];
      if (open.length > 0 && !open.some(okAt) && !excusedAt(index)) add('pending', 'moves', open[0], index);

      const flips = runTo(index, (at) => okAt(at) !== undefined).filter((at) => okAt(at - 1) === !okAt(at));
      const windowOf = (flip) => flips.filter((at) => at <= flip && secondsBetween(at, flip) <= history.per);
      const sinceQuiet = flips.slice(
        Math.max(
          0,
          flips.findLastIndex((flip) => windowOf(flip).length === 1),
        ),
      );
      if (sinceQuiet.find((flip) => windowOf(flip).length > history.times) === index)
        add('violation', 'steady', windowOf(index)[0], index);
    });
  }
  return lines;
}

test('the monitor finds what one that looks at every second finds, through gaps and restarts', () => {
  const met = new Set();
  fc.assert(
    fc.property(histories, (history) => {
      const expected = naive(history).sort();
      expect(monitored(history).sort()).toEqual(expected);
      for (const one of expected) met.add(one.replace(/ \w \w+ \d+ \d*/, '').trim());
    }),
    { seed: 12, numRuns: 200 },
  );
  const kinds = ['recovers', 'moves'].flatMap((rule) =>
    ['violation', 'exempted', 'pending'].map((what) => `${what} ${rule}`),
  );
  expect([...met].sort()).toEqual([...kinds, 'violation steady'].flatMap((kind) => [kind, `${kind} gap`]).sort());
});
