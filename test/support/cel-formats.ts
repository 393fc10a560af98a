/** Strings that each format takes and refuses. An end-to-end test holds them, and damaged copies, to the server. */
export const FORMAT_SAMPLES: Record<string, { good: string[]; bad: string[] }> = {
  bsonobjectid: { good: ['507f1f77bcf86cd799439011'], bad: ['507f'] },
  byte: { good: ['YQ==', 'a+b/'], bad: ['', 'YQ', 'a-b_'] },
  cidr: { good: ['192.0.2.0/24', '192.000.2.1/024', '2001:db8::/32'], bad: ['192.0.2.0', '192.0.2.0/33'] },
  creditcard: { good: ['4111 1111 1111 1111', '378282246310005'], bad: ['4111 1111 1111 1112'] },
  date: { good: ['2024-02-29', '0000-01-01'], bad: ['2023-02-29', '2024-2-29'] },
  'date-time': {
    good: ['2024-02-29T23:59:59Z', '2024-02-29t00:00:00.5+99:99'],
    bad: ['2024-02-29T24:00:00Z', '2024-02-29T00:00:00'],
  },
  duration: { good: ['1h30m', '3 days', '0'], bad: ['3', 'soon'] },
  email: {
    good: ['a@example.com', 'A B <a.b@example.com>', '"a b"@c', 'a@b (c)', 'a@[192.0.2.1]', 'g: a@b;'],
    bad: ['a', 'a..b@c', 'a@b, c@d'],
  },
  hexcolor: { good: ['#fff', 'A0B1C2'], bad: ['#ffff'] },
  hostname: { good: ['example.com', 'a-b', 'bücher.example', 'a1'], bad: ['ab-c', 'example.c0m', '-a.example', 'a.'] },
  ipv4: { good: ['192.0.2.1', '192.0.02.1', '::ffff:192.0.2.1'], bad: ['192.0.2', '192.0.2.256', '::1'] },
  ipv6: { good: ['::1', '::ffff:192.0.2.1'], bad: ['192.0.2.1', 'fe80::1%e', '1::2::3'] },
  isbn10: { good: ['0-306-40615-2', '080442957X'], bad: ['0306406153'] },
  isbn13: { good: ['978-0-306-40615-7'], bad: ['9780306406158'] },
  mac: {
    good: ['00:00:5e:00:53:01', '00-00-5E-00-53-01', '0000.5e00.5301'],
    bad: ['00:00:5e:00:53', '00:00-5e:00:53:01'],
  },
  rgbcolor: { good: ['rgb(0, 128,255 )'], bad: ['rgb(256,0,0)', 'rgb(01,0,0)'] },
  ssn: { good: ['000-00-0000'], bad: ['000000000'] },
  uri: { good: ['https://example.com/a?b#c', '/a', 'urn:a'], bad: ['', 'a/b', 'http://a b/', 'http://a:b/'] },
  uuid: { good: ['123e4567-e89b-12d3-a456-426614174000', '123E4567E89B12D3A456426614174000'], bad: ['123e4567'] },
  uuid4: { good: ['123e4567-e89b-42d3-a456-426614174000'], bad: ['123e4567-e89b-42d3-c456-426614174000'] },
};
