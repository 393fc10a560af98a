import { expect, test } from 'vitest';
import { Progress } from '../../src/cli/progress.js';

function drawn(isTTY, total) {
  const written = [];
  let now = 0;
  const progress = new Progress({ isTTY, write: (text) => written.push(text) }, total, () => now);
  for (now of [10, 250, 260, 500]) progress.add(1e6);
  progress.clear();
  progress.clear();
  return written.map((text) => text.replace('\r\x1b[K', '|'));
}

test('a terminal gets a line now and then, which is erased at the end', () => {
  expect(drawn(true, 8e6)).toEqual(['|read 2.0 MB (25%)', '|read 4.0 MB (50%)', '|']);
  expect(drawn(true, 0)).toEqual(['|read 2.0 MB', '|read 4.0 MB', '|']);
});

test('a pipe gets nothing', () => {
  expect(drawn(false, 8e6)).toEqual([]);
});
