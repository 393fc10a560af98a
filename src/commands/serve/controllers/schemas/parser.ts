// Parses OpenAPI documents in a thread of their own, which holds up no review and gives all its memory back.
import { once } from 'node:events';
import { parentPort, Worker } from 'node:worker_threads';
import { type Schema, schemasOfKinds } from '../../../../engine/schema/index.js';
import type { GroupVersionKind } from '../../../../model/index.js';

interface ParseRequest {
  document: Uint8Array;
  kinds: readonly GroupVersionKind[];
}

/** What the thread runs. */
export function parseSchemas(): void {
  parentPort?.on('message', ({ document, kinds }: ParseRequest) => {
    parentPort?.postMessage(schemasOfKinds(JSON.parse(new TextDecoder().decode(document)), kinds));
  });
}

export class SchemaParser {
  private worker: Worker | undefined;

  /** `script` is the command's own bundle. */
  constructor(private readonly script: string) {}

  async parse(request: ParseRequest, signal: AbortSignal): Promise<(Schema | undefined)[]> {
    const resourceLimits = { maxOldGenerationSizeMb: 256, maxYoungGenerationSizeMb: 4 };
    this.worker ??= new Worker(this.script, {
      workerData: 'schema-parser',
      resourceLimits,
      stdout: true,
      stderr: true,
    });
    this.worker.postMessage(request, [request.document.buffer as ArrayBuffer]);
    const [schemas] = await once(this.worker, 'message', { signal });
    return schemas;
  }

  async stop(): Promise<void> {
    await this.worker?.terminate();
  }
}
