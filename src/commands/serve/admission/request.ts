// The envelope is checked by hand: a route schema would coerce values and refuse `object: null`.
import { fieldOf, type GroupVersionKind, isObject, type KubeObject, kindOf } from '../../../model/index.js';
import { HttpError } from './http-error.js';

export const API_VERSION = 'admission.k8s.io/v1';

export interface AdmissionRequest {
  uid: string;
  operation: string;
  kind: GroupVersionKind;
  /** The version that the client used, which the API server may have converted from. */
  sentIn: string;
  subResource: string;
  name: string;
  namespace: string;
  userInfo: Record<string, unknown>;
  dryRun: boolean;
  /** Null for an operation that writes no object. */
  object: KubeObject | null;
  oldObject: KubeObject | null;
}

/** A review with a uid to answer, but nothing to judge. */
export interface UnusableRequest {
  uid: string;
  problem: string;
}

/** Names are logged and echoed, so they are bounded. None from an API server is longer than 253. */
const LONGEST_NAME = 512;

export function nameIn(value: unknown): string {
  return typeof value === 'string' ? value.slice(0, LONGEST_NAME) : '';
}

function kindIn({ group, version, kind }: Partial<Record<keyof GroupVersionKind, unknown>>): GroupVersionKind {
  return { group: nameIn(group), version: nameIn(version), kind: nameIn(kind) };
}

function problemWith({ operation, object, oldObject, subResource }: Record<string, unknown>): string | undefined {
  if (operation === 'DELETE' || operation === 'CONNECT') return undefined;
  if (operation !== 'CREATE' && operation !== 'UPDATE') {
    return 'request.operation must be CREATE, UPDATE, DELETE or CONNECT';
  }
  if (!isObject(object)) return `request.object must be an object for ${operation}`;
  if (operation === 'UPDATE' && !isObject(oldObject)) return 'request.oldObject must be an object for UPDATE';
  if (typeof (subResource ?? '') !== 'string') return 'request.subResource must be a string';
  return undefined;
}

/** Throws an HttpError if the body is no AdmissionReview or has no uid. */
export function readRequest(body: unknown): AdmissionRequest | UnusableRequest {
  if (!isObject(body) || body.kind !== 'AdmissionReview') {
    throw new HttpError('malformed', 'the body must be an object whose kind is AdmissionReview');
  }
  if (body.apiVersion !== API_VERSION) throw new HttpError('malformed', `apiVersion must be ${API_VERSION}`);
  const { request } = body;
  if (!isObject(request)) throw new HttpError('malformed', 'the AdmissionReview has no request');
  const { uid, operation } = request;
  if (typeof uid !== 'string' || uid === '' || uid.length > LONGEST_NAME) {
    throw new HttpError('malformed', `request.uid must be a string of 1 to ${LONGEST_NAME} characters`);
  }
  const problem = problemWith(request);
  if (problem) return { uid, problem };

  const object = operation === 'CREATE' || operation === 'UPDATE' ? (request.object as KubeObject) : null;
  const kind = kindIn(isObject(request.kind) && request.kind.kind ? request.kind : kindOf(object ?? {}));
  if (object && !kind.kind) return { uid, problem: 'request.kind is missing, and request.object has no kind' };
  return {
    uid,
    operation: operation as string,
    kind,
    sentIn: nameIn(fieldOf(request.requestKind, 'version')),
    subResource: nameIn(request.subResource),
    name: nameIn(request.name),
    namespace: nameIn(request.namespace),
    userInfo: isObject(request.userInfo) ? request.userInfo : {},
    dryRun: request.dryRun === true,
    object,
    oldObject: operation === 'UPDATE' ? (request.oldObject as KubeObject) : null,
  };
}
