// A loopback stand-in for an API server with many small Widgets, which can all change at once.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type RequestListener, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';

export class WidgetServer {
  private readonly server: Server;
  private readonly uids: string[];
  private readonly watches = new Set<ServerResponse>();
  /** Each change, as a line of a watch. Its resourceVersion is its place here, counted from 1. */
  private readonly changes: string[] = [];
  private readonly widgets: object[] = [];

  /** `others` answers what is not about Widgets. */
  private constructor(count: number, others: RequestListener) {
    this.uids = Array.from({ length: count }, () => randomUUID());
    this.server = createServer((request, response) => {
      const url = new URL(request.url ?? '', 'http://widgets');
      if (url.pathname.startsWith('/apis/example.com/v1')) this.answer(url, response);
      else others(request, response);
    });
  }

  static async start(count: number, status: object, others: RequestListener): Promise<WidgetServer> {
    const widgets = new WidgetServer(count, others);
    widgets.setAll(status);
    await once(widgets.server.listen(0, '127.0.0.1'), 'listening');
    return widgets;
  }

  get kubeconfig(): object {
    const server = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
    return {
      clusters: [{ name: 'w', cluster: { server } }],
      contexts: [{ name: 'w', context: { cluster: 'w' } }],
      'current-context': 'w',
    };
  }

  setAll(status: object): void {
    for (const [index, uid] of this.uids.entries()) {
      const resourceVersion = String(this.changes.length + 1);
      const metadata = { name: `w${index}`, namespace: `team-${index % 100}`, uid, resourceVersion };
      const object = { apiVersion: 'example.com/v1', kind: 'Widget', metadata, status };
      const line = `${JSON.stringify({ type: 'MODIFIED', object })}\n`;
      this.widgets[index] = object;
      this.changes.push(line);
      for (const watch of this.watches) watch.write(line);
    }
  }

  close(): void {
    this.server.close().closeAllConnections();
  }

  private answer({ pathname, searchParams }: URL, response: ServerResponse): void {
    const number = (name: string): number => Number(searchParams.get(name));
    if (!pathname.endsWith('/widgets')) {
      response.end(JSON.stringify({ resources: [{ name: 'widgets', kind: 'Widget', namespaced: true }] }));
    } else if (searchParams.has('watch')) {
      response.flushHeaders();
      response.write(this.changes.slice(number('resourceVersion')).join(''));
      this.watches.add(response);
      setTimeout(() => this.watches.delete(response) && response.end(), 1000 * number('timeoutSeconds')).unref();
    } else {
      const to = number('continue') + number('limit');
      const metadata = {
        resourceVersion: String(this.changes.length),
        continue: to < this.uids.length ? String(to) : undefined,
      };
      response.end(JSON.stringify({ metadata, items: this.widgets.slice(number('continue'), to) }));
    }
  }
}
