// The entry point of the webhook's threads. It stands beside the index, which would load the HTTP server into each.
import { workerData } from 'node:worker_threads';

export async function runThread(): Promise<void> {
  if (workerData === 'schema-parser') return (await import('./controllers/schemas/parser.js')).parseSchemas();
  if (workerData === 'monitor') return (await import('./controllers/monitor/thread.js')).runMonitor();
  return (await import('./admission/workers/main.js')).serveMainThread();
}
