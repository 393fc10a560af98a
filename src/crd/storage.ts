// An object's way in and out of the server: decoding a request, and being stored and read back.
import { applyDefaults, dropNulls, prune } from './coerce.js';
import { decode, keysText } from './decode.js';
import type { Definition, Version } from './definition.js';
import { coerceEmbedded } from './embedded.js';
import { causeText } from './faults.js';
import { OBJECT_META, type ObjectMeta } from './metadata.js';
import type { SchemaNode } from './node.js';
import type { JsonObject } from './types.js';

export interface Resource extends JsonObject {
  metadata: ObjectMeta;
}

export interface ServedVersion {
  apiVersion: string;
  version: Version;
  root: SchemaNode;
}

export interface Coerced {
  object: Resource;
  /** The paths of the unknown fields that were removed. */
  pruned: string[];
  /** The first value that did not fit. It is removed, which a request does not survive. */
  problem: string | undefined;
}

/** Prunes `object` in place. Without a schema only its metadata is touched. */
export function coerce(object: JsonObject, root: SchemaNode | undefined): Coerced {
  const { value: metadata, mismatches, unknownFields } = decode<ObjectMeta>(object.metadata, OBJECT_META);
  const pruned: string[] = [];
  const embedded: string[] = [];
  object.metadata = metadata;
  prune(object, root, pruned, '', root === undefined);
  dropNulls(object, root);
  const [fault] = root ? coerceEmbedded(object, root, embedded) : [];
  return {
    object: object as Resource,
    pruned: [...unknownFields.map((keys) => `metadata.${keysText(keys)}`), ...pruned.sort(), ...embedded.sort()],
    problem: mismatches[0]?.message ?? (fault && causeText(fault)),
  };
}

/** The server answers 500 when an embedded resource that one version took does not fit another. */
function convert(object: JsonObject, to: ServedVersion): Resource {
  const { object: converted, problem } = coerce(object, to.root);
  if (problem !== undefined) throw new Error(`the object cannot be converted to ${to.apiVersion}: ${problem}`);
  return converted;
}

export class Storage {
  private readonly stored: ServedVersion | undefined;
  private readonly convertsByWebhook: boolean;

  constructor(
    { spec }: Definition,
    readonly versions: readonly ServedVersion[],
  ) {
    this.stored = versions.find(({ version }) => version.storage);
    this.convertsByWebhook = spec.conversion?.strategy === 'Webhook';
  }

  find(apiVersion: unknown): ServedVersion | undefined {
    return this.versions.find((candidate) => candidate.apiVersion === apiVersion);
  }

  /**
   * Changes `object`, which is in version `from`, into what a client of version `to` would read once it was stored.
   * Each version on the way prunes it, and only the storage version defaults it.
   */
  roundTrip(object: JsonObject, from: ServedVersion, to: ServedVersion): Resource {
    if (this.convertsByWebhook && from !== to) {
      throw new Error(`only the CRD's conversion webhook can turn ${from.apiVersion} into ${to.apiVersion}`);
    }
    const stored = this.convertsByWebhook ? from : (this.stored ?? from);
    const result = from === stored ? coerce(object, stored.root).object : convert(object, stored);
    applyDefaults(result, stored.root);
    if (to !== stored) convert(result, to);
    result.apiVersion = to.apiVersion;
    result.metadata.generation ??= 1;
    return result;
  }

  /** The same for an object that has not been through the server yet. */
  load(object: JsonObject, from: ServedVersion, to: ServedVersion): Resource {
    if (from !== this.stored) applyDefaults(coerce(object, from.root).object, from.root);
    return this.roundTrip(object, from, to);
  }
}
