import pino from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { until } from '../../scripts/control-plane.js';
import { SchemaChecker } from '../../src/commands/serve/controllers/schemas/checker.js';
import { compile, policyDocument } from '../policy/widgets.js';
import { fakeApi } from '../support/fake-api.js';

test('a policy is not taken for checked while the schema of its kind may still be published', async () => {
  const resources = [{ resource: 'widgets', responseKind: { kind: 'Widget' }, scope: 'Namespaced' }];
  const groups = [{ metadata: { name: 'example.com' }, versions: [{ version: 'v1', resources }] }];
  let readings = 0;
  const { cluster } = await fakeApi(({ pathname }) => {
    if (pathname !== '/openapi/v3') return { items: pathname === '/apis' ? groups : [] };
    readings++;
    return { paths: {} };
  });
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
