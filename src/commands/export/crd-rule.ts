// One rule as an entry of `x-kubernetes-validations`.

import type { CompiledExemption, CompiledPolicy, CompiledRule, Expression } from '../../engine/policy/index.js';
import { clausesOf } from '../../engine/rule/index.js';
import type { SchemaNode, ValidationRule } from '../../engine/schema/index.js';
import { type ListLoop, type Ratcheting, ratchetingAt, sameKeys } from './crd-ratchet.js';
import { conditionOf, type Inlining, inline, literal, plainMessage, tidy } from './inline.js';

interface Placement {
  node: SchemaNode;
  /** Optional keys of the item that the CRD does not pair by, so that the rule must compare them itself. */
  extraKeys: string[];
}

export interface PlacedRule {
  rule: CompiledRule;
  node: SchemaNode;
  /** The node at the rule's path. */
  subject: SchemaNode;
  entry: ValidationRule;
}

/** Where a rule stands in the CRD, and how it is written there. */
export interface RulePlace extends Omit<PlacedRule, 'entry'>, Ratcheting {
  inlining: Inlining;
  /** `alternative` is CEL that also lets a write pass. */
  entries(alternative?: string): ValidationRule[];
}

/** The rule's place, or why it can have none. The exemptions in `apart` are not written into its entry. */
export function placeRule(
  policy: CompiledPolicy,
  rule: CompiledRule,
  root: SchemaNode,
  apart: readonly CompiledExemption[],
): RulePlace | string {
  const placement = changeOfTiming(rule) ?? place(root, rule);
  if (typeof placement === 'string') return placement;
  const { node, extraKeys } = placement;
  const ratcheting = readsOld(rule) ? {} : ratchetingAt(node, rule);
  if (typeof ratcheting === 'string') return ratcheting;
  const { loop } = ratcheting;
  const names: Record<string, string> = loop ? { self: loop.self } : { object: 'self' };
  if (rule.optionalOldSelf && extraKeys.length > 0)
    names.oldSelf = `oldSelf.hasValue() && ${paired(extraKeys, 'oldSelf.value()')} ? oldSelf : optional.none()`;
  const inlining = { policy, variables: rule.definitions, names, untyped: false };
  const exemptions = rule.exemptions.filter((exemption) => !apart.includes(exemption));
  const condition = conditionOf({ ...rule, exemptions }, (expression) => inline(expression, inlining));
  const entries = (alternative?: string): ValidationRule[] => {
    const passes = alternative ? `${condition} || ${alternative}` : condition;
    return loop ? entriesOnList(rule, passes, loop, inlining) : [entryOf(rule, passes, extraKeys, inlining)];
  };
  return { rule, node: loop?.list ?? node, subject: node, inlining, entries, ...ratcheting };
}

function readsOld(rule: CompiledRule): boolean {
  return clausesOf(rule).some(({ reads }) => reads.has('oldSelf'));
}

/** The schema node at the rule's path, or why the rule cannot stand there. */
function place(root: SchemaNode, rule: CompiledRule): Placement | string {
  let node: SchemaNode | undefined = root;
  let extraKeys: string[] = [];
  for (const step of rule.steps) {
    if (extraKeys.length > 0) return `the CRD does not pair by ${extraKeys}, which a rule below the item cannot see`;
    const parent: SchemaNode = node;
    node =
      step.kind === 'field'
        ? parent.member(step.name)
        : (parent.items ?? (step.kind === 'each' ? parent.values : undefined));
    if (!node) return `the CRD has no schema at ${rule.path}`;
    if (step.kind === 'field' && node === parent.values)
      return `${step.name} is one key of a map, and a CRD rule runs on all`;
    if (!parent.items || !(readsOld(rule) || rule.optionalOldSelf)) continue;
    const theirs = parent.schema['x-kubernetes-list-map-keys'] ?? [];
    const ours = step.kind === 'keyed' ? step.keys : [];
    const same =
      theirs.every((name) => ours.some((key) => key.name === name)) &&
      ours.every(({ name, optional }) => optional || theirs.includes(name));
    if (theirs.length === 0 || !same) {
      return `it reads oldSelf, but the CRD pairs these items by ${theirs.length > 0 ? `[${theirs}]` : 'nothing'}`;
    }
    const { properties = {} } = node.schema;
    extraKeys = ours.map(({ name }) => name).filter((name) => !theirs.includes(name) && name in properties);
  }
  return { node, extraKeys };
}

/** The names that a policy has and a CRD rule at this rule's path lacks. */
export function unseenNames(rule: CompiledRule): string[] {
  return ['context', 'now', 'request', 'oldObject', ...(rule.steps.length > 0 ? ['object'] : [])];
}

/** Why a CRD rule at this rule's path could not hold the expression. */
export function missingName(rule: CompiledRule, { reads }: Expression): string | undefined {
  const name = unseenNames(rule).find((known) => reads.has(known));
  return name && `it reads ${name}, and a CRD rule sees only self and oldSelf`;
}

/** Why the server would run the rule at other times than the policy does. */
function changeOfTiming(rule: CompiledRule): string | undefined {
  if (rule.action !== 'deny') return `its action is ${rule.action}, and a CRD rule can only deny`;
  if (readsOld(rule) && !rule.needsOld && !rule.optionalOldSelf)
    return 'only its exemption reads oldSelf, which would make it skip new values';
  // No write leaves the root unchanged, so there the server's ratcheting makes no difference.
  if (!readsOld(rule) && !rule.ratchet && rule.steps.length > 0)
    return 'it does not ratchet, and a CRD rule without oldSelf always does';
  return undefined;
}

function paired(extraKeys: readonly string[], old: string): string {
  const keys = extraKeys.map((name) => ({ name, optional: true }));
  return sameKeys(keys, 'self', old);
}

/** A loop has no one item for a `fieldPath` or a `messageExpression` to tell of. */
function entriesOnList(rule: CompiledRule, condition: string, loop: ListLoop, inlining: Inlining): ValidationRule[] {
  const plain = { ...rule, messageExpression: undefined, fieldPath: [] };
  return loop.rules(condition).map((one) => ({ ...one, ...entryOf(plain, one.rule, [], inlining) }));
}

function entryOf(
  rule: CompiledRule,
  condition: string,
  extraKeys: readonly string[],
  inlining: Inlining,
): ValidationRule {
  const { optionalOldSelf, messageExpression, fieldPath, reason } = rule;
  const unchanged = optionalOldSelf ? 'oldSelf.hasValue() && oldSelf.value() == self' : 'self == oldSelf';
  const passes = [...(rule.ratchet && readsOld(rule) ? [unchanged] : []), condition].join(' || ');
  const id = ` (${rule.policy}/${rule.id})`;
  return {
    rule: tidy(rule.needsOld && extraKeys.length > 0 ? `${paired(extraKeys, 'oldSelf')} ? (${passes}) : true` : passes),
    message: plainMessage(rule) + id,
    ...(messageExpression &&
      !missingName(rule, messageExpression) && {
        messageExpression: tidy(`${inline(messageExpression, inlining)} + ${literal(id)}`),
      }),
    ...(reason !== 'FieldValueInvalid' && { reason }),
    ...(fieldPath.length > 0 && {
      fieldPath: fieldPath.map((name) => (/^[\w-]+$/.test(name) ? `.${name}` : `['${name}']`)).join(''),
    }),
    ...(optionalOldSelf && readsOld(rule) && { optionalOldSelf }),
  };
}
