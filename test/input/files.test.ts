import { symlinkSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { findFiles, fingerprint, readObjects } from '../../src/sources/files/index.js';
import { PolicyFiles } from '../../src/sources/load/index.js';
import { scratch } from '../support/cli.js';

const TEXT = 'a: café\r\n';
const read = (bytes) => readObjects(join(scratch({ 'f.yaml': bytes }), 'f.yaml'));

it.each([
  ['UTF-8 with a mark', Buffer.from(`\ufeff${TEXT}`)],
  ['UTF-16 from PowerShell', Buffer.from(`\ufeff${TEXT}`, 'utf16le')],
  ['UTF-16 with no mark', Buffer.from(TEXT, 'utf16le')],
  ['big-endian UTF-16', Buffer.from(`\ufeff${TEXT}`, 'utf16le').swap16()],
  ['gzip', gzipSync(TEXT)],
  ['gzipped UTF-16', gzipSync(Buffer.from(TEXT, 'utf16le'))],
  ['a Latin-1 comment', Buffer.concat([Buffer.from('# é\n', 'latin1'), Buffer.from(TEXT)])],
])('reads %s', (_name, bytes) => {
  expect(read(bytes)).toEqual([{ a: 'café' }]);
});

it('refuses what it would damage', () => {
  expect(() => read(Buffer.from(`b: 1\n${TEXT}`, 'latin1'))).toThrow(/f\.yaml:2:7: is not valid UTF-8/);
  expect(() => read(Buffer.from([0x7f, 0x45, 8, 0, 0]))).toThrow(/f\.yaml: is not text/);
  expect(() => read(gzipSync(TEXT).subarray(0, -4))).toThrow(/f\.yaml: the gzip data is cut short/);
});

it('names a path that it cannot read', () => {
  expect(() => readObjects('no/such.yaml')).toThrow('no/such.yaml: no such file or folder');
  expect(() => findFiles(['no/such'])).toThrow('no/such: no such file or folder');
  expect(() => readObjects(scratch())).toThrow('is a folder');
});

it('walks folders in order, through links, and gives each file once', () => {
  const dir = scratch({ '..2030/m.yaml': '', 'b/z.JSON': '', 'a.yml': '', 'notes.txt': '', 'node_modules/x.yaml': '' });
  symlinkSync('..2030', join(dir, '..data'));
  symlinkSync('..data/m.yaml', join(dir, 'm.yaml'));
  symlinkSync('..', join(dir, 'b/loop'));
  symlinkSync('gone.txt', join(dir, 'dangling.txt'));
  const found = findFiles([dir, join(dir, 'a.yml'), join(dir, 'notes.txt')]);
  expect(found.map((file) => relative(dir, file))).toEqual(['a.yml', 'b/z.JSON', 'm.yaml', 'notes.txt']);
});

it.each(['strict.yaml', 'team'])('gives the dangling link %s, so that reading it fails', (name) => {
  const dir = scratch();
  symlinkSync('gone', join(dir, name));
  expect(() => findFiles([dir]).flatMap(readObjects)).toThrow(`${name}: is a link to a file or folder that is gone`);
});

it("reads and watches a server's other policy files while one link dangles", () => {
  const dir = scratch({ 'a.yaml': 'apiVersion: statusgate.dev/v1\nkind: StatusPolicy\n' });
  symlinkSync('..data/b.yaml', join(dir, 'b.yaml'));
  const files = new PolicyFiles([dir]);
  expect(files.read()).toMatchObject([{ documents: [{}] }, { error: expect.stringContaining('is a link') }]);
  const before = fingerprint(() => files.list());
  writeFileSync(join(dir, 'a.yaml'), 'a: 1');
  expect(fingerprint(() => files.list())).not.toBe(before);
});
