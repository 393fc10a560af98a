import { X509Certificate } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fillCertDir, readCertDir } from '../../src/commands/serve/certs/index.js';
import { issueForLocalhost } from '../../src/sources/certs/index.js';
import { scratch } from '../support/cli.js';

test('fills a new folder once, with a private key and a certificate for this machine', async () => {
  const dir = join(scratch(), 'new/certs');
  expect(await fillCertDir(dir)).toBe(true);
  expect(readdirSync(dir).sort()).toEqual(['ca.crt', 'tls.crt', 'tls.key']);
  expect(statSync(join(dir, 'tls.key')).mode & 0o777).toBe(0o600);
  const pair = readCertDir(dir);
  const leaf = new X509Certificate(pair.cert);
  expect([leaf.checkHost('localhost'), leaf.checkIP('127.0.0.1')]).toEqual(['localhost', '127.0.0.1']);
  expect(leaf.verify(new X509Certificate(readFileSync(join(dir, 'ca.crt'))).publicKey)).toBe(true);
  expect(await fillCertDir(dir)).toBe(false);
  expect(readCertDir(dir)).toEqual(pair);
});

test('leaves half a certificate alone, and says what is wrong with it', async () => {
  const [one, two] = await Promise.all([issueForLocalhost(), issueForLocalhost()]);
  for (const [files, cause] of [
    [{ 'tls.key': one.key }, /ENOENT.*tls\.crt/],
    [{ 'tls.crt': 'text', 'tls.key': one.key }, 'tls.crt holds no PEM certificate'],
    [{ 'tls.crt': one.cert, 'tls.key': two.key }, 'tls.key is not the unencrypted private key of tls.crt'],
  ]) {
    const dir = scratch(files);
    expect(await fillCertDir(dir)).toBe(false);
    expect(() => readCertDir(dir)).toThrow(cause);
    expect(readdirSync(dir).sort()).toEqual(Object.keys(files));
  }
});
