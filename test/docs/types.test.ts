import { spawnSync } from 'node:child_process';
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, scratch } from '../support/cli.js';
import { blocksOf } from '../support/manual.js';

const programOf = (page) => blocksOf(page).find(({ language }) => language === 'js').code;

function tsc(...args) {
  const { status, stdout } = spawnSync(join(ROOT, 'node_modules/.bin/tsc'), args, { cwd: ROOT, encoding: 'utf8' });
  expect([stdout, status]).toEqual(['', 0]);
}

test("the manual's programs compile against the declarations that the build writes", () => {
  const compilerOptions = {
    strict: true,
    noImplicitAny: false,
    checkJs: true,
    types: ['node'],
    noEmit: true,
    module: 'nodenext',
    target: 'es2023',
    lib: ['es2023'],
  };
  const dir = scratch({
    'package.json': { type: 'module' },
    'tsconfig.json': {
      compilerOptions: { ...compilerOptions, typeRoots: [join(ROOT, 'node_modules/@types')] },
      files: ['library.js', 'crds.js'],
    },
    'library.js': programOf('docs/library.md'),
    'crds.js': programOf('docs/crds.md'),
    'node_modules/statusgate/package.json': readFileSync(join(ROOT, 'package.json')),
  });
  symlinkSync(join(ROOT, 'node_modules'), join(dir, 'node_modules/statusgate/node_modules'));
  tsc('-p', 'tsconfig.build.json', '--outDir', join(dir, 'node_modules/statusgate/dist/types'));
  tsc('-p', dir);
});
