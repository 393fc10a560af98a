import { randomBytes } from 'node:crypto';
import { isIP } from 'node:net';
import type { generate } from 'selfsigned';
import { certificatesIn, type KeyPair } from './pem.js';

export const DAY_MS = 86_400_000;
const CA_LIFETIME_MS = 5 * 365 * DAY_MS;
/** Certificates start this long before they are issued, for API servers whose clocks run behind. */
export const BACKDATE_MS = 3_600_000;

type CertificateOptions = NonNullable<Parameters<typeof generate>[1]>;

async function issue(
  commonName: string,
  now: number,
  notAfter: number,
  options: CertificateOptions,
  organizations: readonly string[] = [],
): Promise<KeyPair> {
  // Slow to import, and not needed by a replica that is given its certificate.
  const selfsigned = await import('selfsigned');
  // The library joins these into one text, and parses that.
  const field = (name: string, value: string) => ({ name, value: value.replace(/[,+"\\<>;#]/g, '\\$&') });
  const subject = [field('commonName', commonName), ...organizations.map((name) => field('organizationName', name))];
  const { cert, private: key } = await selfsigned.generate(subject, {
    keyType: 'ec',
    // The default is SHA-1, which neither Node nor Go accepts.
    algorithm: 'sha256',
    notBeforeDate: new Date(now - BACKDATE_MS),
    notAfterDate: new Date(notAfter),
    ...options,
  });
  return { cert: `${cert.trim()}\n`, key };
}

export function issueCa(now: number): Promise<KeyPair> {
  // A bundle holds two CAs during a rotation, and verifiers look them up by name.
  return issue(`statusgate-ca-${randomBytes(6).toString('hex')}`, now, now + CA_LIFETIME_MS, {
    extensions: [
      { name: 'basicConstraints', cA: true, pathLenConstraint: 0, critical: true },
      { name: 'keyUsage', keyCertSign: true, critical: true },
    ],
  });
}

/** A serving certificate for these DNS names and IP addresses. It never outlives its CA. */
export function issueLeaf(ca: KeyPair, names: readonly string[], now: number, lifetimeMs: number): Promise<KeyPair> {
  const caEnds = certificatesIn(ca.cert).map(({ validTo }) => Date.parse(validTo));
  return issue('statusgate', now, Math.min(now + lifetimeMs, ...caEnds), {
    ca,
    extensions: [
      { name: 'basicConstraints', cA: false, critical: true },
      { name: 'keyUsage', digitalSignature: true, critical: true },
      { name: 'extKeyUsage', serverAuth: true },
      { name: 'subjectAltName', altNames: names.map((value) => ({ type: isIP(value) ? 7 : 2, value })) },
    ],
  });
}

/** A certificate by which an API server that trusts the CA knows a user and the user's groups. */
export function issueForUser(ca: KeyPair, user: string, groups: readonly string[], now: number): Promise<KeyPair> {
  const extensions: CertificateOptions['extensions'] = [
    { name: 'keyUsage', digitalSignature: true, critical: true },
    { name: 'extKeyUsage', clientAuth: true },
  ];
  return issue(user, now, now + CA_LIFETIME_MS, { ca, extensions }, groups);
}

/** A certificate for this machine. The CA's key is thrown away, so trusting the CA trusts nothing else. */
export async function issueForLocalhost(): Promise<KeyPair & { ca: string }> {
  const now = Date.now();
  const ca = await issueCa(now);
  return { ...(await issueLeaf(ca, ['localhost', '127.0.0.1', '::1'], now, CA_LIFETIME_MS)), ca: ca.cert };
}
