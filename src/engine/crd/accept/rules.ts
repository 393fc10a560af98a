// The checks on a node's x-kubernetes-validations when the CRD is created.

import { saturate, trimSpace } from '../../cel/index.js';
import { maxCardinality, type Schema, type SchemaNode, type ValidationRule } from '../../schema/index.js';
import { compilerFor, oldSelfOffset, type PreparedRule, type RuleFailure } from '../expression/expressions.js';
import { parseFieldPath } from '../expression/field-path.js';
import { typeOnCreation } from '../expression/self-type.js';
import { type Fault, internalError, invalid, required, Struct, unsupported } from '../faults.js';
import type { AnalyzedRule, CostedExpression, CrdCause } from '../types.js';
import { boundedCardinality, CostTotal, overBudget, RULE_COST_LIMIT } from './cost.js';
import type { CrdCauseKind } from './kinds.js';
import type { CrdPlace } from './place.js';

const REASONS = ['FieldValueDuplicate', 'FieldValueForbidden', 'FieldValueInvalid', 'FieldValueRequired'];
const LINE_BREAK = /[\n\r]/;
const BLANK = 'must be non-empty if specified';
const ONE_LINE = 'must not contain line breaks';

export const RULE_FAILURE_KINDS: Record<RuleFailure['stage'], CrdCauseKind> = {
  parse: 'rule-syntax',
  check: 'rule-type',
  result: 'rule-not-boolean',
  instantiate: 'rule-literal',
};

function messageFault({ rule, message }: ValidationRule): Fault | undefined {
  if (message === undefined) {
    return LINE_BREAK.test(trimSpace(rule))
      ? required('message must be specified if rule contains line breaks')
      : undefined;
  }
  if (trimSpace(message) === '') return invalid(message, BLANK);
  return LINE_BREAK.test(trimSpace(message)) ? invalid(message, ONE_LINE) : undefined;
}

/** What can be said of a node's rules without compiling them. */
export function checkRuleEntries(schema: Schema, place: CrdPlace, checksPaths: boolean, causes: CrdCause[]): void {
  for (const [index, entry] of schema['x-kubernetes-validations']?.entries() ?? []) {
    const add = (key: keyof ValidationRule, kind: CrdCauseKind, fault: Fault | undefined): void => {
      if (fault) causes.push(place.child('x-kubernetes-validations').item(index).child(key).cause(kind, fault));
    };
    const { rule, messageExpression, reason, fieldPath } = entry;
    if (trimSpace(rule) === '') add('rule', 'rule-syntax', required('rule is not specified'));
    else add('message', 'message', messageFault(entry));
    if (messageExpression && trimSpace(messageExpression) === '') {
      add('messageExpression', 'message-expression', required(`messageExpression ${BLANK}`));
    }
    if (reason !== undefined && !REASONS.includes(reason)) add('reason', 'reason', unsupported(reason, REASONS));
    if (fieldPath === undefined) continue;
    if (trimSpace(fieldPath) === '') add('fieldPath', 'field-path', invalid(fieldPath, BLANK));
    if (LINE_BREAK.test(fieldPath)) add('fieldPath', 'field-path', invalid(fieldPath, ONE_LINE));
    if (checksPaths && !parseFieldPath(fieldPath, schema).ok) {
      add('fieldPath', 'field-path', invalid(fieldPath, 'must be a valid path'));
    }
  }
}

function notCompiled(entry: ValidationRule, { stage: _stage, ...failure }: RuleFailure): Fault {
  const fields = {
    Rule: entry.rule,
    Message: entry.message ?? '',
    MessageExpression: entry.messageExpression ?? '',
    Reason: entry.reason ?? null,
    FieldPath: entry.fieldPath ?? '',
    OptionalOldSelf: entry.optionalOldSelf ?? null,
  };
  return { ...invalid(new Struct(fields), failure.detail), ...failure };
}

/** Compiles and costs the rules of one schema. */
export class RuleCheck {
  readonly causes: CrdCause[] = [];
  readonly rules: AnalyzedRule[] = [];
  readonly total = new CostTotal();

  /** `unpaired` is the outermost list above the node whose items have no old value. */
  node(node: SchemaNode, place: CrdPlace, unpaired: CrdPlace | undefined): void {
    const list = place.child('x-kubernetes-validations');
    const type = typeOnCreation(node);
    const compiler = typeof type === 'string' ? undefined : compilerFor(node, type);
    if (compiler === undefined) {
      this.causes.push(list.cause('rule-type', internalError(String(type))));
      return;
    }
    const cardinality = boundedCardinality(node) ?? BigInt(maxCardinality(compiler.self.minSerializedSize));
    for (const [index, rule] of node.rules.entries()) {
      this.rule(compiler.rule(rule), list.item(index), cardinality, unpaired);
    }
  }

  private rule(rule: PreparedRule, place: CrdPlace, cardinality: bigint, unpaired?: CrdPlace): void {
    const { entry, usesOldSelf } = rule;
    const where = place.child('rule');
    if (rule.failure) {
      this.causes.push(where.cause(RULE_FAILURE_KINDS[rule.failure.stage], notCompiled(entry, rule.failure)));
    } else {
      const cost = rule.cost();
      const totalCost = saturate(cost * cardinality);
      this.charge(where, 'rule-cost', 'estimated rule cost', totalCost);
      const messageExpression = this.message(rule, place.child('messageExpression'));
      this.rules.push({ ...rule, cost, cardinality, totalCost, messageExpression });
    }
    if (usesOldSelf && unpaired) {
      const detail = `oldSelf cannot be used on the uncorrelatable portion of the schema within ${unpaired.field}`;
      this.causes.push(where.cause('old-self', { ...invalid(entry.rule, detail), offset: oldSelfOffset(entry.rule) }));
    } else if (!usesOldSelf && entry.optionalOldSelf !== undefined) {
      const fault = invalid(entry.optionalOldSelf, 'may not be set if oldSelf is not used in rule');
      this.causes.push(place.child('optionalOldSelf').cause('optional-old-self', fault));
    }
  }

  /** A messageExpression is charged once, however many values its rule runs on. */
  private message({ entry, compiler }: PreparedRule, place: CrdPlace): CostedExpression | undefined {
    if (entry.messageExpression === undefined) return undefined;
    const expression = compiler.expression(entry.messageExpression, 'messageExpression', entry.optionalOldSelf);
    if (expression.failure) {
      const { failure } = expression;
      const code = failure.stage === 'result' ? 'not-a-string' : undefined;
      this.causes.push(place.cause('message-expression', { ...notCompiled(entry, failure), code }));
      return undefined;
    }
    const cost = expression.cost();
    this.charge(place, 'message-cost', 'estimated messageExpression cost', cost);
    return { program: expression.program, cost };
  }

  private charge(place: CrdPlace, kind: CrdCauseKind, what: string, cost: bigint): void {
    if (cost > RULE_COST_LIMIT) this.causes.push(place.cause(kind, overBudget(what, cost, RULE_COST_LIMIT)));
    this.total.add(place, cost);
  }
}
