// The string formats that an API server checks.

import { nameChecks } from '../../../model/index.js';
import { parseSchemaDuration } from './duration.js';
import { isMailAddress } from './mail.js';
import { type Address, parseAddress } from './netip.js';
import { parseDate } from './time.js';
import { requestUriError } from './url.js';

type FormatCheck = (text: string) => boolean;

function matching(pattern: RegExp): FormatCheck {
  return (text) => pattern.test(text);
}

function uuid(version = '[\\da-f]', variant = '[\\da-f]'): FormatCheck {
  return matching(
    new RegExp(`^[\\da-f]{8}-?[\\da-f]{4}-?${version}[\\da-f]{3}-?${variant}[\\da-f]{3}-?[\\da-f]{12}$`, 'i'),
  );
}

function isHostname(text: string): boolean {
  const labels = text.split('.');
  if (Buffer.byteLength(text) > 255 || labels.some((label) => Buffer.byteLength(label) > 63)) return false;
  // A name with no dot may have a dash only as its second character.
  if (labels.length === 1) return /^[\d\p{S}\p{L}]-?[\d\p{S}\p{L}]*$/u.test(text);
  return (
    /^\p{L}{2,}$/u.test(labels.pop() ?? '') && labels.every((label) => /^(?!-)[\d\p{S}\p{L}-]+(?<!-)$/u.test(label))
  );
}

function address(text: string): Address | undefined {
  const parsed = parseAddress(text);
  return typeof parsed === 'string' || parsed.zone !== undefined ? undefined : parsed;
}

/** The `ipv4` and `cidr` formats, unlike `ipv6`, take leading zeros. */
function sloppyAddress(text: string): Address | undefined {
  return address(text.replace(/(?<![\da-f])0+(?=[\da-f])/gi, ''));
}

function isCidr(text: string): boolean {
  const [, host = '', length] = /^([^/]*)\/(\d+)$/.exec(text) ?? [];
  return Number(length) <= (sloppyAddress(host)?.width ?? -1);
}

function isMac(text: string): boolean {
  const grouped = /^[\da-f]{2}([:-])[\da-f]{2}(\1[\da-f]{2}){4,18}$|^[\da-f]{4}(\.[\da-f]{4}){2,9}$/i.test(text);
  return grouped && [12, 16, 40].includes(text.replace(/[:.-]/g, '').length);
}

function weightedSum(digits: string, weigh: (digit: number, index: number) => number): number {
  return [...digits].reduce((sum, digit, index) => sum + weigh(digit === 'X' ? 10 : Number(digit), index), 0);
}

function isbn(shape: RegExp, modulus: number, weight: (index: number) => number): FormatCheck {
  return (text) => {
    const digits = text.replace(/[\t\n\f\r -]/g, '');
    return shape.test(digits) && weightedSum(digits, (digit, index) => digit * weight(index)) % modulus === 0;
  };
}

const isIsbn10 = isbn(/^\d{9}[\dX]$/, 11, (index) => index + 1);
const isIsbn13 = isbn(/^\d{13}$/, 10, (index) => (index % 2 ? 3 : 1));

function isCardNumber(text: string): boolean {
  const digits = text.replace(/\D/g, '');
  const issuer = { 13: /^4/, 14: /^3(0[0-5]|[68])/, 15: /^(3[47]|2131|1800)/, 16: /^(4|5[1-5]|6011|65|35)/ }[
    digits.length
  ];
  const luhn = (digit: number, index: number): number =>
    (digits.length - index) % 2 ? digit : digit * 2 - (digit > 4 ? 9 : 0);
  return issuer?.test(digits) === true && weightedSum(digits, luhn) % 10 === 0;
}

function isRgb(text: string): boolean {
  const parts = /^rgb\((.*)\)$/s.exec(text)?.[1]?.split(',');
  return (
    parts?.length === 3 &&
    parts.every((part) => /^[\t\n\f\r ]*(0|[1-9]\d*)[\t\n\f\r ]*$/.test(part) && Number(part) < 256)
  );
}

/** Looser than RFC 3339: any character may stand for the decimal point, and a second `T` ends the text. */
function isDateTime(text: string): boolean {
  const [date = '', time = ''] = text.toLowerCase().split('t');
  return parseDate(date) !== undefined && /^([01]\d|2[0-3]):[0-5]\d:[0-5]\d([^\n]\d+)?(z|[+-]\d\d:\d\d)$/u.test(time);
}

const FORMATS = new Map<string, FormatCheck>(
  Object.entries<FormatCheck>({
    bsonobjectid: matching(/^[\da-f]{24}$/i),
    byte: (text) => text.length % 4 === 0 && /^[A-Za-z\d+/]+={0,2}$/.test(text),
    cidr: isCidr,
    creditcard: isCardNumber,
    date: (text) => parseDate(text) !== undefined,
    datetime: isDateTime,
    duration: (text) => parseSchemaDuration(text) !== undefined,
    email: isMailAddress,
    hexcolor: matching(/^#?([\da-f]{3}){1,2}$/i),
    hostname: isHostname,
    ipv4: (text) => text.includes('.') && sloppyAddress(text) !== undefined,
    ipv6: (text) => address(text)?.width === 128,
    isbn: (text) => isIsbn10(text) || isIsbn13(text),
    isbn10: isIsbn10,
    isbn13: isIsbn13,
    k8slongname: (text) => nameChecks.dns1123Subdomain(text).length === 0,
    k8sshortname: (text) => nameChecks.dns1123Label(text).length === 0,
    mac: isMac,
    password: () => true,
    rgbcolor: isRgb,
    ssn: matching(/^\d{3}[- ]\d{2}[- ]\d{4}$/),
    uri: (text) => requestUriError(text) === undefined,
    uuid: uuid(),
    uuid3: uuid('3'),
    uuid4: uuid('4', '[89ab]'),
    uuid5: uuid('5', '[89ab]'),
  }),
);

/** The check for a `format`, whose dashes do not count, or undefined for one that the server does not know. */
export function stringFormat(name: string): FormatCheck | undefined {
  return FORMATS.get(name.replaceAll('-', ''));
}
