// A model of library-go's revision controller and installer that writes to a real API server, as they do: by forced
// apply, with no resourceVersion.
import { node } from './reviews.js';
import { applyStatus, patchStatus, readStatus, recreate, succeeds } from './rollout.js';

const CONFIG_MAPS = '/api/v1/namespaces/default/configmaps';
const PREFIX = 'revision-status-';

export class Controllers {
  /** The nodes whose operand an installer pod has taken down. */
  readonly restarting = new Set();
  /** The answer to each status write. */
  readonly answers = [];

  constructor(private readonly plane) {}

  /** A new object, whose nodes have all reached revision 1. */
  static async install(plane, names) {
    const controllers = new Controllers(plane);
    await succeeds(plane.api('DELETE', CONFIG_MAPS));
    await recreate(plane);
    await succeeds(patchStatus(plane, { nodeStatuses: names.map((name) => node(name)) }));
    await controllers.makeRevision();
    await controllers.rollOut();
    return controllers;
  }

  private async apply(manager, status) {
    const answer = await applyStatus(this.plane, status, manager);
    this.answers.push(answer);
    return answer;
  }

  /** Makes latestAvailableRevision agree with the ConfigMaps. Tells whether it then does. */
  private async syncLatest() {
    const { items } = (await this.plane.api('GET', CONFIG_MAPS)).body;
    const latest = Math.max(0, ...items.map(({ metadata }) => Number(metadata.name.slice(PREFIX.length))));
    const { latestAvailableRevision = 0 } = await readStatus(this.plane);
    return latest === latestAvailableRevision || (await this.apply('revision', { latestAvailableRevision: latest })).ok;
  }

  /** Reacts to a new configuration. It makes no revision while the status disagrees with the ConfigMaps. */
  async makeRevision() {
    if (!(await this.syncLatest())) return false;
    const { latestAvailableRevision = 0 } = await readStatus(this.plane);
    await succeeds(this.plane.api('POST', CONFIG_MAPS, { metadata: { name: PREFIX + (latestAvailableRevision + 1) } }));
    return this.syncLatest();
  }

  deleteRevision(revision) {
    return succeeds(this.plane.api('DELETE', `${CONFIG_MAPS}/${PREFIX}${revision}`));
  }

  restoreRevision(revision) {
    return succeeds(this.plane.api('POST', CONFIG_MAPS, { metadata: { name: PREFIX + revision } }));
  }

  /** Writes every entry as the cache has it, with explicit zeros and one change. */
  private writeNodes(cache, name, change) {
    const nodeStatuses = cache.nodeStatuses.map((entry) => ({
      ...node(entry.nodeName, entry.currentRevision ?? 0, entry.targetRevision ?? 0),
      ...(entry.nodeName === name && change),
    }));
    return this.apply('installer', { nodeStatuses });
  }

  /** Sends a node to the latest revision, going by this cached status. Its operand restarts if the write is stored. */
  async start(name, cache) {
    const answer = await this.writeNodes(cache, name, { targetRevision: cache.latestAvailableRevision });
    if (answer.ok) this.restarting.add(name);
    return answer;
  }

  /** Brings each node to the latest revision with a fresh cache, beginning with one that is on its way. */
  async rollOut() {
    for (;;) {
      const status = await readStatus(this.plane);
      const rolling = status.nodeStatuses.find(({ targetRevision }) => targetRevision);
      const behind = status.nodeStatuses.find(
        ({ currentRevision = 0 }) => currentRevision < status.latestAvailableRevision,
      );
      if (rolling) {
        const { nodeName, targetRevision } = rolling;
        await succeeds(this.writeNodes(status, nodeName, { currentRevision: targetRevision, targetRevision: 0 }));
        this.restarting.delete(nodeName);
      } else if (behind) await succeeds(this.start(behind.nodeName, status));
      else return status.nodeStatuses.map(({ currentRevision }) => currentRevision);
    }
  }

  /** The installer starts one node, and then another from a cache that has not seen that write. */
  async race(first, second) {
    await this.makeRevision();
    const cache = await readStatus(this.plane);
    await succeeds(this.start(first, cache));
    return this.start(second, cache);
  }
}
