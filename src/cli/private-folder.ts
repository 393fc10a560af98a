import { mkdirSync, statSync } from 'node:fs';

/** Makes a folder for code that will be run, and throws if another user could have written to it. */
export function requirePrivateFolder(path: string): string {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  const { uid, mode } = statSync(path);
  // Windows has neither user ids nor these modes.
  if (process.geteuid && (uid !== process.geteuid() || mode & 0o022))
    throw new Error(`${path} belongs to another user, or others can write to it`);
  return path;
}
