import type { Cluster } from '../../../sources/cluster/index.js';
import type { HistorySink, HistorySource } from '../types.js';
import { clusterFront, privateScratch } from './front.js';
import { ProxiedHistory, type ProxiedOptions } from './proxied-history.js';

/** The history of a cluster that the command reaches through the proxy of `--lag`. */
export async function laggedCluster(
  cluster: Cluster,
  options: ProxiedOptions,
  sink: HistorySink,
): Promise<HistorySource> {
  const { totals, baseline } = options;
  const front = await clusterFront(cluster);
  const history = new ProxiedHistory(cluster, front, options, sink);
  const { live, kinds, proxy } = history;
  const scratch = privateScratch();
  const env: Record<string, string> = {};
  let warnings: string[] = [];
  return {
    env,
    get current() {
      return live.current;
    },
    async open(mayInstall) {
      await live.open(mayInstall);
      warnings = await kinds.unknownNames();
      env.KUBECONFIG = front.kubeconfigAt(scratch.path, await proxy.listen('127.0.0.1', 0));
    },
    start() {
      sink.mark({ lag: { baseline: baseline && [...baseline] } });
      for (const warning of warnings) sink.mark({ warning });
      live.start();
    },
    advance: () => live.advance(),
    catchUp: () => live.catchUp(),
    async finish(signal) {
      const isSeen = await history.finish(signal);
      sink.mark(totals.summary());
      return isSeen;
    },
    stop() {
      history.stop();
      scratch.remove();
    },
  };
}
