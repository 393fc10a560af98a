// A million reviews, good, bad and malformed, each with its answer checked, while the server's memory is watched.
// STATUSGATE_SOAK_REVIEWS shortens it.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { sharedPath } from '../scripts/shared.js';
import { type HttpAnswer, WebhookProcess } from '../scripts/webhook-process.js';
import { readObjects } from '../src/sources/files/index.js';
import { median, target } from './measure.js';

interface Case {
  name: string;
  body: string;
  /** A verdict, or the HTTP status of a refusal. */
  expected: boolean | number;
  /** How many of each 1,000 requests. */
  share: number;
}

const TOTAL = Number(process.env.STATUSGATE_SOAK_REVIEWS ?? 1_000_000);
const CONNECTIONS = 8;
const SAMPLES = 100;
const MIB = 1024 * 1024;
const UID = '@uid@';

function recorded(name: string): string {
  const text = readFileSync(sharedPath(`corpus/reviews/${name}.json`), 'utf8');
  return text.replace(JSON.parse(text).request.uid, UID);
}

const allowed = recorded('status-update-allowed');
// A new name each time would show any cache or metric label that grows with what clients send.
const denied = recorded('status-update-two-targets').replace('"name":"cluster"', `"name":"${UID}"`);
const withSpec = (body: string, json: string): string => body.replaceAll('"spec":{', `"spec":{"extra":${json},`);

const CASES: Case[] = [
  { name: 'allowed', body: allowed, expected: true, share: 750 },
  { name: 'denied', body: denied, expected: false, share: 100 },
  { name: 'create', body: recorded('create'), expected: true, share: 20 },
  { name: 'delete', body: recorded('delete'), expected: true, share: 20 },
  { name: 'prototype key', body: withSpec(denied, '{"__proto__":{"allowed":true}}'), expected: false, share: 10 },
  { name: 'long integer', body: withSpec(allowed, '9007199254740993'), expected: true, share: 10 },
  { name: 'no old object', body: allowed.replace('"oldObject":', '"lost":'), expected: false, share: 10 },
  { name: 'cut off', body: allowed.slice(0, 20_000), expected: 400, share: 30 },
  { name: 'empty', body: '', expected: 400, share: 15 },
  { name: 'null', body: 'null', expected: 400, share: 15 },
  { name: 'no uid', body: allowed.replace(UID, ''), expected: 400, share: 18 },
  { name: 'too deep', body: '['.repeat(50_000), expected: 400, share: 2 },
];
const MIX = CASES.flatMap((each) => Array<Case>(each.share).fill(each));
/** Shares no factor with the length of the mix, so stepping by it spreads the cases out and reaches them all. */
const STRIDE = 387;

function isRight({ expected }: Case, uid: string, { status, text }: HttpAnswer): boolean {
  if (typeof expected === 'number') return status === expected;
  const response = status === 200 ? JSON.parse(text).response : undefined;
  return response?.uid === uid && response.allowed === expected;
}

function chartLimit(): number {
  const [values] = readObjects(fileURLToPath(new URL('../charts/statusgate/values.yaml', import.meta.url)));
  const { memory } = (values as { resources: { limits: { memory: string } } }).resources.limits;
  return Number.parseInt(memory, 10) * (memory.endsWith('Gi') ? 1024 * MIB : MIB);
}

const webhook = await WebhookProcess.start();
try {
  const resident: number[] = [];
  let sent = 0;
  let wrong = 0;
  const send = async (upTo: number): Promise<void> => {
    while (sent < upTo) {
      const uid = `soak-${sent}`;
      const chosen = MIX[(sent * STRIDE) % MIX.length] as Case;
      // Now and then on a connection of its own, so that a leak for each connection shows too.
      const options = sent++ % 997 === 0 ? { agent: false } : {};
      const answer = await webhook.call('/validate', chosen.body.replaceAll(UID, uid), options);
      if (!isRight(chosen, uid, answer) && wrong++ < 10)
        console.error(`${chosen.name}: ${answer.status} ${answer.text}`);
    }
  };
  const startedAt = Date.now();
  for (let sample = 1; sample <= SAMPLES; sample++) {
    await Promise.all(Array.from({ length: CONNECTIONS }, () => send((TOTAL * sample) / SAMPLES)));
    resident.push((await webhook.metric('process_resident_memory_bytes')) ?? Number.NaN);
  }

  // Memory rises and falls with each collection, so each figure is the median of five samples.
  const early = median(resident.slice(SAMPLES / 10 - 3, SAMPLES / 10 + 2));
  const late = median(resident.slice(-5));
  const peak = Math.max(...resident);
  const [first, last, most] = [early, late, peak].map((bytes) => (bytes / MIB).toFixed(0));
  console.log(`${sent} requests in ${((Date.now() - startedAt) / 1000).toFixed(0)} s`);
  console.log(`resident memory: ${first} MiB after the first tenth, ${last} MiB at the end, ${most} MiB at most`);
  target('wrong answers', wrong, 'at most', 0);
  target('memory at the end, over that after the first tenth', late / early, 'at most', 1.1);
  target("peak memory, over the chart's limit", peak / chartLimit(), 'at most', 1);
} finally {
  await webhook.stop();
}
