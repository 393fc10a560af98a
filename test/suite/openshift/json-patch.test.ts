import { expect, test } from 'vitest';
import { applyJsonPatch } from '../../../src/commands/test/openshift/json-patch.js';

const start = () => ({ l: [1, 2], 'a/~': { b: 1 } });

test.each([
  [{ op: 'add', path: '/l/1', value: 9 }, { l: [1, 9, 2] }],
  [{ op: 'add', path: '/l/-', value: 9 }, { l: [1, 2, 9] }],
  [{ op: 'add', path: '/a~1~0/c', value: null }, { 'a/~': { b: 1, c: null } }],
  [{ op: 'remove', path: '/l/0' }, { l: [2] }],
  [{ op: 'remove', path: '/a~1~0/b' }, { 'a/~': {} }],
  [{ op: 'replace', path: '/l/1', value: 9 }, { l: [1, 9] }],
  [{ op: 'copy', from: '/l', path: '/m' }, { m: [1, 2] }],
  [{ op: 'move', from: '/l/0', path: '/l/1' }, { l: [2, 1] }],
  [{ op: 'test', path: '/l', value: [1, 2] }, {}],
])('%j', (operation, changed) => {
  const document = start();
  expect(applyJsonPatch(document, [operation])).toEqual({ ...start(), ...changed });
  expect(document).toEqual(start());
});

test.each([
  [{ op: 'remove', path: '/l/2' }, 'nothing at /l/2'],
  [{ op: 'replace', path: '/constructor', value: 1 }, 'nothing at /constructor'],
  [{ op: 'add', path: '/l/3', value: 1 }, 'no place for /l/3'],
  [{ op: 'add', path: '/x/y', value: 1 }, 'no place for /x/y'],
  [{ op: 'test', path: '/l/0', value: 2 }, 'the test of /l/0 fails'],
  [{ op: 'delete', path: '/l' }, 'not a JSON Patch operation'],
  [{ op: 'remove', path: 'l' }, 'not a JSON pointer'],
])('%j is refused', (operation, message) => {
  expect(() => applyJsonPatch(start(), [operation])).toThrow(message);
});
