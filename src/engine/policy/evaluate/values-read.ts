import { FROM_A_SECRET, isSecret, type KubeObject, valueAt } from '../../../model/index.js';
import { Failure, type Result } from '../../cel/index.js';
import { shownValue } from '../../rule/index.js';
import type { CompiledVariable, Expression } from '../compile/compiled.js';
import { OF_THE_OBJECT, readsSecret } from '../compile/secrets.js';
import type { Scope } from './scope.js';

/** The values that these expressions read in a scope, by name: null for an absent field. Nothing is evaluated. */
export function valuesRead(scope: Scope, expressions: readonly (Expression | undefined)[]): Record<string, unknown> {
  const values: Record<string, unknown> = {};
  const visit = (expression: Expression | undefined): void => {
    for (const { names } of expression?.references ?? []) {
      const [root = '', ...fields] = names;
      if (root !== 'variables') {
        const value = rootValue(scope, root);
        const hidden =
          value === FROM_A_SECRET || (root === 'context' && valueAt(value, fields.slice(0, 1)) === FROM_A_SECRET);
        if (value !== undefined) values[names.join('.')] = hidden ? FROM_A_SECRET : (valueAt(value, fields) ?? null);
        continue;
      }
      const label = `variables.${fields[0]}`;
      const [variable, result] = (!(label in values) && computed(scope, fields[0])) || [];
      if (!variable || result === undefined) continue;
      if (result instanceof Failure) {
        values[label] = `error: ${result.message}`;
        visit(variable);
      } else values[label] = readsSecret(variable, scope.subject.object) ? FROM_A_SECRET : shownValue(result);
    }
  };
  expressions.forEach(visit);
  return values;
}

function rootValue({ run, subject, item }: Scope, name: string): unknown {
  if (OF_THE_OBJECT.includes(name) && isSecret(subject.object)) return FROM_A_SECRET;
  switch (name) {
    case 'self':
      return item?.value ?? null;
    case 'oldSelf':
      return item?.old ?? null;
    case 'object':
    case 'oldObject':
      return subject[name];
    case 'request':
      return subject.request();
    case 'context':
      return Object.fromEntries(
        Object.entries(run.context() as KubeObject).map(([key, value]) => {
          const { apiVersion, kind } = run.policy.context[key] ?? {};
          return [key, isSecret({ apiVersion, kind }) ? FROM_A_SECRET : value];
        }),
      );
    case 'params':
      return run.policy.params;
    case 'now':
      return new Date(subject.now).toISOString();
    default:
      return undefined;
  }
}

function computed(scope: Scope, name: string | undefined): [CompiledVariable, Result] | undefined {
  for (const owner of [scope, scope.run.scope]) {
    const { variables } = owner.rule ?? owner.run.policy;
    const slot = variables.findIndex((variable) => variable.name === name);
    const result = owner.computed(slot);
    if (result !== undefined) return [variables[slot] as CompiledVariable, result];
  }
  return undefined;
}
