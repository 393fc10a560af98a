import { expect, test } from 'vitest';
import { proxyFromEnvironment } from '../../src/sources/cluster/proxy.js';

test.each([
  ['api.example.com', 'example.com', false],
  ['example.com', 'EXAMPLE.com', false],
  ['example.com', '.example.com', true],
  ['api.example.com', '*.example.com', false],
  ['badexample.com', 'example.com', true],
  ['example.com', 'example.com:443', false],
  ['example.com:6443', 'example.com:443', true],
  ['10.96.0.1', '10.96.0.0/12', false],
  ['10.112.0.1', '10.96.0.0/12', true],
  ['10.96.0.1', '10.96.0.0/99,,', true],
  ['[fd00::1]:6443', 'fd00::/8', false],
  ['[fd00::1]:6443', '[fd00::1]:6443', false],
  ['localhost:6443', '', false],
  ['[::1]', '', false],
])('%s with NO_PROXY=%s is proxied: %s', (host, NO_PROXY, proxied) => {
  const proxy = proxyFromEnvironment(new URL(`https://${host}`), { HTTPS_PROXY: 'proxy:3128', NO_PROXY });
  expect(proxy).toBe(proxied ? 'http://proxy:3128' : undefined);
});

test('a plain HTTP server takes HTTP_PROXY', () => {
  const env = { HTTPS_PROXY: 'http://secure', http_proxy: 'http://plain' };
  expect(proxyFromEnvironment(new URL('http://example.com'), env)).toBe('http://plain');
});
