// Seeded edits to whole CRDs, held to a real server: where lint would exit 0, the new CRD takes and keeps every write
// that the base does. EDIT_CASES and EDIT_SEED choose a longer or another run.
import { afterAll, expect, test } from 'vitest';
import { ControlPlane, CRDS, collectionOf, until } from '../../scripts/control-plane.js';
import { Random, Solver } from '../../src/engine/analysis/index.js';
import { keepsAll, passesLint, randomChange, randomObjects, updatesOf } from '../lint/edits.js';

const SEED = Number(process.env.EDIT_SEED ?? 1);
const CASES = Number(process.env.EDIT_CASES ?? 120);
const OBJECTS = 8;
const UPDATED = 3;
/** The server holds each create for two seconds while a CRD is new, so many changes are tried at once. */
const AT_ONCE = 16;
const UPGRADED = 'this is the new CRD';
const STRICT = 'fieldValidation=Strict';

let plane: ControlPlane;
afterAll(() => plane?.stop());

/** A busy server times out, drops a connection or is swapping a CRD's handler. None is a verdict. */
function send(method, path, body?, type?) {
  return until(`${method} ${path} is answered`, async () => {
    const answer = await plane.api(method, path, body, type).catch(() => undefined);
    return answer && ![429, 503, 504].includes(answer.status) && answer;
  });
}

/** Stores some objects under the base, and returns dry runs of the writes to try. */
async function prepare(base, random) {
  const objects = randomObjects(random, base, OBJECTS);
  const served = base.spec.versions.filter((one) => one.served);
  const urlOf = ({ apiVersion }) => collectionOf(base, apiVersion.split('/')[1]);
  const writes = objects.map((object) => ['POST', `${urlOf(object)}?dryRun=All&${STRICT}`, object]);
  const storing = objects.slice(0, UPDATED).map(async (object, index) => {
    const sent = { ...object, metadata: { name: `s${index}` } };
    const created = await send('POST', `${urlOf(sent)}?${STRICT}`, sent);
    if (!created.ok) return [];
    await send('PUT', `${urlOf(sent)}/s${index}/status`, { ...created.body, status: sent.status });
    const updates = [];
    for (const version of served) {
      const url = `${collectionOf(base, version.name)}/s${index}`;
      const read = await send('GET', url);
      for (const write of read.ok ? updatesOf(version, sent, read.body, objects.at(-1 - index)) : [])
        updates.push(['PUT', `${url}${write.subresource ? '/status' : ''}?dryRun=All&${STRICT}`, write.object]);
      const scale = {
        apiVersion: 'autoscaling/v1',
        kind: 'Scale',
        metadata: { name: `s${index}` },
        spec: { replicas: index },
      };
      if (version.subresources?.scale) updates.push(['PUT', `${url}/scale?dryRun=All`, scale]);
    }
    return updates;
  });
  return [...writes, ...(await Promise.all(storing)).flat()];
}

/** Returns how many writes the base accepted. */
async function compareOnServer({ seed, base, next, random }) {
  await plane.installCrd(base);
  const writes = await prepare(base, random);
  const before = await Promise.all(writes.map((write) => send(...write)));
  // A warning tells the new CRD's answers from the base's.
  const value = next.spec.versions.map((one) => ({ ...one, deprecated: true, deprecationWarning: UPGRADED }));
  const url = `${CRDS}/${base.metadata.name}`;
  const upgrade = await send(
    'PATCH',
    url,
    [{ op: 'replace', path: '/spec/versions', value }],
    'application/json-patch+json',
  );
  expect(upgrade.ok, upgrade.text).toBe(true);
  const isUpgraded = ({ warnings }) => warnings.some((warning) => warning.includes(UPGRADED));
  await until('the new CRD is served', async () => isUpgraded(await send('GET', `${collectionOf(base)}/none`)));
  const accepted = writes.flatMap((write, index) => (before[index].ok ? { write, was: before[index].body } : []));
  for (const { write, was } of accepted) {
    const { ok, body } = await send(...write);
    if (ok && keepsAll(was, body)) continue;
    expect.soft(body, JSON.stringify({ seed, write, base: base.spec.versions, next: next.spec.versions })).toEqual(was);
    break;
  }
  await send('DELETE', url);
  return accepted.length;
}

function passingChanges() {
  const solver = new Solver();
  const passing = Array.from({ length: CASES }, (_, index) => SEED + index).flatMap((seed) => {
    const random = new Random(seed);
    const change = randomChange(random, `s${seed}.example.com`);
    return passesLint(change, solver) ? { seed, random, ...change } : [];
  });
  solver.close();
  return passing;
}

test('no edit that passes lint breaks a write', { timeout: 3_600_000 }, async () => {
  // Lint blocks this thread, and the server's connections would go stale meanwhile.
  const waiting = passingChanges();
  const seen = { edits: CASES, passed: waiting.length, writes: 0 };
  plane = await ControlPlane.start();
  const work = async () => {
    for (let change = waiting.shift(); change; change = waiting.shift()) {
      const count = await compareOnServer(change);
      seen.writes += count;
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  console.info(`seed ${SEED}: ${JSON.stringify(seen)}`);
  expect(seen.passed).toBeGreaterThan(CASES / 4);
  expect(seen.writes).toBeGreaterThan(5 * seen.passed);
});
