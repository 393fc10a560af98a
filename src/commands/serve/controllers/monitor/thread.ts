// What the monitor's thread runs.
import { getPriority, setPriority } from 'node:os';
import { parentPort } from 'node:worker_threads';
import { pino } from 'pino';
import { compilePolicies } from '../../../../engine/policy/index.js';
import { Cluster } from '../../../../sources/cluster/index.js';
import { Leader } from './leader.js';
import type { FromMonitor, ToMonitor } from './messages.js';

const NICENESS = 5;

function send(message: FromMonitor): void {
  parentPort?.postMessage(message);
}

export function runMonitor(): void {
  // Linux keeps a niceness for each thread, so reviews get the processor first.
  if (process.platform === 'linux') setPriority(Math.min(19, getPriority() + NICENESS));
  const options = { base: null, timestamp: false, formatters: { level: (level: string) => ({ level }) } };
  const log = pino(options, { write: (line) => send({ type: 'log', line }) });
  let started: Promise<Leader> | undefined;
  // An error here ends the thread, and the main thread starts another.
  parentPort?.on('message', async (message: ToMonitor) => {
    if (message.type === 'start') {
      const { settings } = message;
      started = Cluster.connect(settings.connect).then((cluster) => new Leader(cluster, settings, log, send));
    }
    const leader = (await started) as Leader;
    if (message.type === 'stop') return leader.stop();
    leader.setPolicies(compilePolicies(message.inputs.documents, message.inputs.settings).policies);
    if (message.type === 'start') await leader.run().then(() => process.exit());
  });
}
