import { formatUrl, parseQuery, parseUrl, requestUriError, splitHostPort, type Url } from '../go/url.js';
import { BOOL, listOf, mapOf, objectType, STRING } from '../types.js';
import { spend } from '../values/effort.js';
import { Failure, type Result, type Value } from '../values/model.js';
import { COPY, fn, method, type Overload } from './overload.js';
import { LibraryValue } from './value.js';

const URL = objectType<UrlValue>('kubernetes.URL');

class UrlValue extends LibraryValue {
  constructor(readonly url: Url) {
    super(URL);
  }
  get host(): string {
    return this.url.authority?.host ?? '';
  }
  toPlain(): string {
    return formatUrl(this.url);
  }
}

function toUrl(text: string): Result {
  const url = requestUriError(text) ?? parseUrl(text);
  return typeof url === 'string'
    ? new Failure(`URL parse error during conversion from string: ${url}`)
    : new UrlValue(url);
}

function isUrl(text: string): boolean {
  spend(text.length);
  return requestUriError(text) === undefined;
}

function getQuery({ url: { query = '' } }: UrlValue): Value {
  spend(query.length);
  return Object.fromEntries(parseQuery(query));
}

export function urls(): Overload[] {
  return [
    fn('url', [STRING], URL, toUrl, COPY),
    fn('isURL', [STRING], BOOL, isUrl),
    method('getScheme', [URL], STRING, ({ url }) => url.scheme),
    method('getHost', [URL], STRING, ({ host }) => host),
    method('getHostname', [URL], STRING, ({ host }) => splitHostPort(host).name),
    method('getPort', [URL], STRING, ({ host }) => splitHostPort(host).port),
    method('getEscapedPath', [URL], STRING, ({ url }) => url.escapedPath),
    method('getQuery', [URL], mapOf(STRING, listOf(STRING)), getQuery),
  ];
}
