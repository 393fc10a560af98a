// Reports the transition rules that a writer can escape by removing a field and setting it again.

import { below, type Diagnostic, diagnosticAt, type KeyPath, pathText } from '../../../model/index.js';
import { compile, DYN, escapeName } from '../../cel/index.js';
import { bypassHoles, type LoweredRule, lowerCrdRule, withSchema } from '../../rule/index.js';
import type { ResourceModel } from '../../schema/index.js';
import type { CompiledPolicy, CompiledRule } from '../compile/compiled.js';
import { isForKind } from '../compile/match.js';

const UNTYPED = { type: DYN, read: (): null => null };

/** The CRD's own rules, from the root down to this rule's field. */
function crdRulesAround({ keyPath, schemas }: LoweredRule): LoweredRule[] {
  return schemas.flatMap((schema, depth) =>
    (schema['x-kubernetes-validations'] ?? []).flatMap(({ rule, optionalOldSelf }) => {
      const result = compile(rule, { variables: { self: UNTYPED, oldSelf: UNTYPED } });
      const place = { keyPath: keyPath.slice(0, depth), schemas: schemas.slice(0, depth + 1) };
      return result.ok ? lowerCrdRule(result, place, optionalOldSelf) : [];
    }),
  );
}

/** An item that loses a key by which it is paired is another item. */
function isKey({ steps }: CompiledRule, hole: KeyPath): boolean {
  const list = steps[hole.length - 2];
  return list?.kind === 'keyed' && list.keys.some(({ name, optional }) => name === hole.at(-1) && !optional);
}

/** `peers` are the other policies that match the kind. */
export function checkUnsetBypass(
  policy: CompiledPolicy,
  target: ResourceModel,
  peers: readonly CompiledPolicy[],
): Diagnostic[] {
  const denying = ({ rules }: CompiledPolicy): CompiledRule[] =>
    rules
      .filter((rule) => rule.action === 'deny' && isForKind(rule, target.kind))
      .map((rule) => withSchema(rule, target.root.schema));
  const own = denying(policy);
  const all = [...own, ...peers.flatMap(denying)];
  const reported = new Set<string>();
  return own.flatMap((rule) => {
    const schema = rule.schemas.at(-1);
    if (reported.has(rule.path) || !(schema?.type || schema?.['x-kubernetes-int-or-string'])) return [];
    const others = (): LoweredRule[] => [...crdRulesAround(rule), ...all.filter((other) => other !== rule)];
    const hole = bypassHoles(rule, others).find((one) => !isKey(rule, one));
    if (!hole) return [];
    reported.add(rule.path);
    const depth = hole.length - 1;
    const chain = rule.keyPath.slice(depth).map((name) => escapeName(String(name)) ?? name);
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
