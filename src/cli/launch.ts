#!/usr/bin/env node
// Starts the bundled command line. Node caches the compiled code only of what is loaded after it is asked to.
import nodeModule from 'node:module';
import { join } from 'node:path';
import { requirePrivateFolder } from './private-folder.js';

/** These keep little of what they read, but V8 enlarges the heap of any program that allocates for long. */
const STREAMING = ['serve', 'validate', 'replay', 'watch', 'scan'];
/** V8 prints an error for a flag that it has dropped, so none is set on a Node that we have not tried. */
const NEWEST_TRIED = 26;

// The first flag stops the young generation from growing. By the second, the old one grows by a quarter between two
// collections, not fourfold. Cached code is good only under the flags that it was compiled with, so they come first.
if (STREAMING.includes(process.argv[2] ?? '') && Number.parseInt(process.versions.node, 10) <= NEWEST_TRIED)
  process.getBuiltinModule('node:v8').setFlagsFromString('--semi-space-growth-factor=1 --heap-growing-percent=25');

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
