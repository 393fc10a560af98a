// `replay`: the verdict on the history in some logs.
import type { ReplayResult } from '../../engine/history/index.js';
import type { PolicySet } from '../../engine/policy/index.js';
import type { Outcome } from '../../model/index.js';
import { Replay, type ReplayOptions } from '../../sources/logs/index.js';

/** Judges each write in audit logs and watch streams. Throws, with the cause, if there is none to judge. */
export async function runReplay(
  set: PolicySet,
  files: readonly string[],
  options: ReplayOptions = {},
): Promise<Outcome<ReplayResult>> {
  const { context = [], vaps } = options;
  for (const object of context) if (vaps?.reads(object)) vaps.objects.add(object);
  const replay = new Replay(set, options);
  await replay.read(files);
  return replay.finish();
}
