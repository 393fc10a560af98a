// Which files an output flag may write to.

import { accessSync, constants, existsSync, realpathSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { readHead } from '../sources/files/index.js';

/** How each flag's own output starts. */
const OUTPUTS = {
  '--html': { name: 'page', start: /^<!doctype html>.*<title>statusgate /s },
  '--record': { name: 'recording', start: /^\{"type":"BOOKMARK","time":"/ },
};

/**
 * Refuses, before a long run starts, a file that cannot be written, or that holds anything but an earlier output of the
 * same flag. If the file's name is forgotten, as in `--html *.log`, an input takes its place.
 */
export function checkDestination(flag: keyof typeof OUTPUTS, path: string, inputs: readonly string[] = []): void {
  const refuse = (reason: string): Error => new Error(`${flag} ${path}: ${reason}`);
  const stats = existsSync(path) ? statSync(path) : undefined;
  if (stats?.isDirectory()) throw refuse('is a folder, not a file');
  if (stats?.isFile() && inputs.some((input) => realpathSync(input) === realpathSync(path)))
    throw refuse('is one of the inputs');
  try {
    accessSync(stats ? path : dirname(path), constants.W_OK);
  } catch {
    throw refuse(existsSync(dirname(path)) ? 'permission denied' : 'no such folder');
  }
  const { name, start } = OUTPUTS[flag];
  if (stats?.isFile() && stats.size > 0 && !start.test(readHead(path).toString()))
    throw refuse(`is not an earlier ${name}, so it is not replaced; name another file, or remove this one`);
}
