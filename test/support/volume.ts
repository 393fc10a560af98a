import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readlinkSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, join } from 'node:path';

/** Writes files as the kubelet writes a ConfigMap or Secret volume: into a new folder, and then one link is swapped. */
export function writeVolume(dir, files) {
  mkdirSync(dir, { recursive: true });
  const data = join(dir, '..data');
  const previous = existsSync(data) && join(dir, readlinkSync(data));
  const version = mkdtempSync(join(dir, '..version-'));
  for (const [name, content] of Object.entries(files)) {
    writeFileSync(join(version, name), typeof content === 'string' ? content : JSON.stringify(content));
  }
  symlinkSync(basename(version), `${data}_tmp`);
  renameSync(`${data}_tmp`, data);
  const visible = readdirSync(dir).filter((name) => !name.startsWith('..'));
  for (const name of Object.keys(files)) if (!visible.includes(name)) symlinkSync(`..data/${name}`, join(dir, name));
  for (const name of visible) if (!(name in files)) rmSync(join(dir, name));
  if (previous) rmSync(previous, { recursive: true });
  return dir;
}
