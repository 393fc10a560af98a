// Tells the generator which fields of an example a mutated expression depends on.
import type { Guide } from '../../../engine/analysis/index.js';
import type { CompiledPolicy, CompiledRule } from '../../../engine/policy/index.js';
import type { RuleClause } from '../../../engine/rule/index.js';
import { EACH, type KeyPath } from '../../../model/index.js';
import type { MutantSearch } from '../suite.js';

function rootsOf(policy: CompiledPolicy, { keyPath: path }: CompiledRule): Record<string, KeyPath> {
  const object = policy.kind === 'StatusGate' ? ['objects', EACH] : ['object'];
  const context = Object.entries(policy.context).map(([name, selector]) => [
    `context.${name}`,
    selector.name ? ['context', EACH] : ['context'],
  ]);
  return {
    object,
    self: [...object, ...path],
    oldObject: ['oldObject'],
    oldSelf: ['oldObject', ...path],
    objects: ['objects'],
    'request.userInfo': ['userInfo'],
    ...Object.fromEntries(context),
  };
}

const VAP_ROOTS = {
  object: ['object'],
  oldObject: ['oldObject'],
  'request.userInfo': ['userInfo'],
  params: ['context', EACH],
  namespaceObject: ['context', EACH],
};

export function guidesFor({ subject, site, text }: MutantSearch): Guide[] {
  const { inCrd, inVap, inPolicy } = site;
  const guides = (scope: Omit<Guide, 'expression'>, clauses: RuleClause[] = []): Guide[] => {
    const changed = [site.text, text].flatMap((one) => inCrd?.asCel(one) ?? one);
    const texts = new Set([...changed, ...clauses.map(({ program }) => program.source)]);
    return Array.from(texts, (expression) => ({ ...scope, expression }));
  };
  if (inCrd) return guides({ roots: { self: ['object', ...inCrd.path], oldSelf: ['oldObject', ...inCrd.path] } });
  if (inVap) {
    const clauses = [...inVap.guards, ...inVap.validations.map(({ condition }) => condition)];
    return guides({ roots: VAP_ROOTS, definitions: inVap.definitions }, clauses);
  }
  const policy = subject.all().find(({ name }) => name === site.policy) as CompiledPolicy;
  const lifted = policy.exemptions.find(({ id }) => id === inPolicy?.exemption)?.rules;
  const rules = policy.rules.filter(({ id }) => (lifted ? lifted.includes(id) : (inPolicy?.rule ?? id) === id));
  return rules.flatMap((rule) => guides({ ...rule, roots: rootsOf(policy, rule) }, [...rule.guards, rule.condition]));
}
