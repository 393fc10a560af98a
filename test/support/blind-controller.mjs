// A small controller with its own end-to-end test. It adds the condition Provisioned to each Widget that its cache shows
// without it, while someone else adds Approved. With `lock`, its patch has the resourceVersion of its cache.
import { readFileSync } from 'node:fs';
import { request } from 'node:https';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const WIDGETS = '/apis/example.com/v1/namespaces/default/widgets';
export const WIDGET_CRD = {
  metadata: { name: 'widgets.example.com' },
  spec: {
    group: 'example.com',
    scope: 'Namespaced',
    names: { kind: 'Widget', plural: 'widgets', shortNames: ['wd'] },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        subresources: { status: {} },
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
};

export function clientOf(server, { token, ...tls }) {
  const open = (method, path, body) =>
    new Promise((resolve, reject) => {
      const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
      const headers = {
        'content-type': type,
        'user-agent': 'blind/v1',
        ...(token && { authorization: `Bearer ${token}` }),
      };
      request(server + path, { method, headers, ...tls }, resolve)
        .on('error', reject)
        .end(body && JSON.stringify(body));
    });
  return { open, call: (...args) => open(...args).then(json) };
}

export function clientFromKubeconfig() {
  const { clusters, users } = JSON.parse(readFileSync(process.env.KUBECONFIG, 'utf8'));
  const { server, 'certificate-authority': file, 'certificate-authority-data': data } = clusters[0].cluster;
  return clientOf(server, { ...users[0].user, ca: file ? readFileSync(file) : Buffer.from(data, 'base64') });
}

function withCondition({ status }, type) {
  const condition = { type, status: 'True', reason: type, message: '', lastTransitionTime: new Date().toISOString() };
  return { conditions: [...(status?.conditions ?? []), condition] };
}

/** Ends once the controller has seen its own write. The other writer comes after that, or `raceMs` after the create. */
export async function runController({ open, call }, { name, lock, raceMs }) {
  const path = `${WIDGETS}/${name}/status`;
  const approve = async (widget) => call('PUT', path, { ...widget, status: withCondition(widget, 'Approved') });
  const { metadata } = await call('GET', WIDGETS);
  const watch = await open('GET', `${WIDGETS}?watch=true&resourceVersion=${metadata.resourceVersion}`);
  const created = await call('POST', WIDGETS, { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name } });
  if (raceMs) await sleep(raceMs).then(() => approve(created));
  for await (const line of createInterface({ input: watch })) {
    const { object } = JSON.parse(line);
    if (object.status?.conditions.some(({ type }) => type === 'Provisioned')) {
      if (!raceMs) await approve(object);
      break;
    }
    const guard = lock && { metadata: { resourceVersion: object.metadata.resourceVersion } };
    await call('PATCH', `${path}?fieldManager=provisioner`, { ...guard, status: withCondition(object, 'Provisioned') });
  }
  watch.destroy();
}
