import { join } from 'node:path';
import { expect, test } from 'vitest';
import { withoutUpdateBody } from '../../src/sources/logs/audit.js';
import { readRecords } from '../../src/sources/logs/records.js';
import { scratch } from '../support/cli.js';
import { jsonLines } from '../support/history.js';

function event(verb, body) {
  const head = { kind: 'Event', apiVersion: 'audit.k8s.io/v1', level: 'RequestResponse', verb, user: {} };
  return { ...head, requestObject: body, responseObject: body, annotations: {} };
}

async function read(value) {
  const file = join(scratch({ log: jsonLines([value]) }), 'log');
  for await (const record of readRecords(file, { abridge: withoutUpdateBody })) return record.value;
}

test.each([
  ['text that is not ASCII', { note: 'é 日本' }],
  ['the key in a string', { note: ',"responseObject":{' }],
  ['the key in its body', { a: 1, responseObject: { b: 2 } }],
])('an update with %s is read without its request', async (_, body) => {
  const { requestObject: _request, ...rest } = event('update', body);
  expect(await read(event('update', body))).toEqual(rest);
});

test.each([
  ['a patch', event('patch', { a: 1 })],
  ['an update with no response', { ...event('update', { a: 1, responseObject: {} }), responseObject: undefined }],
])('%s is read whole', async (_, value) => {
  expect(await read(value)).toEqual(value);
});
