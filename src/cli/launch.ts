#!/usr/bin/env node
// Starts the bundled command line. Node caches the compiled code only of what is loaded after it is asked to.
import nodeModule from 'node:module';
import { join } from 'node:path';
import { requirePrivateFolder } from './private-folder.js';

/**
 * For the commands that keep little of what they read, as V8 enlarges the heap of any program that allocates for long.
 * The young generation does not grow, and the old one grows by this percentage between two collections, not fourfold.
 */
const smallHeap = (percent: number): string => `--semi-space-growth-factor=1 --heap-growing-percent=${percent}`;
const major = Number.parseInt(process.versions.node, 10);
/**
 * V8 takes a lull for a good time to collect the whole heap, twice. On a replica that is short of CPU, that holds up
 * the next reviews until they are stored unjudged. Node 20 has no such flag.
 */
const noIdleCollection = major >= 22 ? ' --memory-reducer-gc-count=0' : '';
/**
 * Node 24 collects no young garbage while it marks the old, so a busy command gains tens of megabytes each time. Earlier
 * versions go on collecting it, and Node 26 has no such flag.
 */
const keepScavenging = major === 24 ? ' --no-separate-gc-phases' : '';
const V8_FLAGS = new Map([
  ['serve', smallHeap(25) + noIdleCollection],
  ['validate', smallHeap(25) + keepScavenging],
  // Nearly all that it allocates is dead by the next collection, which is over before a second thread could help.
  ['replay', `${smallHeap(25)} --no-parallel-scavenge${keepScavenging}`],
  ['watch', smallHeap(10) + keepScavenging],
  ['scan', smallHeap(10)],
  // A lint ends before inlining repays the compiler's work.
  ['lint', '--no-turbo-inlining'],
]);
/** V8 prints an error for a flag that it has dropped, so none is set on a Node that we have not tried. */
const NEWEST_TRIED = 26;

// Cached code is good only under the flags that it was compiled with, so they are set first.
const flags = major <= NEWEST_TRIED && V8_FLAGS.get(process.argv[2] ?? '');
if (flags) process.getBuiltinModule('node:v8').setFlagsFromString(flags);

const { XDG_CACHE_HOME, HOME } = process.env;
const cache = XDG_CACHE_HOME || (HOME && join(HOME, '.cache'));
// Node 20 has no compile cache.
const { enableCompileCache } = nodeModule as { enableCompileCache?(folder: string): unknown };
try {
  // Node's default folder is under /tmp, where another user could plant code.
  if (cache) enableCompileCache?.(requirePrivateFolder(join(cache, 'statusgate-compile-cache')));
} catch {
  // With no cache, the command only starts more slowly.
}

require('./cli.cjs');
