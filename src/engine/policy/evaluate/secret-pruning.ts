// Which values of a Secret the rules read, so that a recording need hold no others.
import { coversKind, isSecret, type KubeObject, kindOf, withoutSecretValues } from '../../../model/index.js';
import { clausesOf, FieldTree, readBelow, readFields, readsValue } from '../../rule/index.js';
import type { CompiledPolicy } from '../compile/compiled.js';
import { fieldsUnder } from './context-pruning.js';

/** What a policy reads of the objects that it judges. A trigger and a ratchet compare values too. */
function objectFields({ rules, overTime, triggers }: CompiledPolicy): FieldTree {
  const object = new FieldTree();
  for (const names of triggers) names.reduce((tree, name) => tree.field(name), object).whole = true;
  for (const rule of [...rules, ...overTime]) {
    const self = object.at(rule.keyPath);
    // The root and the metadata differ in every stored write, by their resourceVersion.
    self.whole ||= rule.ratchet && !['', 'metadata'].includes(rule.path);
    const roots = { object: [object], oldObject: [object], self: [self], oldSelf: [self] };
    readFields(clausesOf(rule), rule.definitions, new Map(Object.entries(roots)));
  }
  return object;
}

function readOf(policy: CompiledPolicy, secret: KubeObject): FieldTree[] {
  const context = fieldsUnder('context', policy);
  const asContext = Object.entries(policy.context).flatMap(([name, selector]) => {
    const entry = selector.selects(secret) ? readBelow([context], name) : [];
    return selector.name === undefined ? readBelow(entry) : entry;
  });
  const isJudged = policy.matches.some((match) => coversKind(match, kindOf(secret)));
  return isJudged ? [...asContext, objectFields(policy)] : asContext;
}

/** An object that gives these policies the same verdicts, and in which a Secret's other values are empty. */
export function withoutUnreadSecrets(object: KubeObject, policies: readonly CompiledPolicy[]): KubeObject {
  if (!isSecret(object)) return object;
  const trees = policies.flatMap((policy) => readOf(policy, object));
  return withoutSecretValues(object, (path) => readsValue(trees, path));
}
