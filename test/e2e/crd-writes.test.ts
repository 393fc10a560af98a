// Generated schemas, rules and writes, judged by a real API server and by us.
// DIFFERENTIAL_CASES and DIFFERENTIAL_SEED set the size and the seed; DIFFERENTIAL_LOG names a file for disagreements.
import { appendFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ControlPlane, CRDS, collectionOf } from '../../scripts/control-plane.js';
import { analyzeCrd, compileCrd } from '../../src/engine/crd/index.js';
import { canonicalJson, parseJson } from '../../src/model/index.js';
import { Dice, runSettings } from '../crd/random/dice.js';
import { Schemas } from '../crd/random/schemas.js';
import { Values } from '../crd/random/values.js';
import { array, causeLines, object, rules, widget, widgetCrd } from '../crd/widget.js';

const { cases, seed } = runSettings(1000);
const STORED_PER_CRD = 10;
// The server holds creates back for two seconds while a CRD is new, so several CRDs are used at once.
const CRDS_AT_ONCE = 8;
const WRITES_PER_STORED = 5;

let plane: ControlPlane;
beforeAll(async () => {
  plane = await ControlPlane.start();
});
afterAll(() => plane?.stop());

/** Removes the defaults and rules that would get the CRD refused. */
function repair(crd) {
  for (let [cause] = analyzeCrd(crd).causes; cause; [cause] = analyzeCrd(crd).causes) {
    const rule = cause.keys.lastIndexOf('x-kubernetes-validations');
    const end = rule >= 0 ? rule + 1 : cause.keys.lastIndexOf('default');
    if (end < 0) throw new Error(`generated a CRD that is beyond repair: ${cause.field}: ${cause.message}`);
    const holder = cause.keys.slice(0, end).reduce((value, key) => value[key], crd);
    if (cause.kind.startsWith('message')) delete holder[cause.keys[end]].messageExpression;
    else if (rule >= 0) holder.splice(cause.keys[end], 1);
    else delete holder.default;
  }
  return crd;
}

/** Version v0 takes anything, which is how an object that v1 would refuse gets stored. */
function withLooseVersion(crd, storage = false) {
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  crd.spec.versions[0].storage = !storage;
  crd.spec.versions.push({ name: 'v0', served: true, storage, schema });
  return crd;
}

function generateCrd(dice, group) {
  const ruleShare = dice.pick([0.03, 0.1, 0.2, 0.5]);
  const schemas = new Schemas(dice, dice.pick([0, 0.03, 0.1, 0.25]), 1, ruleShare);
  const part = () => schemas.withRules(schemas.object(dice.between(1, 3)), true, ruleShare * 2);
  const { properties, ...root } = schemas.withRules(object({ spec: part(), status: part() }), true, ruleShare);
  // Comparing whole objects would compare their managedFields too.
  root['x-kubernetes-validations'] &&= root['x-kubernetes-validations'].filter(
    ({ rule }) => !/self [=!]= oldSelf/.test(rule),
  );
  if (dice.chance(0.2)) properties.status.default = {};
  const scale = { specReplicasPath: '.spec.a', statusReplicasPath: '.status.b.a', labelSelectorPath: '.status.c' };
  const subresources = { ...dice.some(0.75, { status: {} }), ...dice.some(0.1, { scale }) };
  const version = { subresources, ...dice.some(0.1, { deprecated: true }) };
  const crd = withLooseVersion(widgetCrd(properties, { root, version, group }), dice.chance(0.1));
  if (dice.chance(0.2)) crd.spec.scope = 'Cluster';
  return repair(crd);
}

function withoutServerFields({ metadata, ...fields }) {
  const { uid: _uid, resourceVersion: _version, creationTimestamp: _time, managedFields: _managed, ...kept } = metadata;
  return { ...fields, metadata: kept };
}

const unquote = (warning) => warning.replace(/^299 - "(.*)"$/s, '$1').replace(/\\(.)/g, '$1');

/** Of several values that cannot be decoded, the server names one at random. */
const refusal = (message) => ({ refused: message.replace(/(cannot be handled as a Widget).*/s, '$1') });

function theirs(answer) {
  const body = parseJson(answer.text);
  const warnings = answer.warnings.map((warning) => unquote(Buffer.from(warning, 'latin1').toString())).sort();
  if (answer.ok) return { object: withoutServerFields(body), warnings };
  if (answer.status !== 422) return refusal(body.message);
  const { causes } = body.details;
  return { causes: causeLines(causes), warnings, message: causes.length === 1 ? body.message : body.message.length };
}

function ours({ allowed, object, warnings, causes, message }) {
  if (allowed) return { object: withoutServerFields(object), warnings: warnings.toSorted() };
  if (causes[0].reason === 'BadRequest') return refusal(message);
  return {
    causes: causeLines(causes),
    warnings: warnings.toSorted(),
    message: causes.length === 1 ? message : message.length,
  };
}

class Comparison {
  readonly disagreements = [];
  /** The writes that agreed only when asked again. */
  retried = 0;
  readonly seen = { compared: 0, allowed: 0, refused: 0, byRule: 0, ratcheted: 0, toStatus: 0 };

  async install(crd) {
    const path = await plane.installCrd(crd);
    return { crd, path, loose: collectionOf(crd, 'v0'), compiled: compileCrd(crd) };
  }

  /** Stores an object without validation. Undefined if the server cannot read it as v1. */
  async store({ loose, path, crd, compiled }, fields) {
    const old = { ...fields, apiVersion: `${crd.spec.group}/v0` };
    const answer = await plane.api('POST', loose, canonicalJson(old));
    if (answer.ok && (await plane.api('GET', `${path}/${old.metadata.name}`)).ok) {
      return { old, resourceVersion: answer.body.metadata.resourceVersion };
    }
    expect(() => compiled.admit({ object: { ...old, apiVersion: `${crd.spec.group}/v1` }, oldObject: old })).toThrow(
      'cannot be converted',
    );
    return undefined;
  }

  async write({ crd, path, compiled }, sent, stored, subresource) {
    const { old: oldObject, resourceVersion } = stored ?? {};
    const object = { ...sent, metadata: { ...sent.metadata, resourceVersion } };
    const url = stored ? `${path}/${oldObject.metadata.name}${subresource ? `/${subresource}` : ''}` : path;
    const ask = async () =>
      theirs(await plane.api(stored ? 'PUT' : 'POST', `${url}?dryRun=All`, canonicalJson(object)));
    const evaluations = [];
    const admission = compiled.admit({ object, oldObject, subresource }, (one) => evaluations.push(one));
    const statusgate = ours(admission);
    let server = await ask();
    const agrees = () => canonicalJson(server) === canonicalJson(statusgate);
    // The server walks maps in random order, so it can have several answers. Ours must be one of them.
    const first = server;
    for (let tries = 0; tries < 400 && !agrees(); tries++) server = await ask();
    if (server !== first && agrees()) this.retried++;
    this.seen.compared++;
    this.seen[server.object ? 'allowed' : 'refused']++;
    if (evaluations.some(({ outcome }) => outcome !== 'passed')) this.seen.byRule++;
    if (evaluations.some(({ ratcheted }) => ratcheted)) this.seen.ratcheted++;
    if (subresource) this.seen.toStatus++;
    if (agrees()) return admission;
    const disagreement = { server, statusgate, object, oldObject, subresource };
    this.disagreements.push(disagreement);
    if (process.env.DIFFERENTIAL_LOG)
      appendFileSync(process.env.DIFFERENTIAL_LOG, `${canonicalJson({ ...disagreement, crd })}\n`);
    return admission;
  }
}

async function exercise(comparison, installed, dice, name) {
  const { group, versions } = installed.crd.spec;
  const { spec, status } = versions[0].schema.openAPIV3Schema.properties;
  const values = new Values(dice, dice.pick([0, 0, 0.01, 0.05]));
  const fresh = () => dice.some(0.93, { spec: values.of(spec), status: values.of(status) });
  const named = (fields, as) => widget({ ...fields, metadata: { ...values.metadata(), name: as } }, group);
  const fields = fresh();
  const [stored] = await Promise.all([
    comparison.store(installed, widget({ ...fields, metadata: { name } }, group)),
    comparison.write(installed, named(fields, dice.chance(0.02) ? 'Not_Valid' : `${name}-new`)),
  ]);
  for (let count = 1; stored && count < WRITES_PER_STORED; count++) {
    const toStatus = versions[0].subresources.status && dice.chance(0.45);
    const next = dice.chance(0.08) ? fresh() : { ...fields };
    for (const [key, schema] of Object.entries({ spec, status })) {
      if (dice.chance((key === 'status') === Boolean(toStatus) ? 0.9 : 0.3))
        next[key] = values.changed(next[key], schema);
    }
    if (dice.chance(0.01)) next.kind = 'Gadget';
    await comparison.write(installed, named(next, name), stored, toStatus ? 'status' : undefined);
  }
}

test(`${cases} generated writes get the server's verdict, causes, warnings and stored object`, {
  timeout: 120_000 + cases * 100,
}, async () => {
  const comparison = new Comparison();
  const playRound = async (round) => {
    const dice = new Dice(seed * 1_000_003 + round);
    const installed = await comparison.install(generateCrd(dice, `r${round}.example.com`));
    const seeds = dice.several(STORED_PER_CRD, STORED_PER_CRD, () => dice.between(0, 2 ** 31));
    await Promise.all(seeds.map((one, index) => exercise(comparison, installed, new Dice(one), `w${index}`)));
    await plane.api('DELETE', `${CRDS}/${installed.crd.metadata.name}`);
  };
  for (let first = 0; comparison.seen.compared < cases; first += CRDS_AT_ONCE) {
    await Promise.all(Array.from({ length: CRDS_AT_ONCE }, (_, index) => playRound(first + index)));
  }
  console.info(
    `seed ${seed}:`,
    comparison.seen,
    `${comparison.retried} retried, ${comparison.disagreements.length} disagreements`,
  );
  expect(comparison.retried).toBeLessThan(comparison.seen.compared / 50);
  expect(comparison.disagreements.slice(0, 3)).toEqual([]);
  for (const [kind, count] of Object.entries(comparison.seen)) expect(count, kind).toBeGreaterThan(cases / 100);
});

test('the run-time cost limits stop rules where the server stops them', async () => {
  const comparison = new Comparison();
  const spec = object({
    grid: array({ type: 'integer' }, { maxItems: 1000, ...rules('self.all(x, self.all(y, x == y))', 'false') }),
    many: array(
      array({ type: 'integer' }, { maxItems: 400, ...rules(...Array(2).fill('self.all(x, self.all(y, x == y))')) }),
      { maxItems: 10 },
    ),
    worded: array(
      { type: 'integer' },
      {
        maxItems: 1000,
        ...rules({ rule: 'false', messageExpression: "self.all(x, self.all(y, x == y)) ? 'a' : 'b'" }, 'false'),
      },
    ),
  });
  const group = 'cost.example.com';
  const installed = await comparison.install(withLooseVersion(widgetCrd({ spec }, { group })));
  const zeros = (length) => Array(length).fill(0);
  const write = async (fields) => (await comparison.write(installed, widget({ spec: fields }, group))).message;
  expect(await write({ grid: zeros(300) })).toContain('failed rule: false');
  expect(await write({ grid: zeros(500) })).toContain('call cost exceeds limit for rule');
  expect(await write({ worded: zeros(500) })).toContain('call cost exceeds limit for messageExpression');
  expect(await write({ many: Array(10).fill(zeros(400)) })).toContain('running out of cost budget');
  expect(comparison.disagreements).toEqual([]);
});

test('metadata that does not decode is refused in the same words', async () => {
  const group = 'metadata.example.com';
  const crd = widgetCrd({}, { group });
  const path = await plane.installCrd(crd);
  const misfits = [
    { labels: [] },
    { generation: 1.5 },
    { creationTimestamp: 'x' },
    { ownerReferences: [{ uid: 1 }] },
    { finalizers: [true] },
  ];
  await Promise.all(
    ['text', ...misfits].map(async (metadata) => {
      const object = widget({ metadata }, group);
      const { status, body } = await plane.api('POST', path, object);
      expect([status, body.message]).toEqual([400, compileCrd(crd).admit({ object }).message]);
    }),
  );
});

test('a write to /scale is judged as a change to the object', async () => {
  const group = 'scale.example.com';
  const scale = { specReplicasPath: '.spec.replicas', statusReplicasPath: '.status.replicas' };
  const spec = object({ replicas: { type: 'integer', maximum: 9, ...rules('self >= oldSelf') } });
  const crd = widgetCrd({ spec }, { group, version: { subresources: { scale } } });
  const path = await plane.installCrd(crd);
  const { body: oldObject } = await plane.api('POST', path, widget({ spec: { replicas: 3 } }, group));
  for (const replicas of [-1, 2, 4, 10]) {
    const object = { apiVersion: 'autoscaling/v1', kind: 'Scale', metadata: { name: 'w' }, spec: { replicas } };
    const answer = await plane.api('PUT', `${path}/w/scale?dryRun=All`, object);
    const { allowed, causes } = compileCrd(crd).admit({ object, oldObject, subresource: 'scale' });
    expect([allowed, causeLines(causes)]).toEqual([answer.ok, causeLines(answer.body.details?.causes)]);
    expect(allowed).toBe(replicas === 4);
  }
});
