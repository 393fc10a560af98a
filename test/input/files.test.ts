import { symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, it } from 'vitest';
import { findFiles, readObjects } from '../../src/sources/files/index.js';
import { scratch } from '../support/cli.js';

const TEXT = 'a: café\r\n';
const read = (bytes) => readObjects(join(scratch({ 'f.yaml': bytes }), 'f.yaml'));

it.each([
  ['UTF-8 with a mark', Buffer.from(`\ufeff${TEXT}`)],
  ['UTF-16 from PowerShell', Buffer.from(`\ufeff${TEXT}`, 'utf16le')],
  ['UTF-16 with no mark', Buffer.from(TEXT, 'utf16le')],
  ['big-endian UTF-16', Buffer.from(`\ufeff${TEXT}`, 'utf16le').swap16()],
  ['a Latin-1 comment', Buffer.concat([Buffer.from('# é\n', 'latin1'), Buffer.from(TEXT)])],
])('reads %s', (_name, bytes) => {
  expect(read(bytes)).toEqual([{ a: 'café' }]);
});

it('refuses what it would damage', () => {
  expect(() => read(Buffer.from(`b: 1\n${TEXT}`, 'latin1'))).toThrow(/f\.yaml:2:7: is not valid UTF-8/);
  expect(() => read(Buffer.from([0x1f, 0x8b, 8, 0, 0]))).toThrow(/f\.yaml: is not text/);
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
  symlinkSync('gone.yaml', join(dir, 'dangling.yaml'));
  const found = findFiles([dir, join(dir, 'a.yml'), join(dir, 'notes.txt')]);
  expect(found.map((file) => relative(dir, file))).toEqual(['a.yml', 'b/z.JSON', 'm.yaml', 'notes.txt']);
});
