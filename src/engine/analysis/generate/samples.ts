// Strings in the forms that schemas and rules ask for, which chance alone would never give.

const DIGEST = '0123456789abcdef'.repeat(4);
const URLS = [
  'https://example.com',
  'https://example.com/a',
  'https://example.com/',
  'http://example.com',
  'https://example.com:8443/a?b=c',
  'https://example.com/a#b',
  'https://user@example.com',
];
const IPV4 = ['192.0.2.1', '10.0.0.1', '127.0.0.1', '0.0.0.0'];
const IPV6 = ['2001:db8::1', 'fd00::1', '::1', '2001:DB8:0::1'];
const CIDRS = ['10.0.0.0/16', '192.0.2.0/24', '10.1.0.0/30', '10.0.0.1/8', '0.0.0.0/0', 'fd00::/48', '2001:db8::/64'];
const QUANTITIES = ['1', '0', '2', '100m', '1Mi', '1Gi', '2Gi', '1Ti', '-1'];
const DURATIONS = ['1s', '0s', '30s', '1m', '10m', '1h', '24h', '8760h', '1ms'];
const VERSIONS = ['1.0.0', '1.2.3', '2.0.0', '0.1.0', '1.0.0-rc.1'];
const TIMES = ['2024-01-01T00:00:00Z', '2024-01-01T00:00:01Z', '2025-06-01T12:00:00Z', '1999-01-01T00:00:00Z'];
const NAMES = ['example', 'a', 'b', 'example.com', 'a-b', 'a.example.com'];
const uuid = (version: number): string[] => [0, 1].map((last) => `00000000-0000-${version}000-8000-00000000000${last}`);

/** By `format`, without its dashes. */
export const FORMAT_SAMPLES: ReadonlyMap<string, readonly string[]> = new Map(
  Object.entries({
    bsonobjectid: [DIGEST.slice(0, 24)],
    byte: ['YQ==', 'Yg==', 'YWJj', 'YWJjZGVm'],
    cidr: CIDRS,
    creditcard: ['4111111111111111'],
    date: ['2024-01-01', '2024-01-02', '1999-01-01'],
    datetime: TIMES,
    duration: DURATIONS,
    email: ['a@example.com', 'b@example.org'],
    hexcolor: ['#000000', '#fff'],
    hostname: NAMES,
    ipv4: IPV4,
    ipv6: IPV6,
    isbn: ['0000000000'],
    isbn10: ['0000000000'],
    isbn13: ['0000000000000'],
    k8slongname: NAMES,
    k8sshortname: NAMES,
    mac: ['02:00:00:00:00:01', '02:00:00:00:00:02'],
    rgbcolor: ['rgb(0,0,0)'],
    ssn: ['000-00-0000'],
    uri: URLS,
    uuid: uuid(4),
    uuid3: uuid(3),
    uuid4: uuid(4),
    uuid5: uuid(5),
  }),
);

/** By the name of a CEL function that reads such a string. */
export const FUNCTION_SAMPLES: ReadonlyMap<string, readonly string[]> = new Map(
  Object.entries({
    url: URLS,
    isURL: URLS,
    ip: [...IPV4, ...IPV6],
    isIP: [...IPV4, ...IPV6],
    containsIP: [...IPV4, ...IPV6],
    cidr: CIDRS,
    isCIDR: CIDRS,
    containsCIDR: CIDRS,
    quantity: QUANTITIES,
    isQuantity: QUANTITIES,
    duration: DURATIONS,
    timestamp: TIMES,
    semver: VERSIONS,
    isSemver: VERSIONS,
    int: ['0', '1', '2', '100', '-1'],
    double: ['0', '0.5', '1', '100', '-1'],
    validate: [...NAMES, 'A', 'a_b', 'example.com/a', '1a', '-'],
  }),
);

export const WORDS: readonly [string, ...string[]] = ['a', 'b', 'c', 'example'];

export const ASSORTED: readonly [string, ...string[]] = [
  '',
  ' ',
  'A',
  '0',
  '-',
  '*',
  'a b',
  'a_b',
  'a/b',
  '/a',
  '50%',
  'é',
  `example.com/a/b@sha256:${DIGEST}`,
  'example.com/a/b:v1',
  ...NAMES,
  ...[URLS, IPV4, IPV6, CIDRS, QUANTITIES, DURATIONS, VERSIONS].flatMap((samples) => samples.slice(0, 2)),
];
