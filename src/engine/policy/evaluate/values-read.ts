import { FROM_A_SECRET, isSecret, type KubeObject, valueAt } from '../../../model/index.js';
import { Failure, isLargerThan, Optional, toPlain } from '../../cel/index.js';
import type { CompiledVariable, Expression } from '../compile/compiled.js';
import { OF_THE_OBJECT, readsSecret } from '../compile/secrets.js';
import type { Scope } from './scope.js';

/** Variables can share parts, so a value that was cheap to compute may be vast when written out. */
const MAX_SHOWN_SIZE = 100_000;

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
      const found = label in values ? undefined : computed(scope, fields[0]);
      if (!found) continue;
      values[label] = found.value;
      if (found.failed) visit(found.variable);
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

function computed(
  scope: Scope,
  name: string | undefined,
): { variable: CompiledVariable; value: unknown; failed: boolean } | undefined {
  for (const owner of [scope, scope.run.scope]) {
    const { variables } = owner.rule ?? owner.run.policy;
    const slot = variables.findIndex((variable) => variable.name === name);
    const variable = variables[slot];
    const result = owner.computed(slot);
    if (!variable || result === undefined) continue;
    if (result instanceof Failure) return { variable, value: `error: ${result.message}`, failed: true };
    if (readsSecret(variable, owner.subject.object)) return { variable, value: FROM_A_SECRET, failed: false };
    if (isLargerThan(result, MAX_SHOWN_SIZE)) return { variable, value: '(too large to show)', failed: false };
    return { variable, value: result === Optional.none ? null : toPlain(result), failed: false };
  }
  return undefined;
}
