// ObjectMeta: its shape, and the checks that every kind shares.

import { maskTrailingDash, nameChecks, type Profile } from '../../../model/index.js';
import { goQuote } from '../../cel/index.js';
import {
  always,
  anything,
  boolean,
  type GoType,
  integer,
  list,
  map,
  pointer,
  string,
  struct,
  time,
  type ValueOf,
} from '../definition/decode.js';
import { at, type Fault, type FieldFault, forbidden, invalid, required, Struct, tooLong } from '../faults.js';

const uid: GoType<string> = { ...string, name: 'types.UID' };

export const OBJECT_META = struct('ObjectMeta', {
  name: string,
  generateName: string,
  namespace: string,
  selfLink: string,
  uid,
  resourceVersion: string,
  generation: integer,
  creationTimestamp: time,
  deletionTimestamp: time,
  deletionGracePeriodSeconds: pointer(integer),
  labels: map(string),
  annotations: map(string),
  ownerReferences: list(
    struct('OwnerReference', {
      apiVersion: always(string),
      kind: always(string),
      name: always(string),
      uid: always(uid),
      controller: pointer(boolean),
      blockOwnerDeletion: pointer(boolean),
    }),
  ),
  finalizers: list(string),
  managedFields: list(
    struct('ManagedFieldsEntry', {
      manager: string,
      operation: string,
      apiVersion: string,
      time,
      fieldsType: string,
      fieldsV1: anything,
      subresource: string,
    }),
  ),
});

export type ObjectMeta = ValueOf<typeof OBJECT_META>;
type OwnerReference = NonNullable<ObjectMeta['ownerReferences']>[number];

const ANNOTATION_BYTES = 262_144;

/** What is wrong with a name, or with the start of one. */
export type NameCheck = (name: string, isPrefix: boolean) => string[];

export const subdomainName: NameCheck = (name, isPrefix) =>
  nameChecks.dns1123Subdomain(isPrefix ? maskTrailingDash(name) : name);

export const pathSegmentName: NameCheck = (name, isPrefix) => {
  if (!isPrefix && (name === '.' || name === '..')) return [`may not be '${name}'`];
  return ['/', '%'].filter((character) => name.includes(character)).map((found) => `may not contain '${found}'`);
};

function allInvalid(field: string, value: string, details: string[], faults: FieldFault[]): void {
  for (const detail of details) faults.push(at(field, invalid(value, detail)));
}

function ownerStruct({ apiVersion, kind, name, uid, controller, blockOwnerDeletion }: OwnerReference): unknown {
  return { apiVersion, kind, name, uid, controller, blockOwnerDeletion };
}

function checkOwners(owners: OwnerReference[], field: string, faults: FieldFault[]): void {
  let controller: string | undefined;
  for (const owner of owners) {
    if (!/^([^/]*\/)?[^/]+$/.test(owner.apiVersion)) {
      faults.push(at(`${field}.apiVersion`, invalid(owner.apiVersion, 'version must not be empty')));
    }
    for (const key of ['kind', 'name', 'uid'] as const) {
      if (!owner[key]) faults.push(at(`${field}.${key}`, invalid('', 'must not be empty')));
    }
    if (owner.kind === 'Event' && /^\/?v1$/.test(owner.apiVersion)) {
      const detail = '/v1, Kind=Event is disallowed from being an owner';
      faults.push(at(field, invalid(new Struct(ownerStruct(owner)), detail)));
    }
    if (!owner.controller) continue;
    const name = `${owner.kind}/${owner.name}`;
    if (controller !== undefined) {
      const detail = `Only one reference can have Controller set to true. Found "true" in references for ${controller} and ${name}`;
      faults.push(at(field, invalid(new Struct(owners.map(ownerStruct)), detail)));
    }
    controller ??= name;
  }
}

function checkAttachments(
  { labels, annotations, ownerReferences }: ObjectMeta,
  profile: Profile,
  faults: FieldFault[],
): void {
  for (const [key, value] of Object.entries(labels ?? {})) {
    allInvalid('metadata.labels', key, nameChecks.qualifiedName(key, profile), faults);
    allInvalid('metadata.labels', value, nameChecks.labelValue(value, profile), faults);
  }
  let bytes = 0;
  for (const [key, value] of Object.entries(annotations ?? {})) {
    allInvalid('metadata.annotations', key, nameChecks.qualifiedName(key.toLowerCase(), profile), faults);
    bytes += Buffer.byteLength(key) + Buffer.byteLength(value);
  }
  if (bytes > ANNOTATION_BYTES) faults.push(at('metadata.annotations', tooLong(ANNOTATION_BYTES)));
  if (ownerReferences) checkOwners(ownerReferences, 'metadata.ownerReferences', faults);
}

/** A namespace is checked if there is one; the caller has already supplied or removed it. */
export function checkMetadata(meta: ObjectMeta, checkName: NameCheck, profile: Profile): FieldFault[] {
  const faults: FieldFault[] = [];
  const { name, generateName, namespace, generation = 0, finalizers = [] } = meta;
  if (generateName) allInvalid('metadata.generateName', generateName, checkName(generateName, true), faults);
  if (name) allInvalid('metadata.name', name, checkName(name, false), faults);
  else faults.push(at('metadata.name', required('name or generateName is required')));
  if (namespace) allInvalid('metadata.namespace', namespace, nameChecks.dns1123Label(namespace), faults);
  if (generation < 0) faults.push(at('metadata.generation', invalid(generation, 'must be greater than or equal to 0')));
  checkAttachments(meta, profile, faults);
  for (const finalizer of finalizers) {
    allInvalid('metadata.finalizers', finalizer, nameChecks.qualifiedName(finalizer, profile), faults);
  }
  if (finalizers.includes('orphan') && finalizers.includes('foregroundDeletion')) {
    const detail = 'finalizer orphan and foregroundDeletion cannot be both set';
    faults.push(at('metadata.finalizers', invalid(finalizers, detail)));
  }
  return faults;
}

function addedFinalizers(meta: ObjectMeta, old: ObjectMeta | undefined): string[] {
  return [...new Set(meta.finalizers)].filter((finalizer) => !old?.finalizers?.includes(finalizer)).sort();
}

export function checkMetadataUpdate(meta: ObjectMeta, old: ObjectMeta, profile: Profile): FieldFault[] {
  const faults: FieldFault[] = [];
  const add = (key: string, fault: Fault): number => faults.push(at(`metadata.${key}`, fault));
  const added = old.deletionTimestamp ? addedFinalizers(meta, old) : [];
  if (added.length > 0) {
    const found = `[]string{${added.map((name) => goQuote(name)).join(', ')}}`;
    const detail = `no new finalizers can be added if the object is being deleted, found new finalizers ${found}`;
    add('finalizers', forbidden(detail));
  }
  for (const key of ['deletionTimestamp', 'deletionGracePeriodSeconds'] as const) {
    if (meta[key] !== old[key]) add(key, invalid(meta[key], 'field is immutable'));
  }
  checkAttachments(meta, profile, faults);
  return faults;
}

export function finalizerWarnings(meta: ObjectMeta, old: ObjectMeta | undefined): string[] {
  if (meta.finalizers === undefined) return [];
  return addedFinalizers(meta, old)
    .filter((name) => !name.includes('/') && !['orphan', 'foregroundDeletion', 'kubernetes'].includes(name))
    .map((name) => {
      const advice = `prefer a domain-qualified finalizer name${name.includes('.') ? ' including a path (/)' : ''}`;
      return `metadata.finalizers: ${goQuote(name)}: ${advice} to avoid accidental conflicts with other finalizer writers`;
    });
}

/** Removes repeated owner references, and returns the server's warning about them. */
export function dropRepeatedOwners(meta: ObjectMeta): string[] {
  if (meta.ownerReferences === undefined) return [];
  const kept = new Map<string, OwnerReference>();
  const repeated: string[] = [];
  for (const owner of meta.ownerReferences) {
    const text = JSON.stringify(ownerStruct(owner));
    if (kept.has(text)) repeated.push(owner.uid);
    else kept.set(text, owner);
  }
  if (repeated.length === 0) return [];
  meta.ownerReferences = [...kept.values()];
  return [
    `.metadata.ownerReferences contains duplicate entries; API server dedups owner references in 1.20+, and may reject such requests as early as 1.24; please fix your requests; duplicate UID(s) observed: ${repeated.join(', ')}`,
  ];
}
