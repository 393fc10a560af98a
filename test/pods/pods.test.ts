// The real image and chart on real pods, under a steady mix of valid and forbidden writes. The tests of a group build on
// each other.
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { CRDS } from '../../scripts/control-plane.js';
import { smallCrd, succeeds } from '../support/rollout.js';
import { amid } from '../support/traffic.js';
import {
  api,
  claimForTests,
  createForTests,
  eventually,
  get,
  IMAGE,
  installCrd,
  RELEASED,
  RESTART_API_SERVER,
  removeWhatTestsMade,
  run,
} from './cluster.js';
import { addSidecars, cutOffService, kill, leaveOnePodWithNoSidecar, sendTrafficTo, setLag } from './faults.js';
import { startPrometheus } from './prometheus.js';
import {
  CONFIGURATION,
  CORE,
  expectPodsRun,
  helm,
  isReady,
  leader,
  leaseHolder,
  metricsOf,
  NAMESPACE,
  pods,
  rollback,
  rolledOut,
  tryUpgrade,
  uninstall,
  upgrade,
} from './release.js';
import { GROUP, Guarded, POLICIES } from './writes.js';

const PER_SECOND = 4;
const REPORTS = '/apis/openreports.io/v1alpha1/clusterreports';

/** The policy for widgets is in the chart's values. The others are objects. */
const [widgets, gadgets, gizmos, doodads] = ['Widget', 'Gadget', 'Gizmo', 'Doodad'].map((kind) => new Guarded(kind));
const overTime = [{ id: 'settles', rule: '!self.?status.?stuck.orValue(false)', within: '2s', action: 'warn' }];
const VALUES = {
  customPolicies: { widgets: { ...widgets.spec, overTime } },
  clusterPolicies: { enabled: true },
  monitor: { enabled: true },
  failurePolicy: 'Fail',
  // The tests must not depend on the machine's speed.
  timeoutSeconds: 15,
  shutdownDelaySeconds: 5,
};

const resultOn = async (name) => (await get(REPORTS)).items.find(({ scope }) => scope.name === name)?.results[0];
const names = async () => (await pods()).map(({ metadata }) => metadata.name);

/** Every valid write must be stored, and every forbidden one denied by its rule. */
async function enforcing(kinds, work, ...moreSteps) {
  await amid([...kinds.flatMap(({ stored, denied }) => [stored, denied]), ...moreSteps], PER_SECOND, work);
  for (const kind of kinds) await kind.expectNothingForbiddenStored();
}

/** No forbidden write may be stored. `work` is given the answers to them as they come. */
async function failingClosed(kinds, work) {
  const answers = [];
  const steps = kinds.map((kind) => kind.notStored(answers));
  await amid(steps, PER_SECOND, () => work(answers));
  for (const kind of kinds) await kind.expectNothingForbiddenStored();
}

let isOurs = false;
beforeAll(async () => {
  const metadata = { name: NAMESPACE, labels: { 'pod-security.kubernetes.io/enforce': 'restricted' } };
  for (const plural of ['statuspolicies', 'statuspolicyoverrides'])
    await claimForTests(`${CRDS}/${plural}.statusgate.dev`);
  await claimForTests(CONFIGURATION);
  await createForTests('/api/v1/namespaces', { metadata });
  isOurs = true;
  for (const kind of [widgets, gadgets, gizmos, doodads]) await kind.install();
  const reports = smallCrd('openreports.io', 'ClusterReport');
  reports.spec.versions[0].name = 'v1alpha1';
  reports.spec.versions[0].schema.openAPIV3Schema['x-kubernetes-preserve-unknown-fields'] = true;
  await installCrd(reports);
  await createForTests('/apis/rbac.authorization.k8s.io/v1/clusterroles', {
    metadata: { name: NAMESPACE, labels: { 'statusgate.dev/aggregate-to-context': 'true' } },
    rules: [{ apiGroups: [GROUP], resources: ['*'], verbs: ['list', 'watch'] }],
  });
});
afterAll(async () => {
  if (isOurs) await helm('uninstall', ['--ignore-not-found', '--no-hooks']);
  await removeWhatTestsMade();
});

/** Installs while valid writes go on. Under `Fail`, a first install refuses them until a pod is ready. */
async function install(values, chart?) {
  await amid([widgets.stored], PER_SECOND, async () => {
    await upgrade({ ...values, failurePolicy: 'Ignore' }, chart);
    await widgets.untilEnforced();
  });
  if (values.failurePolicy === 'Fail') await enforcing([widgets], () => upgrade(values, chart));
  await gadgets.putInForce();
}

describe.skipIf(!RELEASED)('from the released chart, no valid write is refused', () => {
  let stuck: { properties: { since: string } };
  const OLD_REVISION = '2';
  afterAll(uninstall);

  test('by its install', async () => {
    await install({ ...VALUES, image: RELEASED.image }, RELEASED.chart);
    await expectPodsRun(RELEASED.image);
    await widgets.create('stuck', { stuck: true });
    stuck = await eventually('the stuck widget is reported', () => resultOn('stuck'));
    expect(stuck.properties.resultID).toBeUndefined();
  });

  test('by the upgrade, which keeps the policy objects and the state of the monitor', async () => {
    await enforcing([widgets, gadgets], async () => {
      await upgrade(VALUES);
      await eventually('the new monitor has written the report', async () => {
        return (await resultOn('stuck')).properties.resultID;
      });
    });
    await expectPodsRun(IMAGE);
    expect((await resultOn('stuck')).properties.since).toBe(stuck.properties.since);
    expect(await gadgets.readiness()).toMatchObject({ status: 'True' });
  });

  test('by a rollback to it', async () => {
    await enforcing([widgets, gadgets], () => rollback(OLD_REVISION));
    await expectPodsRun(RELEASED.image);
    expect((await resultOn('stuck')).properties.since).toBe(stuck.properties.since);
  });
});

describe('no valid write is refused', () => {
  const entries = async () => (await get(CONFIGURATION)).webhooks;
  afterAll(uninstall);

  test('by an install', async () => {
    await install(VALUES);
    await expectPodsRun(IMAGE);
    expect((await pods())[0].spec.priorityClassName).toBe('system-cluster-critical');
  });

  test('by a rollback, though the leader has registered a policy object', async () => {
    const timeouts = async () => new Set((await entries()).map(({ timeoutSeconds }) => timeoutSeconds));
    await enforcing([widgets, gadgets], async () => {
      await upgrade({ ...VALUES, timeoutSeconds: 20 });
      expect(await timeouts()).toContain(20);
      await rollback();
      await eventually('every entry has the old timeout', async () => !(await timeouts()).has(20));
    });
  });

  test('by a typo, which fails the upgrade, with or without an automatic rollback', async () => {
    const { stdout: version } = await run('helm', ['version', '--short']);
    const rules = [{ ...widgets.spec.rules[0], rule: 'self => oldSelf' }];
    const exemptions = [
      { id: 'x', rules: ['only-rises'], reason: 'x', expires: '2099-01-01T00:00:00Z', when: 'a = 1' },
    ];
    const files = async () => (await get(`${CORE}/configmaps/statusgate-policies`)).data;
    const before = await files();
    await enforcing([widgets, gadgets], async () => {
      const inOverride = await tryUpgrade({ ...VALUES, overrides: { x: { policy: 'widgets', exemptions } } });
      expect(inOverride).toMatchObject({ status: 1, stderr: expect.stringMatching(/overrides-x-\.yaml:\d+/) });
      // This upgrade also replaces the pods, as one with a new image does.
      const inPolicy = await tryUpgrade(
        { ...VALUES, customPolicies: { widgets: { ...widgets.spec, rules } }, podAnnotations: { release: '2' } },
        [version.startsWith('v3') ? '--atomic' : '--rollback-on-failure'],
      );
      expect(inPolicy).toMatchObject({ status: 1, stderr: expect.stringMatching(/custom-widgets\.yaml:\d+/) });
      await rolledOut();
    });
    expect(await files()).toEqual(before);
    const { info } = JSON.parse((await succeeds(helm('status', ['--output=json']))).stdout);
    expect(info).toMatchObject({ status: 'deployed', description: expect.stringContaining('Rollback') });
  });

  test('by turning clusterPolicies off and on, with upgrades and with a rollback', async () => {
    const expectOff = async () => {
      await gadgets.untilNotEnforced();
      expect((await entries()).filter(({ name }) => name.includes('.objects.'))).toEqual([]);
      expect(await gadgets.readiness()).toMatchObject({ status: 'False', reason: 'Disabled' });
    };
    const offAndOn = async () => {
      await upgrade({ ...VALUES, clusterPolicies: { enabled: false } });
      await expectOff();
      await upgrade(VALUES);
      await gadgets.putInForce();
      await gadgets.denied();
      await rollback();
      await expectOff();
    };
    await enforcing([widgets], offAndOn, gadgets.stored);
    await expectPodsRun(IMAGE);
  });
});

describe('under Ignore', () => {
  const values = { ...VALUES, failurePolicy: 'Ignore' };
  /** Its own kind, since a forbidden write gets in. */
  const things = new Guarded('Thing');
  afterAll(uninstall);

  test('a Service that is cut off raises an alert within five minutes, and the forbidden write is reported', async () => {
    await things.install();
    await install({ ...values, customPolicies: { ...values.customPolicies, things: things.spec } });
    const prometheus = await startPrometheus(values, await names());
    onTestFinished(prometheus.stop);
    const firing = async () => (await prometheus.query('ALERTS{alertstate="firing"}')).map((one) => one.alertname);
    await enforcing([things], () =>
      eventually('both pods are seen to enforce', async () => {
        return (await prometheus.query('statusgate_enforcing == 1')).length === 2;
      }),
    );
    expect(await firing()).toEqual([]);
    expect(await resultOn('bad')).toBeUndefined();

    const deadline = Date.now() + 5 * 60_000;
    await amid([things.stored, () => things.writeForbidden()], PER_SECOND, async () => {
      await cutOffService();
      for (const alert of ['StatusgateFailedOpen', 'StatusgateUnreachable'])
        await eventually(`${alert} fires`, async () => (await firing()).includes(alert), deadline - Date.now());
    });
    await expectPodsRun(IMAGE);
    expect(await resultOn('bad')).toMatchObject({
      policy: 'things',
      rule: 'only-rises',
      category: 'write',
      result: 'fail',
    });
  });

  test('an uninstall leaves no report, and no policy that says it is in force', async () => {
    await widgets.create('left', { stuck: true });
    await eventually('the stuck widget is reported', () => resultOn('left'));
    expect(await gadgets.readiness()).toMatchObject({ status: 'True' });
    await uninstall();
    expect((await get(REPORTS)).items).toEqual([]);
    expect(await gadgets.readiness()).toMatchObject({ status: 'False', reason: 'Uninstalled' });
    expect((await api('GET', CONFIGURATION)).status).toBe(404);
  });
});

describe('under Fail, no forbidden write is stored', () => {
  const untilRestarted = (pod) =>
    eventually(`${pod} is ready again`, async () => {
      const { ok, body } = await api('GET', `${CORE}/pods/${pod}`);
      const [{ lastState, ready } = {}] = body.status?.containerStatuses ?? [];
      return ok && lastState.terminated?.exitCode === 137 && ready && isReady(body);
    });
  beforeAll(async () => {
    await install(VALUES);
    await addSidecars();
  });

  test('through a replica that lags', async () => {
    const leading = await leader();
    const lagging = (await names()).find((name) => name !== leading);
    const denials = async ({ name }) => {
      const series = new RegExp(`^statusgate_decisions_total\\{policy="${name}".*"deny"\\} (\\d+)`, 'm');
      return Number(series.exec((await metricsOf(lagging)).text)?.[1] ?? 0);
    };
    onTestFinished(() => sendTrafficTo());
    await sendTrafficTo(lagging);

    // It hears of no change, but can still ask.
    await setLag(lagging, 'silent');
    await gizmos.putInForce();
    await enforcing([gizmos, widgets], () =>
      eventually('the lagging replica denies', async () => (await denials(gizmos)) > 10),
    );

    await setLag(lagging, 'deaf');
    await doodads.putInForce();
    await failingClosed([doodads], async (answers) => {
      const isBehind = ({ status, text }) => status === 429 && text.includes('has not caught up');
      await eventually('it says that it is behind', () => answers.filter(isBehind).length > 4);
      expect(await denials(doodads)).toBe(0);
      await setLag(lagging, 'well');
      await eventually('it has caught up', async () => (await denials(doodads)) > 0);
    });
    expect(await leader()).toBe(leading);
  });

  test('through a killed leader', async () => {
    const [pod, holder] = [await leader(), await leaseHolder()];
    await succeeds(api('DELETE', `${POLICIES}/${gizmos.name}`));
    await gizmos.untilNotEnforced();
    await failingClosed([widgets, gadgets], async () => {
      await kill(pod);
      // Only a new leader can register this.
      await gizmos.putInForce();
      expect(await leaseHolder()).not.toBe(holder);
      await failingClosed([gizmos], () => untilRestarted(pod));
    });
    await enforcing([widgets, gadgets, gizmos], async () => {});
  });

  test.skipIf(!RESTART_API_SERVER)('through the API server and the only pod restarting together', async () => {
    await leaveOnePodWithNoSidecar();
    const [pod] = await names();
    const startOfServer = async () =>
      /^process_start_time_seconds (.+)/m.exec((await api('GET', '/metrics')).text)?.[1];
    const before = await startOfServer();
    await failingClosed([widgets, gadgets], async (answers) => {
      await kill(pod);
      await succeeds(run('sh', ['-c', RESTART_API_SERVER]));
      await eventually('another API server answers', async () => ((await startOfServer()) ?? before) !== before);
      await untilRestarted(pod);
      for (const kind of [widgets, gadgets]) await kind.untilEnforced();
      expect(answers.map(({ status }) => status)).toContain(0);
    });
    await enforcing([widgets, gadgets], async () => {});
  });
});
