// Tells the generator which fields of an example a mutated expression depends on.
import type { Guide } from '../../../engine/analysis/index.js';
import type { CompiledPolicy, CompiledRule } from '../../../engine/policy/index.js';
import type { LoweredRule, RuleClause } from '../../../engine/rule/index.js';
import { EACH, type KeyPath, stringifyJson } from '../../../model/index.js';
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
  const guides = (
    roots: Guide['roots'],
    clauses: RuleClause[],
    variables: LoweredRule['definitions'],
    params = {},
  ): Guide[] => {
    const definitions = Object.fromEntries([
      ...Object.entries(params).map(([name, value]) => [`params.${name}`, stringifyJson(value)]),
      ...variables.map(({ name, program }) => [`variables.${name}`, program.source]),
    ]);
    const texts = new Set([site.text, text, ...clauses.map(({ program }) => program.source)]);
    return Array.from(texts, (expression) => ({ expression, roots, definitions }));
  };
  if (site.inVap) {
    const { guards, validations, definitions } = site.inVap;
    return guides(VAP_ROOTS, [...guards, ...validations.map(({ condition }) => condition)], definitions);
  }
  const policy = subject.all().find(({ name }) => name === site.policy);
  if (!policy || !site.inPolicy) {
    const path = site.inCrd?.path ?? [];
    const roots = { self: ['object', ...path], oldSelf: ['oldObject', ...path] };
    return [site.text, text].map((one) => ({ expression: site.asCel?.(one) ?? one, roots }));
  }
  const { rule: owner, exemption } = site.inPolicy;
  const lifted = policy.exemptions.find(({ id }) => id === exemption)?.rules;
  const rules = policy.rules.filter(({ id }) => (lifted ? lifted.includes(id) : (owner ?? id) === id));
  return rules.flatMap((rule) =>
    guides(rootsOf(policy, rule), [...rule.guards, rule.condition], rule.definitions, policy.params),
  );
}
