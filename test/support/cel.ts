import { BOOL, compile, estimateCost, Failure } from '../../src/engine/cel/index.js';
import { type Schema, schemaType, schemaValue } from '../../src/engine/schema/index.js';
import type { KubeVersion } from '../../src/model/index.js';

/** Compiles a rule whose `self` has this schema. */
export function compileRule(rule: string, schema: Schema = { type: 'object' }, kubeVersion?: KubeVersion) {
  const self = schemaType(schema, false);
  if (!self) throw new Error('the schema has no CEL type');
  const variables = { self: { type: self.type, read: (data: unknown) => schemaValue(data, schema, false) } };
  return { self, compiled: compile(rule, { variables, kubeVersion }) };
}

/** Undefined if the rule does not compile. */
export function estimateOf(rule: string, schema?: Schema): number | undefined {
  const { self, compiled } = compileRule(rule, schema);
  return compiled.ok ? Number(estimateCost(compiled.program, self)) : undefined;
}

/** What becomes of a rule, in the words that a server uses for it. */
export function outcomeOf(
  rule: string,
  schema?: Schema,
  data: unknown = {},
  kubeVersion?: KubeVersion,
): { outcome: string; message?: string } {
  const { compiled } = compileRule(rule, schema, kubeVersion);
  if (!compiled.ok) {
    const preface = compiled.stage === 'instantiate' ? 'program instantiation failed' : 'compilation failed';
    return { outcome: 'compile-error', message: `${preface}: ${compiled.message}` };
  }
  if (compiled.program.type !== BOOL)
    return { outcome: 'compile-error', message: 'cel expression must evaluate to a bool' };
  const result = compiled.program.run(data);
  if (!(result instanceof Failure)) return { outcome: String(result) };
  const overload = `'${result.message}': call arguments did not match a supported operator, function or macro signature`;
  return {
    outcome: 'runtime-error',
    message: result.message.startsWith('no such overload') ? overload : result.message,
  };
}

/** After a syntax error the server reads on and may report more; we stop at the first. */
export function firstSyntaxError(message: string | undefined): string | undefined {
  return /Syntax error|reserved identifier/.test(message ?? '') ? message?.split('\nERROR')[0] : message;
}
