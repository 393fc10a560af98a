// The steps that need no cluster. test/e2e/paths.test.ts and install.test.ts run the rest.
import { expect, test } from 'vitest';
import { ROOT } from '../support/cli.js';
import { backupsFolder, follow, stepsOf } from '../support/manual.js';

const statusesOf = async (steps, cwd) => (await follow(steps, { cwd })).map(({ status }) => status);

test("the README's denial", async () => {
  expect(await statusesOf(stepsOf('README.md').slice(0, 1), ROOT)).toEqual([1]);
});

test("the README's three commands are the guide's", () => {
  expect(stepsOf('README.md')).toContainEqual(stepsOf('docs/guide.md')[1]);
});

test("the CRD author's path", async () => {
  expect(await statusesOf(stepsOf('docs/crd-author.md'), backupsFolder())).toEqual([0, 1, 0, 0, 1]);
});

test("the operator author's path", async () => {
  const results = await follow(stepsOf('docs/guide.md').slice(2), { cwd: backupsFolder() });
  expect(results.map(({ status }) => status)).toEqual([0, 1, 0, 1, 0]);
  expect(results[3].output).toContain('5 survived');
});
