import { expect, test } from 'vitest';
import { classify } from '../../src/sources/load/index.js';

const ours = (kind, spec = {}) => ({ apiVersion: 'statusgate.dev/v1', kind, spec });

test.each([
  [{ apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' }, 'a.yaml', 'crd'],
  [{ apiVersion: 'statusgate.io/v1', kind: 'StatusGate' }, 'a.yaml', 'policy'],
  [ours('StatusPolicyOveride'), 'a.yaml', 'policy'],
  [ours('StatusPolicyTest'), 'a.yaml', 'suite'],
  [ours('StatusPolicyTets', { tests: [] }), 'a.yaml', 'suite'],
  [ours('StatusPolicyTets'), 'a.test.yaml', 'suite'],
  [ours('StatusPolicyy', { rules: [] }), 'a.test.yaml', 'policy'],
  [{ spec: { tests: [] } }, 'a.test.yaml', 'suite'],
  [{ spec: { tests: [] } }, 'a.yaml', 'other'],
  ['text', 'a.yaml', 'other'],
])('%j in %s is: %s', (value, file, expected) => {
  expect(classify({ value, file })).toBe(expected);
});
