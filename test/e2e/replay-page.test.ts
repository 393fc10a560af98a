import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Browser, chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { findProgram } from '../../scripts/programs.js';
import { scratch, statusgate } from '../support/cli.js';
import { audited, jsonLines, STALE, state, stored, timeAt } from '../support/history.js';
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

async function open(events, { flags = [], ...options } = {}) {
  const file = join(scratch(), 'page.html');
  expect((await statusgate(['replay', '-', '--html', file, ...flags], { input: jsonLines(events) })).status).toBe(1);
  const page = await browser.newPage({ viewport: { width: 1200, height: 700 }, ...options });
  const activity = [];
  page.on('request', (request) => activity.push(request.url()));
  page.on('console', (message) => activity.push(message.text()));
  await page.goto(pathToFileURL(file).href);
  expect(activity).toEqual([pathToFileURL(file).href]);
  return page;
}

const lane = (page, name) => page.locator('.lane', { has: page.getByText(name, { exact: true }) });

test('each field and condition has a lane, and a violation is marked where it happened', async () => {
  const events = STALE.map(({ metadata, status }, at) => {
    const conditions = [{ type: 'NodeInstallerProgressing', status: at % 2 ? 'True' : 'False' }];
    const object = operator([...status.nodeStatuses, node('master-1', 6, 0)]);
    return audited({ ...object, metadata, status: { ...object.status, conditions } });
  });
  const page = await open(events);
  expect(await page.locator('.verdict').innerText()).toMatch(/^1 violation in 4 writes/);
  expect(await page.locator('h2').allInnerTexts()).toEqual(['KubeAPIServer/cluster']);
  expect(await lane(page, 'master-0 currentRevision').locator('.span').allInnerTexts()).toEqual(['6', '7', '6']);
  expect(await lane(page, 'master-1 currentRevision').locator('.span').allInnerTexts()).toEqual(['6']);
  expect(await lane(page, 'NodeInstallerProgressing').locator('.span').allInnerTexts()).toEqual([
    'False',
    'True',
    'False',
    'True',
  ]);

  const mark = await page.locator('.mark').boundingBox();
  const stale = await lane(page, 'master-0 currentRevision').locator('.span').last().boundingBox();
  for (const side of ['x', 'y', 'height']) expect(Math.abs(mark[side] - stale[side]), side).toBeLessThan(3);
  await page.locator('.mark').click();
  expect(await page.locator('.finding:target').innerText()).toMatch(
    /by operator \(installer\).*cannot change from 7 to 6/s,
  );
});

const rollouts = (writes) =>
  Array.from({ length: writes }, (_, n) => state(n + 1, 1 + (n >> 1), n % 2 ? 2 + (n >> 1) : 0));

test('2,000 writes fit the page, no label is cut, and the overview leads to a close-up of the violation', async () => {
  const page = await open([...rollouts(2000), state(2001, 1, 1001)].map((object) => audited(object)));
  const overflow = await page.locator('.timeline').evaluateAll((all) => all.map((e) => e.scrollWidth - e.clientWidth));
  expect(overflow).toEqual([0, 0]);
  expect(await page.locator('.span').count()).toBeLessThan(50);
  const cut = await page.locator('.span > *').evaluateAll(
    (labels) =>
      labels.filter((label) => {
        const [own, span] = [label, label.parentElement].map((element) => element.getBoundingClientRect());
        return own.top < span.bottom - 1 && own.right > span.right + 1;
      }).length,
  );
  expect(cut).toBe(0);
  await page.locator('.summary .number').first().click();
  const near = page.locator('.finding:target .lane', { hasText: 'currentRevision' });
  expect(await near.locator('.span').allInnerTexts()).toEqual(['999', '1000', '1']);
});

test('a narrow page does not scroll sideways', async () => {
  const events = [...rollouts(300), state(301, 1)].map((object) => audited(object));
  const page = await open(events, { viewport: { width: 420, height: 700 } });
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(420);
});

test('width is time, and a broken stretch is a band from its start, through its deadline, to its end', async () => {
  const events = [state(1, 7), state(601, 7, 8), state(1801, 8)].map((object) => audited(object));
  const page = await open(events, { flags: ['--param', 'rolloutWithin=5m', '--until', timeAt(2401)] });
  const boxOf = (selector) => lane(page, 'master-0 rollout-ends').locator(selector).boundingBox();
  const spans = lane(page, 'master-0 targetRevision').locator('.span');
  const [before, rolling] = [await spans.nth(0).boundingBox(), await spans.nth(1).boundingBox()];
  const [waiting, broken] = [await boxOf('.band.pending'), await boxOf('.band.violation')];
  expect(rolling.width / before.width).toBeCloseTo(2, 1);
  expect(broken.width / waiting.width).toBeCloseTo(3, 1);
  expect(waiting.x).toBeCloseTo(rolling.x, 0);
  expect(broken.x + broken.width).toBeCloseTo(rolling.x + rolling.width, 0);
});

test('text from the log stays text', async () => {
  const markup = `"'></style></title><img src=x><script>document.title='ran'</script>&amp;`;
  const events = [7, 6].map((current, at) => {
    const status = {
      latestAvailableRevision: 7,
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
  expect(await page.locator('.condition .name').textContent()).toBe(markup);
  expect(await page.locator('.finding').textContent()).toContain(`by ${markup} (${markup})`);
});
