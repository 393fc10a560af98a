import { type ReplayStep, shapesOfWrite } from '../../engine/history/index.js';
import type { PolicySet } from '../../engine/policy/index.js';
import type { KubeObject } from '../../model/index.js';
import { findLogs } from './files.js';
import { Replay } from './replay.js';

/** The shapes of the writes that a run with no lag made to the matched kinds. */
export async function readBaseline(
  set: PolicySet,
  path: string,
  onWarning?: (message: string) => void,
): Promise<Set<string>> {
  const shapes = new Set<string>();
  const latest = new Map<string, KubeObject | undefined>();
  const onStep = ({ type, write, state, gap }: ReplayStep): void => {
    if (type !== 'state') return;
    const key = [write.server, state?.apiVersion, write.object].join();
    const old = latest.get(key);
    // What changed across a gap is the sum of several writes.
    if (old && state && !gap && uidOf(old) === uidOf(state))
      for (const shape of shapesOfWrite(old, state)) shapes.add(shape);
    if (state) latest.set(key, { metadata: { uid: uidOf(state) }, status: state.status });
  };
  try {
    const replay = new Replay(set, { onStep, context: [] });
    await replay.read(findLogs([path]));
    const { lag, incomplete } = replay.finish().result;
    if (lag) throw new Error('it was recorded with --lag, so it may hold the very writes that are looked for');
    if (incomplete[0]) onWarning?.(`--baseline ${path} is incomplete, so it may lack a shape: ${incomplete[0]}`);
  } catch (error) {
    throw new Error(`--baseline ${path}: ${(error as Error).message}`);
  }
  return shapes;
}

const uidOf = ({ metadata }: KubeObject): unknown => (metadata as KubeObject | undefined)?.uid;
