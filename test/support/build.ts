// Tests of the command line run the built program, so a test run builds it first, unless it is up to date.
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('../..', import.meta.url));
const modified = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
const INPUTS = ['package.json', 'package-lock.json', 'tsconfig.json', 'scripts/build.ts', 'schemas/policy.json', 'src'];

export default async function setup() {
  // Folders count too: theirs is the only time that changes when a file is removed.
  const sources = readdirSync(join(root, 'src'), { recursive: true }).map((name) => join('src', name));
  const built = modified('dist/statusgate.cjs');
  if ([...INPUTS, ...sources].some((path) => modified(path) >= built)) await import('../../scripts/build.js');
}
