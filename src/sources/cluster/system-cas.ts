// The certificate authorities that kubectl trusts when a kubeconfig names none. Node would use a list of its own.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import tls from 'node:tls';
import { certificateBlocks } from '../certs/index.js';

/** Go reads the first of these bundles that exists, and every file in these folders. */
const BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/pki/tls/cacert.pem',
  '/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem',
  '/etc/ssl/cert.pem',
];
const FOLDERS = ['/etc/ssl/certs', '/etc/pki/tls/certs'];

function ifReadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** In PEM. */
export function systemCas({ SSL_CERT_FILE: file, SSL_CERT_DIR: folders }: NodeJS.ProcessEnv = process.env): string[] {
  // There Go asks the system's own store, which Node can read from 22.15 on.
  if (process.platform === 'darwin' || process.platform === 'win32') {
    const { getCACertificates } = tls as { getCACertificates?(type: string): string[] };
    return [...tls.rootCertificates, ...(getCACertificates?.('system') ?? [])];
  }
  const read = (path: string): string | undefined => ifReadable(() => readFileSync(path, 'latin1'));
  const bundle = (file ? [file] : BUNDLES).map(read).find((text) => text !== undefined);
  const others = (folders ? folders.split(':') : FOLDERS).flatMap((folder) =>
    (ifReadable(() => readdirSync(folder)) ?? []).map((name) => read(join(folder, name))),
  );
  return [...new Set([bundle, ...others].flatMap(certificateBlocks))];
}
