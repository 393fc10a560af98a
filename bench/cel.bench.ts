// The upstream one-target rule, in our CEL and in @marcbachmann/cel-js, in alternating batches.
import { fileURLToPath } from 'node:url';
import { Environment } from '@marcbachmann/cel-js';
import { buildSync } from 'esbuild';
import type { Value } from '../src/engine/cel/index.js';
import { median, target } from './measure.js';

const RULE = 'size(self.filter(status, status.?targetRevision.orValue(0) != 0)) <= 1';
const ROUNDS = 9;
const CALLS = 200_000;

/** Eight three-node lists: one for each set of nodes that have a target. */
function inputs(int: (value: number) => number | bigint): Value[] {
  return Array.from({ length: 8 }, (_, rolling) =>
    [0, 1, 2].map((node) => ({
      nodeName: `master-${node}`,
      currentRevision: int(6),
      ...((rolling >> node) & 1 ? { targetRevision: int(7) } : {}),
    })),
  );
}

/** CPU nanoseconds for one call. Four of the eight lists pass, which is checked. */
function time<T>(run: (input: T) => unknown, given: readonly T[]): number {
  let passed = 0;
  const before = process.cpuUsage();
  for (let call = 0; call < CALLS; call++) if (run(given[call & 7] as T) === true) passed++;
  const { user, system } = process.cpuUsage(before);
  if (passed !== CALLS / 2) throw new Error(`${passed} of ${CALLS} calls passed; half should`);
  return ((user + system) * 1000) / CALLS;
}

// Bundled, as it is shipped. As tsx loads it, the same code takes a quarter longer.
const entryPoints = [fileURLToPath(new URL('../src/engine/cel/index.ts', import.meta.url))];
const [bundle] = buildSync({ entryPoints, bundle: true, platform: 'node', format: 'esm', write: false }).outputFiles;
const { compile, DYN }: typeof import('../src/engine/cel/index.js') = await import(
  `data:text/javascript,${encodeURIComponent(bundle?.text ?? '')}`
);
const compiled = compile<Value>(RULE, { variables: { self: { type: DYN, read: (self) => self } } });
if (!compiled.ok) throw new Error(compiled.message);
const { program } = compiled;
const theirs = new Environment({ enableOptionalTypes: true }).registerVariable('self', 'list').parse(RULE);
const ourInputs = inputs(Number);
const theirInputs = inputs(BigInt).map((self) => ({ self }));

const rounds = Array.from({ length: ROUNDS }, () => ({
  ours: time((self) => program.run(self), ourInputs),
  theirs: time((context) => theirs(context), theirInputs),
}));
console.log(`statusgate ${median(rounds.map((round) => round.ours)).toFixed(0)} ns a call, with cost counting`);
console.log(`@marcbachmann/cel-js ${median(rounds.map((round) => round.theirs)).toFixed(0)} ns a call`);
target(
  'times as fast as @marcbachmann/cel-js',
  median(rounds.map((round) => round.theirs / round.ours)),
  'at least',
  8,
);
