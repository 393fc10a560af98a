// IP addresses and CIDR ranges.

import { scaled, traversal } from '../cost/sizes.js';
import { type Address, formatAddress, isMappedV4, parseAddress, parsePrefix } from '../go/netip.js';
import { goQuote } from '../go/strconv.js';
import { BOOL, INT, opaqueType, STRING, type Type } from '../types.js';
import { sizeOf } from '../values/collections.js';
import { Failure, NO_SUCH_OVERLOAD, type Result } from '../values/model.js';
import { DOUBLE_SCAN, fn, method, type Overload, type Pricing, SCAN } from './overload.js';
import { LibraryValue } from './value.js';

export const IP: Type<Ip> = opaqueType('net.IP');
export const CIDR: Type<Cidr> = opaqueType('net.CIDR');

class Ip extends LibraryValue {
  constructor(readonly address: Address) {
    super(IP);
  }
  override get size(): number {
    return this.address.width / 8;
  }
  toPlain(): string {
    return formatAddress(this.address);
  }
}

class Cidr extends LibraryValue {
  constructor(
    readonly address: Address,
    readonly length: number,
  ) {
    super(CIDR);
  }
  override get size(): number {
    return Math.ceil(this.length / 8);
  }
  /** An address with this range's host bits cleared. */
  mask({ width, bits }: Address): Address {
    const host = BigInt(width - this.length);
    return { width, bits: (bits >> host) << host };
  }
  contains(other: Address): boolean {
    return other.width === this.address.width && this.mask(other).bits === this.mask(this.address).bits;
  }
  toPlain(): string {
    return `${formatAddress(this.address)}/${this.length}`;
  }
}

function mapped(text: string): string {
  return `IPv4-mapped IPv6 address ${goQuote(text)} is not allowed`;
}

function toIp(text: string): Ip | Failure {
  const address = parseAddress(text);
  if (typeof address === 'string')
    return new Failure(`IP Address ${goQuote(text)} parse error during conversion from string: ${address}`);
  if (address.zone !== undefined) return new Failure(`IP address ${goQuote(text)} with zone value is not allowed`);
  return isMappedV4(address) ? new Failure(mapped(text)) : new Ip(address);
}

function toCidr(text: string): Cidr | Failure {
  const preface = 'network address parse error during conversion from string: ';
  const prefix = parsePrefix(text);
  // The server does say it twice.
  if (typeof prefix === 'string') return new Failure(preface + preface + prefix);
  return isMappedV4(prefix.address) ? new Failure(preface + mapped(text)) : new Cidr(prefix.address, prefix.length);
}

function isCanonical(text: string): Result {
  const ip = toIp(text);
  return ip instanceof Failure ? ip : ip.toPlain() === text;
}

/** The reason that an address is bad is lost here, though for a range it is kept. */
function containsIp(range: Cidr, ip: Ip | Failure): Result {
  return ip instanceof Failure ? NO_SUCH_OVERLOAD : range.contains(ip.address);
}

function containsCidr(range: Cidr, other: Cidr | Failure): Result {
  return other instanceof Failure ? other : range.length <= other.length && range.contains(other.address);
}

function containment(ofRange: boolean, parsesText: boolean): Pricing {
  return {
    cost: (range, other) =>
      traversal(sizeOf(range) * 2) +
      (ofRange ? traversal(sizeOf(range)) + 1 : 0) +
      (parsesText ? traversal(sizeOf(other)) : 0),
    estimate: (_, other) => ({ cost: (ofRange ? 7n : 4n) + (parsesText ? scaled(other.max) : 0n) }),
  };
}

function within(...ranges: string[]): (ip: Ip) => boolean {
  return ({ address }) => ranges.some((range) => (toCidr(range) as Cidr).contains(address));
}

const SPECIAL = [
  '0.0.0.0/32',
  '::/128',
  '127.0.0.0/8',
  '::1/128',
  '169.254.0.0/16',
  'fe80::/10',
  '224.0.0.0/4',
  'ff00::/8',
  '255.255.255.255/32',
];

export function network(): Overload[] {
  const isSpecial = within(...SPECIAL);
  return [
    fn('ip', [STRING], IP, toIp, SCAN),
    fn('isIP', [STRING], BOOL, (text) => toIp(text) instanceof Ip, SCAN),
    fn('ip.isCanonical', [STRING], BOOL, isCanonical, DOUBLE_SCAN),
    fn('string', [IP], STRING, (ip) => ip.toPlain()),
    method('family', [IP], INT, ({ address }) => (address.width === 32 ? 4 : 6)),
    method('isUnspecified', [IP], BOOL, ({ address }) => address.bits === 0n),
    method('isLoopback', [IP], BOOL, within('127.0.0.0/8', '::1/128')),
    method('isLinkLocalUnicast', [IP], BOOL, within('169.254.0.0/16', 'fe80::/10')),
    method('isLinkLocalMulticast', [IP], BOOL, ({ address: { width, bits } }) =>
      width === 32 ? bits >> 8n === 0xe00000n : ((bits >> 112n) & 0xff0fn) === 0xff02n,
    ),
    method('isGlobalUnicast', [IP], BOOL, (ip) => !isSpecial(ip)),
    fn('cidr', [STRING], CIDR, toCidr, SCAN),
    fn('isCIDR', [STRING], BOOL, (text) => toCidr(text) instanceof Cidr, SCAN),
    fn('string', [CIDR], STRING, (range) => range.toPlain()),
    method(
      'containsIP',
      [CIDR, STRING],
      BOOL,
      (range, text) => containsIp(range, toIp(text)),
      containment(false, true),
    ),
    method('containsIP', [CIDR, IP], BOOL, containsIp, containment(false, false)),
    method(
      'containsCIDR',
      [CIDR, STRING],
      BOOL,
      (range, text) => containsCidr(range, toCidr(text)),
      containment(true, true),
    ),
    method('containsCIDR', [CIDR, CIDR], BOOL, containsCidr, containment(true, false)),
    method('ip', [CIDR], IP, ({ address }) => new Ip(address)),
    method('masked', [CIDR], CIDR, (range) => new Cidr(range.mask(range.address), range.length)),
    method('prefixLength', [CIDR], INT, ({ length }) => length),
  ];
}
