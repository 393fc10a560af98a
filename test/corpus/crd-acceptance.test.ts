// CRDs whose acceptance was recorded from kube-apiserver 1.34.3, and real ones that it accepts.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { sharedPath } from '../../scripts/shared.js';
import { analyzeCrd } from '../../src/engine/crd/index.js';
import { parseJson } from '../../src/model/index.js';
import { findFiles, readObjects } from '../../src/sources/files/index.js';
import { causeLines, crdCauseLines } from '../crd/widget.js';

const recorded = readFileSync(sharedPath('corpus', 'crd-lint.jsonl'), 'utf8')
  .trim()
  .split('\n')
  .map((line) => parseJson(line));

test("each recorded CRD gets the server's causes", () => {
  expect(recorded.length).toBeGreaterThan(300);
  for (const { id, crd, accepted, causes } of recorded) {
    const found = analyzeCrd(crd).causes;
    expect.soft([found.length === 0, crdCauseLines(found)], id).toEqual([accepted, crdCauseLines(causes)]);
  }
});

test('no real CRD is refused', () => {
  const files = findFiles([sharedPath('corpus', 'crds'), sharedPath('corpus', 'openshift-api')]).filter(
    (file) => !file.includes('/tests/'),
  );
  const crds = files.flatMap((file) =>
    readObjects(file)
      .filter(({ kind }) => kind === 'CustomResourceDefinition')
      .map((crd) => ({ file, crd })),
  );
  expect(crds.length).toBeGreaterThan(200);
  for (const { file, crd } of crds) expect.soft(causeLines(analyzeCrd(crd).causes), file).toEqual([]);
});

test("the CRDs on which a differential run once disagreed get the server's causes", () => {
  for (const line of readFileSync(sharedPath('cases', 'differential', 'accept.jsonl'), 'utf8')
    .trim()
    .split('\n')) {
    const { crd, server } = parseJson(line);
    expect.soft(crdCauseLines(analyzeCrd(crd).causes)).toEqual(server.causes);
  }
});
