import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkPair, issueForLocalhost, type KeyPair } from '../../../sources/certs/index.js';

/** The files whose change means a new certificate. */
export function pairFiles(dir: string): [cert: string, key: string] {
  return [join(dir, 'tls.crt'), join(dir, 'tls.key')];
}

/** Reads the pair in a folder, and throws unless TLS can be served with it. */
export function readCertDir(dir: string): KeyPair {
  const [certFile, keyFile] = pairFiles(dir);
  try {
    const pair = { cert: readFileSync(certFile, 'utf8'), key: readFileSync(keyFile, 'utf8') };
    checkPair(pair);
    return pair;
  } catch (error) {
    throw new Error(`cannot use the certificate in ${dir}: ${(error as Error).message}`);
  }
}

/** Writes a certificate for localhost, unless the folder holds any part of one. Says whether it did. */
export async function fillCertDir(dir: string): Promise<boolean> {
  const [certFile, keyFile] = pairFiles(dir);
  const caFile = join(dir, 'ca.crt');
  if ([certFile, keyFile, caFile].some((file) => existsSync(file))) return false;
  const { cert, key, ca } = await issueForLocalhost();
  try {
    mkdirSync(dir, { recursive: true });
    writeFileSync(keyFile, key, { flag: 'wx', mode: 0o600 });
    writeFileSync(certFile, cert, { flag: 'wx' });
    writeFileSync(caFile, ca, { flag: 'wx' });
  } catch (error) {
    throw new Error(`${dir} holds no certificate, and one cannot be written there: ${(error as Error).message}`);
  }
  return true;
}
