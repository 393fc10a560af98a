// Keeps the last good version of the policy files in a ConfigMap, for a replica that starts while one is broken.
import type { Logger } from 'pino';
import type { GoodFiles } from '../../../../engine/policy/index.js';
import { parseJson, stringAt, stringifyJson } from '../../../../model/index.js';
import type { ApiObject, Cluster, NamespacedName } from '../../../../sources/cluster/index.js';
import type { Runnable } from '../manager.js';
import { WorkLoop } from '../work-loop.js';

export interface LastGoodSettings extends NamespacedName {
  /** What is stored counts only once a replica of this rollout has loaded every file. */
  rollout?: string | undefined;
}

const KEY = 'files.json';
const IDLE_MS = 600_000;
const RETRY_MS = 10_000;
const READ_MS = 3_000;

export class LastGoodFiles implements Runnable {
  readonly stopsOnDrain = true;
  private readonly path: string;
  /** The key that a replica of the rollout adds when it stores the files. */
  private readonly mark: string | undefined;
  private wanted: string | undefined;
  private saved: string | undefined;
  private readonly loop = new WorkLoop((signal) => this.write(signal));

  constructor(
    private readonly cluster: Cluster,
    { namespace, name, rollout }: LastGoodSettings,
    private readonly log: Logger,
  ) {
    this.path = `/api/v1/namespaces/${namespace}/configmaps/${name}`;
    this.mark = rollout && `rollout-${rollout}`;
  }

  start(signal: AbortSignal): Promise<void> {
    return this.loop.start(signal);
  }

  /** Undefined if they cannot be read now, or do not count yet. */
  async load(): Promise<GoodFiles | undefined> {
    try {
      const stored = await this.cluster.find<ApiObject>(this.path, { timeoutMs: READ_MS });
      if (this.mark && stringAt(stored, 'data', this.mark) === undefined) return undefined;
      return parseJson(stringAt(stored, 'data', KEY) ?? '{}') as GoodFiles;
    } catch (error) {
      this.log.warn({ cause: (error as Error).message }, 'cannot read the last good policy files');
      return undefined;
    }
  }

  save(files: GoodFiles): void {
    this.wanted = stringifyJson(files);
    if (this.wanted !== this.saved) this.loop.wake();
  }

  private async write(signal: AbortSignal): Promise<number> {
    const { wanted, mark } = this;
    const data = { [KEY]: wanted, ...(mark && { [mark]: 'loaded' }) };
    try {
      if (wanted !== this.saved) await this.cluster.merge(this.path, { data }, { signal });
      this.saved = wanted;
      return IDLE_MS;
    } catch (error) {
      if (!signal.aborted)
        this.log.warn({ cause: (error as Error).message }, 'cannot store the last good policy files');
      return RETRY_MS;
    }
  }
}
