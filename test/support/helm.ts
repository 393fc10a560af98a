import { spawnSync } from 'node:child_process';
import { expect } from 'vitest';
import { findProgram } from '../../scripts/programs.js';
import { parseObjects } from '../../src/sources/files/index.js';
import { CHART } from './release.js';

export function helm(args, values) {
  return spawnSync(findProgram('helm'), [...args, CHART, '--namespace=guard', '--values=-'], {
    input: JSON.stringify(values),
    encoding: 'utf8',
  });
}

export function render(values = {}) {
  const { stdout, stderr } = helm(['template', 'statusgate'], values);
  expect(stderr).toBe('');
  const objects = parseObjects(stdout);
  return { text: stdout, objects, find: (wanted) => objects.find(({ kind }) => kind === wanted) };
}
