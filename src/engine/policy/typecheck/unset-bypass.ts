// Finds the transition rules that a writer can escape: one runs only when both objects have its field, so the field
// can be removed in one write and set to anything in the next.

import { below, type Diagnostic, diagnosticAt, EACH, pathText } from '../../../model/index.js';
import { escapeName, parse, presenceTestOf } from '../../cel/index.js';
import { mayLack, memberSchema, type ResourceModel, type Schema } from '../../schema/index.js';
import type { CompiledPolicy, CompiledRule } from '../compile/compiled.js';
import { referencesIn } from '../compile/references.js';
import { type Facts, isSurely, PartialEvaluator } from './partial.js';
import { type FieldNames, fieldNamed, pathOf, readsOf, startsWith } from './reads.js';

function applies({ action, kinds }: CompiledRule, { kind }: ResourceModel): boolean {
  return action === 'deny' && (kinds?.includes(kind) ?? true);
}

/** The field at `hole` is absent from the new object or from the old one. */
function absent(hole: FieldNames, rule: CompiledRule, old: boolean): Facts {
  return (node) => {
    const tested =
      node.kind === 'call' ? (presenceTestOf(node) ?? (node.name === 'hasValue' && node.target)) : undefined;
    const field = tested && fieldNamed(tested, rule);
    return field && field.old === old && startsWith(field.path, hole) ? false : undefined;
  };
}

/** Whether another rule may object to removing the field at `hole`, or to setting it again. */
function isClosedBy(policy: CompiledPolicy, other: CompiledRule, hole: FieldNames): boolean {
  const mayObject = (old: boolean): boolean =>
    !isSurely(new PartialEvaluator(policy, other, absent(hole, other, old)).passes(), true);
  const reads = readsOf(policy, other);
  if (!reads.some(({ path, whole }) => startsWith(path, hole) || (whole && startsWith(hole, path)))) return false;
  const readsOld = [other.when, other.condition].some(
    (one) => one?.reads.has('oldSelf') || one?.reads.has('oldObject'),
  );
  if (startsWith(pathOf(other), hole)) return readsOld && !other.needsOld && mayObject(true);
  if (readsOld) return mayObject(false) || mayObject(true);
  return (
    reads.some(({ path, whole }) => !whole && startsWith(hole, path) && startsWith(path, hole)) && mayObject(false)
  );
}

/** Whether a transition rule of the CRD, at a schema above the field, names the field. */
function isClosedByCrd(schema: Schema, rest: FieldNames): boolean {
  return (schema['x-kubernetes-validations'] ?? []).some(({ rule }) => {
    const parsed = parse(rule);
    const references = parsed.ok ? referencesIn(parsed.ast) : [];
    return references.some(
      ({ names: [root, ...names] }) => root === 'oldSelf' && (startsWith(names, rest) || names.length === 0),
    );
  });
}

/** The outermost field on the way to the rule's own that a writer may remove unopposed. */
function holeOf(
  rule: CompiledRule,
  policy: CompiledPolicy,
  target: ResourceModel,
  peers: readonly CompiledPolicy[],
): FieldNames | undefined {
  const path = pathOf(rule);
  const schemas = [target.root.schema];
  for (const name of path) schemas.push(memberSchema(schemas.at(-1) ?? {}, name));
  if (!schemas.at(-1)?.type && !schemas.at(-1)?.['x-kubernetes-int-or-string']) return undefined;
  // An item that is removed and added again is another item, and to remove all of spec or status is to start afresh.
  const start = Math.max(path.lastIndexOf(EACH) + 1, path[0] === 'spec' || path[0] === 'status' ? 1 : 0);
  const last = rule.steps[start - 1];
  const isKey = (name: string): boolean =>
    last?.kind === 'keyed' && last.keys.some((key) => key.name === name && !key.optional);
  return path
    .map((_, at) => path.slice(0, at + 1))
    .find((hole, at) => {
      const name = path[at] ?? '';
      if (at < start || (at === start && isKey(name)) || !mayLack(schemas[at] ?? {}, name)) return false;
      if (schemas.slice(0, at + 1).some((schema, depth) => isClosedByCrd(schema, hole.slice(depth)))) return false;
      return ![policy, ...peers].some((owner) =>
        owner.rules.some((other) => other !== rule && applies(other, target) && isClosedBy(owner, other, hole)),
      );
    });
}

/** `peers` are the other policies that match the kind. */
export function checkUnsetBypass(
  policy: CompiledPolicy,
  target: ResourceModel,
  peers: readonly CompiledPolicy[],
): Diagnostic[] {
  const reported = new Set<string>();
  return policy.rules.flatMap((rule) => {
    if (!applies(rule, target) || reported.has(rule.path)) return [];
    const path = pathOf(rule);
    const passesWithNoOld = (): boolean =>
      isSurely(new PartialEvaluator(policy, rule, absent(path, rule, true)).passes(), true);
    const escapable =
      rule.needsOld || (rule.optionalOldSelf && rule.condition.reads.has('oldSelf') && passesWithNoOld());
    const hole = escapable ? holeOf(rule, policy, target, peers) : undefined;
    if (!hole) return [];
    reported.add(rule.path);
    const depth = hole.length - 1;
    const chain = path.slice(depth).map((name) => escapeName(name) ?? name);
    const has = (side: string): string =>
      chain.length > 1 ? `${side}${chain.map((name) => `.?${name}`).join('')}.hasValue()` : `has(${side}.${chain[0]})`;
    const parent = rule.path.slice(0, rule.steps[depth]?.offset);
    const message = `the rule ${rule.id} can be escaped by removing \`${pathText(hole)}\` and setting it again`;
    return {
      ...diagnosticAt('unset-bypass', below(rule.origin, 'path'), message),
      notes: [
        `\`${pathText(hole)}\` is optional, and the rule judges only a write whose old and new objects both have it`,
      ],
      help: [`add a rule with ${parent ? `path: ${parent}` : 'no path'}: !${has('oldSelf')} || ${has('self')}`],
    };
  });
}
