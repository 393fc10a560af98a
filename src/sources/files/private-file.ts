import { fchmodSync, fstatSync, ftruncateSync, openSync } from 'node:fs';

/** Opens a file to be written anew, which only its owner may read. An old file is emptied only once that is so. */
export function openPrivate(path: string): number {
  const descriptor = openSync(path, 'a', 0o600);
  // A device or a pipe, such as /dev/null, is not ours to change.
  if (fstatSync(descriptor).isFile()) {
    fchmodSync(descriptor, 0o600);
    ftruncateSync(descriptor);
  }
  return descriptor;
}
