// scripts/build.ts replaces this module, so that the command has re2js in its bundle and in its bytecode.
import { createRequire } from 'node:module';

/** Most commands never meet a pattern, and would pay for the import at every start. */
export function requireRe2(): typeof import('re2js') {
  return createRequire(import.meta.url)('re2js');
}
