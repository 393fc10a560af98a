// One run of `gate`: on files, once, or on a cluster until the objects are ready or the time is up.
import type { PolicySet } from '../../engine/policy/index.js';
import { type KubeObject, Ledger, type Outcome } from '../../model/index.js';
import type { Cluster } from '../../sources/cluster/index.js';
import { judgeFiles } from './files.js';
import type { GateScope } from './judge.js';
import { LiveGate } from './live.js';
import type { ResourceArgument } from './targets.js';
import { type GateResult, type WaitOptions, waitUntilReady } from './wait.js';

export interface GateRunOptions extends Omit<WaitOptions, 'watches'> {
  /** A cluster, or files and folders. */
  from: Cluster | readonly string[];
  scope: GateScope;
  resources: readonly ResourceArgument[];
  /** Objects that rules read. Beside files, even with none, it says what there is. */
  context: KubeObject[] | undefined;
}

async function lastVerdict(set: PolicySet, options: GateRunOptions): Promise<GateResult> {
  const { from, scope, resources, context } = options;
  if (!('server' in from)) return judgeFiles(set, from, scope, resources, context);
  const gate = new LiveGate(from, set, scope, resources, context ?? []);
  return waitUntilReady((signal) => gate.poll(signal), { ...options, watches: gate }).finally(() => gate.stop());
}

/** What a gate judges is the set of objects as a whole, so the outcome counts one item: the last snapshot. */
export async function runGate(set: PolicySet, options: GateRunOptions): Promise<Outcome<GateResult>> {
  const ledger = new Ledger();
  ledger.found();
  const result = await lastVerdict(set, options);
  const holding = result.violations.filter(({ action }) => action === 'deny');
  if (result.error !== undefined) ledger.unjudged(`cannot tell whether the objects are ready: ${result.error}`);
  else if (holding.length > 0 && holding.every(({ inconclusive }) => inconclusive)) {
    for (const [index, { object, message }] of holding.entries())
      ledger.unjudged(`cannot tell whether ${object || 'the set'} is ready: ${message}`, index === 0 ? 1 : 0);
  } else {
    ledger.judged();
    if (!result.ready) ledger.violations++;
  }
  return ledger.close(result);
}
