// What `gate` and `scan` list, on a server that has Widgets in v2 and v1.
import { expect, test } from 'vitest';
import { scratch, statusgate } from '../support/cli.js';
import { usePatientCommands } from '../support/clock.js';
import { failure, fakeApi } from '../support/fake-api.js';

usePatientCommands();

const versions = ['v2', 'v1'];
const resources = [{ resource: 'widgets', responseKind: { kind: 'Widget' }, scope: 'Cluster', verbs: ['list'] }];
const answers = {
  '/api': { items: [] },
  '/apis': { items: [{ metadata: { name: 'a.io' }, versions: versions.map((version) => ({ version, resources })) }] },
  '/apis/a.io': { versions: versions.map((version) => ({ version })) },
};
for (const version of versions) {
  answers[`/apis/a.io/${version}`] = { resources: [{ name: 'widgets', kind: 'Widget', namespaced: false }] };
  answers[`/apis/a.io/${version}/widgets`] = { items: [{ metadata: { name: 'w' } }], metadata: {} };
}
const WIDGET = { group: 'a.io', kind: 'Widget', resource: 'widgets' };

async function run(command, specs, ...args) {
  const { kubeconfig } = await fakeApi(({ pathname }) => answers[pathname] ?? failure(404, 'not found'));
  const kind = command === 'gate' ? 'StatusGate' : 'StatusPolicy';
  const files = specs.map((spec, at) => [
    `${at}.json`,
    { apiVersion: 'statusgate.dev/v1', kind, metadata: { name: `p${at}` }, spec: { match: [WIDGET], ...spec } },
  ]);
  const flags = ['--policy', scratch(Object.fromEntries(files)), '--kubeconfig', kubeconfig, '--format', 'json'];
  const { status, stdout } = await statusgate([
    command,
    ...flags,
    ...args,
    ...(command === 'gate' ? ['--timeout=0'] : []),
  ]);
  return { status, stdout, ...JSON.parse(stdout) };
}

const seesOnly = (version, match) => ({
  match: [{ ...WIDGET, ...match }],
  rules: [{ id: 'sees', rule: `self.apiVersion == 'a.io/${version}'` }],
});

test.each(['gate', 'gate widget/w', 'scan'])('%s gives each reader its own version', async (words) => {
  const [command, ...args] = words.split(' ');
  const specs = [seesOnly('v1', { version: 'v1' }), seesOnly('v2', { version: 'v2' }), seesOnly('v2', {})];
  expect(await run(command, specs, ...args)).toMatchObject({ status: 0, objects: 1 });
});

test("a gate's wildcard stands for the kinds of its group", async () => {
  const result = await run('gate', [seesOnly('v1', { kind: '*', resource: '*' })]);
  expect(result).toMatchObject({ status: 1, violations: [{ rule: 'sees', object: 'Widget/w' }] });
});

test.each(['gate', 'scan'])('%s takes context that is not served as absent, not as empty', async (command) => {
  const context = { jobs: { apiVersion: 'batch/v1beta1', kind: 'Job' } };
  const reading = (...rules) => run(command, [{ context, rules: rules.map((rule, at) => ({ id: `r${at}`, rule })) }]);
  const stdout = expect.stringContaining('does not serve Job in batch/v1beta1');
  expect(await reading('size(context.jobs) == 0')).toMatchObject({ status: 2, stdout });
  expect(await reading('size(context.jobs) == 0', 'false')).toMatchObject({ status: 1 });
  expect(await reading('!has(context.jobs)')).toMatchObject({ status: 0 });
});
