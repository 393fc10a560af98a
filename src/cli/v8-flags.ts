// Every V8 flag that the command sets. V8 reads these each time that it uses them. It reads `--max-semi-space-size`
// and the other heap limits only as it starts, so those would do nothing here.

/** The young generation would double until it took 32 MiB, however little outlives one review or event. */
const KEEP_YOUNG_HEAP = '--semi-space-growth-factor=1';

const FLAGS = new Map([
  // V8 keeps the text of each failed JSON.parse until a full collection, and by default lets the heap grow fourfold
  // between two. Memory would then swing by a third, which is hard to size a pod for and hides a real leak.
  ['serve', `${KEEP_YOUNG_HEAP} --heap-growing-percent=25 --max-inlined-bytecode-size-cumulative=300`],
]);

export function tuneFor(command = ''): void {
  const flags = FLAGS.get(command);
  if (flags) process.getBuiltinModule('node:v8').setFlagsFromString(flags);
}
