// Bundles the library and the command into dist/.
import { isAscii } from 'node:buffer';
import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type BuildOptions, build } from 'esbuild';
import manifest from '../package.json' with { type: 'json' };
import { OWN_BUNDLES } from '../src/cli/own-bundles.js';

const root = fileURLToPath(new URL('..', import.meta.url));
const outdir = join(root, 'dist');
const bin = join(root, manifest.bin.statusgate);

/** Short commands need these. Node pays for each module that it opens, so they go in the bundle. */
const BUNDLED = ['commander', 'js-yaml', 're2js', 'valibot'];

// Bytecode from an earlier build must not outlive its bundle. The type declarations are tsc's to write.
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
const script: BuildOptions = { format: 'cjs', outExtension: { '.js': '.cjs' }, minifyWhitespace: true, lineLimit: 500 };
await build({
  ...common,
  entryPoints: { index: 'src/index.ts', admission: 'src/library/admission.ts', suites: 'src/library/suites.ts' },
  // The entry points share their classes and their state.
  splitting: true,
  format: 'esm',
  packages: 'external',
});
await build({ ...common, entryPoints: [{ in: 'src/cli/launch.ts', out: 'statusgate' }], ...script });
// A function in a script, not a module, since only a script can start from bytecode. The launcher calls it.
const command: BuildOptions = {
  ...common,
  ...script,
  banner: { js: '(function (require, moduleUrl) {' },
  footer: { js: '})' },
  external: Object.keys(manifest.dependencies).filter((name) => !BUNDLED.includes(name)),
  define: { 'import.meta.url': 'moduleUrl' },
  supported: { 'dynamic-import': false },
  legalComments: 'none',
  plugins: [
    {
      name: 're2js',
      setup: (bundler) =>
        bundler.onLoad({ filter: /go[\\/]re2\.ts$/ }, () => ({
          contents: "export const requireRe2 = () => require('re2js')",
        })),
    },
  ],
};
await build({ ...command, entryPoints: { cli: 'src/cli/main.ts' } });
for (const name of OWN_BUNDLES) {
  const contents = `import * as only from './commands/${name}.js';
    import { fail, runProgram } from './program.js';
    runProgram(() => only).catch(fail);`;
  const stdin = { contents, resolveDir: join(root, 'src/cli') };
  await build({ ...command, stdin, outdir: undefined, outfile: join(outdir, `${name}.cjs`), minify: true });
}
for (const name of readdirSync(outdir).filter((file) => file.endsWith('.cjs'))) {
  if (!isAscii(readFileSync(join(outdir, name)))) throw new Error(`the launcher needs ${name} to be ASCII`);
}
chmodSync(bin, 0o755);

const licences = BUNDLED.map((name) => {
  const folder = join(root, 'node_modules', name);
  return `${name}\n\n${readFileSync(join(folder, readdirSync(folder).find((file) => /^licen[cs]e/i.test(file)) ?? 'LICENSE'), 'utf8')}`;
});
writeFileSync(join(outdir, 'cli.cjs.LICENSES.txt'), licences.join('\n\n'));

// One run compiles what a short command needs. The image is built without these files, and serves for weeks.
const OWN_CRDS = 'charts/statusgate/files/crds.yaml';
const TYPICAL = 'scripts/training/crd.yaml';
const RUNS = [
  ['check', 'docs/examples/jump.yaml', '--old', 'docs/examples/stored.yaml'],
  ['test', 'policies/static-pod-rollout'],
  ['lint', OWN_CRDS, TYPICAL, 'docs/examples/backups', 'docs/examples/operator-crd.yaml'],
  ['validate', 'scripts/training/manifests.yaml', '--crd', TYPICAL],
];
for (const args of existsSync(join(root, OWN_CRDS)) ? RUNS : []) {
  const env = { ...process.env, STATUSGATE_WRITE_BYTECODE: '1' };
  spawnSync(process.execPath, [bin, ...args], { cwd: root, env, stdio: 'ignore' });
}
