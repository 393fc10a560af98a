import { statusgate } from './cli.js';
import { succeeds } from './rollout.js';

/** Pipes `statusgate export` into `kubectl apply`, and returns a function that deletes the objects again. */
export async function applyExport(plane, args: string[], input?: unknown) {
  const { stdout } = await succeeds(statusgate(['export', ...args], { input: JSON.stringify(input) }));
  await succeeds(plane.run('kubectl', ['apply', '--server-side', '--force-conflicts', '-f', '-'], stdout));
  return () => succeeds(plane.run('kubectl', ['delete', '-f', '-'], stdout));
}
