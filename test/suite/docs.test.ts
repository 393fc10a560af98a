import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BIN, ROOT, scratch } from '../support/cli.js';
import { run } from '../support/suites.js';

function blocksOf(page: string) {
  const text = readFileSync(join(ROOT, 'docs', page), 'utf8');
  return Array.from(text.matchAll(/^```(\w+)\n(.*?)^```$/gms), ([, language, code = '']) => ({ language, code }));
}

test('each step of the guide prints what the guide shows', { timeout: 120_000 }, () => {
  const cwd = scratch();
  const env = { ...process.env, NODE: process.execPath, BIN };
  const statuses = [];
  let output = '';
  for (const { language, code } of blocksOf('guide.md')) {
    if (language === 'text') {
      expect(output).toContain(code);
      continue;
    }
    const result = spawnSync('sh', ['-c', `statusgate() { "$NODE" "$BIN" "$@"; }\n${code}`], {
      cwd,
      env,
      encoding: 'utf8',
    });
    output = result.stdout;
    statuses.push(result.status);
    if (output.includes('SURVIVED')) expect(output).toContain('5 survived');
  }
  expect(statuses).toEqual([0, 1, 0, 1, 0]);
});

test('the suites in the reference pass', async () => {
  const suites = blocksOf('suites.md').filter(({ code }) => code.includes('kind: StatusPolicyTest'));
  expect(await run({ 'a.yaml': suites.map(({ code }) => code).join('---\n') })).toMatchObject({
    passed: 2,
    failed: 0,
    errors: [],
  });
});
