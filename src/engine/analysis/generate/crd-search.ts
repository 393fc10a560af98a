// Hill-climbing search for a write to a CRD's objects. It builds objects that the CRD accepts, mutates the fields that
// the expressions read, and repairs whatever else a mutation broke.

import { cached, cloneJson, type JsonObject, type KeyPath, sameJson } from '../../../model/index.js';
import { type Crd, type CrdVersion, oldSelfOffset } from '../../crd/index.js';
import type { CrdRule, Schema } from '../../schema/index.js';
import { type Guide, guideFor, type Hints, hintsFrom } from './hints.js';
import { Mutator } from './mutate.js';
import { Random } from './random.js';
import { objectSchema } from './resource.js';
import { shrink } from './shrink.js';
import { existingPart, placesOf, weightOf } from './tree.js';

export interface GeneratedWrite {
  object: JsonObject;
  /** An object that a create, and then one write to `/status`, can store. Absent for a create. */
  oldObject?: JsonObject;
  subresource?: 'status';
}

export interface CrdSearch {
  compiled: Crd;
  version: string;
  /** Adjusts the schema that objects are generated from. */
  shape?(schema: Schema): Schema;
  /** The field that the search is about. For a rule, its `keyPath`. */
  path: KeyPath;
  /** A place that the objects to start from must have. The default is `path`. */
  reach?: KeyPath | undefined;
  /** Expressions whose `self` is at `path`. Updates are tried if one of them names `oldSelf`. */
  expressions: readonly string[];
  /** More expressions, which read other names than `self`. */
  guides?: readonly Guide[];
  found(write: GeneratedWrite): boolean;
  /**
   * Whether a write would be found if it broke nothing else in the CRD. The search then repairs those failures
   * while keeping this true. It must hold wherever `found` does.
   */
  promising?(write: GeneratedWrite): boolean;
  /** Says that `found` and `promising` hold only where a rule ends in an error, which spares most calls of them. */
  needsError?: boolean;
  /** A write to start from, such as a solver's counterexample. What else it breaks is repaired. */
  start?: GeneratedWrite;
  seed?: number | undefined;
  /** About how many small objects to judge before giving up. */
  effort?: number;
}

/** An object to store, or with `oldObject` an update. */
type Candidate = Omit<GeneratedWrite, 'subresource'>;

interface Fitness {
  /** Zero if the CRD accepts the candidate. */
  distance: number;
  /** False where `needsError` rules the candidate out. */
  eligible: boolean;
  /** Where to look for each failure. */
  failures: { rule?: CrdRule; place: KeyPath }[];
}

const EFFORT = 4000;
const POOL_SIZE = 40;
const HEAVIEST_KEPT = 20;
/** Schema errors keep rules from running, and so hide any number of failures. */
const SCHEMA_ERROR = 100;

function withStatusOf(object: JsonObject, { status }: JsonObject): JsonObject {
  const { status: _replaced, ...rest } = object;
  return status === undefined ? rest : { ...rest, status };
}

/** The server ignores all else in a write to `/status`, but a client sends the whole object. */
function isWhole({ object, oldObject = {}, subresource }: GeneratedWrite): boolean {
  return subresource === undefined || sameJson(withStatusOf(object, {}), withStatusOf(oldObject, {}));
}

class HillClimb {
  private readonly random: Random;
  private readonly resource: CrdVersion;
  private readonly schema: Schema;
  private readonly mutator: Mutator;
  private readonly hints: Hints;
  private readonly ruleHints = new Map<string, Hints>();
  /** Objects that the CRD accepts and that have the field. */
  private readonly pool: JsonObject[] = [];
  private needsField = true;
  private effort: number;
  private result: GeneratedWrite | undefined;

  constructor(private readonly options: CrdSearch) {
    const { compiled, version, shape = (schema) => schema, path, expressions, seed = 1, effort = EFFORT } = options;
    this.random = new Random(seed);
    const resource = compiled.model.versions.find((one) => one.version === version);
    if (resource === undefined) throw new Error(`the CRD has no version ${version}`);
    this.resource = resource;
    this.schema = shape(objectSchema(resource));
    this.mutator = new Mutator(this.schema, this.random);
    this.hints = hintsFrom([...['self', ...expressions].map((one) => guideFor(one, path)), ...(options.guides ?? [])]);
    this.effort = effort;
  }

  private get running(): boolean {
    return this.effort > 0 && this.result === undefined;
  }

  run(): GeneratedWrite | undefined {
    const { random, pool, options } = this;
    const halfway = this.effort / 2;
    let updates = options.expressions.some((expression) => oldSelfOffset(expression) !== undefined);
    if (options.start && this.isStorable(options.start.oldObject)) this.climb(options.start, 80);
    while (this.running) {
      // A rule with optionalOldSelf may let a field, or a value of it, appear only in an update.
      if (
        this.effort < halfway &&
        this.needsField &&
        options.compiled.rules().some(({ entry }) => entry.optionalOldSelf)
      ) {
        updates = true;
        this.needsField = false;
      }
      const parent = random.chance(0.08) ? undefined : random.pick(pool);
      const object = parent ? cloneJson(parent) : this.scaffold();
      if (parent) this.mutator.mutate(object, this.hints, true);
      this.climb({ object }, parent ? 6 : 80);
      if (parent && updates && this.running) this.climb({ object, oldObject: parent }, 0);
    }
    return (
      this.result &&
      shrink(this.result, (write) => isWhole(write) && this.isStorable(write.oldObject) && options.found(write))
    );
  }

  private scaffold(): JsonObject {
    const object = this.mutator.values.make(this.schema) as JsonObject;
    this.mutator.reach(object, this.options.reach ?? this.options.path);
    return object;
  }

  private hasField({ object }: Candidate): boolean {
    return !this.needsField || placesOf(object, this.options.reach ?? this.options.path).length > 0;
  }

  /** The requests that a candidate takes, in order. */
  private writesOf({ object, oldObject }: Candidate): GeneratedWrite[] {
    if (!this.resource.hasStatus) return [oldObject ? { object, oldObject } : { object }];
    if (oldObject === undefined) {
      const created = withStatusOf(object, {});
      const status: GeneratedWrite = { object, oldObject: created, subresource: 'status' };
      return object.status === undefined ? [{ object }] : [{ object: created }, status];
    }
    const main = withStatusOf(object, oldObject);
    const toStatus = this.options.path[0] === 'status' || (sameJson(main, oldObject) && !sameJson(main, object));
    return [
      toStatus
        ? { object: withStatusOf(oldObject, object), oldObject, subresource: 'status' }
        : { object: main, oldObject },
    ];
  }

  private isStorable(object: JsonObject | undefined): boolean {
    return !object || this.writesOf({ object }).every((write) => this.options.compiled.admit(write).allowed);
  }

  private isPromising(candidate: Candidate): boolean {
    const { promising } = this.options;
    return promising !== undefined && this.writesOf(candidate).some(promising);
  }

  private fitnessOf(candidate: Candidate): Fitness {
    this.effort -= Math.max(1, weightOf(candidate));
    const failures: Fitness['failures'] = [];
    const writes = this.writesOf(candidate);
    let eligible = !this.options.needsError;
    for (const [index, write] of writes.entries()) {
      const admission = this.options.compiled.verdictOn(write, ({ rule, outcome, ratcheted, keys }) => {
        if (outcome !== 'passed' && !ratcheted) failures.push({ rule, place: existingPart(write.object, keys) });
        eligible ||= outcome === 'errored';
      });
      if (eligible && this.options.found(write)) this.result ??= write;
      if (admission.allowed) continue;
      const schemaErrors = admission.causes.length - failures.length;
      const distance = failures.length + SCHEMA_ERROR * (schemaErrors + 10 * (writes.length - 1 - index));
      if (failures.length === 0) {
        for (const { code, keys } of admission.faults) {
          // A failed combination of schemas counts against the whole value that was written.
          const path = code === 'combination' ? keys.slice(0, write.subresource ? 1 : 0) : keys;
          if (path.length > 0) failures.push({ place: existingPart(write.object, path) });
        }
      }
      return { distance, eligible, failures };
    }
    return { distance: 0, eligible, failures };
  }

  private hintsFor(failure: Fitness['failures'][number] | undefined): Hints {
    const { path } = this.options;
    // A failure with no field, as from `oneOf`, is most likely about something on the way to the field.
    const { rule, place } = failure ?? { place: path.slice(0, this.random.below(path.length + 1)) };
    const expression = rule?.entry.rule ?? 'self';
    const key = JSON.stringify([expression, place]);
    return cached(this.ruleHints, key, () => hintsFrom([guideFor(expression, place)]));
  }

  /** Judges a candidate, and climbs from it toward one that the CRD accepts. */
  private climb(start: Candidate, steps: number): void {
    let candidate = start;
    let fitness = this.fitnessOf(candidate);
    const promising = fitness.distance > 0 && fitness.eligible && this.isPromising(candidate);
    for (let left = promising ? Math.max(steps, 30) : steps; left > 0 && fitness.distance > 0 && this.running; left--) {
      const next = { ...candidate, object: cloneJson(candidate.object) };
      this.mutator.mutate(next.object, this.hintsFor(this.random.pick(fitness.failures)), false);
      this.effort -= weightOf(next) / 2;
      if (!(promising ? this.isPromising(next) : this.hasField(next))) continue;
      const judged = this.fitnessOf(next);
      if (judged.distance < fitness.distance) left += 10;
      if (judged.distance < fitness.distance || (judged.distance === fitness.distance && this.random.chance(0.3))) {
        [candidate, fitness] = [next, judged];
      }
    }
    if (fitness.distance > 0 || candidate.oldObject || !this.hasField(candidate)) return;
    if (this.pool.length > 0 && weightOf(candidate) > HEAVIEST_KEPT) return;
    this.pool[this.pool.length < POOL_SIZE ? this.pool.length : this.random.below(POOL_SIZE)] = candidate.object;
  }
}

/** A small write for which `found` is true, or undefined if a bounded search meets none. One seed gives one answer. */
export function searchCrd(options: CrdSearch): GeneratedWrite | undefined {
  return new HillClimb(options).run();
}
