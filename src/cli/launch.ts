#!/usr/bin/env node
// Starts the bundled command line. Node caches the compiled code only of what is loaded after it is asked to.
import nodeModule from 'node:module';
import { join } from 'node:path';
import { requirePrivateFolder } from './private-folder.js';
import { tuneFor } from './v8-flags.js';

// Cached code is good only under the flags that it was compiled with, so they are set first.
tuneFor(process.argv[2]);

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
