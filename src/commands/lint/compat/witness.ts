// The search for a write that the base CRD accepts and the new one refuses because of one change.

import { type GeneratedWrite, type ModelWrite, placesOf, searchCrd } from '../../../engine/analysis/index.js';
import { type Crd, compileCrd } from '../../../engine/crd/index.js';
import { mapValueSchema, propertySchema, type Schema } from '../../../engine/schema/index.js';
import { EACH, type KubeVersion, sameJson, valueAt } from '../../../model/index.js';
import type { Witness } from '../diagnostic.js';
import { canStore, exampleWith, isRefusedByRule, witnessOf } from '../writes.js';
import type { Probe } from './pair.js';

const PATIENCE = 10;
/** Enough to repair a solver's counterexample, or to find an object to build it on. */
const BRIEF_EFFORT = 600;

/** No rule runs on an object that lacks a required field, so a rule's witness needs the newly required ones too. */
function withNewlyRequired(base: Schema, next: Schema | undefined): Schema {
  if (!next || base.type !== next.type) return base;
  const filled = { ...base };
  if (base.properties) {
    const own = Object.entries(base.properties).map(([name, one]) => [
      name,
      withNewlyRequired(one, propertySchema(next, name)),
    ]);
    const added = (next.required ?? []).filter((name) => propertySchema(base, name));
    filled.properties = Object.fromEntries(own);
    filled.required = [...new Set([...(base.required ?? []), ...added])];
  }
  if (base.items) filled.items = withNewlyRequired(base.items, next.items);
  const values = mapValueSchema(base);
  if (values) filled.additionalProperties = withNewlyRequired(values, mapValueSchema(next));
  return filled;
}

/** Whether the part of the CRD that a probe is about objects to the write. */
export function objectsTo(crd: Crd, probe: Probe, write: GeneratedWrite): boolean {
  if ('rule' in probe) return isRefusedByRule(crd, write, probe.rule);
  const { faultAt, needsDefaults } = probe;
  if (faultAt)
    return crd
      .verdictOn(write)
      .faults.some(({ keys }) => faultAt.every((step, at) => step === EACH || step === keys[at]));
  // Ratcheting forgives what the old object already had.
  return placesOf(needsDefaults ? crd.admit(write).object : write.object, probe.path).some(
    ({ path, value }) => probe.breaks(value) && !sameJson(valueAt(write.object, path), valueAt(write.oldObject, path)),
  );
}

export class WitnessSearch {
  private readonly base: Crd;
  private readonly next: Crd;

  /** Throws a `CrdError`, here or in `find`, if the server would refuse either CRD. */
  constructor(
    baseCrd: object,
    nextCrd: unknown,
    kubeVersion: KubeVersion | undefined,
    private readonly seed: number | undefined,
  ) {
    this.base = compileCrd(baseCrd, { verify: 'reached', kubeVersion });
    this.next = compileCrd(nextCrd, { verify: 'reached', kubeVersion });
  }

  /** With a `model`, the search starts from the solver's counterexample. That one is `brief` too. */
  find(probe: Probe, { model, brief }: { model?: ModelWrite; brief?: boolean } = {}): Witness | undefined {
    const { version, path, expressions } = probe;
    const next = this.next.model.versions.find((one) => one.version === version);
    const promising = (write: GeneratedWrite): boolean => objectsTo(this.next, probe, write);
    // The clearest witness starts from an object that both CRDs accept, so the first few others are passed over.
    let patience = model ? 0 : PATIENCE;
    const from = (model || brief) && {
      start: model?.(exampleWith(this.base, version, path, BRIEF_EFFORT)?.object),
      effort: BRIEF_EFFORT,
    };
    const search = (): GeneratedWrite | undefined => {
      const found = (write: GeneratedWrite): boolean =>
        promising(write) && this.tellsApart(write) && (patience <= 0 || this.isStorable(write) || --patience <= 0);
      return searchCrd({
        shape: (schema) => ('rule' in probe ? withNewlyRequired(schema, next?.root.schema) : schema),
        compiled: this.base,
        version,
        path,
        reach: probe.reach,
        expressions,
        promising,
        found,
        seed: this.seed,
        ...from,
      });
    };
    let write = search();
    if (write === undefined && !model && patience < PATIENCE) {
      patience = 0;
      write = search();
    }
    return write && witnessOf(this.next, write, write, this.base.admit(write).object);
  }

  /** The old object may have been stored under either CRD, and so hold the defaults of either. */
  private tellsApart(write: GeneratedWrite): boolean {
    const { allowed, pruned } = this.base.verdictOn(write);
    // kubectl asks for strict field validation, which refuses a field that the base does not know.
    if (!allowed || pruned.length > 0 || this.next.admit(write).allowed) return false;
    return !write.oldObject || !this.next.admit({ ...write, oldObject: this.base.read(write.oldObject) }).allowed;
  }

  private isStorable({ oldObject, subresource }: GeneratedWrite): boolean {
    return oldObject === undefined || canStore(this.next, oldObject, subresource);
  }
}
