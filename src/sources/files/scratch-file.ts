import { mkdtempSync, openSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** The input may be secret, so the file loses its name at once, and goes however the process ends. */
export function openScratchFile(): number {
  const folder = mkdtempSync(join(tmpdir(), 'statusgate-'));
  const descriptor = openSync(join(folder, 'input'), 'ax+', 0o600);
  rmSync(folder, { recursive: true });
  return descriptor;
}
