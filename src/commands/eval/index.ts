// `statusgate eval`: one expression, run as a policy's rule is.
import {
  compile,
  DUPLICATES,
  DYN,
  Failure,
  Meter,
  TIMESTAMP,
  Timestamp,
  toPlain,
  typeName,
  typeNameOf,
  type Value,
  type Variable,
} from '../../engine/cel/index.js';
import { FROM_A_SECRET, isObject, type KubeVersion, sameJson, withoutSecretValues } from '../../model/index.js';

export interface EvalInput {
  self?: unknown;
  oldSelf?: unknown;
  now: number;
  kubeVersion?: KubeVersion;
}

export interface EvalResult {
  value: unknown;
  type: string;
  /** In the API server's units. */
  cost: number;
}

/** An expression reads a variable for which no value was given. */
export class UnsetVariable extends Error {
  constructor(readonly variable: 'self' | 'oldSelf') {
    super(`the expression reads ${variable}, which has no value`);
  }
}

export function evalExpression(source: string, input: EvalInput): EvalResult {
  const variables: Record<string, Variable<EvalInput>> = {
    self: { type: DYN, read: ({ self }) => self as Value },
    oldSelf: { type: DYN, read: ({ oldSelf }) => oldSelf as Value },
    now: { type: TIMESTAMP, read: ({ now }) => Timestamp.fromMillis(now) },
  };
  const { kubeVersion } = input;
  const compiled = compile(source, { variables, kubeVersion, schemaless: true, functions: [DUPLICATES] });
  if (!compiled.ok) throw new Error(compiled.message);
  const { program } = compiled;
  for (const name of ['self', 'oldSelf'] as const) {
    if (program.uses.has(name) && input[name] === undefined) throw new UnsetVariable(name);
  }
  const meter = new Meter();
  const value = program.run(input, meter);
  const emptied = { ...input, self: withoutSecrets(input.self), oldSelf: withoutSecrets(input.oldSelf) };
  const shown = (result: Value | Failure): unknown =>
    result instanceof Failure ? result.message : toJson(toPlain(result));
  // A result tells nothing of a Secret's values if it is the same without them. True or false is shown, as a verdict is.
  const isSafe = typeof value === 'boolean' || sameJson(shown(value), shown(program.run(emptied, new Meter())));
  if (value instanceof Failure)
    throw new Error(
      `the expression ends in an error${isSafe ? `: ${value.message}` : ' (not shown, as it may quote a Secret)'}`,
    );
  const type = program.type === DYN ? typeNameOf(value) : typeName(program.type);
  return { value: isSafe ? shown(value) : FROM_A_SECRET, type, cost: meter.cost };
}

/** Takes a Secret, a list of them, or any other value. */
function withoutSecrets(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutSecrets);
  if (!isObject(value)) return value;
  return Array.isArray(value.items) ? { ...value, items: withoutSecrets(value.items) } : withoutSecretValues(value);
}

/** JSON has no infinity and no NaN, so those become their names. */
function toJson(value: unknown): unknown {
  if (typeof value === 'number') return Number.isFinite(value) ? value : String(value);
  if (Array.isArray(value)) return value.map(toJson);
  return isObject(value) ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, toJson(item)])) : value;
}
