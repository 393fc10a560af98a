import { readFileSync } from 'node:fs';
import type { TLSSocket } from 'node:tls';
import { certificatesIn } from '../../../sources/certs/index.js';
import { HttpError } from './http-error.js';

export function readClientCa(file: string): string {
  const pem = readFileSync(file, 'utf8');
  if (certificatesIn(pem).length === 0) throw new Error(`${file} holds no PEM certificate`);
  return pem;
}

/** The check is made for each route, not in the handshake, because the kubelet and Prometheus have no such certificate. */
export function checkClient(socket: TLSSocket, commonNames: readonly string[]): HttpError | undefined {
  // `authorized` alone is not enough: it is true for a resumed TLS 1.3 session that never had a certificate.
  const certificate = socket.authorized ? socket.getPeerX509Certificate() : undefined;
  if (!certificate) return new HttpError('unauthorized', 'a client certificate from the trusted CA is required');
  const subject = certificate.subject?.split('\n') ?? [];
  if (commonNames.length > 0 && !commonNames.some((name) => subject.includes(`CN=${name}`))) {
    return new HttpError('unauthorized', "the client certificate's common name is not one of those allowed");
  }
  return undefined;
}
