// Verdicts recorded from the 1.36 libraries. Where they have no row, the one from 1.34.3 stands.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { sharedPath } from '../../scripts/shared.js';
import { analyzeCrd, compileCrd } from '../../src/engine/crd/index.js';
import { parseJson, sameJson } from '../../src/model/index.js';
import { readObjects } from '../../src/sources/files/index.js';
import { causeLines, crdCauseLines } from '../crd/widget.js';
import { firstSyntaxError, outcomeOf } from '../support/cel.js';

const kubeVersion = '1.36';

function rowsOf(name) {
  const lines = ['.', 'kube-1.36'].flatMap((folder) =>
    readFileSync(sharedPath('corpus', folder, name), 'utf8')
      .trim()
      .split('\n'),
  );
  const rows = [...new Map(lines.map((line) => parseJson(line)).map((row) => [row.id, row])).values()];
  expect(rows.length).toBeGreaterThan(300);
  return rows;
}

test('expressions', () => {
  const differing = rowsOf('expressions.jsonl').filter(({ rule, outcome, message }) => {
    const ours = outcomeOf(rule, undefined, {}, kubeVersion);
    return ours.outcome !== outcome || ours.message !== firstSyntaxError(message);
  });
  // docs/differences.md: Go's sort is not stable beyond 12 items.
  expect(differing.map(({ area }) => area)).toEqual(Array(3).fill('list-ext-tie-order'));
});

test('CRDs', () => {
  for (const { id, crd, accepted, causes } of rowsOf('crd-lint.jsonl')) {
    const found = analyzeCrd(crd, { kubeVersion }).causes;
    expect.soft([found.length === 0, crdCauseLines(found)], id).toEqual([accepted, crdCauseLines(causes)]);
  }
});

test('writes', () => {
  const compiled = new Map();
  const differing = [];
  for (const { crd, old, new: object, subresource, allowed, causes } of rowsOf('transitions.jsonl')) {
    const document = () => (typeof crd === 'string' ? readObjects(sharedPath('corpus', crd))[0] : crd);
    if (!compiled.has(crd)) compiled.set(crd, compileCrd(document(), { kubeVersion }));
    const admission = compiled.get(crd).admit({ object, oldObject: old, subresource });
    if (!sameJson([admission.allowed, causeLines(admission.causes)], [allowed, causeLines(causes)]))
      differing.push(object.spec);
  }
  // docs/differences.md: a whole number written `1e18` is an integer, as kubectl sends it.
  expect(differing).toEqual([{ f: 1e18 }, { f: 1e18 }]);
});
