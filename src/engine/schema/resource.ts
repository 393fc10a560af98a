import type { GroupVersionKind } from '../../model/index.js';
import type { SchemaNode } from './node.js';

/** One version of one kind, as a CRD or an API server describes it. */
export interface ResourceModel extends GroupVersionKind {
  plural: string;
  namespaced: boolean;
  /** Whether `status` is written through its own subresource. */
  hasStatus: boolean;
  /** The field that its scale subresource writes, if it has one. */
  replicasPath?: readonly string[];
  /** False for a version of a CRD that no client can use. */
  served?: boolean;
  root: SchemaNode;
}
