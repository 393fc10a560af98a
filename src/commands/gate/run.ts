// One run of `gate`: on files, once, or on a cluster until the objects are ready or the time is up.
import type { PolicySet } from '../../engine/policy/index.js';
import { type KubeObject, Ledger, type Outcome } from '../../model/index.js';
import type { Cluster } from '../../sources/cluster/index.js';
import { readTypedObjects } from '../../sources/load/index.js';
import { type GateScope, judgeObjects } from './judge.js';
import { LiveGate } from './live.js';
import { definedWithoutStatus } from './no-status.js';
import { type ResourceArgument, resolveAmong } from './targets.js';
import { type GateResult, type WaitOptions, waitUntilReady } from './wait.js';

export interface GateRunOptions extends Omit<WaitOptions, 'watches'> {
  /** A cluster, or files and folders. */
  from: Cluster | readonly string[];
  scope: GateScope;
  resources: readonly ResourceArgument[];
  context: KubeObject[];
}

async function lastVerdict(set: PolicySet, options: GateRunOptions): Promise<GateResult> {
  const { from, scope, resources, context } = options;
  if ('server' in from) {
    const gate = new LiveGate(from, set, scope, resources, context);
    return waitUntilReady((signal) => gate.poll(signal), { ...options, watches: gate }).finally(() => gate.stop());
  }
  const objects = readTypedObjects(from, 'an object');
  const named = resources.map((resource) => resolveAmong(objects, resource));
  const targets = named.length > 0 ? [...(scope.targets ?? []), ...named] : scope.targets;
  const all = [...objects, ...context];
  const given = { context: all, kindsWithoutStatus: definedWithoutStatus(all) };
  return { ...judgeObjects(set, objects, { ...scope, targets }, given), attempts: 1 };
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
