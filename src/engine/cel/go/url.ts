// URLs as Go's net/url reads them. WHATWG URL normalises and repairs where Go does not, so it cannot stand in.
import { cached } from '../../../model/index.js';
import { parseAddress } from './netip.js';
import { goQuote } from './strconv.js';

export interface Url {
  scheme: string;
  opaque: string;
  /** Undefined where the URL has no `//`. */
  authority: { user: string; host: string } | undefined;
  escapedPath: string;
  /** Undefined where the URL has no `?`. */
  query: string | undefined;
  fragment: string;
}

class UrlError {
  constructor(readonly problem: string) {}
}

function cut(text: string, separator: string): [string, string | undefined] {
  const index = text.indexOf(separator);
  return index < 0 ? [text, undefined] : [text.slice(0, index), text.slice(index + separator.length)];
}

const BAD_ESCAPE = /%(?![\da-f]{2}).{0,2}/is;

function checkEscapes(text: string): string {
  const bad = BAD_ESCAPE.exec(text);
  if (bad) throw new UrlError(`invalid URL escape ${goQuote(bad[0])}`);
  return text;
}

/** The decoded bytes, one character each. */
function decodeBytes(text: string): string {
  return Buffer.from(text)
    .toString('latin1')
    .replace(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
}

function decode(text: string): string {
  return text.includes('%') ? Buffer.from(decodeBytes(text), 'latin1').toString() : text;
}

const NOT_IN_HOST = /[^\w!$&'()*+,;=:[\]<>".~\u0080-\uffff-]/;

function decodeHost(text: string, zone: boolean): string {
  for (const [piece] of text.matchAll(/%.{0,2}|[^%]/gs)) {
    if (!piece.startsWith('%')) {
      if (NOT_IN_HOST.test(piece)) throw new UrlError(`invalid character ${goQuote(piece)} in host name`);
    } else if (checkEscapes(piece) !== '%25') {
      // A host may escape only bytes beyond ASCII; a zone only a space or what it could hold unescaped.
      const byte = decodeBytes(piece);
      const allowed = zone ? byte === ' ' || (byte < '\x80' && !NOT_IN_HOST.test(byte)) : byte >= '\x80';
      if (!allowed) throw new UrlError(`invalid URL escape ${goQuote(piece)}`);
    }
  }
  return decode(text);
}

function checkPort(port: string): void {
  if (!/^(:\d*)?$/.test(port)) throw new UrlError(`invalid port ${goQuote(port)} after host`);
}

function parseHost(host: string): string {
  const open = host.lastIndexOf('[');
  if (open < 0) {
    if (host.includes(':')) checkPort(host.slice(host.lastIndexOf(':')));
    return decodeHost(host, false);
  }
  const close = host.lastIndexOf(']');
  if (close < 0) throw new UrlError("missing ']' in host");
  checkPort(host.slice(close + 1));
  const [digits, zone] = cut(host.slice(open + 1, close), '%25');
  const literal = decodeHost(digits, false) + (zone === undefined ? '' : decodeHost(`%25${zone}`, true));
  const address = parseAddress(literal);
  if (typeof address === 'string') throw new UrlError(`invalid host: ${address}`);
  if (address.width === 32) throw new UrlError('invalid IP-literal');
  return `[${literal}${host.slice(close)}`;
}

function parseAuthority(text: string): { user: string; host: string } {
  const sign = text.lastIndexOf('@');
  const host = parseHost(text.slice(sign + 1));
  const user = text.slice(0, sign + 1);
  if (/[^\w.:~!$&'()*+,;=%@-]/.test(user)) throw new UrlError('net/url: invalid userinfo');
  for (const part of cut(user.slice(0, -1), ':')) checkEscapes(part ?? '');
  return { user: decode(user), host };
}

/** A path is kept as written if that is a valid encoding, and otherwise encoded afresh. */
function escapePath(path: string): string {
  if (!/[^\w!$&'()*+,;=:@[\]%/.~-]/.test(checkEscapes(path))) return path;
  return decodeBytes(path).replace(
    /[^\w$&+,/:;=@.~-]/g,
    (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`,
  );
}

function parse(text: string, asRequest: boolean): Url {
  if (/[^ -~\u0080-\uffff]/.test(text)) throw new UrlError('net/url: invalid control character in URL');
  if (text === '' && asRequest) throw new UrlError('empty url');
  if (text.startsWith(':')) throw new UrlError('missing protocol scheme');
  const scheme = /^([a-z][a-z\d+.-]*):/i.exec(text)?.[1]?.toLowerCase() ?? '';
  const [rest, query] = cut(text.slice(scheme ? scheme.length + 1 : 0), '?');
  const url: Url = { scheme, opaque: '', authority: undefined, escapedPath: '', query, fragment: '' };
  if (!rest.startsWith('/') && text !== '*') {
    if (scheme) return { ...url, opaque: rest };
    if (asRequest) throw new UrlError('invalid URI for request');
  }
  if (rest.startsWith('//') && (scheme || (!asRequest && !rest.startsWith('///')))) {
    const [authority, path] = cut(rest.slice(2), '/');
    return {
      ...url,
      authority: parseAuthority(authority),
      escapedPath: path === undefined ? '' : escapePath(`/${path}`),
    };
  }
  return { ...url, escapedPath: escapePath(rest) };
}

function attempt<T>(text: string, read: () => T): T | string {
  try {
    return read();
  } catch (error) {
    if (error instanceof UrlError) return `parse ${goQuote(text)}: ${error.problem}`;
    throw error;
  }
}

/** The error of Go's ParseRequestURI, which takes an absolute URL or an absolute path. */
export function requestUriError(text: string): string | undefined {
  const url = attempt(text, () => parse(text, true));
  return typeof url === 'string' ? url : undefined;
}

/** Go's Parse, which also takes a relative URL and a fragment. Text is the error. */
export function parseUrl(text: string): Url | string {
  const [body, fragment = ''] = cut(text, '#');
  const url = attempt(body, () => parse(body, false));
  return typeof url === 'string' ? url : attempt(text, () => ({ ...url, fragment: escapePath(fragment) }));
}

export function formatUrl({ scheme, opaque, authority, escapedPath, query, fragment }: Url): string {
  const place = opaque || (authority ? `//${authority.user}${authority.host}` : '') + escapedPath;
  return (scheme && `${scheme}:`) + place + (query === undefined ? '' : `?${query}`) + (fragment && `#${fragment}`);
}

export function splitHostPort(host: string): { name: string; port: string } {
  const port = /:\d*$/.exec(host)?.[0] ?? '';
  const name = host.slice(0, host.length - port.length);
  return { name: name.startsWith('[') && name.endsWith(']') ? name.slice(1, -1) : name, port: port.slice(1) };
}

/** Pairs with a semicolon or a bad escape are dropped. */
export function parseQuery(query: string): Map<string, string[]> {
  const values = new Map<string, string[]>();
  for (const pair of query.split('&')) {
    if (pair === '' || pair.includes(';') || BAD_ESCAPE.test(pair)) continue;
    const [key = '', value = ''] = cut(pair, '=').map((part) => decode((part ?? '').replaceAll('+', ' ')));
    cached(values, key, () => []).push(value);
  }
  return values;
}
