// Every V8 flag that the command sets. V8 reads these each time that it uses them. It reads `--max-semi-space-size`
// and the other heap limits only as it starts, so those would do nothing here.

/** After any change of flags, V8 refuses cached bytecode, that of Node's own modules too. */
function setFlagsFromString(flags: string): void {
  if (!process.env.STATUSGATE_WRITE_BYTECODE) process.getBuiltinModule('node:v8').setFlagsFromString(flags);
}

/** How many bytes of bytecode a function runs before V8 optimizes it. Later versions lack the flag, and would print an error. */
function optimizeAfter(bytes: number): void {
  if (process.versions.node.startsWith('20.')) setFlagsFromString(`--interrupt-budget=${bytes}`);
}

/** The young generation would double until it took 32 MiB, however little outlives one review or event. */
const KEEP_YOUNG_HEAP = '--semi-space-growth-factor=1';

export function tuneForServing(): void {
  // V8 keeps the text of each failed JSON.parse until a full collection, and by default lets the heap grow fourfold
  // between two. Memory would then swing by a third, which is hard to size a pod for and hides a real leak.
  setFlagsFromString(`${KEEP_YOUNG_HEAP} --heap-growing-percent=25`);
  // The compiler's threads keep the memory that their largest job took.
  setFlagsFromString('--max-inlined-bytecode-size-cumulative=300');
}

/** For a run that keeps little: V8 enlarges its heap for any program that allocates for long. */
const SMALL_HEAP = '--heap-growing-percent=10 --no-parallel-scavenge';

/** For a run that lasts as long as a cluster takes. */
export function tuneForWatching(): void {
  setFlagsFromString(`${KEEP_YOUNG_HEAP} ${SMALL_HEAP}`);
}

/** The young generation takes its full size at once, so that a long input needs no more memory than a short one. */
export function tuneForLongInput(): void {
  setFlagsFromString(`--semi-space-growth-factor=16 ${SMALL_HEAP}`);
  // Judging runs much code, none of it for long, so a quarter of the CPU time would be the compiler's.
  setFlagsFromString('--max-inlined-bytecode-size-cumulative=100 --no-turbo-loop-peeling');
  setFlagsFromString('--no-turbo-inline-array-builtins --no-polymorphic-inlining');
}

/** Few of a log's events are judged, so that code would be optimized only near the end. */
export function tuneForReplay(): void {
  tuneForLongInput();
  optimizeAfter(16_000);
}

/** A lint of many files ends before inlining repays the compiler's work. */
export function tuneForManyFiles(): void {
  setFlagsFromString('--no-turbo-inlining');
}

/** One file is judged before optimizing the YAML parser would pay. */
export function tuneForShortRun(): void {
  setFlagsFromString('--no-turbo-inlining --no-parallel-scavenge');
  optimizeAfter(2_000_000);
}

/** z3 is 35 MB of WebAssembly, of which a run calls little. */
export function tuneForProving(): void {
  setFlagsFromString('--wasm-lazy-validation');
}
