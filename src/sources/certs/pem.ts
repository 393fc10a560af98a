import { createPrivateKey, X509Certificate } from 'node:crypto';
import { createSecureContext } from 'node:tls';

/** A certificate and its private key, both PEM. */
export interface KeyPair {
  cert: string;
  key: string;
}

export function certificateBlocks(pem = ''): string[] {
  return pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
}

/** The certificates in a PEM text. Blocks that do not parse are left out. */
export function certificatesIn(pem = ''): X509Certificate[] {
  return certificateBlocks(pem).flatMap((block) => {
    try {
      return [new X509Certificate(block)];
    } catch {
      return [];
    }
  });
}

export function holdsKey(certificate: X509Certificate, key = ''): boolean {
  try {
    return certificate.checkPrivateKey(createPrivateKey(key));
  } catch {
    return false;
  }
}

/** Returns the pair's own certificate, or throws if TLS could not be served with the pair. */
export function checkPair({ cert, key }: KeyPair): X509Certificate {
  const [leaf] = certificatesIn(cert);
  if (!leaf) throw new Error('tls.crt holds no PEM certificate');
  if (!holdsKey(leaf, key)) throw new Error('tls.key is not the unencrypted private key of tls.crt');
  createSecureContext({ cert, key });
  return leaf;
}
