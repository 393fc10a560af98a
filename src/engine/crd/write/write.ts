// One write, from the request's body to the stored object.

import { cloneJson, generatedName, isObject, type JsonObject, sameJson } from '../../../model/index.js';
import { goQuote } from '../../cel/index.js';
import type { ScalePaths } from '../definition/definition.js';
import type { CrdModel, CrdVersion } from '../definition/model.js';
import { badRequest, type FieldFault, summarize } from '../faults.js';
import type { Cause, CrdVerdict, CrdWrite } from '../types.js';
import { applyDefaults } from './coerce.js';
import { dropRepeatedOwners, finalizerWarnings, type ObjectMeta } from './metadata.js';
import type { RuleRun } from './rules.js';
import { applyScale } from './scale.js';
import { type Coerced, type CustomResource, coerce, Storage } from './storage.js';
import { RULES_NOT_CHECKED, validate } from './validate.js';
import { deprecationWarnings } from './versions.js';

const SET_BY_SERVER = [
  'uid',
  'resourceVersion',
  'creationTimestamp',
  'deletionTimestamp',
  'deletionGracePeriodSeconds',
  'selfLink',
] as const;

function copyOfObject(value: unknown, name: string): JsonObject {
  if (!isObject(value)) throw new TypeError(`${name} must be a Kubernetes object, with apiVersion, kind and metadata`);
  return cloneJson(value);
}

function copyStatus(from: CustomResource, to: CustomResource): void {
  if (from.status === undefined) delete to.status;
  else to.status = from.status;
}

function identityFault(meta: ObjectMeta, old: ObjectMeta): FieldFault | undefined {
  if (meta.name !== old.name && meta.name === undefined) {
    return badRequest(`the name of the object (${old.name} based on URL) was undeterminable: name must be provided`);
  }
  if (meta.namespace !== old.namespace) {
    return badRequest('the namespace of the provided object does not match the namespace sent on the request');
  }
  if (meta.name !== old.name) {
    return badRequest(`the name of the object (${meta.name}) does not match the name on the URL (${old.name})`);
  }
  if (meta.uid === undefined || old.uid === undefined || meta.uid === old.uid) return undefined;
  const message = `Precondition failed: UID in precondition: ${meta.uid}, UID in object meta: ${old.uid}`;
  return { ...badRequest(message), reason: 'Conflict' };
}

export class WriteHandler {
  private readonly storage: Storage;

  constructor(private readonly model: CrdModel) {
    this.storage = new Storage(model);
  }

  /** A stored object as a client of version `to`, or else of its own version, reads it. */
  read(stored: unknown, name: string, to?: CrdVersion): CustomResource {
    const { kind, versions } = this.model;
    const object = copyOfObject(stored, name);
    const from = versions.find(({ apiVersion }) => apiVersion === object.apiVersion);
    if (from === undefined || object.kind !== kind) {
      const known = versions.map(({ apiVersion }) => apiVersion).join(' or ');
      throw new Error(`${name} must be a ${kind} of ${known}, not a ${object.kind} of ${object.apiVersion}`);
    }
    return this.storage.load(object, from, to ?? from);
  }

  admit({ object: given, oldObject, subresource = '', keepStatus }: CrdWrite, rules: RuleRun): CrdVerdict {
    const { group, kind, versions } = this.model;
    const body = copyOfObject(given, 'the object');
    const warnings: string[] = [];
    let pruned: FieldFault[] = [];
    const refusal = (fault: FieldFault): CrdVerdict => ({
      allowed: false,
      causes: [causeOf(fault)],
      faults: [fault],
      object: body,
      warnings,
      message: fault.message,
      pruned,
    });

    const stored = oldObject ?? undefined;
    if (subresource !== '' && stored === undefined) throw new Error(`a write to /${subresource} needs the old object`);
    const served = this.versionOf(subresource === 'scale' && isObject(stored) ? stored : body);
    if (typeof served === 'string') return refusal({ ...badRequest(served), keys: ['apiVersion'] });
    const { status, scale } = served.definition.subresources ?? {};
    if (subresource !== '' && !(subresource === 'status' && status) && !(subresource === 'scale' && scale)) {
      throw new Error(`${kind} of ${served.apiVersion} has no ${subresource} subresource`);
    }
    warnings.push(...deprecationWarnings(served, versions));

    const old = stored === undefined ? undefined : this.read(stored, 'the old object', served);
    if (old) placeInNamespace(old.metadata, served, (body.metadata as ObjectMeta | undefined)?.namespace);
    const decoded = old && scale && subresource === 'scale' ? scaled(body, old, scale) : decode(body, served);
    if (decoded.problem !== undefined)
      return refusal({ ...badRequest(decoded.problem.message), keys: decoded.problem.keys });
    const sent = decoded.object;
    pruned = decoded.pruned;
    for (const { message } of pruned) warnings.push(message);
    placeInNamespace(sent.metadata, served, old?.metadata.namespace);
    const mismatch = old && identityFault(sent.metadata, old.metadata);
    if (mismatch) return refusal(mismatch);
    warnings.push(...dropRepeatedOwners(sent.metadata));

    const toStatus = subresource === 'status';
    const object = old ? forUpdate(sent, old, served, toStatus) : forCreate(sent, served.hasStatus && !keepStatus);
    const faults = validate({ object, old, toStatus, served }, rules);
    for (const warning of new Set(rules.warnings)) warnings.push(warning);
    if (faults.length > 0) {
      const causes = faults.map(causeOf);
      const message = `${sent.kind}.${group} ${goQuote(object.metadata.name ?? '')} is invalid: ${summarize(causes)}`;
      const rulesNotChecked = causes[faults.indexOf(RULES_NOT_CHECKED)];
      return { allowed: false, causes, faults, object, warnings, message, pruned, rulesNotChecked };
    }
    warnings.push(...finalizerWarnings(object.metadata, old?.metadata));
    // An observer may keep the values that it was shown, so those must not change.
    const result = this.storage.roundTrip(rules.observed ? cloneJson(object) : object, served, served, !old);
    return { allowed: true, causes: [], faults, object: result, warnings, message: '', pruned };
  }

  /** Text is why no version serves the object. */
  private versionOf({ apiVersion, kind }: JsonObject): CrdVersion | string {
    if (typeof kind !== 'string' || kind === '') {
      return `the object provided is unrecognized (must be of type ${this.model.kind}): Object 'Kind' is missing`;
    }
    const found = this.model.versions.find((one) => one.definition.served && one.apiVersion === apiVersion);
    if (found) return found;
    const served = this.model.versions.filter(({ definition }) => definition.served);
    const expected = served.find(({ definition }) => definition.storage) ?? served[0];
    if (expected === undefined) throw new Error(`no version of ${this.model.kind} is served`);
    return `the API version in the data (${apiVersion ?? ''}) does not match the expected API version (${expected.apiVersion})`;
  }
}

function causeOf({ reason, field, message }: FieldFault): Cause {
  return { reason, field, message };
}

/** An object of another kind is neither pruned nor defaulted, and is refused only in validation. */
function decode(body: JsonObject, { root, kind, version }: CrdVersion): Coerced {
  const coerced = coerce(body, body.kind === kind ? root : undefined);
  if (coerced.problem !== undefined) {
    coerced.problem.message = `${body.kind} in version ${goQuote(version)} cannot be handled as a ${kind}: ${coerced.problem.message}`;
  } else if (body.kind === kind) applyDefaults(coerced.object, root);
  return coerced;
}

function scaled(scale: JsonObject, old: CustomResource, paths: ScalePaths): Coerced {
  const object = cloneJson(old);
  const problem = applyScale(scale, object, paths);
  return { object, pruned: [], problem: problem === undefined ? undefined : badRequest(problem) };
}

function placeInNamespace(meta: ObjectMeta, { namespaced }: CrdVersion, fallback: unknown): void {
  if (!namespaced) delete meta.namespace;
  else meta.namespace ??= typeof fallback === 'string' && fallback !== '' ? fallback : 'default';
}

function forCreate(object: CustomResource, dropStatus: boolean): CustomResource {
  const meta = object.metadata;
  for (const key of SET_BY_SERVER) if (meta[key] !== undefined) delete meta[key];
  if (meta.generateName) meta.name ??= generatedName(meta.generateName);
  meta.generation = 1;
  if (dropStatus) delete object.status;
  return object;
}

function forUpdate(
  sent: CustomResource,
  old: CustomResource,
  { hasStatus }: CrdVersion,
  toStatus: boolean,
): CustomResource {
  if (toStatus) {
    const object = { ...old };
    copyStatus(sent, object);
    return object;
  }
  if (hasStatus) copyStatus(old, sent);
  const { generation = 1, deletionTimestamp, deletionGracePeriodSeconds } = old.metadata;
  const meta = sent.metadata;
  meta.generation = sameJson({ ...sent, metadata: null }, { ...old, metadata: null }) ? generation : generation + 1;
  // A real server has these, and they are the same on both sides. A rule at the root sees that in `self == oldSelf`.
  for (const key of ['uid', 'creationTimestamp', 'resourceVersion'] as const) {
    const value = old.metadata[key] ?? meta[key];
    if (value !== undefined) for (const side of [meta, old.metadata]) side[key] = value;
  }
  if (old.metadata.managedFields) meta.managedFields ??= old.metadata.managedFields;
  if (deletionTimestamp) meta.deletionTimestamp = deletionTimestamp;
  if (deletionGracePeriodSeconds !== undefined) meta.deletionGracePeriodSeconds ??= deletionGracePeriodSeconds;
  return sent;
}
