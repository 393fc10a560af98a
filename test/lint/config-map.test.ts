import { expect, test } from 'vitest';
import { findingOf, lintDocuments } from '../../src/commands/lint/index.js';
import { parseDocuments } from '../../src/sources/files/index.js';

const rendered = (rule, key = 'sizes.yaml') => `apiVersion: v1
kind: ConfigMap
metadata: { name: policies }
data:
  notes.txt: "{ statusgate.dev/v1"
  ${key}: |
    apiVersion: statusgate.dev/v1
    kind: StatusPolicy
    metadata: { name: sizes }
    spec:
      match: [{ group: example.com, kind: Widget, resource: widgets }]
      rules:
        - { id: positive, rule: ${rule}, message: no good }
`;
const lint = (text) => lintDocuments(parseDocuments(text, 'chart.yaml'));

test('a policy in a ConfigMap is linted, at its place in the outer file', () => {
  expect(lint(rendered('has(self.a)'))).toMatchObject({ diagnostics: [], linted: [{ file: 'chart.yaml' }] });
  expect(lint(rendered('true && slef > 0')).diagnostics.map(findingOf)).toMatchObject([
    { check: 'policy/invalid', file: 'chart.yaml', line: 13, column: 41, field: 'spec.rules[0].rule' },
  ]);
});

test('one that does not parse stops the run', () => {
  expect(() => lint(rendered('"a" b'))).toThrow(/^chart\.yaml:13:\d+: sizes\.yaml: /);
});

test('a key that a server would not load is passed over', () => {
  expect(lint(rendered('slef', 'sizes.txt')).linted).toEqual([]);
});
