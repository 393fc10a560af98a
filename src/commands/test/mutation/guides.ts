// Tells the generator which fields of an example a mutated expression depends on.
import type { Guide } from '../../../engine/analysis/index.js';
import type { CompiledPolicy, CompiledRule } from '../../../engine/policy/index.js';
import type { Vap } from '../../../engine/vap/index.js';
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

function vapGuides({ matchConditions, variables, validations }: Vap, mutated: string[]): Guide[] {
  const roots = {
    object: ['object'],
    oldObject: ['oldObject'],
    'request.userInfo': ['userInfo'],
    params: ['context', EACH],
    namespaceObject: ['context', EACH],
  };
  const definitions = Object.fromEntries(
    Array.from(variables, ([name, { program }]) => [`variables.${name}`, program.source]),
  );
  const conditions = [...matchConditions, ...validations.map(({ condition }) => condition)];
  const texts = new Set([...mutated, ...conditions.map(({ program }) => program.source)]);
  return Array.from(texts, (expression) => ({ expression, roots, definitions }));
}

export function guidesFor({ subject, site, text }: MutantSearch): Guide[] {
  if (site.inVap) return vapGuides(site.inVap, [site.text, text]);
  const policy = subject.all().find(({ name }) => name === site.policy);
  if (!policy || !site.inPolicy) {
    const path = site.inCrd?.path ?? [];
    const roots = { self: ['object', ...path], oldSelf: ['oldObject', ...path] };
    return [site.text, text].map((one) => ({ expression: site.asCel?.(one) ?? one, roots }));
  }
  const { rule: owner, exemption } = site.inPolicy;
  const lifted = policy.exemptions.find(({ id }) => id === exemption)?.rules;
  const rules = policy.rules.filter(({ id }) => (lifted ? lifted.includes(id) : (owner ?? id) === id));
  return rules.flatMap((rule) => {
    const visible = policy.expressions.filter(
      (one) => (one.rule ?? rule.id) === rule.id && one.exemption === undefined,
    );
    const definitions = Object.fromEntries([
      ...Object.entries(policy.params).map(([name, value]) => [`params.${name}`, stringifyJson(value)]),
      ...visible.flatMap(({ variable, text }) => (variable === undefined ? [] : [[`variables.${variable}`, text]])),
    ]);
    const conditions = visible.filter(({ role }) => role === 'rule' || role === 'when').map((one) => one.text);
    return [...new Set([site.text, text, ...conditions])].map((expression) => ({
      expression,
      roots: rootsOf(policy, rule),
      definitions,
    }));
  });
}
