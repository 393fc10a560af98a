// The second stage of checking a schema: each default must pass the schema and the rules at and below its node.

import { cloneJson, profileOf } from '../../../model/index.js';
import { isResourceField, itemSchema, type Schema, SchemaNode, type SchemaOrigin } from '../../schema/index.js';
import { at, causeText, type FieldFault, invalid, summarize } from '../faults.js';
import type { CrdCause } from '../types.js';
import { prune } from '../write/coerce.js';
import { checkEmbedded, coerceEmbedded } from '../write/embedded.js';
import { checkSchema } from '../write/openapi.js';
import { Pair } from '../write/pairing.js';
import { COMPILE_ERROR, OBJECT_COST_BUDGET, RuleRun } from '../write/rules.js';
import type { CrdPlace } from './place.js';
import { RULE_FAILURE_KINDS } from './rules.js';

/** Builds the resource that a value inside `metadata`, `kind` or `apiVersion` would be part of. */
type Surround = (value: unknown) => object;

const ANY_RESOURCE: Schema = { type: 'object', 'x-kubernetes-embedded-resource': true };

class DefaultsCheck {
  readonly causes: CrdCause[] = [];
  private budget = OBJECT_COST_BUDGET;

  constructor(private readonly origin: SchemaOrigin) {}

  /** The server does not look at the defaults under additionalProperties. */
  node(schema: Schema, place: CrdPlace, inMetadata: Surround | undefined): void {
    const embedded = schema['x-kubernetes-embedded-resource'];
    const surround = embedded ? undefined : inMetadata;
    if (schema.default !== undefined && this.budget >= 0) this.check(schema, place, surround);
    const items = itemSchema(schema);
    if (items) this.node(items, place.child('items'), surround && ((item) => surround([item])));
    for (const name in schema.properties) {
      const outer = embedded && isResourceField(name) ? asResource : surround;
      this.node(schema.properties[name] ?? {}, place.property(name), outer && ((value) => outer({ [name]: value })));
    }
  }

  private check(schema: Schema, place: CrdPlace, surround: Surround | undefined): void {
    const where = place.child('default');
    const { field } = where;
    const node = new SchemaNode(schema, { ...this.origin, keys: place.keys, resourceRoot: false });
    const report = (faults: FieldFault[]): boolean => {
      for (const fault of faults) this.causes.push({ ...where.cause('default', fault), field: fault.field });
      return faults.length > 0;
    };
    const value = cloneJson(schema.default);
    if (surround) {
      const problem = this.metadataProblem(surround(cloneJson(value)));
      if (problem && report([at(field, invalid(value, `must result in valid metadata: ${problem}`))])) return;
    } else if (typeof value === 'object') {
      const pruned: FieldFault[] = [];
      prune(cloneJson(value), node, pruned);
      if (pruned.length > 0) report([at(field, invalid(value, 'must not have unknown fields'))]);
      if (report(coerceEmbedded(value, node, [], field).slice(0, 1)) || report(checkEmbedded(value, node, field)))
        return;
    }
    if (
      report(checkSchema(value, node, field, { profile: profileOf(this.origin.kubeVersion), asWritten: true })) ||
      !node.leadsToRules
    )
      return;

    const run = (pair?: Pair): RuleRun =>
      new RuleRun({ ratchet: false, budget: this.budget }).visit(value, node, field, pair);
    const asUpdate = run(new Pair(value, value, node));
    const last = asUpdate.faults.length > 0 ? asUpdate : run();
    this.budget = Math.min(asUpdate.budget, last.budget);
    for (const fault of last.faults) {
      const broken = last.broken.find((rule) => rule.fault === fault);
      if (broken === undefined) report([fault]);
      else {
        // The server blames the default for a rule that does not compile. We point at the rule.
        const { stage, offset, issues } = broken.failure;
        const cause = where.cause(RULE_FAILURE_KINDS[stage], { ...fault, summary: COMPILE_ERROR, offset, issues });
        this.causes.push({ ...cause, field: fault.field, keys: [...broken.rule.keys, 'rule'] });
      }
    }
  }

  private metadataProblem(resource: object): string | undefined {
    const node = new SchemaNode(ANY_RESOURCE, this.origin);
    const [misfit] = coerceEmbedded(resource, node, []);
    if (misfit) return causeText(misfit);
    const faults = checkEmbedded(resource, node);
    return faults.length > 0 ? summarize(faults) : undefined;
  }
}

function asResource(fields: unknown): object {
  return { apiVersion: 'validation/v1', kind: 'Validation', ...(fields as object) };
}

export function checkDefaults(root: SchemaNode, place: CrdPlace): CrdCause[] {
  const check = new DefaultsCheck(root.origin);
  check.node({ ...root.schema, 'x-kubernetes-embedded-resource': true }, place, undefined);
  return check.causes;
}
