// What to do next to the certificates in the Secret. Every step follows from the four entries alone,
// so any replica, of any release, can carry on where another stopped.
import type { X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import { BACKDATE_MS, certificatesIn, DAY_MS, holdsKey, issueCa, issueLeaf } from '../../../sources/certs/index.js';

/** The stored format, all PEM. Any entry may be missing or damaged. */
export type SecretEntries = {
  /** Every CA that the API server should trust. */
  'ca.crt'?: string;
  /** The key of the CA that signs. */
  'ca.key'?: string;
  'tls.crt'?: string;
  'tls.key'?: string;
};

export interface RotationState {
  names: readonly string[];
  now: number;
  /** How long a change takes to reach every API server and every replica. */
  overlapMs: number;
  /** Since when the webhook configuration is known to have held `ca.crt` as it now stands. */
  trustedSince: number;
}

export interface RotationStep {
  /** For the log. */
  what: 'issued a CA' | 'issued a serving certificate' | 'retired a CA';
  entries: SecretEntries;
}

const LEAF_LIFETIME_MS = 90 * DAY_MS;

const startOf = ({ validFrom }: X509Certificate): number => Date.parse(validFrom);
const endOf = ({ validTo }: X509Certificate): number => Date.parse(validTo);
const bundleOf = (cas: X509Certificate[]): string => cas.map((ca) => ca.toString()).join('');
const signedBy = (leaf: X509Certificate, ca: X509Certificate): boolean => leaf.verify(ca.publicKey);

/** A certificate is replaced when a third of its life is left, or if it comes from a clock that ran ahead. */
function isDue(certificate: X509Certificate, now: number): boolean {
  return now < startOf(certificate) || now > endOf(certificate) - (endOf(certificate) - startOf(certificate)) / 3;
}

/** The stored serving certificate, if an API server that trusts `ca.crt` would accept it now. */
export function workingLeaf(stored: SecretEntries, names: readonly string[], now: number): X509Certificate | undefined {
  const [leaf] = certificatesIn(stored['tls.crt']);
  if (!leaf || !holdsKey(leaf, stored['tls.key'])) return undefined;
  const current = (certificate: X509Certificate): boolean => startOf(certificate) <= now && now < endOf(certificate);
  const named = names.every((name) => (isIP(name) ? leaf.checkIP(name) : leaf.checkHost(name)));
  const trusted = certificatesIn(stored['ca.crt']).some((ca) => current(ca) && signedBy(leaf, ca));
  return current(leaf) && named && trusted ? leaf : undefined;
}

/** The one change that is due, if any. A CA is rotated in three: trust the new, sign with it, drop the old. */
export async function nextStep(stored: SecretEntries, state: RotationState): Promise<RotationStep | undefined> {
  const { names, now, overlapMs, trustedSince } = state;
  const cas = certificatesIn(stored['ca.crt']);
  const signer = cas.find((ca) => ca.ca && holdsKey(ca, stored['ca.key']));
  // `selfsigned` cannot sign an EC certificate with an RSA key.
  if (signer?.publicKey.asymmetricKeyType !== 'ec' || isDue(signer, now)) {
    const { cert, key } = await issueCa(now);
    const kept = cas.filter((ca) => now < endOf(ca));
    return { what: 'issued a CA', entries: { 'ca.crt': cert + bundleOf(kept), 'ca.key': key } };
  }

  const leaf = workingLeaf(stored, names, now);
  const fromSigner = leaf !== undefined && signedBy(leaf, signer);
  if (!leaf || (fromSigner ? isDue(leaf, now) : now - trustedSince >= overlapMs)) {
    const ca = { cert: signer.toString(), key: stored['ca.key'] ?? '' };
    const { cert, key } = await issueLeaf(ca, names, now, LEAF_LIFETIME_MS);
    return { what: 'issued a serving certificate', entries: { 'tls.crt': cert, 'tls.key': key } };
  }

  // A certificate's times are whole seconds, so it may be up to one second younger than it says.
  const issuedAt = startOf(leaf) + BACKDATE_MS + 1000;
  if (fromSigner && cas.length > 1 && now - issuedAt >= overlapMs) {
    return { what: 'retired a CA', entries: { 'ca.crt': bundleOf([signer]) } };
  }
  return undefined;
}
