import { execFileSync } from 'node:child_process';
import { devNull } from 'node:os';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { findProgram } from '../../scripts/programs.js';
import { parseJson } from '../../src/model/index.js';
import { parseObjects, stringifyYaml } from '../../src/sources/files/index.js';
import { SCALARS, STRUCTURES } from '../input/scalar-table.js';

const HEADER = 'apiVersion: example.com/v1\nkind: Sample\nmetadata: {name: sample}\n';

/** The value of `v`, as kubectl reads it. With --local it talks to no server. */
function kubectlReads(body: string): unknown {
  const args = ['label', '--local', '-f', '-', 'a=b', '-o', 'json'];
  const env = { ...process.env, KUBECONFIG: devNull };
  return parseJson(execFileSync(findProgram('kubectl'), args, { input: HEADER + body, env, encoding: 'utf8' })).v;
}

const listOf = (texts) => `v:\n${texts.map((text) => `- ${text}\n`).join('')}`;
const piece = fc.constantFrom(
  ...'0 0 1 7 8 9 _ . + - e E x o b X f 00 9007199254740993 18446744073709551615'.split(' '),
);
const numberLike = fc
  .sample(fc.array(piece, { minLength: 1, maxLength: 5 }), { seed: 3, numRuns: 4000 })
  .map((pieces) => pieces.join(''))
  .filter((text) => text !== '-');

it('kubectl reads the table of scalars as the unit tests say', () => {
  expect(kubectlReads(listOf(SCALARS.map(([text]) => text)))).toEqual(SCALARS.map(([, value]) => value));
});

it.each(STRUCTURES)('kubectl reads %j as the unit tests say', (text, value) => {
  expect(kubectlReads(text)).toEqual(value);
});

it('types thousands of number-like scalars as kubectl does', () => {
  const labelled = (values) => values.map((value, index) => [numberLike[index], value]);
  expect(labelled(parseObjects(listOf(numberLike))[0].v)).toEqual(labelled(kubectlReads(listOf(numberLike))));
});

it('writes YAML that kubectl reads back the same', () => {
  const strings = [
    ...numberLike,
    ...SCALARS.map(([text]) => text),
    '',
    ' a\n',
    'a\n\nb',
    'a: b',
    '\t',
    'é\u2028\u0085😀',
  ];
  const v = {
    strings,
    typed: SCALARS.map(([, value]) => value),
    keys: Object.fromEntries(strings.map((text) => [text, 1])),
  };
  expect(kubectlReads(stringifyYaml({ v }))).toEqual(v);
});
