// The linter on recorded and real CRDs. A real API server confirms each witness.
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { ControlPlane, CRDS } from '../../scripts/control-plane.js';
import { corpusCrdFiles } from '../../scripts/corpus-crds.js';
import { sharedPath } from '../../scripts/shared.js';
import { compareCrds } from '../../src/commands/lint/compat/compare.js';
import { lintCrd } from '../../src/commands/lint/index.js';
import { Random, Solver } from '../../src/engine/analysis/index.js';
import { parseJson, stringifyJson } from '../../src/model/index.js';
import { readObjects } from '../../src/sources/files/index.js';
import { confirm } from '../lint/confirm.js';
import { tighten } from '../lint/tighten.js';
import { scratch, statusgate } from '../support/cli.js';

const SEED = Number(process.env.TIGHTEN_SEED ?? 1);
const AT_ONCE = 6;
const files = corpusCrdFiles();
const crds = files.flatMap((file) => readObjects(file));
const refusals = (crd) => lintCrd(crd).filter(({ check }) => check.startsWith('server/'));

let plane: ControlPlane;
beforeAll(async () => {
  plane = await ControlPlane.start();
});
afterAll(() => plane?.stop());

test('a server/ finding is at exactly the fields at which the server refused', () => {
  const cases = readFileSync(sharedPath('corpus/crd-lint.jsonl'), 'utf8').trim().split('\n').map(parseJson);
  expect(cases.length).toBeGreaterThan(300);
  // Which of several equally dear rules the server blames for a total varies from run to run.
  const fields = (list) => {
    const blamed = list.filter(({ message }) => message.includes('contributed to'));
    const others = new Set(list.filter((one) => !blamed.includes(one)).map(({ field }) => field));
    return [...[...others].sort(), blamed.filter(({ field }) => !others.has(field)).length];
  };
  for (const { id, crd, accepted, causes } of cases) {
    const found = refusals(crd);
    expect.soft([id, found.length === 0, fields(found)]).toEqual([id, accepted, fields(causes)]);
  }
});

test('a corpus CRD has a server/ finding only if the server refuses it', async () => {
  expect(crds.length).toBeGreaterThan(200);
  for (const crd of crds) {
    if (refusals(crd).length === 0) continue;
    const answer = await plane.api('POST', `${CRDS}?dryRun=All`, stringifyJson(crd));
    expect.soft(answer.ok, crd.metadata.name).toBe(false);
  }
});

test('the built-in policies fit the real CRDs of their kinds', async () => {
  const { status, stdout } = await statusgate(['lint', 'policies', ...files, '--format', 'json']);
  expect(JSON.parse(stdout).findings.filter(({ check }) => check.startsWith('policy/'))).toEqual([]);
  expect(status).toBe(0);
});

test("the rules on KubeAPIServer's node statuses get a two-targets witness and a lower-revision witness", async () => {
  const file = files.find((one) => one.endsWith('kubeapiservers-Default.crd.yaml'));
  const [stock] = readObjects(file);
  const base = structuredClone(stock);
  const { properties } = base.spec.versions[0].schema.openAPIV3Schema.properties.status;
  properties.nodeStatuses = JSON.parse(JSON.stringify(properties.nodeStatuses), (key, value) =>
    key === 'x-kubernetes-validations' ? undefined : value,
  );
  const { status, stdout } = await statusgate([
    'lint',
    file,
    '--base',
    scratch({ 'base.json': base }),
    '--format',
    'json',
  ]);
  expect(status).toBe(1);
  const witnesses = JSON.parse(stdout).findings.map(({ witness }) => witness);
  const nodes = (object) => object?.status?.nodeStatuses ?? [];
  const twoTargets = witnesses.find((witness) => nodes(witness.new).filter((node) => node.targetRevision).length === 2);
  const lower = witnesses.find(
    (witness) => nodes(witness.new)[0].currentRevision < nodes(witness.old)[0]?.currentRevision,
  );
  const [first, second] = await Promise.all([twoTargets, lower].map((witness) => confirm(plane, base, stock, witness)));
  expect(first.message).toContain('no more than 1 node status may have a nonzero targetRevision');
  expect(second.message).toContain('must only increase');
});

test('at least 90 of 100 seeded tightenings get a witness, and the server confirms every one', async () => {
  const random = new Random(SEED);
  const solver = new Solver();
  onTestFinished(() => solver.close());
  const found = [];
  for (let count = 0; count < 100; count++) {
    const { base, next, what } = tighten(crds, random);
    const { diagnostics } = compareCrds({ value: base }, { value: next }, solver);
    const witness = diagnostics.find((finding) => finding.witness)?.witness;
    if (witness) found.push({ base, next, what, witness });
    // The server's connections must be served now and then, or they go stale.
    await new Promise(setImmediate);
  }
  console.log(`${found.length} of 100 tightenings have a witness`);
  expect(found.length).toBeGreaterThanOrEqual(90);
  const work = async () => {
    for (let one = found.pop(); one; one = found.pop()) {
      const refusal = await confirm(plane, one.base, one.next, one.witness).catch((error) => error);
      expect.soft(refusal, one.what).toMatchObject({ reason: 'Invalid' });
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
}, 900_000);
