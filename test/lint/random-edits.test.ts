// Seeded edits to whole CRDs, held to the write path. test/e2e/random-edits.test.ts holds the same to a real server.
import { afterAll, expect, test } from 'vitest';
import { Random, Solver } from '../../src/engine/analysis/index.js';
import { compileCrd } from '../../src/engine/crd/index.js';
import { keepsAll, passesLint, randomChange, randomObjects, updatesOf } from './edits.js';

const SEED = Number(process.env.PROOF_SEED ?? 1);
const CASES = Number(process.env.PROOF_CASES ?? 60);
const solver = new Solver();
afterAll(() => solver.close());

function* writesTo(base, before, random) {
  const objects = randomObjects(random, base, 25);
  const served = base.spec.versions.filter((one) => one.served);
  const inVersion = (object, { name }) => ({ ...object, apiVersion: `${base.spec.group}/${name}` });
  const storage = base.spec.versions.find((one) => one.storage);
  for (const sent of objects) {
    yield { object: sent };
    const created = before.admit({ object: sent }).object;
    const hasStatus = served.find(({ name }) => sent.apiVersion.endsWith(name)).subresources?.status;
    const updated = hasStatus && before.admit({ object: sent, oldObject: created, subresource: 'status' });
    const oldObject = before.read(inVersion(updated?.allowed ? updated.object : created, storage));
    for (const version of served) {
      const read = before.admit({ object: inVersion(sent, version), oldObject, subresource: '' });
      for (const write of updatesOf(version, sent, read.object, random.pick(objects))) yield { ...write, oldObject };
    }
  }
}

/** A conversion that fails is a 500. */
function verdict(crd, write) {
  try {
    const { allowed, pruned, object, message } = crd.verdictOn(write);
    return { ok: allowed && pruned.length === 0, object, message };
  } catch (error) {
    return { ok: false, message: error.message };
  }
}

function brokenWrite({ base, next }, random) {
  const [before, after] = [base, next].map((crd) => compileCrd(crd));
  try {
    for (const write of writesTo(base, before, random)) {
      const was = verdict(before, write);
      const is = was.ok && verdict(after, write);
      if (is && !(is.ok && keepsAll(was.object, is.object))) return { ...write, why: is.message || is.object };
    }
  } catch (error) {
    if (!error.message.includes('cannot be converted')) throw error;
  }
  return undefined;
}

test('no edit that breaks a write passes', { timeout: 3_600_000 }, () => {
  let broken = 0;
  for (let seed = SEED; seed < SEED + CASES; seed++) {
    const random = new Random(seed);

    try {
      const change = randomChange(random, 'example.com');
      const write = brokenWrite(change, random);
      if (!write) continue;
      broken++;
      const shown = JSON.stringify({ seed, write, base: change.base.spec.versions, next: change.next.spec.versions });
      expect.soft(passesLint(change, solver), shown).toBe(false);
    } catch (error) {
      throw new Error(`seed ${seed}`, { cause: error });
    }
  }
  expect(broken).toBeGreaterThan(CASES / 8);
});
