import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseBody } from '../../src/commands/serve/admission/parse.js';

const managedFields = [{ manager: 'é\n', fieldsV1: { 'f:status': { 'k:{"type":"A"}': { '.': {} } } } }, {}];
const withFields = (fields = managedFields) => ({ metadata: { managedFields: fields, name: 'a' }, status: { n: 1 } });
const bodyOf = (object, oldObject) => JSON.stringify({ request: { object, oldObject } });
const isDeferred = ({ metadata }) => 'get' in Object.getOwnPropertyDescriptor(metadata, 'managedFields');

test("the two objects' managedFields are parsed only when read", () => {
  const text = bodyOf(withFields(), withFields([{ manager: 'old' }]));
  const { request } = parseBody(text);
  expect([request.object, request.oldObject].map(isDeferred)).toEqual([true, true]);
  expect(JSON.stringify({ request })).toBe(text);
});

const conditions = Array.from({ length: 40 }, (_, index) => ({ type: `Type${index}`, status: 'True' }));

test('long conditions are parsed only when read, on whichever side has them', () => {
  const text = bodyOf(withFields(), { ...withFields(), status: { conditions, n: 1 } });
  const { request } = parseBody(text);
  expect([request.object, request.oldObject].map(isDeferred)).toEqual([true, true]);
  expect(Object.getOwnPropertyDescriptor(request.oldObject.status, 'conditions')).toHaveProperty('get');
  expect(JSON.stringify({ request })).toBe(text);
});

test('any mix of places for those keys gives what JSON.parse gives', () => {
  const key = fc.constantFrom('managedFields', 'metadata', 'x"managedFields', 'spec', 'status', 'oldObject');
  const leaf = fc.constantFrom(managedFields, [], [{ n: 1 }], '"managedFields":[{}]', null, withFields(), {
    conditions,
  });
  const { value } = fc.letrec((tie) => ({ value: fc.oneof({ maxDepth: 3 }, leaf, fc.dictionary(key, tie('value'))) }));
  const property = fc.property(value, value, (object, oldObject) => {
    const text = bodyOf(object, oldObject);
    expect(JSON.stringify(parseBody(text))).toBe(text);
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test('a body with any one character changed is refused exactly when JSON.parse refuses it', () => {
  const text = bodyOf(withFields(), withFields());
  const outcome = (parse, body) => {
    try {
      return JSON.stringify(parse(body));
    } catch {
      return 'refused';
    }
  };
  for (let at = 0; at < text.length; at++) {
    for (const char of ['', ...'"\\,:{}[] u1\n']) {
      for (const rest of [at, at + 1]) {
        const body = text.slice(0, at) + char + text.slice(rest);
        expect(outcome(parseBody, body), body).toBe(outcome(JSON.parse, body));
      }
    }
  }
});
