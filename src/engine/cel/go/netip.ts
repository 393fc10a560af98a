// IP addresses and prefixes as Go's net/netip reads and writes them. A string result is Go's error.
import { goQuote } from './strconv.js';

export interface Address {
  readonly width: 32 | 128;
  readonly bits: bigint;
  readonly zone?: string;
}

export interface Prefix {
  readonly address: Address;
  readonly length: number;
}

function at(problem: string, rest: string): string {
  return `${problem} (at ${goQuote(rest)})`;
}

function parseV4(text: string): bigint | string {
  const octets = [0];
  let digits = 0;
  for (let index = 0; index < text.length; index++) {
    const char = text.charAt(index);
    const last = octets.length - 1;
    if (char >= '0' && char <= '9') {
      if (digits === 1 && octets[last] === 0) return 'IPv4 field has octet with leading zero';
      const octet = (octets[last] ?? 0) * 10 + Number(char);
      if (octet > 255) return 'IPv4 field has value >255';
      octets[last] = octet;
      digits++;
    } else if (char !== '.') {
      return at('unexpected character', text.slice(index));
    } else if (digits === 0 || index === text.length - 1) {
      return at('IPv4 field must have at least one digit', text.slice(index));
    } else if (octets.length === 4) {
      return 'IPv4 address too long';
    } else {
      octets.push(0);
      digits = 0;
    }
  }
  return octets.length < 4 ? 'IPv4 address too short' : BigInt(octets.reduce((sum, octet) => sum * 256 + octet));
}

function parseV6(text: string): bigint | string {
  const groups: bigint[] = [];
  let gap = text.startsWith('::') ? 0 : undefined;
  let rest = gap === undefined ? text : text.slice(2);
  while (groups.length < 8 && (rest !== '' || gap === undefined)) {
    const digits = /^[\da-f]{0,5}/i.exec(rest)?.[0] ?? '';
    if (digits.length > 4) return at('each group must have 4 or less digits', rest);
    if (digits === '') return at('each colon-separated field must have at least one digit', rest);
    if (rest[digits.length] === '.') {
      if (gap === undefined && groups.length !== 6) {
        return at('embedded IPv4 address must replace the final 2 fields of the address', rest);
      }
      if (groups.length > 6) return at('too many hex fields to fit an embedded IPv4 at the end of the address', rest);
      const tail = parseV4(rest);
      if (typeof tail === 'string') return tail;
      groups.push(tail >> 16n, tail & 0xffffn);
      rest = '';
      break;
    }
    groups.push(BigInt(`0x${digits}`));
    rest = rest.slice(digits.length);
    if (rest === '') break;
    if (rest[0] !== ':') return at('unexpected character, want colon', rest);
    if (rest === ':') return at('colon must be followed by more characters', rest);
    rest = rest.slice(1);
    if (rest[0] === ':') {
      if (gap !== undefined) return at('multiple :: in address', rest);
      gap = groups.length;
      rest = rest.slice(1);
    }
  }
  if (rest !== '') return at('trailing garbage after address', rest);
  if (gap === undefined && groups.length < 8) return 'address string too short';
  if (gap !== undefined && groups.length === 8) return 'the :: must expand to at least one field of zeros';
  groups.splice(gap ?? 0, 0, ...Array<bigint>(8 - groups.length).fill(0n));
  return groups.reduce((sum, group) => (sum << 16n) | group);
}

function parseEither(text: string): Address | string {
  const separator = /[.:%]/.exec(text)?.[0];
  if (separator === undefined) return 'unable to parse IP';
  if (separator === '%') return 'missing IPv6 address';
  if (separator === '.') {
    const bits = parseV4(text);
    return typeof bits === 'string' ? bits : { width: 32, bits };
  }
  const percent = text.indexOf('%');
  if (percent === text.length - 1) return 'zone must be a non-empty string';
  const bits = parseV6(percent < 0 ? text : text.slice(0, percent));
  return typeof bits === 'string'
    ? bits
    : { width: 128, bits, zone: percent < 0 ? undefined : text.slice(percent + 1) };
}

export function parseAddress(text: string): Address | string {
  const address = parseEither(text);
  return typeof address === 'string' ? `ParseAddr(${goQuote(text)}): ${address}` : address;
}

export function parsePrefix(text: string): Prefix | string {
  const refuse = (problem: string): string => `netip.ParsePrefix(${goQuote(text)}): ${problem}`;
  const slash = text.lastIndexOf('/');
  if (slash < 0) return refuse("no '/'");
  const address = parseAddress(text.slice(0, slash));
  if (typeof address === 'string') return refuse(address);
  if (address.zone !== undefined) return refuse('IPv6 zones cannot be present in a prefix');
  const length = text.slice(slash + 1);
  if (!/^(0|[1-9]\d*)$/.test(length) || Number(length) >= 2 ** 63)
    return refuse(`bad bits after slash: ${goQuote(length)}`);
  return Number(length) > address.width ? refuse('prefix length out of range') : { address, length: Number(length) };
}

export function isMappedV4({ width, bits }: Address): boolean {
  return width === 128 && bits >> 32n === 0xffffn;
}

/** The canonical form, which for IPv6 is that of RFC 5952. */
export function formatAddress({ width, bits }: Address): string {
  if (width === 32) return [24n, 16n, 8n, 0n].map((shift) => (bits >> shift) & 0xffn).join('.');
  const groups = Array.from({ length: 8 }, (_, index) => ((bits >> BigInt(112 - 16 * index)) & 0xffffn).toString(16));
  const text = `:${groups.join(':')}:`;
  const longest = (text.match(/(:0){2,}:/g) ?? []).reduce((best, run) => (run.length > best.length ? run : best), '');
  return (longest ? text.replace(longest, '::') : text).replace(/^:(?!:)|(?<!:):$/g, '');
}
