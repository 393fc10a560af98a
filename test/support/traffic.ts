import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { until } from '../../scripts/control-plane.js';

/**
 * Runs `work` while each step is begun `perSecond` times a second, and expects none of them to throw. A slow step delays
 * no other. Returns how many were begun each second.
 */
export async function amid(steps, perSecond, work) {
  const wrong = [];
  const open = new Set();
  const startedAt = performance.now();
  let [begun, ended, working] = [0, 0, true];
  const traffic = (async () => {
    for (; working; begun++) {
      for (const step of steps) {
        const call = step(begun)
          .catch((error) => wrong.push(error.message))
          .then(() => [open.delete(call), ended++]);
        open.add(call);
      }
      await sleep(Math.max(0, startedAt + ((begun + 1) * 1000) / perSecond - performance.now()));
      // An overloaded machine slows the writes down, so that they do not pile up.
      if (open.size > perSecond) await Promise.race(open);
    }
  })();
  try {
    await until('writes are flowing', () => ended > 4);
    await work();
    const done = ended;
    await until('more writes have followed', () => ended > done + 10);
  } finally {
    working = false;
    await traffic;
    await Promise.all(open);
  }
  expect(wrong, wrong[0]).toEqual([]);
  return (begun * 1000) / (performance.now() - startedAt);
}
