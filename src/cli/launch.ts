#!/usr/bin/env node
// Starts the bundled command line. Most of a short run is V8 compiling it, so the build keeps V8's bytecode
// beside the bundle. Node's own compile cache does this from version 22 on, but only after a first run.
// This file is built as CommonJS, which Node starts sooner than a module.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Script } from 'node:vm';
import { OWN_BUNDLES } from './own-bundles.js';

// These are minified, so their stack traces would say little.
const own = !process.env.STATUSGATE_DEBUG && OWN_BUNDLES.find((name) => name === process.argv[2]);
const bundle = join(__dirname, `${own || 'cli'}.cjs`);
// Bytecode is good only for the Node that made it. Any other finds no file, and compiles as usual.
const bytecode = `${bundle}.${process.version}-${process.platform}-${process.arch}.bytecode`;
const usable = !process.env.NODE_DISABLE_COMPILE_CACHE && existsSync(bytecode);

const script = new Script(readFileSync(bundle, 'latin1'), {
  filename: bundle,
  cachedData: usable ? readFileSync(bytecode) : undefined,
});
// At exit, so that it holds the functions that were compiled as they ran.
if (process.env.STATUSGATE_WRITE_BYTECODE) process.on('exit', () => writeFileSync(bytecode, script.createCachedData()));
script.runInThisContext()(require, pathToFileURL(bundle).href);
