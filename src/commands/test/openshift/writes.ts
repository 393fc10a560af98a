// The writes of one onCreate or onUpdate test, in the order that upstream's generator makes them.
import type { Crd, CrdVerdict, CrdWrite, RuleObserver } from '../../../engine/crd/index.js';
import { isObject, type JsonObject } from '../../../model/index.js';
import type { Variant } from './variants.js';

export interface TestWrites {
  initial: JsonObject;
  /** Absent for onCreate. */
  updated?: JsonObject | undefined;
  patches: readonly unknown[];
}

/** One write and its verdict. `key` is the test's key for its expected error, or for its input if it must succeed. */
export interface SentWrite {
  key: 'expectedError' | 'expectedStatusError' | 'initial' | 'initialCRDPatches';
  what: string;
  admission: CrdVerdict;
  repeat(observe: RuleObserver): void;
}

const IGNORED_METADATA = new Set([
  'name',
  'namespace',
  'uid',
  'generation',
  'creationTimestamp',
  'resourceVersion',
  'managedFields',
  'generateName',
  'selfLink',
  'deletionTimestamp',
  'deletionGracePeriodSeconds',
]);

function metadataOf({ metadata }: JsonObject): JsonObject {
  return isObject(metadata) ? metadata : {};
}

/** An object without the metadata that the server and the harness make up. */
export function comparable(object: JsonObject): JsonObject {
  const kept = Object.entries(metadataOf(object)).filter(([key]) => !IGNORED_METADATA.has(key));
  return { ...object, metadata: Object.fromEntries(kept) };
}

/** Yields each write. It must not be resumed after one that was refused. */
export function* sendWrites(
  writes: TestWrites,
  variant: Variant,
  crd: Crd,
  observe?: RuleObserver,
): Generator<SentWrite> {
  const { initial, updated, patches } = writes;
  const sent = (object: JsonObject, more?: JsonObject): JsonObject => {
    const { namespace: _given, ...metadata } = metadataOf(object);
    const namespace = crd.model.versions[0]?.namespaced && { namespace: 'default' };
    return { ...object, metadata: { ...metadata, generateName: 'test-', ...namespace, ...more } };
  };
  let stored: JsonObject = {};
  const send = (key: SentWrite['key'], what: string, write: CrdWrite, to = crd): SentWrite => {
    // The rules of a patched CRD do not count toward coverage.
    const admission = to.verdictOn(write, to === crd ? observe : undefined);
    stored = admission.object;
    return { key, what, admission, repeat: (other) => void to.verdictOn(write, other) };
  };
  const toStatus = ({ status }: JsonObject): CrdWrite => ({
    object: { ...stored, status },
    oldObject: stored,
    subresource: 'status',
  });

  const first = patches.length > 0 ? variant.patched(patches) : crd;
  yield send(updated ? 'initial' : 'expectedError', 'the create', { object: sent(initial) }, first);
  if (!updated) return;
  if (initial.status != null) yield send('initial', 'the initial status', toStatus(initial), first);
  if (first !== crd) {
    yield send('initialCRDPatches', 'the unchanged object under the restored CRD', {
      object: crd.read(stored),
      oldObject: stored,
    });
  }
  yield send('expectedError', 'the update', {
    object: sent(updated, { name: metadataOf(stored).name }),
    oldObject: stored,
  });
  if (updated.status != null) yield send('expectedStatusError', 'the status update', toStatus(updated));
}
