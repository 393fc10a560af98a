// Holds the ValidatingAdmissionPolicy evaluator to a real API server.
import { readFileSync, writeFileSync } from 'node:fs';
import { request } from 'node:https';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { ControlPlane, until } from '../../scripts/control-plane.js';
import { admit, registryOf, vapCause } from '../../src/engine/admission/index.js';
import { compileCrd } from '../../src/engine/crd/index.js';
import { compileVaps } from '../../src/engine/vap/index.js';
import { pluralOf } from '../../src/model/index.js';
import { Dice, runSettings } from '../crd/random/dice.js';
import { binding, CRDS, custom, GROUP, NAMESPACES, PARAMS, ROLES, rule, USERS, vap } from '../vap/cluster.js';
import { BORDERLINE, randomCase } from '../vap/random.js';

const { cases: CASES, seed: SEED } = runSettings(160);
const REQUESTS = 8;
const FAILURE_KEY = 'validation.policy.admission.k8s.io/validation_failure';

let plane: ControlPlane;

function auditFlags(dir) {
  const rules = [{ level: 'Metadata', resources: [{ group: GROUP }] }];
  writeFileSync(
    join(dir, 'audit.json'),
    JSON.stringify({ apiVersion: 'audit.k8s.io/v1', kind: 'Policy', omitStages: ['RequestReceived'], rules }),
  );
  return [`--audit-policy-file=${join(dir, 'audit.json')}`, `--audit-log-path=${join(dir, 'audit.log')}`];
}

function collectionOf({ apiVersion, kind, metadata: { namespace } }) {
  return `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}${namespace ? `/namespaces/${namespace}` : ''}/${pluralOf(kind)}`;
}

async function create(object) {
  const { ok, text, body } = await plane.api('POST', collectionOf(object), object);
  if (!ok) throw new Error(text);
  return body;
}

function sendAs({ username, groups }, method, path, body) {
  const headers = {
    authorization: `Bearer ${plane.token}`,
    'content-type': 'application/json',
    'impersonate-user': username,
    'impersonate-group': groups,
  };
  return new Promise((resolve, reject) => {
    const call = request(
      `${plane.url}${path}?dryRun=All`,
      { method, headers, ca: readFileSync(plane.caFile) },
      async (response) => {
        const answer = JSON.parse(Buffer.concat(await response.toArray()).toString());
        const warnings = (response.headersDistinct.warning ?? []).map((header) =>
          JSON.parse(header.replace(/^299 - /, '')),
        );
        resolve({ ok: response.statusCode < 300, answer, warnings, id: response.headers['audit-id'] });
      },
    );
    call.on('error', reject).end(body && JSON.stringify(body));
  });
}

/** The server takes up policies, and syncs their params, some time after they are stored. */
async function untilInForce(paramKinds) {
  const match = { resourceRules: [rule()], objectSelector: { matchLabels: { case: 'last' } } };
  for (const [at, paramKind] of paramKinds.entries()) {
    await create(vap(`last-${at}`, { paramKind, matchConstraints: match, validations: [{ expression: 'false' }] }));
    const paramRef = { name: 'small', parameterNotFoundAction: 'Deny' };
    await create(binding(`last-${at}`, { paramRef, validationActions: ['Warn'] }));
  }
  const probe = custom('Widget', { name: 'probe', namespace: 'prod', labels: { case: 'last' } });
  await until('the policies are in force', async () => {
    const { warnings } = await sendAs(USERS[0], 'POST', collectionOf(probe), probe);
    return warnings.length === paramKinds.length;
  });
}

function writeOf({ verb, version, user, metadata, spec, status }, stored) {
  const oldObject = { ...stored, apiVersion: `${GROUP}/${version}` };
  const common = { userInfo: user, dryRun: true, now: Date.now() };
  const path = `${collectionOf(oldObject)}/${stored.metadata.name}`;
  if (verb === 'delete') return ['DELETE', path, { ...common, object: oldObject, operation: 'DELETE' }];
  if (verb === 'status')
    return ['PUT', `${path}/status`, { ...common, object: { ...oldObject, status }, oldObject, subresource: 'status' }];
  const object = {
    ...oldObject,
    metadata: verb === 'create' ? metadata : { ...stored.metadata, labels: metadata.labels },
    spec,
  };
  return verb === 'create'
    ? ['POST', collectionOf(object), { ...common, object }]
    : ['PUT', path, { ...common, object, oldObject, subresource: '' }];
}

beforeAll(async () => {
  plane = await ControlPlane.start({ flags: auditFlags });
  await Promise.all(CRDS.map((crd) => plane.installCrd(crd)));
  for (const object of [...NAMESPACES, ...PARAMS, ...ROLES]) await create(object);
});
afterAll(() => plane?.stop());

it('refuses the policies and bindings that the server refuses, for the same expressions', async () => {
  const wrong = [];
  let refused = 0;
  for (const value of BORDERLINE) {
    const { ok, body } = await plane.api('POST', `${collectionOf(value)}?dryRun=All&fieldValidation=Strict`, value);
    let problems = [];
    try {
      compileVaps([{ value }]);
    } catch (error) {
      problems = error.diagnostics;
    }
    refused += Number(!ok);
    const inOtherWords = problems.some(({ code, message }) => code !== 'shape' && !body.message?.includes(message));
    if (ok !== (problems.length === 0) || inOtherWords)
      wrong.push({
        spec: JSON.stringify(value.spec),
        server: body.message,
        ours: problems.map(({ message }) => message),
      });
  }
  expect(wrong).toEqual([]);
  expect(Math.min(refused, BORDERLINE.length - refused)).toBeGreaterThan(25);
});

it(`gives the server's verdict, message, warnings and audit annotations (seed ${SEED})`, async () => {
  const dice = new Dice(SEED);
  const cases = JSON.parse(
    JSON.stringify(Array.from({ length: CASES }, (_, index) => randomCase(dice, index, REQUESTS))),
  );
  for (const one of cases) one.stored = await create(one.stored);
  for (const { policy, bindings } of cases) for (const object of [policy, ...bindings]) await create(object);
  await untilInForce(
    PARAMS.filter(({ metadata }) => metadata.labels.set === 'a' && metadata.name === 'small').map(
      ({ apiVersion, kind }) => ({ apiVersion, kind }),
    ),
  );

  const crds = registryOf(CRDS.map((crd) => compileCrd(crd)));
  const judged = [];
  for (const { policy, bindings, stored, requests } of cases) {
    const vaps = compileVaps([policy, ...bindings, ...NAMESPACES, ...PARAMS, ...ROLES].map((value) => ({ value })));
    for (const one of requests) {
      const [method, path, write] = writeOf(one, stored);
      const server = await sendAs(one.user, method, path, method === 'DELETE' ? undefined : write.object);
      judged.push({
        policy,
        bindings,
        request: one,
        server,
        result: admit({ crds, vaps }, write, { explainSkips: true }).result,
      });
    }
  }
  const log = await until('the audit log has the last request', () => {
    const text = readFileSync(join(plane.dir, 'audit.log'), 'utf8');
    return (
      text.includes(judged.at(-1).server.id) &&
      text
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line))
    );
  });
  const audited = new Map(log.map(({ auditID, annotations }) => [auditID, annotations]));

  const wrong = judged.flatMap(({ policy, bindings, request: sent, server, result }) => {
    const withAction = (wanted) => result.violations.filter(({ action }) => action === wanted);
    const denials = withAction('deny').map(vapCause);
    const annotations = audited.get(server.id);
    const [failure] = JSON.parse(annotations[FAILURE_KEY] ?? '[]');
    // The server takes bindings and params in no fixed order, and reports the first failure.
    const ordered = bindings.length === 1 && !bindings[0].spec.paramRef?.selector;
    const firstOf = (ours, its) => (!ordered && ours.includes(its) ? its : ours[0]);
    const parts = (text) => text?.split(', ').sort();
    const denial = server.answer.details?.causes?.[0].message;
    const theirs = {
      allowed: server.ok,
      denial,
      forbidden: ordered && server.answer.reason === 'Forbidden',
      warnings: server.warnings.toSorted(),
      audit: failure?.message,
      noted: parts(annotations[`${policy.metadata.name}/noted`]),
    };
    const ours = {
      allowed: result.allowed,
      denial: firstOf(
        denials.map(({ message }) => message),
        denial,
      ),
      forbidden: ordered && denials[0]?.reason === 'FieldValueForbidden',
      warnings: [...new Set(withAction('warn').map((one) => vapCause(one).message))].sort(),
      audit: firstOf(
        withAction('audit').map(({ message }) => message),
        failure?.message,
      ),
      noted: parts(result.auditAnnotations?.[`${policy.metadata.name}/noted`]),
    };
    return JSON.stringify(ours) === JSON.stringify(theirs)
      ? []
      : JSON.stringify({ theirs, ours, sent, spec: policy.spec, bindings: bindings.map(({ spec }) => spec) });
  });
  if (process.env.DIFFERENTIAL_LOG) writeFileSync(process.env.DIFFERENTIAL_LOG, wrong.join('\n'));
  expect(wrong.slice(0, 3), `${wrong.length} of ${judged.length} differ`).toEqual([]);

  // Each feature must have decided some request.
  const all = JSON.stringify(judged.map(({ result }) => result));
  const features = [
    'for the binding',
    'no resource rule covers',
    'an excludeResourceRules entry',
    "the object's labels do not match",
    'the labels of the namespace',
    'its match condition',
    'finds no params',
    'no params found',
    'params.spec',
    'namespaceObject.',
    'authorizer.',
    'composited variable',
    'ignores an error',
    'actual cost limit exceeded',
    'running out of cost budget',
    ...['deny', 'warn', 'audit'].map((action) => `"action":"${action}"`),
    'auditAnnotations":{',
  ];
  expect(features.filter((feature) => !all.includes(feature))).toEqual([]);
});
