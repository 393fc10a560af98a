// Writes whose verdicts were recorded from kube-apiserver 1.34.3.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { sharedPath } from '../../scripts/shared.js';
import { compileCrd } from '../../src/engine/crd/index.js';
import { parseJson } from '../../src/model/index.js';
import { readObjects } from '../../src/sources/files/index.js';
import { causeLines } from '../crd/widget.js';

const recorded = readFileSync(sharedPath('corpus', 'transitions.jsonl'), 'utf8')
  .trim()
  .split('\n')
  .map((line) => parseJson(line));

test.each([...new Set(recorded.map(({ crd }) => crd))])('the verdicts and causes for %s', (file) => {
  const crd = compileCrd(readObjects(sharedPath('corpus', file))[0]);
  for (const { id, old, new: object, subresource, allowed, causes } of recorded.filter((line) => line.crd === file)) {
    const admission = crd.admit({ object, oldObject: old, subresource });
    expect.soft([admission.allowed, causeLines(admission.causes)], id).toEqual([allowed, causeLines(causes)]);
  }
});
