// What a replica answers before it has read what it needs from the cluster.
import { expect, onTestFinished, test } from 'vitest';
import { until } from '../../scripts/control-plane.js';
import { WebhookProcess } from '../../scripts/webhook-process.js';
import { LARGEST_INLINE } from '../../src/commands/serve/admission/inline.js';
import { scratch } from '../support/cli.js';
import { failure, fakeApi } from '../support/fake-api.js';
import { good, reviewOf, widget } from '../support/reviews.js';
import { LIMITED, slowLimits } from '../support/slow-context.js';

async function serve({ kubeconfig }, ...flags) {
  const webhook = await WebhookProcess.start([`--kubeconfig=${kubeconfig}`, '--no-events', ...flags]);
  onTestFinished(() => webhook.stop());
  return webhook;
}

const serveLimited = (api) => serve(api, `--policy=${scratch({ 'policy.json': LIMITED })}`);
const codeOf = async (webhook, status) =>
  (await webhook.verdict(reviewOf(widget({}), widget(status)))).status?.code ?? 200;

test('until the policies are loaded, a review gets HTTP 503', async () => {
  const webhook = await serve(await fakeApi(() => failure(500, 'starting')), '--cluster-policies');
  const { status, text } = await webhook.call('/validate', JSON.stringify(good()));
  expect([status, JSON.parse(text).message]).toEqual([503, "waiting for the cluster's policies"]);
  expect(await webhook.metric('statusgate_errors_total{cause="not_loaded"}')).toBe(1);
  expect(await webhook.metric('statusgate_reviews_total{verdict="allowed"}')).toBe(0);
});

test('until context is listed it is ready, and only a review that needs the context gets 429', async () => {
  const api = await slowLimits();
  const webhook = await serveLimited(api);
  expect(await webhook.ready()).toBe(true);
  expect([await codeOf(webhook, { n: 5 }), await codeOf(webhook, { other: 1 })]).toEqual([429, 200]);
  api.release();
  await until('it is listed', async () => (await codeOf(webhook, { n: 5 })) === 200);
  expect(await codeOf(webhook, { n: 11 })).toBe(422);
});

test('a worker is told that context is not listed, and then that it is', async () => {
  const api = await slowLimits();
  const webhook = await serveLimited(api);
  const large = () => webhook.review(reviewOf(widget({}), widget({ n: 5, padding: 'x'.repeat(LARGEST_INLINE) })));
  const { status } = await until('a worker answers', async () => {
    const response = await large();
    return !/overloaded|out of time/.test(response.status?.message ?? '') && response;
  });
  expect(status).toMatchObject({ code: 429, message: expect.stringContaining('has not been listed') });
  api.release();
  await until('it is listed', async () => (await large()).allowed);
});

test.each([403, 404])('context that is answered with %i is absent', async (code) => {
  const webhook = await serveLimited(await fakeApi(() => failure(code, 'no')));
  await until('it has asked', () => webhook.logged('cannot watch context')[0]);
  expect(await codeOf(webhook, { n: 5 })).toBe(422);
});
