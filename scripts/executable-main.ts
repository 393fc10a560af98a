// The script inside the single-file executable. The command needs real files for its worker threads, its built-in
// policies and the solver's WebAssembly, so it unpacks into the user's cache whichever of them are not there.
import { randomUUID } from 'node:crypto';
import { mkdirSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { getAsset } from 'node:sea';
import { deserialize } from 'node:v8';
import { gunzipSync } from 'node:zlib';
import manifest from '../package.json' with { type: 'json' };
import { requirePrivateFolder } from '../src/cli/private-folder.js';

/** Each file takes its name only when it is whole, so several runs can unpack at once. */
function unpack(folder: string, names: readonly string[]): void {
  const files: Map<string, Buffer> = deserialize(gunzipSync(getAsset('files') as ArrayBuffer));
  const partial = join(folder, randomUUID());
  try {
    for (const name of names) {
      mkdirSync(dirname(join(folder, name)), { recursive: true, mode: 0o700 });
      writeFileSync(partial, files.get(name) as Buffer, { mode: 0o600 });
      renameSync(partial, join(folder, name));
    }
  } finally {
    rmSync(partial, { force: true });
  }
}

function install(): string {
  const cache = requirePrivateFolder(resolve(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'statusgate'));
  const folder = requirePrivateFolder(join(cache, getAsset('id', 'utf8')));
  const sizes: [name: string, size: number][] = JSON.parse(getAsset('sizes', 'utf8'));
  const missing = sizes
    .filter(([name, size]) => statSync(`${folder}/${name}`, { throwIfNoEntry: false })?.size !== size)
    .map(([name]) => name);
  if (missing.length > 0) unpack(folder, missing);
  return join(folder, manifest.bin.statusgate);
}

let bin: string;
try {
  bin = install();
} catch (error) {
  const { message } = error as Error;
  console.error(`statusgate: cannot unpack: ${message}; set XDG_CACHE_HOME to a folder that only you can write to`);
  process.exit(2);
}
process.argv[1] = bin;
createRequire(bin)(bin);
