import { JsonPacker, type KubeObject, stringifyJson } from '../../model/index.js';
import type { ApiObject } from './client.js';

/** For a `Watch` that holds many objects whole: `pack` is its `transform`. */
export class PackedObjects {
  private readonly packer = new JsonPacker();

  readonly pack = (object: ApiObject): ApiObject => {
    const { name, namespace, uid } = object.metadata;
    return { metadata: { name, namespace, uid }, packed: this.packer.pack(stringifyJson(object)) };
  };

  /** An object that was not packed is given as it is. */
  unpack(object: KubeObject): KubeObject {
    return typeof object.packed === 'string' ? (this.packer.unpack(object.packed) as KubeObject) : object;
  }
}
