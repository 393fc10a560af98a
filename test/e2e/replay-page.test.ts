import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Browser, chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { findProgram } from '../../scripts/programs.js';
import { scratch, statusgate } from '../support/cli.js';
import { audited, jsonLines, STALE, state, stored } from '../support/history.js';
import { node, operator } from '../support/reviews.js';

const OFFLINE = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

let browser: Browser;
beforeAll(async () => {
  browser = await chromium.launch({ executablePath: findProgram('chromium'), args: OFFLINE });
});
afterAll(() => browser?.close());

async function open(events, options = {}) {
  const file = join(scratch(), 'page.html');
  expect((await statusgate(['replay', '-', '--html', file], { input: jsonLines(events) })).status).toBe(1);
  const page = await browser.newPage({ viewport: { width: 1200, height: 700 }, ...options });
  const activity = [];
  page.on('request', (request) => activity.push(request.url()));
  page.on('console', (message) => activity.push(message.text()));
  await page.goto(pathToFileURL(file).href);
  expect(activity).toEqual([pathToFileURL(file).href]);
  return page;
}

const lane = (page, name) => page.locator('.lane', { has: page.getByText(name, { exact: true }) });

test('each node and condition has a lane, and a violation is marked where it happened', async () => {
  const events = STALE.map(({ metadata, status }, at) => {
    const conditions = [{ type: 'NodeInstallerProgressing', status: at % 2 ? 'True' : 'False' }];
    const object = operator([...status.nodeStatuses, node('master-1', 6, 0)]);
    return audited({ ...object, metadata, status: { ...object.status, conditions } });
  });
  const page = await open(events);
  expect(await page.locator('.verdict').innerText()).toMatch(/^1 violation in 4 writes/);
  expect(await page.locator('h2').allInnerTexts()).toEqual(['KubeAPIServer/cluster']);
  expect(await lane(page, 'master-0').locator('.span').allInnerTexts()).toEqual(['6', '6 → 7', '7', '6 → 7']);
  expect(await lane(page, 'master-1').locator('.span').allInnerTexts()).toEqual(['6']);
  expect(await lane(page, 'NodeInstallerProgressing').locator('.span').allInnerTexts()).toEqual([
    'False',
    'True',
    'False',
    'True',
  ]);

  const mark = await page.locator('.mark').boundingBox();
  const stale = await lane(page, 'master-0').locator('.span').last().boundingBox();
  for (const side of ['x', 'y', 'width', 'height']) expect(Math.abs(mark[side] - stale[side]), side).toBeLessThan(3);
  await page.locator('.mark').click();
  expect(await page.locator('.finding:target').innerText()).toMatch(
    /by operator \(installer\).*cannot change from 7 to 6/s,
  );
});

test('a long history scrolls inside a narrow page, and a finding leads to its column', async () => {
  const rollout = Array.from({ length: 300 }, (_, n) => state(n + 1, 1 + (n >> 1), n % 2 ? 2 + (n >> 1) : 0));
  const page = await open(
    [...rollout, state(301, 1)].map((object) => audited(object)),
    { viewport: { width: 420, height: 700 } },
  );
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(420);
  expect((await page.locator('.mark').boundingBox()).x).toBeGreaterThan(420);
  await page.locator('.finding .number').click();
  await expect.poll(async () => (await page.locator('.mark').boundingBox()).x).toBeLessThan(420);
  expect((await lane(page, 'master-0').locator('.name').boundingBox()).x).toBeGreaterThanOrEqual(0);
});

test('text from the log stays text', async () => {
  const markup = `"'></style></title><img src=x><script>document.title='ran'</script>&amp;`;
  const events = [7, 6].map((current, at) => {
    const status = {
      nodeStatuses: [node(markup, current, 0)],
      conditions: [{ type: markup, status: markup, reason: markup + at }],
    };
    const object = stored(operator([], { status }), at + 1, { name: markup });
    return audited(object, { user: { username: markup }, requestURI: `/?fieldManager=${encodeURIComponent(markup)}` });
  });
  const page = await open(events);
  expect(await page.locator('img, script').count()).toBe(0);
  expect(await page.title()).toBe('statusgate replay: 1 violation');
  expect(await page.locator('h2').textContent()).toBe(`KubeAPIServer/${markup}`);
  expect(await page.locator('.node .name').getAttribute('title')).toBe(markup);
  expect(await page.locator('.finding').textContent()).toContain(`by ${markup} (${markup})`);
});
