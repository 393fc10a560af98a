// Generated CRDs, judged by a real API server and by us.
// DIFFERENTIAL_CASES and DIFFERENTIAL_SEED set the size and the seed; DIFFERENTIAL_LOG names a file for disagreements.
import { appendFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ControlPlane, CRDS } from '../../scripts/control-plane.js';
import { analyzeCrd, RULE_COST_LIMIT } from '../../src/engine/crd/index.js';
import { canonicalJson } from '../../src/model/index.js';
import { Dice, runSettings } from '../crd/random/dice.js';
import { makeMistake } from '../crd/random/mistakes.js';
import { Schemas } from '../crd/random/schemas.js';
import { array, crdCauseLines, widgetCrd } from '../crd/widget.js';

const { cases, seed } = runSettings(300);
const timeout = 120_000 + cases * 200;

let plane: ControlPlane;
beforeAll(async () => {
  plane = await ControlPlane.start();
});
afterAll(() => plane?.stop());

/** Returns our causes, having added to `disagreements` if they are not the server's. */
async function compare(crd, disagreements) {
  const { causes } = analyzeCrd(crd);
  const answer = await plane.api('POST', `${CRDS}?dryRun=All`, canonicalJson(crd)).catch((error) => {
    // A path that leads off the schema can make the server panic and drop the request. We must refuse that CRD.
    if (causes.length === 0 || error.code !== 'ECONNRESET') throw error;
  });
  if (answer === undefined) return causes;
  const server =
    answer.ok || answer.status === 422 ? crdCauseLines(answer.body.details?.causes) : [`HTTP ${answer.status}`];
  const statusgate = causes[0]?.reason === 'BadRequest' ? ['HTTP 400'] : crdCauseLines(causes);
  if (canonicalJson(server) !== canonicalJson(statusgate)) {
    const disagreement = { server: { causes: server }, statusgate: { causes: statusgate }, crd };
    disagreements.push(disagreement);
    if (process.env.DIFFERENTIAL_LOG) appendFileSync(process.env.DIFFERENTIAL_LOG, `${canonicalJson(disagreement)}\n`);
  }
  return causes;
}

test(`${cases} generated rules cross the cost limit at the same size as on the server`, { timeout }, async () => {
  const disagreements = [];
  let boundaries = 0;
  for (let round = 0; round < cases; round++) {
    const dice = new Dice(seed * 1_000_003 + round);
    const schemas = new Schemas(dice, 0.05, dice.pick([1, 1, 0.7]));
    const schema = JSON.parse(canonicalJson(schemas.any(dice.between(0, 2))), (key, value) =>
      key === 'default' || key === 'x-kubernetes-validations' ? undefined : value,
    );
    const items = schemas.withRules(schema, dice.chance(0.3), 1);
    items['x-kubernetes-validations']?.splice(1);
    const repeated = (maxProperties) =>
      widgetCrd({ spec: { type: 'object', additionalProperties: items, maxProperties } });
    const cost = analyzeCrd(repeated(1)).rules[0]?.cost;
    if (!cost || cost > RULE_COST_LIMIT) {
      await compare(repeated(1), disagreements);
      continue;
    }
    const most = Number(RULE_COST_LIMIT / cost);
    const tooDear = async (crd) => (await compare(crd, disagreements)).some(({ kind }) => kind === 'rule-cost');
    expect([await tooDear(repeated(most)), await tooDear(repeated(most + 1))]).toEqual([false, true]);
    if (dice.chance(0.3)) await compare(widgetCrd({ spec: array(items) }), disagreements);
    boundaries++;
  }
  console.info(`seed ${seed}: ${boundaries} boundaries, ${disagreements.length} disagreements`);
  expect(disagreements.slice(0, 3)).toEqual([]);
  expect(boundaries).toBeGreaterThan(cases / 2);
});

test(`${cases * 2} CRDs with generated mistakes get the server's causes`, { timeout }, async () => {
  const disagreements = [];
  const kinds = new Set();
  let accepted = 0;
  for (let round = 0; round < cases * 2; round++) {
    const dice = new Dice(seed * 2_000_003 + round);
    const crd = widgetCrd({ spec: new Schemas(dice, 0.05, 0.9).object(dice.between(1, 2)) });
    dice.several(0, 3, () => makeMistake(dice, crd));
    const causes = await compare(crd, disagreements);
    if (causes.length === 0) accepted++;
    for (const { kind } of causes) kinds.add(kind);
  }
  console.info(
    `seed ${seed}: ${accepted} accepted, ${kinds.size} kinds of cause, ${disagreements.length} disagreements`,
  );
  expect(disagreements.slice(0, 3)).toEqual([]);
  expect(accepted).toBeGreaterThan(cases / 10);
  expect(kinds.size).toBeGreaterThan(20);
});
