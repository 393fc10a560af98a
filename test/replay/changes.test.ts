import { expect, test } from 'vitest';
import { changedFields } from '../../src/engine/history/replay/changes.js';
import { compilePolicies } from '../../src/engine/policy/index.js';
import { parseDocuments } from '../../src/sources/files/index.js';
import { policy, widget } from '../support/suites.js';

const [A, B] = [
  { type: 'A', n: 1 },
  { type: 'B', n: 1 },
];

test.each([
  [
    'bookkeeping',
    { metadata: { resourceVersion: '1' } },
    { metadata: { resourceVersion: '2', managedFields: [] } },
    [],
  ],
  ['a reordered keyed list', { list: [A, B] }, { list: [B, A] }, []],
  [
    'a keyed item',
    { list: [A, B] },
    { list: [{ ...B, n: 2 }] },
    [
      { field: 'list[type=A]', old: A },
      { field: 'list[type=B].n', old: 1, new: 2 },
    ],
  ],
  ['repeated keys', { list: [A] }, { list: [A, A] }, [{ field: 'list', old: [A], new: [A, A] }]],
  ['a plain list', { list: [1, 2] }, { list: [1, 3] }, [{ field: 'list[1]', old: 2, new: 3 }]],
  ['a name that objects inherit', {}, { constructor: 1 }, [{ field: 'constructor', new: 1 }]],
])('%s', (_name, old, object, expected) => {
  expect(changedFields(old, object)).toEqual(expected);
});

test("a policy's keys come before the common ones", () => {
  const rules = [{ id: 'r', path: 'status.ports[port,protocol]', rule: 'true' }];
  const { policies } = compilePolicies(parseDocuments(policy({ rules })));
  const named = (name) => widget({ status: { ports: [{ name, port: 53, protocol: 'UDP' }] } });
  expect(changedFields(named('a'), named('b'), policies)).toEqual([
    { field: 'status.ports[port=53,protocol=UDP].name', old: 'a', new: 'b' },
  ]);
});

test('a change 9,000 levels down can still be printed', () => {
  const deep = (leaf) => JSON.parse(`${'{"a":'.repeat(9000)}${leaf}${'}'.repeat(9000)}`);
  expect(JSON.stringify(changedFields(deep(1), deep(2)))).toContain('…');
});
