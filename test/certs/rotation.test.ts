import { describe, expect, test } from 'vitest';
import { nextStep, workingLeaf } from '../../src/commands/serve/certs/rotation.js';
import { certificatesIn, DAY_MS } from '../../src/sources/certs/index.js';

const names = ['statusgate.ns.svc', '127.0.0.1'];
const START = Date.UTC(2030, 0, 1);
const overlapMs = 300_000;
const [CA, LEAF, RETIRED] = ['issued a CA', 'issued a serving certificate', 'retired a CA'];

/** Takes every step that is due at one instant. */
async function settle(before, now, situation = {}) {
  const stored = { ...before };
  const steps = [];
  for (;;) {
    const step = await nextStep(stored, { names, now, overlapMs, trustedSince: now, ...situation });
    if (!step) return { stored, steps };
    Object.assign(stored, step.entries);
    expect(steps.push(step.what)).toBeLessThan(5);
  }
}

const { stored: fresh, steps: firstSteps } = await settle({}, START);

test('an empty Secret gets a CA and a certificate, in the four documented entries', () => {
  expect(firstSteps).toEqual([CA, LEAF]);
  expect(Object.keys(fresh).sort()).toEqual(['ca.crt', 'ca.key', 'tls.crt', 'tls.key']);
  expect(workingLeaf(fresh, names, START)?.subjectAltName).toBe('DNS:statusgate.ns.svc, IP Address:127.0.0.1');
  expect(workingLeaf(fresh, names, START - 1_800_000)).toBeDefined();
});

test('the certificate is renewed with a month to spare, under the same CA', async () => {
  expect((await settle(fresh, START + 59 * DAY_MS)).steps).toEqual([]);
  const { stored, steps } = await settle(fresh, START + 61 * DAY_MS);
  expect(steps).toEqual([LEAF]);
  expect(stored['ca.crt']).toBe(fresh['ca.crt']);
});

test('a new CA is trusted before it signs, and the old one is dropped only after that', async () => {
  const trusted = await settle({ ...fresh, 'ca.key': undefined }, START);
  expect(trusted.steps).toEqual([CA]);
  expect(trusted.stored['tls.crt']).toBe(fresh['tls.crt']);
  expect((await settle(trusted.stored, START + DAY_MS)).steps).toEqual([]);

  const since = { trustedSince: START };
  expect((await settle(trusted.stored, START + overlapMs - 1, since)).steps).toEqual([]);
  const swapped = await settle(trusted.stored, START + overlapMs, since);
  expect(swapped.steps).toEqual([LEAF]);
  expect(workingLeaf({ ...fresh, 'ca.crt': swapped.stored['ca.crt'] }, names, START + overlapMs)).toBeDefined();

  expect((await settle(swapped.stored, START + 2 * overlapMs - 1, since)).steps).toEqual([]);
  const retired = await settle(swapped.stored, START + 2 * overlapMs + 1000, since);
  expect(retired.steps).toEqual([RETIRED]);
  expect(certificatesIn(retired.stored['ca.crt'])).toHaveLength(1);
  expect(workingLeaf({ ...fresh, 'ca.crt': retired.stored['ca.crt'] }, names, START)).toBeUndefined();
});

test('over eight years, the certificate being served always has weeks left and stays trusted', async () => {
  let stored = fresh;
  const all = [];
  for (let now = START; now < START + 8 * 365 * DAY_MS; now += 10 * DAY_MS) {
    const leaf = workingLeaf(stored, names, now);
    expect(Date.parse(leaf?.validTo) - now).toBeGreaterThan(9 * DAY_MS);
    const step = await nextStep(stored, { names, now, overlapMs, trustedSince: now - DAY_MS });
    expect(workingLeaf({ ...stored, 'ca.crt': step?.entries['ca.crt'] ?? stored['ca.crt'] }, names, now)).toBeDefined();
    stored = { ...stored, ...step?.entries };
    all.push(step?.what);
  }
  expect(all.filter((what) => what === CA || what === RETIRED)).toEqual([CA, RETIRED, CA, RETIRED]);
});

describe('it ends with a working certificate at once', () => {
  test.each([
    ['after 13 months switched off', {}, START + 395 * DAY_MS, [LEAF]],
    ['after the CA has expired too', {}, START + 3000 * DAY_MS, [CA, LEAF]],
    ['after the clock is put back', {}, START - 30 * DAY_MS, [CA, LEAF]],
    ['with no certificate', { 'tls.crt': undefined }, START, [LEAF]],
    ['with the wrong key', { 'tls.key': fresh['ca.key'] }, START, [LEAF]],
    ['with a damaged bundle', { 'ca.crt': fresh['ca.crt'].replace(/\n.{20}/, '\n') }, START, [CA, LEAF]],
  ])('%s', async (_when, change, now, expected) => {
    const { stored, steps } = await settle({ ...fresh, ...change }, now);
    expect(steps).toEqual(expected);
    expect(workingLeaf(stored, names, now)).toBeDefined();
  });

  test('when the Service has a new name', async () => {
    const { stored } = await settle(fresh, START, { names: ['renamed.ns.svc'] });
    expect(workingLeaf(stored, ['renamed.ns.svc'], START)).toBeDefined();
  });
});
