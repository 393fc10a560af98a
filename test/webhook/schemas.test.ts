import pino from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { until } from '../../scripts/control-plane.js';
import { WebhookProcess } from '../../scripts/webhook-process.js';
import { SchemaChecker } from '../../src/commands/serve/controllers/schemas/checker.js';
import { compile, policyDocument } from '../policy/widgets.js';
import { scratch } from '../support/cli.js';
import { fakeApi } from '../support/fake-api.js';

/** A server that has Widgets, and has published no schema for them. */
function unpublished(onReading = () => {}) {
  const resources = [{ resource: 'widgets', responseKind: { kind: 'Widget' }, scope: 'Namespaced' }];
  const groups = [{ metadata: { name: 'example.com' }, versions: [{ version: 'v1', resources }] }];
  return fakeApi(({ pathname }) => {
    if (pathname !== '/openapi/v3') return { items: pathname === '/apis' ? groups : [] };
    onReading();
    return { paths: {} };
  });
}

test('serve starts though the schema of a kind is never published', async () => {
  const { kubeconfig } = await unpublished();
  const policy = scratch({ 'p.json': policyDocument({ rules: [{ rule: 'true' }] }) });
  const webhook = await WebhookProcess.start([`--policy=${policy}`, `--kubeconfig=${kubeconfig}`]);
  onTestFinished(() => webhook.stop());
  expect(await webhook.ready()).toBe(true);
});

test('a policy is not taken for checked while the schema of its kind may still be published', async () => {
  let readings = 0;
  const { cluster } = await unpublished(() => void readings++);
  const now = vi.spyOn(performance, 'now').mockReturnValue(0);
  const stopped = new AbortController();
  onTestFinished(() => {
    stopped.abort();
    now.mockRestore();
  });
  const match = [{ group: 'example.com', kind: 'Later', resource: 'laters' }];
  const rules = [{ rule: 'true' }];
  const { policies } = compile([
    policyDocument({ rules }, { name: 'a-widgets' }),
    policyDocument({ rules, match }, { name: 'b-others' }),
  ]);
  const checker = new SchemaChecker(cluster, pino({ level: 'silent' }), () => {});
  checker.setPolicies(policies);
  void checker.start(stopped.signal);
  let checked = false;
  const checking = checker.check().then(() => (checked = true));

  await until('it has looked several times', async () => readings > 3);
  expect([checked, ...policies.map((policy) => checker.fitsOf(policy) !== undefined)]).toEqual([false, false, true]);

  now.mockReturnValue(60_000);
  await checking;
  expect(checker.fitsOf(policies[0])).toMatchObject([{ fitting: ['v1'] }]);
});
