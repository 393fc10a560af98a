import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ControlPlane, until } from '../../scripts/control-plane.js';
import { UNKNOWN } from '../../src/engine/admission/built-in/unknown.js';
import { admittedForms, checkBuiltIn } from '../../src/engine/admission/index.js';
import { builtInKind, builtInKinds, isStableVersion } from '../../src/engine/schema/index.js';
import { apiVersionOf, isBuiltIn, isObject, kindOf, profileOf, valueAt } from '../../src/model/index.js';
import { BUILT_IN_OBJECTS } from '../support/built-in-objects.js';
import { statusgate } from '../support/cli.js';
import { FILE_FORMS } from '../support/file-forms.js';
import { UNPUBLISHED_RULES } from '../support/unpublished-rules.js';

let plane: ControlPlane;
beforeAll(async () => {
  plane = await ControlPlane.start();
  await plane.api('POST', '/api/v1/namespaces/default/serviceaccounts', { metadata: { name: 'default' } });
});
afterAll(() => plane?.stop());

const rootOf = (apiVersion) => (apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`);

function create(object, query = 'dryRun=All&fieldValidation=Strict') {
  const { plural, namespaced } = builtInKind(kindOf(object));
  return plane.api(
    'POST',
    `${rootOf(object.apiVersion)}${namespaced ? '/namespaces/default' : ''}/${plural}?${query}`,
    object,
  );
}

async function validate(objects, ...flags) {
  const input = objects.map((object) => JSON.stringify(object)).join('\n');
  return JSON.parse((await statusgate(['validate', '-', '--format', 'json', ...flags], { input })).stdout);
}

/** The path of every field and item below a value. */
function pathsIn(value, keys = []) {
  const entries = Array.isArray(value) ? [...value.entries()] : Object.entries(isObject(value) ? value : {});
  return entries.flatMap(([key, member]) => [[...keys, key], ...pathsIn(member, [...keys, key])]);
}

test('the table has the kinds that the server has', async () => {
  const { groups } = (await plane.api('GET', '/apis')).body;
  const versions = groups.filter(({ name }) => isBuiltIn({ group: name })).flatMap((group) => group.versions);
  const served = [];
  for (const apiVersion of ['v1', ...versions.map(({ groupVersion }) => groupVersion)]) {
    const { resources } = (await plane.api('GET', rootOf(apiVersion))).body;
    for (const { name, verbs } of resources)
      if (!name.includes('/')) served.push(`${apiVersion}/${name} ${verbs.includes('create')}`);
  }
  const stable = builtInKinds().filter(({ version }) => isStableVersion(version));
  expect(stable.map((kind) => `${apiVersionOf(kind)}/${kind.plural} ${!kind.readOnly}`).sort()).toEqual(served.sort());
});

test.each(FILE_FORMS)('kubectl creates all of %j only if it passes', async (text, fault) => {
  const { status, stdout } = await plane.run('kubectl', ['create', '--dry-run=server', '-o', 'name', '-f', '-'], text);
  const all = text.match(/ConfigMap/g).length;
  expect(status === 0 && stdout.match(/configmap/g).length === all).toBe(!fault);
});

test('with --cluster, a namespace must exist or be among the manifests', async () => {
  const placed = (namespace, apiVersion = 'v1', kind = 'ConfigMap') => ({
    apiVersion,
    kind,
    metadata: { name: 'a', namespace },
  });
  const namespace = (name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
  const allowed = async (objects, ...flags) =>
    (await validate(objects, '--kubeconfig', plane.kubeconfig, ...flags)).results.map((one) => one.allowed);
  const role = placed('gone', 'rbac.authorization.k8s.io/v1', 'ClusterRole');
  expect((await plane.api('POST', '/api/v1/namespaces/gone/configmaps?dryRun=All', placed('gone'))).status).toBe(404);
  expect(await allowed([placed('gone'), placed(), role], '-n', 'lost')).toEqual([false, false, true]);
  expect(await allowed([placed('default'), placed(), placed('new'), namespace('new')])).toEqual([
    true,
    true,
    true,
    true,
  ]);
  // Flux may give the Namespace that name.
  expect(await allowed([placed('new'), namespace(`$\{NAME:=new}`)])).toEqual([true]);
});

test("with a field misspelt or mistyped, each verdict is the server's", async () => {
  const typeOf = (value) => (Array.isArray(value) ? 'list' : typeof value);
  const draws = fc.sample(fc.tuple(fc.nat(), fc.nat(), fc.nat()), { seed: 26, numRuns: 800, unbiased: true });
  const spoilt = draws.map(([which, where, how]) => {
    const object = JSON.parse(JSON.stringify(BUILT_IN_OBJECTS[which % BUILT_IN_OBJECTS.length]));
    const paths = pathsIn(object).filter(([first]) => first !== 'apiVersion' && first !== 'kind');
    const path = paths[where % paths.length];
    const [holder, key] = [valueAt(object, path.slice(0, -1)), path.at(-1)];
    // A label, a resource and the like may have any name, and which go together is beyond a schema.
    const isField = typeof key === 'string' && !/^(?:labels|matchLabels|limits|requests)$/.test(path.at(-2));
    if (isField && how % 2 === 0) {
      holder[how % 4 === 0 ? `${key}s` : key[0].toUpperCase() + key.slice(1)] = holder[key];
      delete holder[key];
    } else {
      const isEither = /^(?:port|targetPort|maxUnavailable|cpu|memory|storage)$/.test(key);
      const others = [true, ['a'], { a: 1 }, 1.5, ...(isEither ? [] : ['a', 7])];
      const wrong = others.filter((one) => typeOf(one) !== typeOf(holder[key]) && !(isEither && one === 1.5));
      holder[key] = wrong[(how >> 1) % wrong.length];
    }
    return object;
  });
  const objects = [...BUILT_IN_OBJECTS, ...spoilt];
  const { results, incomplete } = await validate(objects);
  expect([results.length, incomplete]).toEqual([objects.length, []]);
  const differences = [];
  for (const [index, object] of objects.entries()) {
    const { ok, body } = await create(object);
    if (ok !== results[index].allowed) differences.push([object.kind, body.message, results[index].causes]);
  }
  expect(differences).toEqual([]);
  expect(results.slice(0, BUILT_IN_OBJECTS.length).filter(({ allowed }) => !allowed)).toEqual([]);
  expect(results.filter(({ allowed }) => !allowed).length).toBeGreaterThan(700);
});

test('with a field left out or a word misspelt, nothing that the server takes is invalid', async () => {
  const objects = BUILT_IN_OBJECTS.filter((_, index) => index % 2 === 0).flatMap((whole) =>
    pathsIn(whole)
      .filter((path) => path.length > 1 && typeof path.at(-1) === 'string')
      .map((path) => {
        const object = JSON.parse(JSON.stringify(whole));
        const [holder, key] = [valueAt(object, path.slice(0, -1)), path.at(-1)];
        holder[key] = typeof holder[key] === 'string' && /^[A-Z]/.test(holder[key]) ? `${holder[key]}x` : undefined;
        return object;
      }),
  );
  const { results } = await validate(objects);
  const refused = objects.flatMap((object, index) => (results[index].allowed ? [] : [[object, results[index].causes]]));
  expect(refused.length).toBeGreaterThan(100);
  for (const [object, causes] of refused) expect((await create(object)).ok, JSON.stringify(causes)).toBe(false);
});

test("on the rules that no published schema has, each verdict is the server's", async () => {
  const finalized = BUILT_IN_OBJECTS.map((one) => ({ ...one, metadata: { ...one.metadata, finalizers: ['bare'] } }));
  const pairs = UNPUBLISHED_RULES.flatMap(([, ...pair]) => pair);
  const objects = [...pairs, ...finalized];
  const { results } = await validate(objects);
  for (const [index, object] of objects.entries()) {
    const { ok, text } = await create(object);
    if (index < pairs.length || !results[index].allowed) expect(results[index].allowed, text).toBe(ok);
  }
});

/** The server's object, with what we call unknown marked so, and its random name for the token made ours. */
function masked(theirs, ours) {
  if (ours === UNKNOWN) return UNKNOWN;
  if (Array.isArray(theirs)) return theirs.map((item, index) => masked(item, ours?.[index]));
  if (typeof theirs === 'string') return theirs.replace(/(?<=^kube-api-access-).*/, 'xxxxx');
  if (!isObject(theirs)) return theirs;
  return Object.fromEntries(Object.keys({ ...theirs, ...ours }).map((key) => [key, masked(theirs[key], ours?.[key])]));
}

test.each(BUILT_IN_OBJECTS)('policies see $kind $metadata.name as the server fills it in', async (object) => {
  const kind = builtInKind(kindOf(object));
  const [ours] = admittedForms(checkBuiltIn(object, kind, profileOf()).object, kind, profileOf(), false);
  const { body } = await create(object);
  delete body.metadata.namespace;
  expect(ours).toEqual(masked(body, ours));
});

test("--cluster uses the cluster's policies, params and kinds", async () => {
  const head = (kind) => ({ apiVersion: 'admissionregistration.k8s.io/v1', kind, metadata: { name: 'few' } });
  const resourceRules = [
    { apiGroups: ['apps'], apiVersions: ['v1'], operations: ['CREATE'], resources: ['deployments'] },
  ];
  const validations = [{ expression: 'object.spec.replicas <= int(params.data.most)', message: 'too many' }];
  const paramRef = { name: 'most', namespace: 'default', parameterNotFoundAction: 'Deny' };
  for (const object of [
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'most' }, data: { most: '0' } },
    {
      ...head('ValidatingAdmissionPolicy'),
      spec: { paramKind: { apiVersion: 'v1', kind: 'ConfigMap' }, matchConstraints: { resourceRules }, validations },
    },
    { ...head('ValidatingAdmissionPolicyBinding'), spec: { policyName: 'few', validationActions: ['Deny'], paramRef } },
  ])
    expect((await create(object, '')).ok).toBe(true);
  const [one, none] = BUILT_IN_OBJECTS.filter(({ kind }) => kind === 'Deployment');
  await until('the policy denies', async () => (await create(one)).text.includes('too many'));
  const off = { apiVersion: 'resource.k8s.io/v1beta2', kind: 'DeviceClass', metadata: { name: 'a' } };
  const { results, incomplete } = await validate([one, none, off], '--kubeconfig', plane.kubeconfig);
  expect([incomplete, ...results.map(({ causes }) => causes[0]?.message)]).toEqual([
    [],
    expect.stringContaining('denied request: too many'),
    undefined,
    expect.stringContaining('the cluster has no kind DeviceClass in resource.k8s.io/v1beta2'),
  ]);
});
