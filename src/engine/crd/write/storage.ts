// An object's way in and out of the server: decoding a request, and being stored and read back.

import type { JsonObject } from '../../../model/index.js';
import type { SchemaNode } from '../../schema/index.js';
import { decode } from '../definition/decode.js';
import type { CrdModel, CrdVersion } from '../definition/model.js';
import { causeText, type FieldFault, unknownField } from '../faults.js';
import { applyDefaults, dropNulls, prune } from './coerce.js';
import { coerceEmbedded } from './embedded.js';
import { OBJECT_META, type ObjectMeta } from './metadata.js';

export interface CustomResource extends JsonObject {
  metadata: ObjectMeta;
}

export interface Coerced {
  object: CustomResource;
  /** The unknown fields that were removed. */
  pruned: FieldFault[];
  /** The first value that did not fit. It is removed, which a request does not survive. */
  problem: Pick<FieldFault, 'message' | 'keys'> | undefined;
}

function byField(a: FieldFault, b: FieldFault): number {
  return a.field < b.field ? -1 : 1;
}

/** Prunes `object` in place. Without a schema only its metadata is touched. */
export function coerce(object: JsonObject, root: SchemaNode | undefined): Coerced {
  const { value: metadata, mismatches, unknownFields } = decode(object.metadata, OBJECT_META);
  const pruned: FieldFault[] = [];
  const embedded: FieldFault[] = [];
  object.metadata = metadata;
  prune(object, root, pruned, root === undefined);
  dropNulls(object, root);
  const [fault] = root ? coerceEmbedded(object, root, embedded) : [];
  return {
    object: object as CustomResource,
    pruned: [
      ...unknownFields.map((keys) => unknownField(['metadata', ...keys])),
      ...pruned.sort(byField),
      ...embedded.sort(byField),
    ],
    problem: mismatches[0]
      ? { ...mismatches[0], keys: ['metadata', ...mismatches[0].keys] }
      : fault && { ...fault, message: causeText(fault) },
  };
}

/** The server answers 500 when an embedded resource that one version took does not fit another. */
function convert(object: JsonObject, to: CrdVersion): CustomResource {
  const { object: converted, problem } = coerce(object, to.root);
  if (problem !== undefined) throw new Error(`the object cannot be converted to ${to.apiVersion}: ${problem.message}`);
  return converted;
}

export class Storage {
  constructor(private readonly model: CrdModel) {}

  /**
   * Changes `object`, which is in version `from`, into what a client of version `to` would read once it was stored.
   * Each version on the way prunes it, and only the storage version defaults it. `isPruned` says that `from` has.
   */
  roundTrip(object: JsonObject, from: CrdVersion, to: CrdVersion, isPruned = false): CustomResource {
    const { storage = from, convertsByWebhook } = this.model;
    if (convertsByWebhook && from !== to) {
      throw new Error(`only the CRD's conversion webhook can turn ${from.apiVersion} into ${to.apiVersion}`);
    }
    const stored = convertsByWebhook ? from : storage;
    let result = object as CustomResource;
    if (from !== stored) result = convert(object, stored);
    // The metadata in the default of an embedded resource is pruned only now.
    else if (!isPruned || stored.root.leadsToEmbedded) coerce(object, stored.root);
    applyDefaults(result, stored.root);
    if (to !== stored) convert(result, to);
    result.apiVersion = to.apiVersion;
    result.metadata.generation ??= 1;
    return result;
  }

  /** The same for an object that has not been through the server yet. */
  load(object: JsonObject, from: CrdVersion, to: CrdVersion): CustomResource {
    if (from !== this.model.storage) applyDefaults(coerce(object, from.root).object, from.root);
    return this.roundTrip(object, from, to);
  }
}
