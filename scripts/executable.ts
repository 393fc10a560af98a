// Makes the single-file executable: a copy of this Node that holds the built package and its dependencies.
// Usage: npm run build && tsx scripts/executable.ts [OUTPUT]. Node must be a static build, as nodejs.org's are.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { serialize } from 'node:v8';
import { gzipSync } from 'node:zlib';
import { buildSync } from 'esbuild';
import manifest from '../package.json' with { type: 'json' };

const root = fileURLToPath(new URL('..', import.meta.url));
const output = resolve(process.argv[2] ?? join(root, 'release', `statusgate-${process.platform}-${process.arch}`));
const UNUSED = /\.(d\.[cm]?ts|map)$/;
/** The string in Node's binary that postject marks, to say that a script is inside. */
const FUSE = 'NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2';

function filesIn(folder: string): string[] {
  return fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return entry.name === 'node_modules' ? [] : filesIn(path);
    return UNUSED.test(path) ? [] : [path];
  });
}

function dependencyFolders(): string[] {
  const lock = fs.readFileSync(join(root, 'package-lock.json'), 'utf8');
  const packages: Record<string, { dev?: boolean; devOptional?: boolean }> = JSON.parse(lock).packages;
  return Object.entries(packages)
    .filter(([path, { dev, devOptional }]) => path && !dev && !devOptional && fs.existsSync(join(root, path)))
    .map(([path]) => path);
}

const run = (program: string, ...args: string[]): void => void execFileSync(program, args, { stdio: 'inherit' });

const folders = [...manifest.files, ...dependencyFolders()];
const paths = [
  join(root, 'package.json'),
  join(root, 'LICENSE'),
  ...folders.flatMap((name) => filesIn(join(root, name))),
];
const contents = new Map(paths.map((path) => [relative(root, path), fs.readFileSync(path)]));
const files = gzipSync(serialize(contents));
const sizes = JSON.stringify(Array.from(contents, ([name, bytes]) => [name, bytes.length]));

const work = fs.mkdtempSync(join(tmpdir(), 'statusgate-executable-'));
const write = (name: string, content: string | Buffer): string => {
  fs.writeFileSync(join(work, name), content);
  return join(work, name);
};
try {
  const [main, blob] = [join(work, 'main.cjs'), join(work, 'blob')];
  buildSync({ entryPoints: [join(root, 'scripts/executable-main.ts')], outfile: main, bundle: true, platform: 'node' });
  const id = `${manifest.version}-${createHash('sha256').update(files).digest('hex').slice(0, 16)}`;
  const assets = { id: write('id', id), files: write('files', files), sizes: write('sizes', sizes) };
  const config = { main, output: blob, assets, disableExperimentalSEAWarning: true };
  run(process.execPath, '--experimental-sea-config', write('config.json', JSON.stringify(config)));

  fs.mkdirSync(dirname(output), { recursive: true });
  fs.copyFileSync(process.execPath, output);
  // macOS runs only signed programs, and the injection breaks Node's signature.
  const signed = process.platform === 'darwin';
  if (signed) run('codesign', '--remove-signature', output);
  const postject = createRequire(import.meta.url).resolve('postject/dist/cli.js');
  run(
    process.execPath,
    postject,
    output,
    'NODE_SEA_BLOB',
    blob,
    '--sentinel-fuse',
    FUSE,
    '--macho-segment-name',
    'NODE_SEA',
  );
  if (signed) run('codesign', '--sign', '-', output);
} finally {
  fs.rmSync(work, { recursive: true });
}
console.log(output);
