import { expect, onTestFinished, test } from 'vitest';
import { ControlPlane } from '../../../scripts/control-plane.js';
import { estimateOf, outcomeOf } from '../../support/cel.js';
import { DATA, SCHEMA } from '../../support/cel-expressions.js';
import { outcomes } from './server.js';

const RULES = [
  'self.?items[?0].n.orValue(-1) < 2 ? !self.yes : .5e1 in [5.0, 1.0,]',
  "{'a': [?self.?n], ?'b': optional.none()}.all(k, v, size(v) != 0x1)",
  String.raw`br'\'.size() + size("""a"\x41""") == --int(4u) // c`,
  'google.protobuf.Int64Value{value: 1,} == 1 && has(self.counts.a)',
];

test('a rule with one character dropped, doubled or put in is taken or refused as on the server', async () => {
  const plane = await ControlPlane.start();
  onTestFinished(() => plane.stop());
  const edits = RULES.flatMap((rule) =>
    [...rule].flatMap((char, index) =>
      ['', char + char, ...[...' -!.,?('].map((more) => more + char)].map(
        (put) => rule.slice(0, index) + put + rule.slice(index + 1),
      ),
    ),
  );
  const rules = [...new Set(edits)].filter((rule) => (estimateOf(rule, SCHEMA) ?? 0) < 10_000);
  const server = await outcomes(plane, SCHEMA, DATA, rules);
  const differences = rules
    .map((rule) => `${rule}: ${outcomeOf(rule, SCHEMA, DATA).outcome}`)
    .filter((ours, index) => !ours.endsWith(`: ${server[index].outcome}`));
  expect(differences).toEqual([]);
  expect(new Set(server.map(({ outcome }) => outcome)).size).toBeGreaterThanOrEqual(3);
});
