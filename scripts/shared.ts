import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const SHARED = fileURLToPath(new URL('../../shared', import.meta.url));

/** A path under `../shared`, where the recorded corpus and the benchmark baselines sit beside the checkout. */
export function sharedPath(...parts: string[]): string {
  const path = join(SHARED, ...parts);
  if (!existsSync(path)) throw new Error(`${path} is missing: the corpus tests and benchmarks need ../shared`);
  return path;
}
