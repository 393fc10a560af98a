import { expect, test } from 'vitest';
import { statusgate } from '../support/cli.js';

test('--help lists the commands', async () => {
  const { status, stdout } = await statusgate(['--help']);
  expect(status).toBe(0);
  expect(stdout).toContain('judge one write');
});

test.each([[[]], [['frobnicate']], [['--nope']]])('bad usage %j is exit status 2', async (args) => {
  const { status, stdout, stderr } = await statusgate(args);
  expect({ status, stdout }).toEqual({ status: 2, stdout: '' });
  expect(stderr).toMatch(/usage/i);
});
