// What the path of a request to an API server names, told as the server tells it.

const SEGMENT = '[^/?]+';

/** `status` and `finalize` follow a Namespace's name, where any other word is a resource in that namespace. */
const API_PATH = new RegExp(
  `^/(?:api|apis/(${SEGMENT}))/${SEGMENT}/(?:(watch|proxy)/)?` +
    `(?:namespaces/(${SEGMENT})/(?!(?:status|finalize)(?![^/?])))?` +
    `(${SEGMENT})(?:/(${SEGMENT})(?:/(${SEGMENT}))?)?`,
);

/** A part that the path lacks is `''`. None is unescaped. */
export type ApiPath = Record<'group' | 'verb' | 'namespace' | 'resource' | 'name' | 'subresource', string>;

/** Undefined for a path that names no resource, such as those of discovery. */
export function parseApiPath(url: string): ApiPath | undefined {
  const [, group = '', verb = '', namespace = '', resource, name = '', subresource = ''] = API_PATH.exec(url) ?? [];
  return resource === undefined ? undefined : { group, verb, namespace, resource, name, subresource };
}
