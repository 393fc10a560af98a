// What the leader makes of a webhook configuration.
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { until } from '../../scripts/control-plane.js';
import { Registrar } from '../../src/commands/serve/controllers/registration.js';
import { releasedFields, webhooksFor } from '../../src/commands/serve/controllers/webhook-entries.js';
import { compilePolicies } from '../../src/engine/policy/index.js';
import { policyDocument } from '../policy/widgets.js';
import { fakeApi } from '../support/fake-api.js';

const rules = [{ apiGroups: ['example.com'], resources: ['file', 'file/status'] }];
const FIRST = {
  rules,
  name: 'validate.statusgate.dev',
  clientConfig: { service: { path: '/validate' } },
  timeoutSeconds: 7,
};

function policy(resource, { inCluster = true, action = 'deny' } = {}) {
  const match = [{ group: 'example.com', kind: resource.toUpperCase(), resource }];
  const value = policyDocument({ match, action, rules: [{ rule: 'true' }] }, { name: resource });
  return compilePolicies([{ value, inCluster }]).policies[0];
}
const wanted = (policies, fitsOf = () => []) => ({ policies, fitsOf, revision: 'r1' });
const configuration = (setting, webhooks = [FIRST]) => ({
  metadata: { name: 'statusgate', annotations: setting && { 'statusgate.dev/cluster-policies': setting } },
  webhooks,
});
const written = (stored, want, plain = false) => webhooksFor(stored, want, { plain, charted: false });
const summary = (webhooks) =>
  webhooks.map(({ rules = [], clientConfig }) =>
    [
      ...rules.flatMap(({ resources }) => resources.filter((one) => !one.includes('/'))),
      clientConfig.service.path,
    ].join(' '),
  );
const OWN_OBJECTS = 'statuspolicies statuspolicyoverrides /validate';
const BOTH = wanted([policy('file', { inCluster: false }), policy('object')]);

test("it leaves the chart's policies to the chart, and registers all of them where there is no chart", () => {
  const webhooks = written(configuration('true'), BOTH);
  expect(summary(webhooks)).toEqual(['file /validate', 'object /validate/r1', OWN_OBJECTS]);
  expect([webhooks[0], webhooks[1].timeoutSeconds]).toEqual([FIRST, 7]);
  expect(written(configuration('true', webhooks), BOTH)).toEqual(webhooks);
  expect(written(configuration('false', webhooks), BOTH)).toEqual([FIRST]);
  expect(summary(written(configuration(undefined), BOTH))[1]).toBe('file object /validate/r1');
});

test('it registers a policy that is served from a file though the chart has dropped it', () => {
  const stillServed = wanted([policy('other', { inCluster: false })]);
  expect(summary(written(configuration('false'), stillServed))).toEqual(['file /validate', 'other /validate']);
});

test("it adds the version that fits for one of the chart's policies", () => {
  const fit = {
    group: 'example.com',
    kind: 'FILE',
    fitting: ['v2'],
    unfit: [{ version: 'v1', mistakes: [] }],
    withStatus: ['v1', 'v2'],
    unconverted: [],
  };
  const [, added] = written(
    configuration('false'),
    wanted([BOTH.policies[0]], () => [fit]),
  );
  expect([added.rules[0].apiVersions, added.clientConfig]).toEqual([['v2'], FIRST.clientConfig]);
});

test('a replica that is behind need not refuse what no rule denies', () => {
  expect(summary(written(configuration('true'), wanted([policy('a', { action: 'warn' })])))[1]).toBe('a /validate');
});

test('it puts back the first entry that a replica of 0.1.0 rewrote, and then gives up its fields', () => {
  const old = [
    { ...FIRST, rules: [{ resources: ['stale'] }] },
    { ...FIRST, name: 'policies.generated.statusgate.dev' },
  ];
  expect(summary(written(configuration('true', old), BOTH, true))).toEqual([
    'file /validate',
    'object /validate',
    OWN_OBJECTS,
  ]);
  const owning = (field) => {
    const fieldsV1 = { 'f:webhooks': { [`k:{"name":"${FIRST.name}"}`]: { [field]: {} } } };
    return releasedFields({ metadata: { managedFields: [{ manager: 'helm' }, { manager: 'statusgate', fieldsV1 }] } });
  };
  expect([owning('f:rules'), owning('f:clientConfig')]).toEqual([[{ manager: 'helm' }], undefined]);
});

test('a new leader that is behind does not take away what the last one registered', async () => {
  const all = wanted([policy('a'), policy('b')]);
  const stored = configuration('true', written(configuration('true'), all));
  stored.metadata.resourceVersion = '1';
  const methods = new Set();
  const { cluster } = await fakeApi(({ pathname, searchParams }, response, { method }) => {
    methods.add(method);
    if (pathname.endsWith('/v1'))
      return { resources: [{ name: 'validatingwebhookconfigurations', kind: 'ValidatingWebhookConfiguration' }] };
    if (searchParams.has('watch')) return response.flushHeaders();
    return pathname.endsWith('/statusgate') ? stored : { items: [stored], metadata: { resourceVersion: '1' } };
  });
  let known = wanted([policy('a')]);
  const host = {
    wanted: () => known,
    async catchUp() {
      known = all;
      return true;
    },
    onChange() {},
  };
  const settings = { name: 'statusgate', mayWrite: true, hasObjects: true };
  const registrar = new Registrar(cluster, settings, pino({ enabled: false }), host);
  const term = new AbortController();
  onTestFinished(() => [term.abort(), registrar.watch.stop()]);
  void registrar.start(term.signal);
  await until('it has looked', () => registrar.confirmed);
  expect([registrar.confirmed, [...methods]]).toEqual([all, ['GET']]);
});
