// No guarantee that lint proves is broken by a write, on any route of a real API server with the webhook live.
// DIFFERENTIAL_CASES and DIFFERENTIAL_SEED set the size and the seed.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { ControlPlane, CRDS, until } from '../../scripts/control-plane.js';
import { WebhookProcess } from '../../scripts/webhook-process.js';
import { lintDocuments } from '../../src/commands/lint/index.js';
import { parseDocuments } from '../../src/sources/files/index.js';
import { Dice, runSettings } from '../crd/random/dice.js';
import { policyDocument } from '../policy/widgets.js';
import { scratch, statusgate } from '../support/cli.js';
import { randomGuarantee, randomWrite } from '../support/random-guarantees.js';
import { MERGE, succeeds } from '../support/rollout.js';

const BATCH = 20;
const WRITES = 40;
const CONFIGURATIONS = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations';
const { cases, seed } = runSettings(BATCH);
const totals = { proved: 0, notProved: 0, brokenUnproved: 0, stored: 0, denied: 0 };

let plane: ControlPlane;
beforeAll(async () => {
  plane = await ControlPlane.start();
});
afterAll(() => plane?.stop());

/** The server loads a configuration whole, so once it refuses the batch's own ConfigMap, every policy is in force. */
async function enforce(name, policies) {
  const match = [{ kind: 'ConfigMap', resource: 'configmaps', subresource: '' }];
  const probe = policyDocument({ match, rules: [{ rule: `self.metadata.name != '${name}'` }] }, { name: 'probe' });
  const flag = `--policy=${scratch(Object.fromEntries([probe, ...policies].map((one) => [`${one.metadata.name}.json`, one])))}`;
  const certs = join(plane.dir, 'webhook');
  const webhook = await WebhookProcess.start([
    `--cert-dir=${certs}`,
    '--no-events',
    flag,
    `--kubeconfig=${plane.kubeconfig}`,
  ]);
  onTestFinished(() => webhook.stop());
  const flags = [`--name=${name}`, '--failure-policy=Fail', '--timeout=30', '--format=json'];
  const configuration = JSON.parse((await succeeds(statusgate(['export', 'webhook', flag, ...flags]))).stdout);
  const clientConfig = { url: `${webhook.url}/validate`, caBundle: readFileSync(join(certs, 'ca.crt'), 'base64') };
  for (const entry of configuration.webhooks) entry.clientConfig = clientConfig;
  await succeeds(plane.api('POST', CONFIGURATIONS, configuration));
  onTestFinished(async () => void (await plane.api('DELETE', `${CONFIGURATIONS}/${name}`)));
  await until('the webhook is ready', () => webhook.ready());
  await until('the webhook is called', async () => {
    const { status } = await plane.api('POST', '/api/v1/namespaces/default/configmaps?dryRun=All', {
      metadata: { name },
    });
    return status === 422;
  });
}

const pathOf = ({ spec }, version) => `/apis/${spec.group}/${version}/${spec.names.plural}`;

/** The first write after which a version that the policy matches no longer shows what it showed to hold. */
async function firstBreak({ crd, test: holds, matched, dice }) {
  const read = () =>
    Promise.all(matched.map(async ({ name }) => (await succeeds(plane.api('GET', `${pathOf(crd, name)}/one`))).body));
  let before = await read();
  for (let count = 0; count < WRITES; count++) {
    const write = randomWrite(dice, crd);
    const path = `${pathOf(crd, write.version)}/one${write.subresource && `/${write.subresource}`}`;
    const answer = await plane.api('PATCH', path, write.patch, MERGE);
    if (answer.status === 422 && answer.text.includes('admission webhook')) totals.denied++;
    if (!answer.ok) continue;
    totals.stored++;
    const after = await read();
    if (after.some((one, at) => holds(before[at]) && !holds(one))) return { write, before, after };
    before = after;
  }
  return undefined;
}

test.each(Array.from({ length: Math.ceil(cases / BATCH) }, (_, batch) => batch))(
  `batch %i of seed ${seed}`,
  async (batch) => {
    const all = Array.from({ length: Math.min(BATCH, cases - batch * BATCH) }, (_, at) => {
      const index = batch * BATCH + at;
      const dice = new Dice(seed * 100_003 + index);
      return { ...randomGuarantee(dice, index), dice };
    });
    const { diagnostics, proofs } = lintDocuments(
      parseDocuments(JSON.stringify(all.flatMap(({ crd, policy }) => [crd, policy]))),
    );
    expect(diagnostics.filter(({ code }) => code.startsWith('server/') || code === 'policy/invalid')).toEqual([]);

    // The objects are made first, as a guarantee says nothing of creates and a rule may refuse an empty object.
    await Promise.all(
      all.map(async ({ crd }) => {
        await plane.installCrd(crd);
        const object = { apiVersion: `${crd.spec.group}/v1`, kind: crd.spec.names.kind, metadata: { name: 'one' } };
        // The server can answer 503 for a CRD that is new, while it replaces the storage for it.
        const created = until('the CRD takes a create', async () => {
          const answer = await plane.api('POST', pathOf(crd, 'v1'), object);
          return answer.status === 503 ? undefined : answer;
        });
        await succeeds(created);
      }),
    );
    await enforce(
      `batch${batch}.example.com`,
      all.map(({ policy }) => policy),
    );

    const results = await Promise.all(all.map(async (one) => ({ ...one, broken: await firstBreak(one) })));
    for (const { crd, policy, broken } of results) {
      const isProved = proofs.some(({ path, result }) => path === `${policy.metadata.name}/g` && result === 'proved');
      totals[isProved ? 'proved' : 'notProved']++;
      if (isProved) expect.soft(broken, JSON.stringify({ crd, policy })).toBeUndefined();
      else if (broken) totals.brokenUnproved++;
      await plane.api('DELETE', `${CRDS}/${crd.metadata.name}`);
    }
  },
  600_000,
);

test('some guarantees were proved, and the writes broke some that were not', () => {
  console.info(`seed ${seed}, ${cases} cases: ${JSON.stringify(totals)}`);
  for (const [name, total] of Object.entries(totals)) expect(total, name).toBeGreaterThan(0);
});
