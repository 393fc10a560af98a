// Bundles the command and the library into dist/. Node pays for each module it opens, so one chunk
// for each command starts much sooner than one file for each source module.
import { chmodSync, existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));
const outdir = join(root, 'dist');

// Chunk names hold a hash, so old ones would pile up. The type declarations are tsc's to write.
for (const name of existsSync(outdir) ? readdirSync(outdir) : []) {
  if (name !== 'types') rmSync(join(outdir, name), { recursive: true });
}

await build({
  absWorkingDir: root,
  entryPoints: { statusgate: 'src/cli/main.ts', index: 'src/index.ts' },
  outdir,
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  packages: 'external',
  logLevel: 'warning',
  logOverride: { 'empty-glob': 'silent' },
});
chmodSync(join(outdir, 'statusgate.js'), 0o755);
