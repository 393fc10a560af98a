// What a request to an API server asks for, told from its method and URL as the server tells it.

import { unescape as unescapePath } from 'node:querystring';

/** A resource, as in `deployments` of the group `apps`. */
export interface GroupResource {
  group: string;
  resource: string;
}

export interface ApiRequest extends GroupResource {
  /** `write` is an update or a patch that the server may store. */
  verb: 'watch' | 'list' | 'create' | 'write' | 'other';
  namespace: string;
  name: string;
  /** The URL without its query. */
  path: string;
  /** The name that a write gives itself in `managedFields`. An apply always has one. */
  fieldManager: string | undefined;
  /** A watch-list, which starts with an event for each object that exists. */
  sendsInitialEvents: boolean;
  /** A watch from no resourceVersion, which starts with such events too, but does not mark their end. */
  startsWithState: boolean;
}

/** These follow a Namespace's name in a path, where any other word is a resource in that namespace. */
const NAMESPACE_SUBRESOURCES = ['status', 'finalize'];

/** Undefined for a path that names no resource, such as those of discovery. */
export function parseApiRequest(method: string, url: string): ApiRequest | undefined {
  const [, path = '', search] = /^([^?]*)(.*)$/.exec(url) ?? [];
  const [, group = '', rest] = /^\/(?:api|apis\/([^/]+))\/[^/]+\/(.+?)\/?$/.exec(path) ?? [];
  if (rest === undefined) return undefined;
  const parts = rest.split('/').map((part) => unescapePath(part));
  const hasWatchPrefix = parts[0] === 'watch' && parts.shift() !== undefined;
  const isNamespaced =
    parts[0] === 'namespaces' && parts.length > 2 && !NAMESPACE_SUBRESOURCES.includes(parts[2] ?? '');
  const [, namespace = ''] = isNamespaced ? parts.splice(0, 2) : [];
  const [resource = '', name = '', subresource] = parts;
  const query = new URLSearchParams(search);
  const isOn = (flag: string): boolean => !['false', '0'].includes(query.get(flag)?.toLowerCase() ?? '0');

  let verb: ApiRequest['verb'] = 'other';
  if (method === 'GET' && (hasWatchPrefix || !name)) verb = hasWatchPrefix || isOn('watch') ? 'watch' : 'list';
  else if (method === 'POST' && !name) verb = 'create';
  else if ((method === 'PUT' || method === 'PATCH') && subresource !== 'proxy' && !query.has('dryRun')) verb = 'write';
  const sendsInitialEvents = isOn('sendInitialEvents');
  const startsWithState = !query.has('sendInitialEvents') && ['', '0'].includes(query.get('resourceVersion') ?? '');
  const fieldManager = query.get('fieldManager') || undefined;
  return { verb, group, resource, namespace, name, path, fieldManager, sendsInitialEvents, startsWithState };
}
