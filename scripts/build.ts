// Bundles the library and the command into dist/.
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type BuildOptions, build } from 'esbuild';
import manifest from '../package.json' with { type: 'json' };

const root = fileURLToPath(new URL('..', import.meta.url));
const outdir = join(root, 'dist');
const bin = join(root, manifest.bin.statusgate);

/** Short commands need these. Node pays for each module that it opens, so they go in the bundle. */
const BUNDLED = ['commander', 'js-yaml', 'valibot'];

// Chunks are named by their content, so old ones would pile up. The type declarations are tsc's to write.
for (const name of existsSync(outdir) ? readdirSync(outdir) : []) {
  if (name !== 'types') rmSync(join(outdir, name), { recursive: true });
}

const common: BuildOptions = {
  absWorkingDir: root,
  outdir,
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  logLevel: 'warning',
};
await build({
  ...common,
  entryPoints: { index: 'src/index.ts', admission: 'src/library/admission.ts', suites: 'src/library/suites.ts' },
  // The entry points share their classes and their state.
  splitting: true,
  format: 'esm',
  packages: 'external',
});
// CommonJS, which Node starts sooner than a module.
const script: BuildOptions = { ...common, format: 'cjs', outExtension: { '.js': '.cjs' } };
await build({
  ...script,
  entryPoints: { cli: 'src/cli/main.ts' },
  external: Object.keys(manifest.dependencies).filter((name) => !BUNDLED.includes(name)),
  banner: { js: "'use strict'; const moduleUrl = require('node:url').pathToFileURL(__filename).href;" },
  define: { 'import.meta.url': 'moduleUrl' },
  supported: { 'dynamic-import': false },
  minifyWhitespace: true,
  lineLimit: 500,
  legalComments: 'none',
});

const licences = BUNDLED.map((name) => {
  const folder = join(root, 'node_modules', name);
  return `${name}\n\n${readFileSync(join(folder, readdirSync(folder).find((file) => /^licen[cs]e/i.test(file)) ?? 'LICENSE'), 'utf8')}`;
});
writeFileSync(join(outdir, 'cli.cjs.LICENSES.txt'), licences.join('\n\n'));

// The launcher is written last, so the tests take its age for that of a whole build.
await build({ ...script, entryPoints: { statusgate: 'src/cli/launch.ts' }, external: ['./cli.cjs'] });
chmodSync(bin, 0o755);
