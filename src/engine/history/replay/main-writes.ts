// A log does not say whether a kind has a status subresource. This tells from what the log has shown so far.

import { apiVersionOf, isBuiltIn, kindOf, listAt, stringAt, valueAt } from '../../../model/index.js';
import { mainMayWriteStatus } from '../../policy/index.js';
import type { Observation } from './types.js';

export class MainWrites {
  private readonly withSubresource = new Set<string>();

  observe({ object, subresource }: Observation): void {
    if (subresource === 'status') this.withSubresource.add(`${object.apiVersion}/${object.kind}`);
  }

  /** Whether `next` went to the main resource, and nothing shows that it could not store a status there. */
  mayWriteStatus(next: Observation, { object }: Observation = next): boolean {
    const kind = kindOf(next.object);
    const isCreate = next.type === 'created';
    if (next.subresource !== '' || !mainMayWriteStatus(kind, isCreate)) return false;
    if (isBuiltIn(kind)) return true;
    const apiVersion = apiVersionOf(kind);
    if (this.withSubresource.has(`${apiVersion}/${kind.kind}`)) return false;
    const owners = listAt(object, 'metadata', 'managedFields');
    // A new object's status that has no owner is the schema's default.
    if (isCreate && owners.length > 0) return owners.some((owner) => valueAt(owner, ['fieldsV1', 'f:status']));
    return !owners.some(
      (owner) => stringAt(owner, 'subresource') === 'status' && stringAt(owner, 'apiVersion') === apiVersion,
    );
  }
}
