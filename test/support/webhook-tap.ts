// Stands between an API server and `serve` to see which writes are sent. It is a conversion webhook too.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';

export class WebhookTap {
  /** The `serve` that gets the reviews. Without one, and for any dry run, the tap allows the write itself. */
  webhook;
  /** Each request that `serve` was sent. */
  readonly requests = [];
  /** The paths that dry runs came to. */
  readonly probed = new Set();
  private readonly server;

  /** `certs` is a folder that `serve --cert-dir` has filled. */
  constructor(
    private readonly certs: string,
    private readonly convert: (object, version: string) => unknown,
  ) {
    const [cert, key] = ['tls.crt', 'tls.key'].map((name) => readFileSync(join(certs, name)));
    // Closing an idle connection could race with the API server's next call on it.
    this.server = createServer({ cert, key, keepAliveTimeout: 0 }, async (incoming, response) => {
      const { status, text } = await json(incoming)
        .then((review) => this.answer(incoming.url, review))
        .catch((error) => ({ status: 502, text: String(error) }));
      response.writeHead(status, { 'content-type': 'application/json' }).end(text);
    });
  }

  async start() {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    return this;
  }

  stop() {
    this.server.close().closeAllConnections();
  }

  clientConfig(path: string) {
    const caBundle = readFileSync(join(this.certs, 'ca.crt'), 'base64');
    return { url: `https://127.0.0.1:${this.server.address().port}${path}`, caBundle };
  }

  private answer(url: string, review) {
    const { request, ...type } = review;
    const reply = (fields) => ({
      status: 200,
      text: JSON.stringify({ ...type, response: { uid: request.uid, ...fields } }),
    });
    if (review.kind === 'ConversionReview') {
      const version = request.desiredAPIVersion.split('/')[1];
      const convertedObjects = request.objects.map((object) => this.convert(object, version));
      return reply({ result: { status: 'Success' }, convertedObjects });
    }
    if (request.dryRun) this.probed.add(url.split('?')[0]);
    if (request.dryRun || !this.webhook) return reply({ allowed: true });
    this.requests.push(request);
    return this.webhook.call(url, JSON.stringify(review));
  }
}
