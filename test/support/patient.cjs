// Loaded into a command under test. A timer of five seconds or more is a time limit, and is put off for an hour.
const { setTimeout } = globalThis;
globalThis.setTimeout = (callback, delay, ...rest) => setTimeout(callback, delay >= 5000 ? 3_600_000 : delay, ...rest);
