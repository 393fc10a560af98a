// The chart's alerts and dashboard, held to promtool and to the metrics that serve has.
import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { findProgram } from '../../scripts/programs.js';
import { Metrics } from '../../src/commands/serve/metrics.js';
import { scratch } from '../support/cli.js';
import { render } from '../support/helm.js';

const { objects, find } = render({ prometheusRule: { enabled: true }, grafanaDashboard: { enabled: true } });
const { spec } = find('PrometheusRule');
const alerts = spec.groups.flatMap(({ rules }) => rules);
const configMap = objects.find(({ metadata }) => metadata.labels.grafana_dashboard === '1');
const dashboard = JSON.parse(configMap.data['statusgate.json']);
const queries = dashboard.panels.flatMap(({ targets }) => targets.map(({ expr }) => expr));

function promtool(verb, file, files) {
  const { status, stdout, stderr } = spawnSync(findProgram('promtool'), [verb, 'rules', file], {
    cwd: scratch(files),
    encoding: 'utf8',
  });
  expect(status, stdout + stderr).toBe(0);
}

const DAY = 86_400;
/** One sample a minute, for half an hour. */
const steady = (value) => `${value}x30`;
const RISING = '0+1x30';

/** The series of a replica of a default install outside OpenShift, with the monitor on. */
const healthy = (isLeader) => ({
  up: steady(1),
  statusgate_webhook_registered: steady(1),
  statusgate_enforcing: steady(1),
  'statusgate_policy_ready{kind="StatusPolicy",policy="p"}': steady(1),
  'statusgate_decisions_total{policy="p",rule="r",action="deny"}': steady(4),
  'statusgate_decisions_total{policy="p",rule="soft",action="warn"}': RISING,
  'statusgate_exemptions_total{policy="p",exemption="e"}': steady(0),
  'statusgate_exemption_expiry_timestamp_seconds{policy="p",exemption="e"}': steady(2 * DAY),
  'statusgate_errors_total{cause="monitor"}': steady(0),
  'statusgate_last_reload_successful{source="policies"}': steady(1),
  'statusgate_context_staleness_seconds{source="infra"}': '0+60x30',
  'statusgate_context_served{source="infra"}': steady(0),
  statusgate_certificate_expiry_timestamp_seconds: steady(90 * DAY),
  statusgate_monitor_leader: steady(Number(isLeader)),
  ...(isLeader && {
    'statusgate_monitor_up{kind="Widget"}': steady(1),
    'statusgate_violations{policy="p",rule="quiet",action="audit"}': steady(3),
  }),
});

const EXPIRY = 'statusgate_exemption_expiry_timestamp_seconds{policy="p",exemption="e"}';
const VIOLATIONS = 'statusgate_violations{policy="p",rule="r",action="deny"}';
const STUCK = 'policy="static-pod-rollout",rule="rollout-ends",action="warn"';
const stuck = {
  [`statusgate_violations{${STUCK}}`]: steady(2),
  [`statusgate_violating_objects{${STUCK},kind="Etcd",object_namespace="team"}`]: steady(2),
};
const failedOpen = (name) => `apiserver_admission_webhook_fail_open_count{name="${name}.statusgate.dev"}`;
const both = (series) => ({ a: series, b: series });

/** What differs from a healthy pair of replicas, and the one alert that then fires after half an hour. */
const CASES = [
  ['all is well', {}],
  ['one replica is down', { b: { up: steady(0) } }],
  ['both are down', both({ up: steady(0) }), 'StatusgateDown'],
  [
    'the configuration is deleted',
    both({ statusgate_webhook_registered: '1x20 0x9', statusgate_enforcing: '1x20 0x9' }),
    'StatusgateNotEnforcing',
  ],
  [
    'one API server was cut off three minutes ago',
    { a: { statusgate_enforcing: '1x26 0x3' } },
    'StatusgateUnreachable',
  ],
  ['one canary was lost', { a: { statusgate_enforcing: '1x27 0 1x1' } }],
  ['writes fail open', { a: { [failedOpen('validate')]: RISING } }, 'StatusgateFailedOpen'],
  ['the first one did', { a: { [failedOpen('0a-0.objects.generated')]: '_x27 1x3' } }, 'StatusgateFailedOpen'],
  ['some did long ago', { a: { [failedOpen('validate')]: steady(5) } }],
  ['Prometheus is new, and some did before it', { a: { up: '_x27 1x3', [failedOpen('validate')]: '_x27 5x3' } }],
  [
    'only its own entries do',
    { a: { [failedOpen('policies.objects.generated')]: RISING, [failedOpen('canary')]: RISING } },
  ],
  ['it was deleted a moment ago', both({ statusgate_webhook_registered: '1x28 0x1' })],
  [
    'a policy is not ready',
    both({ 'statusgate_policy_ready{kind="StatusPolicy",policy="p"}': steady(0) }),
    'StatusgatePolicyNotReady',
  ],
  [
    'a policy in the values does not fit its kind',
    both({ 'statusgate_policy_file_mismatches{policy="p"}': steady(1) }),
    'StatusgatePolicyMismatch',
  ],
  [
    'a rule keeps denying',
    both({ 'statusgate_decisions_total{policy="p",rule="r",action="deny"}': RISING }),
    'StatusgateDenying',
  ],
  [
    'writes keep getting 429',
    { a: { 'statusgate_unjudged_total{action="deny",cause="time"}': RISING } },
    'StatusgateNotJudging',
  ],
  ['a few did at a restart', { a: { 'statusgate_unjudged_total{action="deny",cause="context"}': '0x24 3x5' } }],
  [
    'an exemption is used',
    { a: { 'statusgate_exemptions_total{policy="p",exemption="e"}': '0x9 1x20' } },
    'StatusgateExemptionUsed',
  ],
  ['an exemption lapses in two hours', both({ [EXPIRY]: steady(9000) }), 'StatusgateExemptionExpiring'],
  ['an exemption has lapsed', both({ [EXPIRY]: steady(600) })],
  ['errors go on', { a: { 'statusgate_errors_total{cause="monitor"}': RISING } }, 'StatusgateErrors'],
  [
    'a file is refused',
    { a: { 'statusgate_last_reload_successful{source="policies"}': steady(0) } },
    'StatusgateReloadFailed',
  ],
  [
    'context that the server has goes stale',
    { a: { 'statusgate_context_served{source="infra"}': steady(1) } },
    'StatusgateContextStale',
  ],
  [
    'the certificate has a day left',
    { a: { statusgate_certificate_expiry_timestamp_seconds: steady(DAY) } },
    'StatusgateCertificateExpiring',
  ],
  ['an object stays broken', { a: { [VIOLATIONS]: steady(1) } }, 'StatusgateViolations'],
  [
    'it stays broken while the Lease changes hands',
    { a: { [VIOLATIONS]: '1x26 stale' }, b: { [VIOLATIONS]: '_x29 1x1' } },
    'StatusgateViolations',
  ],
  ['a rollout is stuck, which only warns', { a: stuck }, 'StatusgateViolations'],
  ['it has healed', { a: { [VIOLATIONS]: '1x20 stale' } }],
  ['no replica leads', { a: { statusgate_monitor_leader: steady(0) } }, 'StatusgateMonitorDown'],
  ['a kind is forbidden', { a: { 'statusgate_monitor_up{kind="Widget"}': steady(0) } }, 'StatusgateMonitorStale'],
];

function seriesOf(changes) {
  return ['a', 'b'].flatMap((pod) =>
    Object.entries({ ...healthy(pod === 'a'), ...changes[pod] }).map(([text, values]) => {
      const [name, labels = ''] = text.split(/[{}]/);
      return {
        series: `${name}{namespace="guard",service="statusgate",pod="${pod}",instance="${pod}",${labels}}`,
        values,
      };
    }),
  );
}

const unitTest = (changes, checks) => ({
  'rules.json': spec,
  'test.json': { rule_files: ['rules.json'], tests: [{ interval: '1m', input_series: seriesOf(changes), ...checks }] },
});

test.each(CASES)('%s', (_name, changes, alert = undefined) => {
  const firing = {
    expr: 'count by (alertname) (ALERTS{alertstate="firing"})',
    eval_time: '30m',
    exp_samples: alert ? [{ labels: `{alertname="${alert}"}`, value: 1 }] : [],
  };
  promtool('test', 'test.json', unitTest(changes, { promql_expr_test: [firing] }));
});

test('every alert fires in some case', () => {
  expect(new Set(CASES.flatMap(([, , alert]) => alert ?? []))).toEqual(new Set(alerts.map(({ alert }) => alert)));
});

test('an alert says which exemption lapses, and when', () => {
  const expected = {
    exp_labels: { namespace: 'guard', policy: 'p', exemption: 'e', severity: 'warning' },
    exp_annotations: { summary: 'The exemption p/e lapses in 2h 0m 0s.' },
  };
  const check = { alertname: 'StatusgateExemptionExpiring', eval_time: '30m', exp_alerts: [expected] };
  promtool('test', 'test.json', unitTest(both({ [EXPIRY]: steady(9000) }), { alert_rule_test: [check] }));
});

test('an alert on stored objects names their kind and namespace', () => {
  const rule = { policy: 'static-pod-rollout', rule: 'rollout-ends', action: 'warn' };
  const summary =
    'static-pod-rollout/rollout-ends is broken by 2 of the stored objects of the kind Etcd in the namespace team.';
  const expected = {
    exp_labels: { namespace: 'guard', ...rule, kind: 'Etcd', object_namespace: 'team', severity: 'warning' },
    exp_annotations: { summary },
  };
  const check = { alertname: 'StatusgateViolations', eval_time: '30m', exp_alerts: [expected] };
  promtool('test', 'test.json', unitTest({ a: stuck }, { alert_rule_test: [check] }));
});

test("the dashboard's queries are PromQL", () => {
  const rules = queries.map((expr, at) => ({ record: `panel:${at}`, expr: expr.replaceAll('$__rate_interval', '5m') }));
  promtool('check', 'rules.json', { 'rules.json': { groups: [{ name: 'dashboard', rules }] } });
});

test('alerts, panels and these cases read only metrics and labels that exist', () => {
  const { registry } = new Metrics();
  const texts = [
    ...alerts.map(({ expr, annotations }) => `${expr} ${annotations.summary}`),
    ...dashboard.panels.flatMap(({ targets }) => targets.map(({ expr, legendFormat = '' }) => expr + legendFormat)),
    ...dashboard.templating.list.map(({ query }) => query),
    ...CASES.flatMap(([, changes]) => seriesOf(changes).map(({ series }) => series)),
  ];
  for (const text of texts) {
    const known = ['namespace', 'service', 'pod', 'instance', 'le', 'name'];
    for (const name of text.match(/statusgate_\w+/g) ?? []) {
      const metric = registry.getSingleMetric(name.replace(/_bucket$/, ''));
      expect(metric, name).toBeDefined();
      known.push(...metric.labelNames);
    }
    const used = text.match(/\w+(?==")|(?<=by \([\w, ]*)\w+|(?<=\$labels\.|\{\{)\w+/g) ?? [];
    expect(known, text).toEqual(expect.arrayContaining(used));
  }
});
