// Random policies on random CRDs: each write, by each route, gets from a real API server the verdict that `check` gives.
// DIFFERENTIAL_CASES and DIFFERENTIAL_SEED set the size and the seed; DIFFERENTIAL_LOG names a file for disagreements.
import { appendFileSync } from 'node:fs';
import { devNull } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { ControlPlane, CRDS, until } from '../../scripts/control-plane.js';
import { WebhookProcess } from '../../scripts/webhook-process.js';
import { valueAt } from '../../src/model/index.js';
import { readDocuments } from '../../src/sources/files/index.js';
import { Dice, runSettings } from '../crd/random/dice.js';
import { compile, NOW, policyDocument } from '../policy/widgets.js';
import { ROOT, scratch, statusgate } from '../support/cli.js';
import { applyExport } from '../support/exported.js';
import {
  convert,
  hasStatus,
  NAMESPACES,
  randomChange,
  randomCrd,
  randomObject,
  randomPolicy,
} from '../support/random-policies.js';
import { MERGE, succeeds } from '../support/rollout.js';
import { WebhookTap } from '../support/webhook-tap.js';

const { cases, seed } = runSettings(6);
const OBJECTS_PER_KIND = 4;
const CONFIGURATIONS = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations';
const POLICIES = '/apis/statusgate.dev/v1/statuspolicies';
const APPLY = 'application/apply-patch+yaml';

let plane: ControlPlane;
let tap: WebhookTap;
const installed = new Map();
const totals = { allowed: 0, denied: 0, warned: 0, unguarded: 0 };
const serve = (...flags) => WebhookProcess.start([`--cert-dir=${join(plane.dir, 'webhook')}`, '--no-events', ...flags]);

beforeAll(async () => {
  plane = await ControlPlane.start();
  await (await serve()).stop();
  const toVersion = (object, version) => convert(installed.get(object.kind), object, version);
  tap = await new WebhookTap(join(plane.dir, 'webhook'), toVersion).start();
  for (const { value } of readDocuments(join(ROOT, 'charts/statusgate/files/crds.yaml'))) await plane.installCrd(value);
  for (const namespace of NAMESPACES) await succeeds(plane.api('POST', '/api/v1/namespaces', namespace));
});
afterAll(async () => {
  await plane?.stop();
  tap?.stop();
});

function install(crd) {
  installed.set(crd.spec.names.kind, crd);
  return plane.installCrd(crd);
}

/** Each is `[method, body, content type, query]`, for an object as it should become. */
const VERBS = {
  create: (object) => ['POST', object],
  update: (object) => ['PUT', object],
  'merge patch': (object, old) => ['PATCH', mergePatch(old, object), MERGE],
  'JSON patch': (object, old) => [
    'PATCH',
    [
      { op: 'add', path: '/metadata/labels', value: object.metadata.labels },
      { op: 'add', path: '/spec', value: object.spec },
      ...(object.status ? [{ op: 'add', path: '/status', value: object.status }] : []),
      ...(old.status && !object.status ? [{ op: 'remove', path: '/status' }] : []),
    ],
    'application/json-patch+json',
  ],
  // Each has a manager of its own: pruning a manager's old fields can leave no metadata, and then conversion fails.
  apply: ({ metadata: { name, namespace, labels, resourceVersion = 0 }, ...rest }) => [
    'PATCH',
    { ...rest, metadata: { name, namespace, labels } },
    APPLY,
    `fieldManager=applier-${resourceVersion}&force=true`,
  ],
};

function mergePatch(old, value) {
  if (![old, value].every((side) => side?.constructor === Object)) return value ?? null;
  return Object.fromEntries(Object.keys({ ...old, ...value }).map((key) => [key, mergePatch(old[key], value[key])]));
}

/** Sends a write, again after a 429 as client-go does. `wanted` and `old` may be in any version. */
function send({ crd, version, subresource, verb }, wanted, old, dryRun) {
  const { group, names } = crd.spec;
  const { name, namespace } = wanted.metadata;
  const [object, before] = [wanted, old].map((side) => side && convert(crd, side, version.name));
  const [method, body, type, query = ''] = VERBS[verb](object, before);
  const place = [namespace && `namespaces/${namespace}`, names.plural, method !== 'POST' && name, subresource];
  const path = `/apis/${group}/${version.name}/${place.filter(Boolean).join('/')}?${query}${dryRun ? '&dryRun=All' : ''}`;
  return until('the write is judged', async () => {
    const answer = await plane.api(method, path, body, type);
    return answer.status !== 429 && answer;
  });
}

/** What `check` says of a write under one policy, and whether the write touches what that policy guards. */
function offline({ document: { spec }, set, fits }, { crd, version, subresource }, stored, old, fitted) {
  const { group, names, versions } = crd.spec;
  const match = spec.match.find(
    (entry) =>
      [group, '*'].includes(entry.group) &&
      [names.kind, '*'].includes(entry.kind) &&
      versions.some(({ name }) => name === (entry.version ?? name)),
  );
  if (!match) return { violations: [], guarded: false };
  const wanted = match.version ?? fits ?? version.name;
  // The server converts a write to /status only to a version that has it too. `serve` must then say what it misses.
  const converts = subresource === '' || versions.some((one) => one.name === wanted && hasStatus(one));
  const typed = match.subresource !== '' && match.group !== '*' && match.kind !== '*';
  if (!converts && match.version && !typed) return { violations: [], guarded: false };
  const seenIn = converts ? wanted : version.name;
  const [object, oldObject] = [stored, old].map((side) => side && convert(crd, side, seenIn));
  const differs = (path) => !isDeepStrictEqual(valueAt(object, path), valueAt(oldObject, path));
  const triggers = spec.triggers?.map((trigger) => trigger.split('.'));
  const onStatus = match.subresource !== '';
  // A status is held to the policy whichever route it comes by.
  const route = onStatus && (triggers ?? [['status']]).some(differs) ? 'status' : subresource;
  const reached = route === (onStatus ? 'status' : '');
  const write = { object, oldObject, subresource: old ? route : '', context: NAMESPACES, now: NOW };
  // Where a trigger cannot be followed to its end, any change on the way to it may be sent.
  const touched = triggers?.some((path) => differs(path.slice(0, 2))) ?? reached;
  const guarded = onStatus ? touched : reached && (touched || !old);
  if (converts) return { violations: set.review(write).violations, guarded };
  const { violations, matched } = set.review({ ...write, kind: { group, kind: names.kind, version: wanted } });
  // Only a registration made from the CRDs is sure to send such a write. The last rule is the one that does not fit.
  const unfit = fits !== undefined && matched.length > 0 && differs(['status']);
  const refuses = unfit && (spec.triggers ? spec.rules : spec.rules.slice(-1)).some(({ action }) => action === 'deny');
  return {
    violations: fitted && !fits ? violations : [],
    possible: violations,
    unjudged: refuses && (fitted ? 'surely' : 'possibly'),
    guarded: guarded || (fits !== undefined && differs(['status'])),
    unreached: match.version !== undefined,
  };
}

const idOf = ({ policy, rule }) => `${policy}/${rule}`;

/** Makes one write. It gives the object as it is stored afterwards, and adds any disagreement to the scene. */
async function compareWrite(scene, route, wanted, old) {
  // The tap lets a dry run through, so the server itself says what the write would store.
  const { body: stored } = await succeeds(send(route, wanted, old, true));
  const results = scene.policies.map((policy) => offline(policy, route, stored, old, scene.fitted));
  const violations = results.flatMap((result) => result.violations);
  const [denials, warnings] = ['deny', 'warn'].map((kind) =>
    violations.filter(({ action }) => action === kind).map(idOf),
  );
  const guarded = results.some((result) => result.guarded);

  for (const [at, { unreached }] of results.entries()) if (unreached) scene.unreached.add(`p${at}`);

  const before = tap.requests.length;
  const answer = await send(route, wanted, old, false);
  // A patch may first be tried on a stale object from the server's cache, which makes it another write.
  const called = tap.requests
    .slice(before)
    .some(
      ({ object, oldObject }) =>
        object.metadata.name === wanted.metadata.name &&
        oldObject?.metadata.resourceVersion === old?.metadata.resourceVersion,
    );
  const named = answer.ok ? [] : (answer.body.message.match(/\bp\d+\/r\d+/g) ?? []);
  const broken = [...violations, ...results.flatMap(({ possible = [] }) => possible)].map(idOf);
  const unfit = answer.status === 500 && /does not fit/.test(answer.text) && results.some(({ unjudged }) => unjudged);
  const fault = [
    answer.ok && results.some(({ unjudged }) => unjudged === 'surely') && 'stored unjudged',
    answer.ok && denials.length > 0 && 'stored, though check denies it',
    !answer.ok && !unfit && broken.length === 0 && 'refused, though check allows it',
    !answer.ok &&
      !unfit &&
      (answer.status !== 422 || named.length === 0 || named.some((id) => !broken.includes(id))) &&
      'refused for another reason',
    answer.ok && warnings.some((id) => !answer.warnings.join().includes(id)) && 'a warning is missing',
    called && !guarded && 'sent to the webhook, though no guarded field changes',
  ].find(Boolean);
  if (fault) {
    const { crd, version, subresource, verb } = route;
    const brief = (object) => object && { ...object, metadata: { ...object.metadata, managedFields: undefined } };
    scene.disagreements.push({
      fault,
      write: `${verb} ${crd.spec.names.kind} ${version.name}/${subresource}`,
      withStatus: crd.spec.versions.filter(hasStatus).map(({ name }) => name),
      check: violations.map(idOf),
      server: answer.ok ? answer.warnings : answer.body.message,
      old: brief(old),
      new: brief(stored),
    });
  }
  totals[denials.length > 0 ? 'denied' : warnings.length > 0 ? 'warned' : guarded ? 'allowed' : 'unguarded']++;
  return answer.ok ? convert(route.crd, answer.body, 'v1') : old;
}

/** Creates an object, and then changes it once by each verb, on each route of each version. */
async function compareObject(scene, dice, crd, name) {
  const { versions } = crd.spec;
  let stored: object | undefined;
  for (let attempt = 0; !stored && attempt < 10; attempt++) {
    const route = { crd, version: dice.pick(versions), subresource: '', verb: dice.pick(['create', 'apply']) };
    stored = await compareWrite(scene, route, randomObject(dice, crd, name), undefined);
  }
  const routes = versions
    .flatMap((version) => (hasStatus(version) ? ['', 'status'] : ['']).map((subresource) => ({ version, subresource })))
    .flatMap((route) => ['update', 'merge patch', 'JSON patch', 'apply'].map((verb) => ({ ...route, crd, verb })));
  while (stored && routes.length > 0) {
    const [route] = routes.splice(dice.between(0, routes.length - 1), 1);
    stored = await compareWrite(scene, route, randomChange(dice, stored), stored);
  }
}

const folderOf = (objects) => scratch(Object.fromEntries(objects.map((one) => [`${one.metadata.name}.json`, one])));

/** Policy files, with the configuration that `export webhook` prints for them. */
async function serveFiles(name, documents, crds = []) {
  const flag = `--policy=${folderOf(documents)}`;
  const webhook = await serve(flag, `--kubeconfig=${plane.kubeconfig}`);
  onTestFinished(() => webhook.stop());
  const flags = [`--name=${name}`, '--failure-policy=Fail', '--timeout=30', '--format=json'];
  if (crds.length > 0) flags.push(`--crd=${folderOf(crds)}`);
  const configuration = JSON.parse(
    (await succeeds(statusgate(['export', 'webhook', flag, ...flags], { env: { KUBECONFIG: devNull } }))).stdout,
  );
  for (const entry of configuration.webhooks) entry.clientConfig = tap.clientConfig('/validate');
  await succeeds(plane.api('POST', CONFIGURATIONS, configuration));
  return webhook;
}

const entryOf = (name, path) => ({
  name,
  admissionReviewVersions: ['v1'],
  sideEffects: 'NoneOnDryRun',
  failurePolicy: 'Fail',
  timeoutSeconds: 30,
  clientConfig: tap.clientConfig(path),
});

/** Policy objects, which the replica registers by itself. */
async function serveObjects(name, documents) {
  const webhooks = [entryOf('validate.statusgate.dev', '/validate')];
  await succeeds(plane.api('POST', CONFIGURATIONS, { metadata: { name }, webhooks }));
  for (const document of documents) await succeeds(plane.api('POST', POLICIES, document));
  const webhook = await serve(
    '--cluster-policies',
    `--webhook-configuration=${name}`,
    `--kubeconfig=${plane.kubeconfig}`,
  );
  onTestFinished(() => webhook.stop());
  await until('the policies are in force', async () => {
    const conditions = (await plane.api('GET', POLICIES)).body.items.map(({ status }) => status?.conditions[0]);
    expect(conditions.filter((ready) => ready?.reason === 'SchemaMismatch')).toEqual([]);
    return conditions.every((ready) => ready?.reason === 'InForce');
  });
  return webhook;
}

/** The server loads a configuration whole, so once it calls an entry that was added last, it has the others too. */
async function untilLoaded(name) {
  const rules = [{ apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], operations: ['CREATE'] }];
  const value = { ...entryOf('probe.example.com', `/${name}`), rules };
  const patch = [{ op: 'add', path: '/webhooks/-', value }];
  await succeeds(plane.api('PATCH', `${CONFIGURATIONS}/${name}`, patch, 'application/json-patch+json'));
  await until('the configuration is loaded', async () => {
    await plane.api('POST', '/api/v1/namespaces/default/configmaps?dryRun=All', { metadata: { name } });
    return tap.probed.has(`/${name}`);
  });
}

test.each(Array.from({ length: cases }, (_, index) => index))(`case %i of seed ${seed}`, async (index) => {
  const dice = new Dice(seed * 100_003 + index);
  const name = `case${index}.example.com`;
  const crds = ['Oven', 'Kiln', 'Vat'].map((kind, at) =>
    randomCrd(dice, name, kind + index, at === 0 ? tap.clientConfig('/convert') : undefined),
  );
  const setup = ['objects', 'files', 'files and CRDs'][index % 3];
  const policies = dice
    .several(2, 6, (at) => randomPolicy(dice, `p${at}`, crds, setup === 'files'))
    .map((policy) => ({ ...policy, set: compile([policy.document]) }));
  const documents = policies.map(({ document }) => document);
  const scene = { policies, fitted: setup !== 'files', disagreements: [], unreached: new Set() };

  onTestFinished(async () => {
    tap.webhook = undefined;
    tap.requests.length = 0;
    const paths = [`${CONFIGURATIONS}/${name}`, POLICIES, ...crds.map((crd) => `${CRDS}/${crd.metadata.name}`)];
    for (const path of paths) await plane.api('DELETE', path);
  });
  await Promise.all(crds.map(install));
  const webhook = await (setup === 'objects'
    ? serveObjects(name, documents)
    : serveFiles(name, documents, setup === 'files' ? [] : crds));
  await untilLoaded(name);
  await until('the webhook is ready', () => webhook.ready());
  tap.webhook = webhook;

  // Each object has dice of its own, so the order in which the answers come changes nothing.
  const objects = crds.flatMap((crd) =>
    Array.from({ length: OBJECTS_PER_KIND }, (_, at) =>
      compareObject(scene, new Dice(dice.between(0, 2 ** 31)), crd, `${crd.spec.names.plural}-${at}`),
    ),
  );
  await Promise.all(objects);

  const { disagreements } = scene;
  const setting = { seed, index, setup, policies: documents.map(({ spec }) => spec) };
  if (process.env.DIFFERENTIAL_LOG)
    for (const one of disagreements)
      appendFileSync(process.env.DIFFERENTIAL_LOG, `${JSON.stringify({ ...one, ...setting })}\n`);
  expect(disagreements.slice(0, 3), JSON.stringify(setting)).toEqual([]);

  const unfit = policies.filter(({ fits, document }) => fits && !document.spec.match[0].version);
  for (const policy of [...scene.unreached, ...unfit.map(({ document }) => document.metadata.name)])
    await until(`serve says that ${policy} misses a version`, () =>
      webhook.logs.some((line) => line.policy === policy && line.code === 'crd-version'),
    );
});

test('the cases had writes that were allowed, denied and left alone', () => {
  console.info(`seed ${seed}, ${cases} cases: ${JSON.stringify(totals)}`);
  for (const kind of ['allowed', 'denied', 'unguarded']) expect(totals[kind], kind).toBeGreaterThan(cases);
});

test('an exported admission policy pairs items by a key that is an object', async () => {
  const crd = randomCrd(new Dice(1), 'keys.example.com', 'Route');
  const [version] = crd.spec.versions;
  version.subresources = { status: {} };
  await install(crd);
  const rules = [{ path: 'status.parents[ref].seen', rule: 'self >= oldSelf', message: 'fell' }];
  const policy = policyDocument({ match: [{ group: crd.spec.group, kind: 'Route', resource: 'routes' }], rules });
  const route = { crd, version, subresource: 'status', verb: 'apply' };
  const object = randomObject(new Dice(1), crd, 'web');
  const write = (parents, dryRun) => send(route, { ...object, status: { parents } }, undefined, dryRun);
  const [east, west] = [{ name: 'a', port: 1 }, { name: 'a' }];
  await succeeds(send({ ...route, subresource: '' }, object));
  await succeeds(
    write([
      { ref: east, seen: 5 },
      { ref: west, seen: 1 },
    ]),
  );
  onTestFinished(await applyExport(plane, ['vap', '--policy', '-'], policy));

  const lowered = () =>
    write(
      [
        { ref: west, seen: 1 },
        { ref: east, seen: 4 },
      ],
      true,
    );
  await until('the policy denies', async () => !(await lowered()).ok);
  expect((await lowered()).body.message).toMatch(/status\.parents\[ref=\{.*"port": ?1\}\]\.seen: fell/);
  await succeeds(
    write(
      [
        { ref: west, seen: 2 },
        { ref: east, seen: 5 },
      ],
      true,
    ),
  );
});

test('a write in a version that a policy does not fit is refused, unless it is judged in another', async () => {
  const name = 'shapes.example.com';
  const crd = randomCrd(new Dice(1), name, 'Shape', tap.clientConfig('/convert'));
  const [stable, beta] = crd.spec.versions.map((version) => Object.assign(version, { subresources: { status: {} } }));
  await install(crd);
  const route = { crd, version: stable, subresource: 'status', verb: 'apply' };
  const object = randomObject(new Dice(1), crd, 'one');
  const write = (version, count) => send({ ...route, version }, { ...object, status: { count } });
  await succeeds(send({ ...route, subresource: '' }, object));
  await succeeds(write(stable, 5));
  const match = { group: name, kind: 'Shape', resource: 'shapes' };
  const documents = [
    policyDocument(
      { match: [match], rules: [{ path: 'status', rule: 'self.count >= oldSelf.count' }] },
      { name: 'rises' },
    ),
    policyDocument({ match: [{ ...match, version: 'v1beta1' }], rules: [{ rule: 'true' }] }, { name: 'beta' }),
  ];
  const register = async (label, crds) => {
    tap.webhook = await serveFiles(label, documents, crds);
    await untilLoaded(label);
    onTestFinished(async () => void (await plane.api('DELETE', `${CONFIGURATIONS}/${label}`)));
  };

  await register('plain.example.com', []);
  const refused = await write(beta, 1);
  expect([refused.status, refused.body.message]).toEqual([
    500,
    expect.stringContaining('put "version: v1" in its match'),
  ]);
  expect((await write(stable, 1)).status).toBe(422);
  await succeeds(write(stable, 6));

  await succeeds(plane.api('DELETE', `${CONFIGURATIONS}/plain.example.com`));
  await register('fitted.example.com', [crd]);
  await until('a valid write is stored', async () => (await write(beta, 7)).ok);
  expect((await write(beta, 1)).status).toBe(422);
});
