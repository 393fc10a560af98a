// Draws the README's picture from the example log: `npx tsx scripts/timeline-picture.ts`. It needs Chromium.
import { readFileSync } from 'node:fs';
import { chromium } from 'playwright-core';
import { TimelineRecorder } from '../src/engine/history/index.js';
import { renderTimelinePage } from '../src/report/timeline/page.js';
import { loadPolicySet } from '../src/sources/load/index.js';
import { Replay } from '../src/sources/logs/index.js';
import { findProgram } from './programs.js';

const set = loadPolicySet(['static-pod-rollout'], { params: { rolloutWithin: '5m' } });
const recorder = new TimelineRecorder(set.policies);
const replay = new Replay(set, { until: Date.parse('2026-03-01T10:13:00Z'), onStep: (step) => recorder.record(step) });
const file = 'docs/examples/audit.jsonl';
// Without its last write, the rollout never ends.
for (const [index, text] of readFileSync(file, 'utf8').trim().split('\n').slice(0, -1).entries())
  replay.push({ value: JSON.parse(text), file, line: index + 1 });
const browser = await chromium.launch({ executablePath: findProgram('chromium') });
const page = await browser.newPage({ viewport: { width: 1000, height: 700 } });
await page.setContent(renderTimelinePage(replay.finish().result, recorder.timelines()));
await page.locator('.timeline').first().screenshot({ path: 'docs/images/timeline.png' });
await browser.close();
